// Package victims finds the cheapest workloads to evict so that a request fits: the fewest last resorts,
// then those whose highest priority is lowest, and then the fewest. It knows victims and cards only by number.
package victims

import (
	"cmp"
	"slices"
)

// The steps of the search, in cards looked at.
const (
	searchSteps = 4_000_000
	// NodeSteps is what the search of one node among many may take.
	NodeSteps = 400_000
)

// Room is a node, or a whole cluster, from which victims can be taken and put back. All are in it at first.
type Room interface {
	SetOut(victim int, out bool)
	// Fits reports whether the request fits now.
	Fits() bool
	// Spent counts the steps that all calls of Fits have taken, in any room.
	Spent() int64
	// Shares lists what a victim holds here, once for each card.
	Shares(victim int) []Share
	// Shortages says what each demand lacks with every victim in. It is called while the request fits.
	Shortages() []Shortage
}

// Search goes from room to room, and keeps the cost of the best answer so far.
type Search struct {
	// Incomplete is set once the steps have run out, so that fewer victims might do.
	Incomplete bool
	Best       Cost
	// Loose is set when the best answer was found by going back, and so may have a victim that could be spared.
	Loose bool
}

// New returns a search that has found nothing yet.
func New() *Search { return &Search{Best: Forbidden()} }

// MightBeat reports whether an answer that costs at least this much could be the best.
func (s *Search) MightBeat(least Cost) bool { return least.Compare(s.Best) < 0 }

// Admits reports whether a victim could be part of a better answer.
func (s *Search) Admits(victim Cost) bool {
	return s.MightBeat(Cost{victim.LastResorts, victim.Level, 0})
}

// Exhausted reports whether the steps are used up. Each further node then gets one greedy try.
func Exhausted(spent int64) bool { return spent > searchSteps }

// Lowest takes out the victims of the lowest priorities that make room, and returns them, the highest last.
// It takes all if that needs a last resort, and returns none if not even all will do.
func Lowest(room Room, victims []Victim) []int {
	order := make([]int, len(victims))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(victims[a].tier(), victims[b].tier()) })
	var ends []int
	for i, v := range order {
		if i+1 == len(order) || victims[order[i+1]].tier() != victims[v].tier() {
			ends = append(ends, i+1)
		}
	}
	out := 0
	takeOut := func(count int) {
		for ; out < count; out++ {
			room.SetOut(order[out], true)
		}
		for ; out > count; out-- {
			room.SetOut(order[out-1], false)
		}
	}
	tier, _ := slices.BinarySearchFunc(ends, true, func(end int, _ bool) int {
		if takeOut(end); room.Fits() {
			return 1
		}
		return -1
	})
	if tier == len(ends) {
		return nil
	}
	takeOut(ends[tier])
	return order[:out]
}

// Try returns the room's cheapest victims if they beat all before, and else nil. It leaves some of them out.
func (s *Search) Try(room Room, victims []Victim, steps int64) []int {
	lowest := Lowest(room, victims)
	if lowest == nil {
		return nil
	}
	top := victims[lowest[len(lowest)-1]]
	try := sparing{Search: s, room: room, victims: victims, floor: Cost{Level: top.Level}, deadline: min(searchSteps, room.Spent()+steps)}
	if top.LastResorts > 0 {
		try.floor = Cost{LastResorts: 1, Level: Nothing().Level}
	}
	try.among(lowest)
	// An elastic gang may cost more than its members' priorities say, and then others may be cheaper.
	if len(lowest) < len(victims) && s.MightBeat(Cost{Level: top.Level, Count: Forbidden().LastResorts}) {
		all := make([]int, len(victims))
		for v := range all {
			all[v] = v
			room.SetOut(v, true)
		}
		try.among(all)
	}
	return try.best
}

// sparing is the search of one room.
type sparing struct {
	*Search
	room    Room
	victims []Victim
	// floor is what no set of these victims can beat.
	floor    Cost
	deadline int64
	best     []int
}

// among takes candidates that are all out.
func (s *sparing) among(candidates []int) {
	s.floor.Count = fewestPossible(s.room, s.victims, candidates)
	slices.SortStableFunc(candidates, func(a, b int) int { // the dearest are spared first
		return cmp.Compare(max(s.victims[b].tier(), int64(s.floor.Level)), max(s.victims[a].tier(), int64(s.floor.Level)))
	})
	s.spare(candidates, nil, Nothing(), true)
}

// spare decides the undecided victims, which are all out, in turn. Its first branch spares each one that
// it can, and is followed to its end whatever the budget, so there is an answer unless that is forbidden.
func (s *sparing) spare(undecided, evicted []int, cost Cost, first bool) {
	switch {
	case !s.MightBeat(cost.atLeast(s.floor)):
		return
	case len(undecided) == 0:
		s.best, s.Best, s.Loose = slices.Clone(evicted), cost, !first
		return
	case !first && s.room.Spent() > s.deadline:
		s.Incomplete = true
		return
	}
	v := undecided[0]
	s.room.SetOut(v, false)
	if s.room.Fits() {
		s.spare(undecided[1:], evicted, cost, first)
		first = false
	}
	s.room.SetOut(v, true)
	if evicted = append(evicted, v); s.victims[v].Of == nil {
		cost = cost.Plus(s.victims[v].Cost)
	} else {
		cost, _ = Total(s.victims, evicted)
	}
	s.spare(undecided[1:], evicted, cost, first)
}

// Trim tries once more to spare each victim, which a search that was cut short may have missed.
// It returns those that must go, and leaves just them out.
func Trim(room Room, evicted []int) (needed []int) {
	for _, v := range evicted {
		room.SetOut(v, true)
	}
	for _, v := range evicted {
		room.SetOut(v, false)
		if !room.Fits() {
			room.SetOut(v, true)
			needed = append(needed, v)
		}
	}
	return needed
}
