package allocator

import (
	"cmp"
	"math"
	"slices"
)

// eviction searches node by node for the cheapest set of victims.
type eviction struct {
	*planner
	census   *victimCensus
	deadline int64 // in search.spent

	// The best so far.
	best       *node
	victims    []*victim
	level      int32
	count      int
	incomplete bool

	// The node being tried, a private copy of it without the victims that are out, and what none of its sets can beat.
	original, work *node
	out            map[*victim]bool
	floor          int
	nodeDeadline   int64
}

func (e *eviction) tryNode(n *node) {
	victims := e.census.on(n, e.level)
	if len(victims) == 0 {
		return
	}
	if e.search.spent > e.deadline {
		e.search.allowance = 0
	}
	e.original, e.work, e.out = n, n.copy(), map[*victim]bool{}
	defer e.bringBack(victims)

	// The lowest level that makes room decides first, and then any victim up to that level may be used.
	slices.SortStableFunc(victims, func(a, b *victim) int { return cmp.Compare(a.level, b.level) })
	for i, v := range victims {
		e.setOut(v, true)
		if i+1 < len(victims) && victims[i+1].level == v.level || !e.fits() {
			continue
		}
		if v.level < e.level {
			e.level, e.count = v.level, math.MaxInt
		}
		candidates := slices.Clone(victims[:i+1])
		e.floor = e.fewestPossible(candidates)
		e.nodeDeadline = min(e.deadline, e.search.spent+mostNodeSteps)
		e.spare(candidates, nil, 0, true)
		return
	}
}

// spare decides the undecided victims, which are all out, in turn. Its first branch spares each one that
// it can, and is followed to its end whatever the budget, so there is always an answer.
func (e *eviction) spare(undecided, evicted []*victim, count int, first bool) {
	switch {
	case max(count, e.floor) >= e.count:
		return
	case len(undecided) == 0:
		e.best, e.victims, e.count = e.original, slices.Clone(evicted), count
		return
	case !first && e.search.spent > e.nodeDeadline:
		e.incomplete = true
		return
	}
	v := undecided[0]
	e.setOut(v, false)
	if e.fits() {
		e.spare(undecided[1:], evicted, count, first)
		first = false
	}
	e.setOut(v, true)
	e.spare(undecided[1:], append(evicted, v), count+len(v.members), first)
}

func (e *eviction) fits() bool {
	e.spend(1 + len(e.work.holdings)/4)
	fits := e.fit(e.work)
	e.incomplete = e.incomplete || !fits && e.search.stopped
	return fits
}

func (e *eviction) setOut(v *victim, out bool) {
	if e.out[v] == out {
		return
	}
	e.out[v] = out
	sign, move := int64(1), e.work.add
	if out {
		sign, move = -1, e.work.remove
	}
	for _, h := range v.members {
		e.countInQuotas(h, sign)
		if h.slot == e.work.slot {
			move(h)
		}
	}
}

// bringBack puts the quotas right for the next node.
func (e *eviction) bringBack(victims []*victim) {
	for _, v := range victims {
		if e.out[v] {
			for _, h := range v.members {
				e.countInQuotas(h, 1)
			}
		}
	}
}

// plan tries once more to spare each victim, which a search that was cut short may have missed.
func (e *eviction) plan() Preemption {
	e.search.allowance = nodeAllowance(e.scope.size())
	e.work, e.out = e.best.copy(), map[*victim]bool{}
	for _, v := range e.victims {
		e.setOut(v, true)
	}
	var held []*holding
	for _, v := range e.victims {
		if e.setOut(v, false); !e.fits() {
			e.setOut(v, true)
			held = append(held, v.members...)
		}
	}
	e.weigh(e.work)
	slices.SortFunc(held, compareHoldings)
	return Preemption{e.allocation(e.best, e.grants(nil)), slices.Collect(copies(held, (*holding).clone)), e.incomplete}
}
