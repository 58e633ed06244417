// Package victims finds the cheapest workloads to evict so that a request fits: those whose highest priority is lowest,
// and then the fewest. It knows victims and cards only by number.
package victims

import (
	"cmp"
	"math"
	"slices"
)

// The steps of the search, in cards looked at.
const (
	searchSteps = 4_000_000
	nodeSteps   = 400_000
)

// Victim is what is evicted as one: a workload, or a gang.
type Victim struct {
	// Level is the members' highest priority.
	Level   int32
	Members int
	// Size breaks ties: the smaller is spared.
	Size int64
}

// Node is a node from which victims can be taken, and put back. All are on it at first.
type Node interface {
	SetOut(victim int, out bool)
	// Fits reports whether the request fits now.
	Fits() bool
	// Spent counts the steps that all calls of Fits have taken, on any node.
	Spent() int64
	// Shares lists what a victim holds here, once for each card.
	Shares(victim int) []Share
	// Shortages says what each demand lacks with every victim in. It is called when the request has just fitted.
	Shortages() []Shortage
}

// Search goes from node to node, and keeps the cost of the best answer so far.
type Search struct {
	// Incomplete is set once the steps have run out, so that fewer victims might do.
	Incomplete bool

	level int32
	count int
}

// New returns a search that has found nothing yet.
func New() *Search { return &Search{level: math.MaxInt32, count: math.MaxInt} }

// Level is the highest that a victim of a better answer can have.
func (s *Search) Level() int32 { return s.level }

// Exhausted reports whether the steps are used up. Each further node then gets one greedy try.
func Exhausted(spent int64) bool { return spent > searchSteps }

// Try returns the node's cheapest victims if they beat all before, and else nil. It leaves some of them out.
func (s *Search) Try(node Node, victims []Victim) []int {
	order := make([]int, len(victims))
	for i := range order {
		order[i] = i
	}
	// The lowest level that makes room decides first, and then any victim up to that level may be used.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(victims[a].Level, victims[b].Level) })
	for i, v := range order {
		level := victims[v].Level
		node.SetOut(v, true)
		if i+1 < len(order) && victims[order[i+1]].Level == level || !node.Fits() {
			continue
		}
		if level < s.level {
			s.level, s.count = level, math.MaxInt
		}
		candidates := order[:i+1]
		try := sparing{Search: s, node: node, victims: victims, floor: fewestPossible(node, victims, candidates)}
		try.deadline = min(searchSteps, node.Spent()+nodeSteps)
		try.spare(candidates, nil, 0, true)
		return try.best
	}
	return nil
}

// sparing is the search on one node.
type sparing struct {
	*Search
	node    Node
	victims []Victim
	// floor is what no set of these victims can beat.
	floor    int
	deadline int64
	best     []int
}

// spare decides the undecided victims, which are all out, in turn. Its first branch spares each one that
// it can, and is followed to its end whatever the budget, so there is always an answer.
func (s *sparing) spare(undecided, evicted []int, count int, first bool) {
	switch {
	case max(count, s.floor) >= s.count:
		return
	case len(undecided) == 0:
		s.best, s.count = slices.Clone(evicted), count
		return
	case !first && s.node.Spent() > s.deadline:
		s.Incomplete = true
		return
	}
	v := undecided[0]
	s.node.SetOut(v, false)
	if s.node.Fits() {
		s.spare(undecided[1:], evicted, count, first)
		first = false
	}
	s.node.SetOut(v, true)
	s.spare(undecided[1:], append(evicted, v), count+s.victims[v].Members, first)
}

// Trim tries once more to spare each victim, which a search that was cut short may have missed.
// It returns those that must go, and leaves just them out.
func Trim(node Node, evicted []int) (needed []int) {
	for _, v := range evicted {
		node.SetOut(v, true)
	}
	for _, v := range evicted {
		node.SetOut(v, false)
		if !node.Fits() {
			node.SetOut(v, true)
			needed = append(needed, v)
		}
	}
	return needed
}
