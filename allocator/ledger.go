package allocator

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/accelfit/accelfit/allocator/internal/cow"
	"github.com/accelfit/accelfit/allocator/internal/index"
)

// ledger is an engine's whole state. The engine's lock guards it.
type ledger struct {
	// epoch moves on whenever nodes come to be shared, which a reader may cause.
	epoch atomic.Uint64
	// cloned is the epoch of the last clone, the only sharing that reaches holdings.
	cloned atomic.Uint64

	nodes    []*node // by slot
	spare    []int32
	slots    map[Key]int32
	spaces   map[string]space
	trees    map[*pool]*index.Tree
	holdings cow.Set[holding]
	quotas   map[quotaKey]*quota

	// mix is kept up only if learns is set, since that costs more than a whole binpack decision.
	mix    mix
	learns bool
}

// space lists a namespace's nodes. Neither list holds a node that is not present.
type space struct {
	slots []int32 // by name
	pools []*pool
}

func newLedger() *ledger {
	return &ledger{slots: map[Key]int32{}, spaces: map[string]space{}, trees: map[*pool]*index.Tree{},
		quotas: map[quotaKey]*quota{}}
}

// share stops the nodes from changing in place, so that the caller may read them after it unlocks.
func (l *ledger) share() uint64 { return l.epoch.Add(1) }

func (l *ledger) clone() *ledger {
	copied := &ledger{
		nodes: slices.Clone(l.nodes), spare: slices.Clone(l.spare), slots: maps.Clone(l.slots),
		spaces: make(map[string]space, len(l.spaces)), trees: make(map[*pool]*index.Tree, len(l.trees)),
		holdings: l.holdings, quotas: make(map[quotaKey]*quota, len(l.quotas)),
		mix: slices.Clone(l.mix), learns: l.learns,
	}
	for name, s := range l.spaces {
		copied.spaces[name] = space{slices.Clone(s.slots), slices.Clone(s.pools)}
	}
	for key, q := range l.quotas {
		own := *q
		copied.quotas[key] = &own
	}
	for p, tree := range l.trees {
		copied.trees[p] = tree.Clone()
	}
	epoch := l.share()
	l.cloned.Store(epoch)
	copied.epoch.Store(epoch)
	copied.cloned.Store(epoch)
	return copied
}

// held returns the workload's holding, or nil.
func (l *ledger) held(id WorkloadID) *holding { return l.heldUnder(id.hash(), id) }

func (l *ledger) heldUnder(hash uint64, id WorkloadID) *holding {
	return l.holdings.Find(hash, func(h *holding) bool { return h.Key == id.Key && h.UID == id.UID })
}

// find returns the node's record, present or not, or nil.
func (l *ledger) find(key Key) *node {
	if slot, ok := l.slots[key]; ok {
		return l.nodes[slot]
	}
	return nil
}

// nextSlot is the slot that store will give to a new record.
func (l *ledger) nextSlot() int32 {
	if last := len(l.spare) - 1; last >= 0 {
		return l.spare[last]
	}
	return int32(len(l.nodes))
}

// edit returns a node that may be changed, and then passed to publish. A node with a Limiter is
// always copied: the change calls a backend, and if that panics the ledger must be as it was.
func (l *ledger) edit(n *node) *node {
	if epoch := l.epoch.Load(); n.epoch != epoch || n.limited {
		n = n.copy()
		n.epoch = epoch
	}
	return n
}

func (l *ledger) publish(n *node) {
	for i := range n.sections {
		s := &n.sections[i]
		l.trees[s.pool].Update(s.entry, int64(n.score), n.room(s))
	}
	l.store(n)
}

// store puts the record in its slot, or frees the slot if there is nothing left to remember.
func (l *ledger) store(n *node) {
	if int(n.slot) == len(l.nodes) {
		l.nodes, l.spare = append(l.nodes, nil), append(l.spare, n.slot)
	}
	if l.nodes[n.slot] == nil {
		l.slots[n.Key], l.spare = n.slot, l.spare[:len(l.spare)-1]
	}
	l.nodes[n.slot] = n
	if !n.present() && len(n.holdings) == 0 {
		l.nodes[n.slot], l.spare = nil, append(l.spare, n.slot)
		delete(l.slots, n.Key)
	}
}

// hold records an allocation on its node, in place of any with its key and UID.
func (l *ledger) hold(a *Allocation) error { return l.holdOn(l.find(a.Node.Normal()), a) }

// holdOn is hold for a caller that has the node's record, or knows that there is none.
func (l *ledger) holdOn(target *node, a *Allocation) error {
	h := newHolding(a)
	if h.Request != nil {
		h.Request = h.Request.clone()
	}
	if target == nil {
		target = &node{layout: layout{Node: Node{Key: h.Node}}, slot: l.nextSlot()}
	}
	old := l.heldUnder(h.hash, h.ID())
	if old == nil || old.slot != target.slot {
		if fault := outOfRange("the number of workloads on its node", int64(len(target.holdings))+1, 0, maxWorkloads); fault != nil {
			return fault.of("allocation", a.Key)
		}
	}
	target = l.edit(target)
	source := target
	if old != nil {
		if old.slot != target.slot {
			source = l.edit(l.nodes[old.slot])
		}
		// An edit in place cannot be undone, so it must not come before one that may panic.
		if source != target && target.limited {
			source = source.copy()
		}
		source.remove(old)
	}
	target.adopt(h)

	l.publish(target)
	if source != target {
		l.publish(source)
	}
	l.record(old, h)
	return nil
}

func (l *ledger) release(h *holding) {
	n := l.edit(l.nodes[h.slot])
	n.remove(h)
	l.publish(n)
	l.record(h, nil)
}

// record replaces one holding with another in the accounts that span nodes. Either may be nil.
func (l *ledger) record(old, next *holding) {
	if old != nil {
		l.account(old, -1)
		l.holdings.Delete(l.cloned.Load(), old.hash, old)
	}
	if next != nil {
		l.account(next, 1)
		l.holdings.Add(l.cloned.Load(), next.hash, next)
	}
}

func (l *ledger) account(h *holding, sign int) {
	l.spend(h, int64(sign))
	if l.learns {
		l.mix.count(h.shapes(), sign)
	}
}
