package gang

import "github.com/accelfit/accelfit/allocator/internal/hash"

// backtrack tries every way to place, or to leave out, each member, for one more each time that it succeeds.
func (s *search[W]) backtrack() {
	defer s.hurry()()
	for s.Budget.Left > 0 && s.promising() {
		s.seen = map[uint64]bool{}
		if !s.place(0, s.target(), 0) {
			break
		}
	}
	s.Budget.Incomplete = s.Budget.Incomplete || s.Budget.Left <= 0 && s.promising()
}

// place decides the members from that place in the usual order on, and reports whether it reached the target.
// State sums up what is placed, in whatever order.
func (s *search[W]) place(next, target int, state uint64) bool {
	switch placed := len(s.now.Members); {
	case placed+len(s.usual)-next < target:
		return false
	case next == len(s.usual):
		s.record()
		return true
	case s.Budget.Left <= 0 || s.isDeadEnd(hash.Of(state, uint64(next), uint64(placed))):
		return false
	}
	member := s.usual[next]
	then := func(way W) bool {
		if !s.hold(member, way) {
			return false
		}
		defer s.drop()
		return s.place(next+1, target, state+hash.Of(way.Hash(), uint64(member)*hash.Bit(s.Distinct)))
	}
	if way, fits := s.Cluster.Preferred(member, false); fits && (then(way) || s.Budget.Left > 0 && s.Cluster.EachWay(member, then)) {
		return true
	}
	if s.Members[member].Needed {
		return false
	}
	// If this member is left out, so may be those just like it: placing one of them would come to the same.
	after := next + 1
	for !s.Distinct && after < len(s.usual) && s.Members[s.usual[after]] == s.Members[member] {
		after++
	}
	return s.place(after, target, state)
}

func (s *search[W]) isDeadEnd(state uint64) bool {
	seen := s.seen[state]
	s.seen[state] = true
	return seen
}
