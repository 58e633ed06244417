// Package gang finds the most members of a gang that fit together. It knows members and domains only by number.
package gang

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// The steps of the passes, in cards looked at.
const (
	greedySteps       = 8_000_000
	backtrackingSteps = 1_000_000
)

// Member is what the search knows of a request. They are placed in the order given.
type Member struct {
	// Needed is set when an outcome without the member will not do.
	Needed bool
	// Repeats is set when it asks for just what the member before it does.
	Repeats bool
}

// Way is where one member would go.
type Way interface {
	// Hash is equal for ways that leave the cluster alike.
	Hash() uint64
}

// Budget is the steps that are left, which the search and the cluster both spend.
type Budget struct {
	Left int64
	// Incomplete is set once some search has run out.
	Incomplete bool
}

// Cluster is a private ledger in which the search places members, and takes them out again.
type Cluster[W Way] interface {
	// Enter holds what follows to one domain.
	Enter(domain int)
	// Preferred is where the member would go by its own policy.
	Preferred(member int) (W, bool)
	// EachWay offers every distinct way to place the member, until one is accepted.
	EachWay(member int, accept func(W) bool) bool
	// Most is an upper bound, up to wanted, on the copies of the member that fit together.
	Most(member, wanted int) int
	// With runs then while the way is held.
	With(way W, then func() bool) bool
}

// Outcome is some members, placed in one domain.
type Outcome[W Way] struct {
	Domain  int
	Members []int
	Ways    []W
	// Whole is set when every needed member is placed.
	Whole bool
}

type search[W Way] struct {
	*Budget
	cluster Cluster[W]
	members []Member
	least   int

	now Outcome[W]
	// seen has the dead ends of this domain and target. It is nil in a pass that does not backtrack.
	seen map[uint64]bool

	best  Outcome[W]
	found bool
}

// Place returns the best outcome, even if it has fewer than least members. It is greedy in every domain before it backtracks in any.
func Place[W Way](cluster Cluster[W], budget *Budget, members []Member, least, domains int) Outcome[W] {
	s := &search[W]{Budget: budget, cluster: cluster, members: members, least: least}
	s.pass(domains, greedySteps, func() { s.place(0, max(s.target(), least), 0) })
	if !s.found { // then see how near the gang comes, for the error to say
		s.pass(domains, backtrackingSteps, func() { s.place(0, 0, 0) })
	}
	s.pass(domains, backtrackingSteps, s.backtrack)
	return s.best
}

func (s *search[W]) pass(domains int, steps int64, try func()) {
	s.Left = steps
	for domain := 0; domain < domains && s.target() <= len(s.members); domain++ {
		s.now.Domain = domain
		s.cluster.Enter(domain)
		try()
	}
}

func (s *search[W]) backtrack() {
	most := s.mostThatFit()
	for s.target() <= most && s.Left > 0 {
		s.seen = map[uint64]bool{}
		if !s.place(0, s.target(), 0) {
			break
		}
	}
	s.Incomplete = s.Incomplete || s.Left <= 0 && most >= s.least
}

// mostThatFit is an upper bound on the members that fit the domain together, exact for the usual gang of like members.
func (s *search[W]) mostThatFit() (most int) {
	for next := 0; next < len(s.members); {
		if s.Left <= 0 {
			return most + len(s.members) - next
		}
		alike := 1
		for next+alike < len(s.members) && s.members[next+alike].Repeats {
			alike++
		}
		most, next = most+s.cluster.Most(next, alike), next+alike
	}
	return most
}

// target is the number of members that would beat the best outcome.
func (s *search[W]) target() int {
	if !s.best.Whole {
		return s.least
	}
	return len(s.best.Members) + 1
}

// place decides the members from the given one on, and reports whether it reached the target.
// State sums up what is placed, in whatever order.
func (s *search[W]) place(next, target int, state uint64) bool {
	switch placed := len(s.now.Members); {
	case placed+len(s.members)-next < target:
		return false
	case next == len(s.members) || s.Left <= 0 && target == 0:
		s.record()
		return true
	case s.Left <= 0 || s.isDeadEnd(hash.Of(state, uint64(next), uint64(placed))):
		return false
	}
	then := func(way W) bool {
		before := s.now
		s.now.Members, s.now.Ways = append(s.now.Members, next), append(s.now.Ways, way)
		reached := s.cluster.With(way, func() bool { return s.place(next+1, target, state+way.Hash()) })
		s.now = before
		return reached
	}
	if way, fits := s.cluster.Preferred(next); fits {
		if reached := then(way); reached || s.seen == nil {
			return reached
		}
		if s.Left > 0 && s.cluster.EachWay(next, then) {
			return true
		}
	}
	if s.members[next].Needed && target > 0 {
		return false
	}
	// If this member is left out, so may be those just like it: placing one of them would come to the same.
	after := next + 1
	for after < len(s.members) && s.members[after].Repeats && !s.members[after].Needed {
		after++
	}
	return s.place(after, target, state)
}

func (s *search[W]) isDeadEnd(state uint64) bool {
	if s.seen == nil {
		return false
	}
	seen := s.seen[state]
	s.seen[state] = true
	return seen
}

func (s *search[W]) record() {
	whole := true
	for i, m := range s.members {
		if _, placed := slices.BinarySearch(s.now.Members, i); m.Needed && !placed {
			whole = false
		}
	}
	if !s.found || whole && !s.best.Whole || whole == s.best.Whole && len(s.now.Members) > len(s.best.Members) {
		s.best, s.found = Outcome[W]{s.now.Domain, slices.Clone(s.now.Members), slices.Clone(s.now.Ways), whole}, true
	}
}
