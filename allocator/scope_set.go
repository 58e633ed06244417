package allocator

import (
	"math"
	"slices"
)

// A set is few when it has no more than fewNodes, or than one in fewShare of the cluster. The index would
// then open more nodes outside the set than there are in it, so either way a decision costs by the set's size.
const (
	fewNodes = 16
	fewShare = 8
)

// nodeSet is the visible nodes that a call's options allow, by slot.
type nodeSet struct {
	size int
	// A few are listed in slots, in order, and again by key, which is the order to try them in: a slot depends on when
	// the node was added, and the steps of a search must not. Of many, bits has one for each slot, unless all are allowed.
	few          bool
	slots, byKey []int32
	bits         []uint64

	scratch []int32
	next    int32 // the slot after the last one named
}

func (s *nodeSet) load(l *ledger, workload Key, opts []PlanOption) {
	s.size, s.few, s.bits = -1, false, s.bits[:0]
	for i := range opts {
		if o := &opts[i]; o.restricts && (o.members == nil || o.members[workload]) {
			s.narrow(l, workload, o.nodes)
		}
	}
	if s.size < 0 {
		s.size = l.countSeenBy(workload)
	}
	for i := range opts {
		if opts[i].excludes {
			s.exclude(l, workload, opts[i].nodes)
		}
	}
}

// among lists the slots of those of the nodes that are in the set, as scratch.
func (s *nodeSet) among(l *ledger, workload Key, keys []Key) []int32 {
	s.scratch = s.scratch[:0]
	for _, key := range keys {
		// Nodes are often named in the order in which they were added, which spares the hashing.
		if n := l.findNear(s.next, key.Normal()); n != nil && n.present() && workload.Sees(key) && s.has(n.slot) {
			s.scratch, s.next = append(s.scratch, n.slot), n.slot+1
		}
	}
	return s.scratch
}

func (s *nodeSet) narrow(l *ledger, workload Key, keys []Key) { s.fill(l, s.among(l, workload, keys)) }

func (s *nodeSet) exclude(l *ledger, workload Key, keys []Key) {
	gone := s.among(l, workload, keys)
	slices.Sort(gone)
	gone = slices.Compact(gone)
	s.size -= len(gone)
	if s.few {
		isGone := func(slot int32) bool {
			_, found := slices.BinarySearch(gone, slot)
			return found
		}
		s.slots, s.byKey = slices.DeleteFunc(s.slots, isGone), slices.DeleteFunc(s.byKey, isGone)
		return
	}
	for len(gone) > 0 && len(s.bits) <= len(l.nodes)/64 {
		s.bits = append(s.bits, math.MaxUint64)
	}
	for _, slot := range gone {
		s.bits[slot/64] &^= 1 << (slot % 64)
	}
}

// fill takes slots in any order, and perhaps repeated.
func (s *nodeSet) fill(l *ledger, slots []int32) {
	s.few = len(slots) <= max(fewNodes, len(l.slots)/fewShare)
	if s.few {
		s.slots, s.byKey = append(s.slots[:0], slots...), append(s.byKey[:0], slots...)
		if len(slots) > 1 {
			slices.Sort(s.slots)
			slices.SortFunc(s.byKey, func(a, b int32) int { return l.nodes[a].Key.Compare(l.nodes[b].Key) })
			s.slots, s.byKey = slices.Compact(s.slots), slices.Compact(s.byKey)
		}
		s.size = len(s.slots)
		return
	}
	s.size, s.bits = 0, append(s.bits[:0], make([]uint64, len(l.nodes)/64+1)...)
	for _, slot := range slots {
		if !s.has(slot) {
			s.bits[slot/64] |= 1 << (slot % 64)
			s.size++
		}
	}
}

// has is asked only of nodes that the workload sees.
func (s *nodeSet) has(slot int32) bool {
	if s.few {
		_, found := slices.BinarySearch(s.slots, slot)
		return found
	}
	return len(s.bits) == 0 || s.bits[slot/64]>>(slot%64)&1 != 0
}

// appendNodes lists the set's nodes by key, in an empty list.
func (s *nodeSet) appendNodes(nodes []*node, l *ledger, workload Key) []*node {
	nodes = slices.Grow(nodes, s.size)
	if s.few {
		for _, slot := range s.byKey {
			nodes = append(nodes, l.nodes[slot])
		}
		return nodes
	}
	for _, namespace := range workload.namespaces() {
		for _, slot := range l.spaces[namespace].slots {
			if s.has(slot) {
				nodes = append(nodes, l.nodes[slot])
			}
		}
	}
	return nodes
}
