// Package gang finds the most members of a gang that fit together, on as few racks or the like as it can.
// It knows members and nodes only by number.
package gang

import (
	"cmp"
	"slices"
)

// Member is what the search knows of a request.
type Member struct {
	// Class is equal for members that ask alike. The largest come first.
	Class int
	// Needed is set when an outcome without the member will not do.
	Needed bool
}

// Way is where one member would go.
type Way interface {
	// Hash is equal for ways that leave the cluster alike.
	Hash() uint64
	Slot() int32
}

// Domain is the nodes that share one value of a label.
type Domain struct {
	// Nodes is nil for all that are allowed.
	Nodes []int32
	// Parts divide it by the next preferred level, in the order of the node policy.
	Parts []*Domain
	// Occupied is set when a member runs there already, so that using it costs nothing.
	Occupied bool

	parent *Domain
	room   int
}

// Cluster is a private ledger in which the search places members, and takes them out again.
type Cluster[W Way] interface {
	// Enter holds what follows to these nodes, or with nil to all that are allowed.
	Enter(nodes []int32)
	// Preferred is where the member would go by its own policy, or else by the tightest.
	Preferred(member int, tightest bool) (W, bool)
	// EachWay offers every distinct way to place the member, until one is accepted.
	EachWay(member int, accept func(W) bool) bool
	// Hold may refuse the way. Drop takes back the last that it did not.
	Hold(W) bool
	Drop()
	// Choices counts the nodes that the member fits, up to most.
	Choices(member, most int) int
	// Most is an upper bound on the members that fit together. It is negative if the needed ones cannot.
	// Jointly, it is tighter for members of several classes, and dearer.
	Most(jointly bool) int
	// Rooms bounds how many of some of the members each node can hold. To place so many in all, needed of those must be placed.
	Rooms(members int) (rooms map[int32]int, needed int)
}

// Budget is the steps that are left, which the search and the cluster both spend.
type Budget struct {
	Left int64
	// Incomplete is set once some search has run out.
	Incomplete bool
}

// Problem is a gang and where it may go.
type Problem[W Way] struct {
	Cluster Cluster[W]
	Budget  *Budget
	Members []Member
	// Distinct is set when members of one class may still differ to the cluster.
	Distinct bool
	// Hurried is set where the same members are placed again and again, so that a slow policy should give way to the tightest.
	Hurried bool
	Least   int
	// Domains are the alternatives, in the order of the node policy. There is at least one.
	Domains []*Domain
}

// Outcome is some members, placed in one domain in this order.
type Outcome[W Way] struct {
	Domain  int
	Members []int
	Ways    []W
	// Whole is set when every needed member is placed.
	Whole bool
	// Loose is set when the search ran out of steps, so that fewer parts might do.
	Loose bool
}

// Reaches reports whether the outcome will do for a gang that wants so many.
func (o Outcome[W]) Reaches(least int) bool { return o.Whole && len(o.Members) >= least }

// Place returns the best outcome, even if it has too few members.
func (p *Problem[W]) Place() Outcome[W] {
	s := newSearch(p, p.Domains, p.Least, len(p.Members))
	s.run(backtrackingSteps)
	if s.best.Reaches(p.Least) {
		return narrow(p, s)
	}
	// See how near the gang comes, for the error to say. Running out of steps here leaves no doubt of the refusal.
	incomplete := p.Budget.Incomplete
	defer p.hurry()()
	s.least = 0
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(s.bounds[b].most, s.bounds[a].most) })
	if s.run(backtrackingSteps / 4); !s.found {
		s.firstPass()
	}
	p.Budget.Incomplete = incomplete
	return s.best
}

// FirstPass is the outcome that Place begins with in the first domain, and ends with if that has every member.
func (p *Problem[W]) FirstPass() Outcome[W] { return newSearch(p, p.Domains, 0, 0).firstPass() }

// hurry sets Hurried until its result is called.
func (p *Problem[W]) hurry() (end func()) {
	was := p.Hurried
	p.Hurried = true
	return func() { p.Hurried = was }
}

// Try looks only for the fewest members that will do, and briefly, for a caller that asks many times and is mostly refused.
func (p *Problem[W]) Try() Outcome[W] {
	if len(p.Domains) == 1 {
		if p.Cluster.Enter(p.Domains[0].Nodes); p.Cluster.Most(false) < p.Least {
			return Outcome[W]{}
		}
	}
	defer p.hurry()()
	s := newSearch(p, p.Domains, p.Least, p.Least)
	s.run(backtrackingSteps / 16)
	return s.best
}
