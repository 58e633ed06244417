package gang

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// retries bounds how often those that found no room are moved to the front.
const retries = 4

// reorder is greedy in other orders, and then with the tightest policy. Backtracking is no substitute:
// on many nodes it never gets back to the first member, which may have taken the only node of the last.
func (s *search[W]) reorder() {
	tried := map[uint64]bool{s.signature(s.usual): true}
	try := func(order []int) {
		for _, order := range [][]int{order, s.neededFirst(order)} {
			if key := s.signature(order); !tried[key] && s.promising() {
				tried[key] = true
				s.greedy(order, false)
			}
		}
	}
	pickiest, smallest := s.pickiestFirst(), s.byClass(s.asGiven())
	order := pickiest(smallest)
	slices.Reverse(smallest)
	for _, other := range [][]int{order, pickiest(s.asGiven()), s.asGiven(), smallest} {
		try(other)
	}
	for i := 0; i < retries && s.promising(); i++ {
		left := s.greedy(order, i == 0)
		if next := s.firstIf(order, func(m int) bool { return slices.Contains(left, m) }); s.signature(next) != s.signature(order) {
			order = next
		} else if i > 0 {
			return
		}
	}
}

// signature is equal for orders that come to the same.
func (s *search[W]) signature(order []int) (sum uint64) {
	for _, m := range order {
		sum = hash.Of(sum, uint64(s.Members[m].Class), hash.Bit(s.Members[m].Needed), uint64(m)*hash.Bit(s.Distinct))
	}
	return sum
}

// pickiestFirst returns what sorts members by the nodes that they fit.
func (s *search[W]) pickiestFirst() func([]int) []int {
	choices, known := make([]int, len(s.Members)), map[int]int{}
	for m, member := range s.Members {
		if _, ok := known[member.Class]; !ok || s.Distinct {
			// With more nodes than there are members, one is always left untouched.
			known[member.Class] = s.Cluster.Choices(m, len(s.Members))
		}
		choices[m] = known[member.Class]
	}
	return func(order []int) []int { return sortedBy(order, func(m int) int { return choices[m] }) }
}

func (s *search[W]) asGiven() []int { return upTo(len(s.Members)) }

func upTo(count int) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	return order
}

func (s *search[W]) byClass(order []int) []int {
	return sortedBy(order, func(m int) int { return s.Members[m].Class })
}

func (s *search[W]) neededFirst(order []int) []int {
	return s.firstIf(order, func(m int) bool { return s.Members[m].Needed })
}

func (s *search[W]) firstIf(order []int, first func(member int) bool) []int {
	rank := make([]int, len(s.Members))
	for _, m := range order {
		rank[m] = 1 - int(hash.Bit(first(m)))
	}
	return sortedBy(order, func(m int) int { return rank[m] })
}

func sortedBy(order []int, rank func(member int) int) []int {
	return slices.SortedStableFunc(slices.Values(order), func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
}
