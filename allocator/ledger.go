package allocator

import (
	"iter"
	"sync/atomic"

	"github.com/accelfit/accelfit/allocator/internal/cow"
	"github.com/accelfit/accelfit/allocator/internal/index"
)

// ledger is an engine's whole state. The engine's lock guards it.
//
// This file has the changes that callers make. ledger_*.go have the parts that they change.
type ledger struct {
	// epoch moves on whenever nodes come to be shared, which a reader may cause.
	epoch atomic.Uint64

	nodes    []*node // by slot
	spare    []int32
	slots    map[Key]int32
	spaces   map[string]space
	trees    map[*pool]*index.Tree
	holdings cow.Table[*holding]
	accounts
	shelves atomic.Pointer[shelfSet]

	journal journal
}

func newLedger() *ledger {
	return &ledger{slots: map[Key]int32{}, spaces: map[string]space{}, trees: map[*pool]*index.Tree{}}
}

// share stops the nodes from changing in place, so that the caller may read them after it unlocks.
func (l *ledger) share() uint64 { return l.epoch.Add(1) }

// held returns the workload's holding, or nil.
func (l *ledger) held(id WorkloadID) *holding { return l.heldUnder(id.hash(), id) }

func (l *ledger) heldUnder(hash halfHash, id WorkloadID) *holding {
	if h := l.holdings.Find(hash.whole(), func(h **holding) bool { return (*h).Key == id.Key && (*h).UID == id.UID }); h != nil {
		return *h
	}
	return nil
}

func (l *ledger) allHeld() iter.Seq[*holding] {
	return func(yield func(*holding) bool) {
		for h := range l.holdings.All() {
			if !yield(*h) {
				return
			}
		}
	}
}

// find returns the node's record, present or not, or nil.
func (l *ledger) find(key Key) *node {
	if slot, ok := l.slots[key]; ok {
		return l.nodes[slot]
	}
	return nil
}

// findNear is find for a caller that can guess the slot.
func (l *ledger) findNear(slot int32, key Key) *node {
	if int(slot) < len(l.nodes) {
		if n := l.nodes[slot]; n != nil && n.Key == key {
			return n
		}
	}
	return l.find(key)
}

func (l *ledger) nodeOf(h *holding) *node { return l.findNear(h.slot, h.Node) }

// hold records an allocation on its node, in place of any with its key and UID.
func (l *ledger) hold(a *Allocation) error { return l.holdOn(l.find(a.Node.Normal()), a) }

// holdOn is hold for a caller that has the node's record, or knows that there is none.
func (l *ledger) holdOn(target *node, a *Allocation) error {
	own := *a
	if a.Request != nil {
		own.Request = a.Request.clone()
	}
	return l.keep(target, &own)
}

// keep is holdOn for an allocation whose request nobody will change.
func (l *ledger) keep(target *node, a *Allocation) error {
	h := newHolding(a)
	old := l.heldUnder(h.hash, h.ID())
	switch {
	case old != nil && old.Node != h.Node:
		return l.atomically(func() error {
			l.release(old)
			return l.keep(target, a)
		})
	case target == nil:
		target = &node{layout: layout{Node: Node{Key: h.Node}}}
		target.adopt(h)
		l.replace(nil, target)
	case old == nil && len(target.holdings) == maxWorkloads:
		return outOfRange("the number of workloads on its node", maxWorkloads+1, 0, maxWorkloads).of("allocation", a.Key)
	default:
		l.change(target, func(n *node) {
			if old != nil {
				n.remove(old)
			}
			n.adopt(h)
		})
	}
	l.record(old, h)
	return nil
}

func (l *ledger) release(h *holding) {
	l.change(l.nodeOf(h), func(n *node) { n.remove(h) })
	l.record(h, nil)
}

// releaseWithout releases what the options leave out, in a ledger that is private.
func (l *ledger) releaseWithout(opts []PlanOption) {
	for i := range opts {
		for j := range opts[i].without {
			l.releaseID(opts[i].without[j].ID())
		}
	}
}

func (l *ledger) releaseID(id WorkloadID) (held bool) {
	h := l.held(id)
	if h != nil {
		l.release(h)
	}
	return h != nil
}

// setNode puts a new, idle node in place of the one with its key, and moves the holdings over.
// A node with no sections takes the old one out.
func (l *ledger) setNode(n *node) {
	for i := range n.sections {
		n.join(&n.sections[i], l.poolLike(n.sections[i].pool))
		n.limitSets(&n.sections[i])
	}
	old := l.find(n.Key)
	if old == nil {
		l.replace(nil, n)
		return
	}
	n.slot = old.slot
	for _, h := range old.holdings {
		n.adopt(newHolding(&h.Allocation))
	}
	// No backend runs from here on, so the change is made whole.
	l.replace(old, n)
	for i, h := range old.holdings {
		l.record(h, n.holdings[i])
	}
}

// change edits a node in place, unless someone else may be reading it or the edit calls a backend, which may panic,
// or may leave nothing to remember.
func (l *ledger) change(n *node, edit func(*node)) {
	if n.epoch != l.epoch.Load() || n.limited || !n.present() && len(n.holdings) == 1 {
		next := n.copy()
		edit(next)
		l.replace(n, next)
		return
	}
	before := n.appendSupplies(make([]supply, 0, 4))
	edit(n)
	l.recountSupplies(before, n)
	l.reindex(n)
}

// record replaces one holding with another in all that spans nodes. Either may be nil.
func (l *ledger) record(old, next *holding) {
	if l.journal.open {
		l.journal.note(func() { l.record(next, old) })
	}
	if old != nil {
		l.holdings.Update(old.hash.whole(), func(h **holding) bool { return *h == old }, func(**holding) bool { return false })
		l.count(old, -1)
	}
	if next != nil {
		l.enrol(next)
		l.count(next, 1)
	}
}

func (l *ledger) enrol(added *holding) {
	l.holdings.Update(added.hash.whole(), func(**holding) bool { return false }, func(h **holding) bool {
		*h = added
		return true
	})
}
