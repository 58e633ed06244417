package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// space lists a namespace's nodes. Neither list holds a node that is not present.
type space struct {
	slots []int32 // by name
	pools []*pool // by hash, so that their order does not depend on how the state was built
}

// replace swaps a node's record for one that nobody else has. Either may be nil. It calls no backend.
func (l *ledger) replace(old, next *node) {
	if next != nil && !next.present() && len(next.holdings) == 0 {
		next = nil // there is nothing left to remember
	}
	if old == next {
		return
	}
	l.noteReplacing(old, next)
	if next != nil {
		next.epoch = l.epoch.Load()
	}
	l.swap(old, next)
}

func (l *ledger) swap(old, next *node) {
	l.recountSupplies(old.appendSupplies(make([]supply, 0, 4)), next)
	if old != nil && next != nil && slices.EqualFunc(old.sections, next.sections, func(a, b section) bool { return a.pool == b.pool }) {
		for i := range next.sections {
			next.sections[i].entry = old.sections[i].entry
		}
		next.slot, l.nodes[old.slot] = old.slot, next
		l.reindex(next)
		return
	}
	if old != nil {
		l.unlist(old)
	}
	if next != nil {
		l.list(next)
	}
}

func (l *ledger) reindex(n *node) {
	for i := range n.sections {
		s := &n.sections[i]
		l.trees[s.pool].Update(s.entry, int64(n.score), n.room(s))
	}
	l.reshelve(n)
}

// list gives a node the slot that was freed last, and a place in its namespace and in the index.
func (l *ledger) list(n *node) {
	if last := len(l.spare) - 1; last >= 0 {
		n.slot, l.spare = l.spare[last], l.spare[:last]
	} else {
		n.slot, l.nodes = int32(len(l.nodes)), append(l.nodes, nil)
	}
	l.nodes[n.slot], l.slots[n.Key] = n, n.slot
	if !n.present() {
		return
	}
	space := l.spaces[n.Key.Namespace]
	space.slots = slices.Insert(space.slots, l.position(space, n), n.slot)
	for i := range n.sections {
		s := &n.sections[i]
		tree := l.trees[s.pool]
		if tree == nil {
			tree = &index.Tree{}
			l.trees[s.pool], space.pools = tree, slices.Insert(space.pools, space.firstPool(s.pool.hash), s.pool)
		}
		s.entry = tree.Insert(n.slot, n.Key.Name, int64(n.score), n.room(s))
	}
	l.spaces[n.Key.Namespace] = space
	l.reshelve(n)
}

func (l *ledger) unlist(n *node) {
	if n.present() {
		l.leaveSpace(n)
		l.unshelve(n)
	}
	l.nodes[n.slot], l.spare = nil, append(l.spare, n.slot)
	delete(l.slots, n.Key)
}

func (l *ledger) leaveSpace(n *node) {
	space := l.spaces[n.Key.Namespace]
	at := l.position(space, n)
	space.slots = slices.Delete(space.slots, at, at+1)
	for _, s := range n.sections {
		tree := l.trees[s.pool]
		tree.Remove(s.entry)
		if tree.Empty() {
			delete(l.trees, s.pool)
			space.pools = slices.DeleteFunc(space.pools, func(p *pool) bool { return p == s.pool })
		}
	}
	l.spaces[n.Key.Namespace] = space
	if len(space.slots) == 0 {
		delete(l.spaces, n.Key.Namespace)
	}
}

func (l *ledger) position(s space, n *node) int {
	at, _ := slices.BinarySearchFunc(s.slots, n.Key.Name, func(slot int32, name string) int {
		return cmp.Compare(l.nodes[slot].Key.Name, name)
	})
	return at
}

func (s space) firstPool(hash uint64) int {
	at, _ := slices.BinarySearchFunc(s.pools, hash, func(p *pool, hash uint64) int { return cmp.Compare(p.hash, hash) })
	return at
}

// poolLike returns the ledger's pool that equals this one, or else this one.
func (l *ledger) poolLike(p *pool) *pool {
	space := l.spaces[p.namespace]
	for _, known := range space.pools[space.firstPool(p.hash):] {
		if known.hash != p.hash {
			break
		}
		if known.equal(p) {
			return known
		}
	}
	return p
}

// listed returns the namespaces' nodes, by name within each.
func (l *ledger) listed(namespaces []string) []*node {
	var nodes []*node
	for _, namespace := range namespaces {
		slots := l.spaces[namespace].slots
		nodes = slices.Grow(nodes, len(slots))
		for _, slot := range slots {
			nodes = append(nodes, l.nodes[slot])
		}
	}
	return nodes
}

func (l *ledger) countSeenBy(workload Key) (nodes int) {
	for _, namespace := range workload.namespaces() {
		nodes += len(l.spaces[namespace].slots)
	}
	return nodes
}
