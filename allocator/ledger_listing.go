package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// setNode puts a new, idle node in place of the one with its key, and moves the holdings over.
// A node with no sections takes the old one out.
func (l *ledger) setNode(n *node) {
	old := l.find(n.Key)
	n.slot, n.epoch = l.nextSlot(), l.epoch.Load()
	for i := range n.sections {
		n.join(&n.sections[i], l.poolLike(n.Key.Namespace, n.sections[i].pool))
	}
	if old != nil {
		n.slot = old.slot
		for _, h := range old.holdings {
			n.adopt(newHolding(&h.Allocation))
		}
	}

	// No backend runs from here on, so the change is made whole.
	if old != nil {
		l.unlist(old)
		for i, h := range old.holdings {
			l.record(h, n.holdings[i])
		}
	}
	l.store(n)
	l.list(n)
}

func (l *ledger) poolLike(namespace string, p *pool) *pool {
	pools := l.spaces[namespace].pools
	if at := slices.IndexFunc(pools, p.equal); at >= 0 {
		return pools[at]
	}
	return p
}

func (l *ledger) list(n *node) {
	if !n.present() {
		return
	}
	space := l.spaces[n.Key.Namespace]
	space.slots = slices.Insert(space.slots, l.position(space, n), n.slot)
	for i := range n.sections {
		s := &n.sections[i]
		if l.trees[s.pool] == nil {
			l.trees[s.pool], space.pools = &index.Tree{}, append(space.pools, s.pool)
		}
		s.entry = l.trees[s.pool].Insert(n.slot, n.Key.Name, int64(n.score), n.room(s))
	}
	l.spaces[n.Key.Namespace] = space
}

func (l *ledger) unlist(n *node) {
	if !n.present() {
		return
	}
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

func (l *ledger) presentSlot(key Key) (slot int32, present bool) {
	slot, known := l.slots[key]
	return slot, known && l.nodes[slot].present()
}

func (l *ledger) countSeenBy(workload Key) (nodes int) {
	for _, namespace := range workload.namespaces() {
		nodes += len(l.spaces[namespace].slots)
	}
	return nodes
}
