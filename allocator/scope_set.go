package allocator

import "slices"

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
	s.size, s.few, s.bits = -1, false, s.bits[:0]
	for i := range opts {
		if opts[i].restricts {
			s.narrow(l, workload, opts[i].nodes)
		}
	}
	if s.size < 0 {
		s.size = l.countSeenBy(workload)
	}
}

func (s *nodeSet) narrow(l *ledger, workload Key, keys []Key) {
	kept := s.scratch[:0]
	for _, key := range keys {
		if slot, known := l.slots[key.Normal()]; known && workload.Sees(key) && s.has(slot) {
			kept = append(kept, slot)
		}
	}
	s.fill(l, kept)
	s.scratch = kept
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
