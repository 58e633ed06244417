package allocator

import (
	"iter"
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
	// A few are listed in slots, in order. Of many, bits has one for each slot, unless all are allowed.
	few   bool
	slots []int32
	bits  []uint64

	scratch []int32
}

func (s *nodeSet) load(l *ledger, workload Key, opts []PlanOption) {
	s.size, s.few, s.bits = l.countSeenBy(workload), false, s.bits[:0]
	for i := range opts {
		if o := &opts[i]; o.restricts && (o.members == nil || o.members[workload]) {
			s.narrow(l, workload, o.nodes)
		}
	}
	for i := range opts {
		if opts[i].excludes {
			s.exclude(l, workload, opts[i].nodes)
		}
	}
}

// among yields the slots of those of the nodes that are in the set.
func (s *nodeSet) among(l *ledger, workload Key, keys []Key) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		last := int32(-1)
		for _, key := range keys {
			// A long list is often in the order in which its nodes were added, which spares the hashing.
			if n := l.findNear(last+1, key.Normal()); n != nil && n.present() && workload.Sees(key) && s.has(n.slot) {
				if last = n.slot; !yield(last) {
					return
				}
			}
		}
	}
}

func (s *nodeSet) narrow(l *ledger, workload Key, keys []Key) {
	s.scratch = slices.AppendSeq(s.scratch[:0], s.among(l, workload, keys))
	s.fill(l, s.scratch)
}

func (s *nodeSet) exclude(l *ledger, workload Key, keys []Key) {
	s.scratch = slices.AppendSeq(s.scratch[:0], s.among(l, workload, keys))
	slices.Sort(s.scratch)
	gone := slices.Compact(s.scratch)
	s.size -= len(gone)
	if s.few {
		s.slots = slices.DeleteFunc(s.slots, func(slot int32) bool {
			_, found := slices.BinarySearch(gone, slot)
			return found
		})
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
	s.few = len(slots) <= max(fewNodes, len(l.nodes)/fewShare)
	if s.few {
		s.slots = append(s.slots[:0], slots...)
		slices.Sort(s.slots)
		s.slots = slices.Compact(s.slots)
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

func (s *nodeSet) nodes(l *ledger, workload Key) []*node { return s.appendNodes(nil, l, workload) }

// appendNodes lists the set's nodes by key, in an empty list.
func (s *nodeSet) appendNodes(nodes []*node, l *ledger, workload Key) []*node {
	nodes = slices.Grow(nodes, s.size)
	if s.few {
		for _, slot := range s.slots {
			nodes = append(nodes, l.nodes[slot])
		}
		slices.SortFunc(nodes, func(a, b *node) int { return a.Key.Compare(b.Key) })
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
