// Package relocate searches for the fewest moves that drain nodes, empty some number of them, or let a guest in.
// It knows no rule of placement: package defrag gives it an engine, and the command a cluster under Kubernetes' rules.
//
// A plan cordons some nodes, and then moves units that have a member on them, each at most once.
package relocate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// A step is one placement tried. It costs about as much as a look at every node, and at stepOverhead more.
const (
	nodeLooks    = 1_000_000
	stepOverhead = 30
)

// World is a cluster in which moves can be tried. Units are known by their position in [Problem.Units].
type World interface {
	// Try keeps what fn does to the world only if it returns true.
	Try(fn func() bool)
	// Cordon keeps replacements off these nodes.
	Cordon(nodes []allocator.Key)
	// Evict releases a unit's members.
	Evict(unit int)
	// Replace places all the members of an evicted unit. It returns them in order, and then whatever else was placed meanwhile.
	// After an error the world must be rolled back.
	Replace(unit int) ([]allocator.Allocation, error)
	// Fits is Replace with nobody else taking room. It changes nothing.
	Fits(unit int) error
	// Likeness is equal for units whose replacements every rule treats alike.
	Likeness(unit int) string
}

// Unit is a workload, or a gang, which moves whole.
type Unit struct {
	Members []allocator.Allocation
	// Pinned is why it may not move at all.
	Pinned error
	// Clings is set if it may need others near it, so that fewer neighbours can mean less room.
	Clings bool
}

// Problem is a world and what runs in it. A search that returns moves leaves the world as they do.
type Problem struct {
	World World
	Units []Unit
	// Nodes is the size of the cluster, by which the steps are limited.
	Nodes int
	// Toil, unless nil, returns the steps that the world has taken of its own since it was last asked.
	Toil func() int
}

// Plan is what a search found.
type Plan struct {
	Met bool
	// Incomplete is set when it is not proven that no plan is better.
	Incomplete bool
	Cordon     []allocator.Key
	Moves      []Move
	// Stuck is in the order of the units.
	Stuck []Stuck
}

// Move has what [World.Replace] returned for a unit.
type Move struct {
	Unit int
	To   []allocator.Allocation
}

// Stuck is a unit that is in the way, and why it cannot move.
type Stuck struct {
	Unit int
	Err  error
}

type search struct {
	Problem
	ended func() error
	steps int
	// incomplete is set once anything was left untried.
	incomplete bool

	sizes []size
	// on has the units with a member on each node, and holders those whose member there holds cards.
	on, holders map[allocator.Key][]int
	// causes has why each unit that was found in the way could not move.
	causes map[int]error
}

// size orders units by how hard they are to place.
type size struct{ cards, memoryMiB, cores, milliCPU int64 }

func (a size) compare(b size) int {
	return cmp.Or(cmp.Compare(a.memoryMiB, b.memoryMiB), cmp.Compare(a.cards, b.cards), cmp.Compare(a.cores, b.cores), cmp.Compare(a.milliCPU, b.milliCPU))
}

func newSearch(ctx context.Context, p Problem) *search {
	s := &search{Problem: p, ended: ctx.Err, steps: nodeLooks / (p.Nodes + stepOverhead), sizes: make([]size, len(p.Units)),
		on: map[allocator.Key][]int{}, holders: map[allocator.Key][]int{}, causes: map[int]error{}}
	for u := range p.Units {
		total := &s.sizes[u]
		for i := range p.Units[u].Members {
			m := &p.Units[u].Members[i]
			total.milliCPU += m.Host.MilliCPU
			for _, g := range m.Grants {
				total.cards, total.memoryMiB, total.cores = total.cards+1, total.memoryMiB+g.Resources.MemoryMiB, total.cores+g.Resources.Cores
			}
			if s.on[m.Node] = append(s.on[m.Node], u); len(m.Grants) > 0 {
				s.holders[m.Node] = append(s.holders[m.Node], u)
			}
		}
	}
	return s
}

// spent reports whether the search must stop, and is asked only where there is more to try.
func (s *search) spent() bool {
	out := s.steps <= 0 || s.ended() != nil
	s.incomplete = s.incomplete || out
	return out
}

// note counts a placement.
func (s *search) note(err error) error {
	if s.steps--; s.Toil != nil {
		s.steps -= s.Toil()
	}
	s.incomplete = s.incomplete || errors.Is(err, allocator.ErrSearchLimit)
	return err
}

// suppose runs fn, and takes back what it did.
func (s *search) suppose(fn func()) {
	s.World.Try(func() bool {
		fn()
		return false
	})
}

func (s *search) cordoned(nodes []allocator.Key, fn func()) {
	s.suppose(func() {
		s.World.Cordon(nodes)
		fn()
	})
}

// move changes nothing if it fails.
func (s *search) move(u int) (to []allocator.Allocation, err error) {
	if err = cmp.Or(s.Units[u].Pinned, s.ended()); err != nil {
		return nil, err
	}
	s.World.Try(func() bool {
		s.World.Evict(u)
		to, err = s.World.Replace(u)
		s.steps -= len(s.Units[u].Members) - 1
		return s.note(err) == nil
	})
	return to, err
}

// unitsOf lists those that an index has for any of the nodes, the largest first.
func (s *search) unitsOf(index map[allocator.Key][]int, nodes []allocator.Key) (units []int) {
	for _, node := range nodes {
		units = append(units, index[node]...)
	}
	return s.largestFirst(units)
}

// largestFirst sorts the units in place, and keeps each once.
func (s *search) largestFirst(units []int) []int {
	slices.SortFunc(units, func(a, b int) int { return cmp.Or(s.sizes[b].compare(s.sizes[a]), cmp.Compare(a, b)) })
	return slices.Compact(units)
}

func (s *search) pinned(u int) bool { return s.Units[u].Pinned != nil }

// cost counts the units' members.
func (s *search) cost(units ...int) (members int) {
	for _, u := range units {
		members += len(s.Units[u].Members)
	}
	return members
}

// follow makes the moves for good. The plan has those that succeed, and the others as stuck.
func (s *search) follow(cordon []allocator.Key, order []int) Plan {
	plan := Plan{Cordon: slices.SortedFunc(slices.Values(cordon), allocator.Key.Compare)}
	s.World.Cordon(cordon)
	clear(s.causes)
	for _, u := range order {
		if to, err := s.move(u); err != nil {
			s.causes[u] = err
		} else {
			plan.Moves = append(plan.Moves, Move{u, to})
		}
	}
	plan.Met = len(s.causes) == 0
	return plan
}

func (s *search) finish(plan Plan) (Plan, error) {
	if err := s.ended(); err != nil {
		return Plan{}, err
	}
	for u, err := range s.causes {
		plan.Stuck = append(plan.Stuck, Stuck{u, err})
	}
	slices.SortFunc(plan.Stuck, func(a, b Stuck) int { return cmp.Compare(a.Unit, b.Unit) })
	plan.Incomplete = s.incomplete
	return plan, nil
}

func without(units, others []int) []int {
	drop := make(map[int]bool, len(others))
	for _, u := range others {
		drop[u] = true
	}
	return slices.DeleteFunc(slices.Clone(units), func(u int) bool { return drop[u] })
}
