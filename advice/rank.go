package advice

import (
	"cmp"
	"math"
	"slices"
)

// How much each step disturbs, in points. Those of an advice add up.
const (
	staleCost      = 5  // dropping a list of which no entry exists
	constraintCost = 30 // dropping any other
	halvingCost    = 50 // each time that an amount is halved
	settingCost    = 60 // a quota, a cordon or a split count
	repairCost     = 80
	moveCost       = 90
	evictCost      = 120
	outrankedCost  = 30 // waiting for a higher priority, beside evictCost
	repeatCost     = 10 // each further card or victim

	// Combinations are looked for until the request alone can get by on mild, or anything can on drastic.
	mild    = 50
	drastic = 200
)

type candidate struct {
	Advice
	text string
	cost int
}

// keep adds the advice, unless it is known already, or a part of it does as well.
func (s *search) keep(a Advice) {
	c := candidate{a, a.String(), s.cost(a)}
	if slices.ContainsFunc(s.found, func(old candidate) bool { return old.text == c.text || old.cost <= c.cost && old.within(a) }) {
		return
	}
	if s.incomplete { // earlier advice may then have been left with changes that it does not need
		s.found = slices.DeleteFunc(s.found, func(old candidate) bool { return c.cost <= old.cost && old.requestOnly() && a.within(old.Advice) })
	}
	s.found = append(s.found, c)
}

// within reports whether a changes the request alone, and nothing that the other leaves as it is.
func (a Advice) within(other Advice) bool {
	return a.requestOnly() && !slices.ContainsFunc(a.Changes, func(c Change) bool {
		return !slices.ContainsFunc(other.Changes, func(o Change) bool {
			return o.Field == c.Field && o.Kind == c.Kind && o.Container == c.Container && o.Demand == c.Demand
		})
	})
}

func (a Advice) requestOnly() bool { return len(a.Cluster)+len(a.Victims) == 0 }

func (s *search) has(cost int, requestOnly bool) bool {
	return slices.ContainsFunc(s.found, func(c candidate) bool { return c.cost <= cost && (c.requestOnly() || !requestOnly) })
}

func (s *search) ranked() (ranked []Advice) {
	slices.SortStableFunc(s.found, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	for _, c := range s.found[:min(len(s.found), maxAdvice)] {
		ranked = append(ranked, c.Advice)
	}
	return ranked
}

func (s *search) cost(a Advice) (cost int) {
	for _, c := range a.Changes {
		cost += s.changeCost(c)
	}
	done := map[Action]bool{}
	for _, c := range a.Cluster {
		switch {
		case done[c.Action]:
			cost += repeatCost
		case c.Action == Repair:
			cost += repairCost
		default:
			cost += settingCost
		}
		done[c.Action] = true
	}
	if a.Moves() {
		cost += moveCost - repeatCost
	} else if len(a.Victims) > 0 {
		cost += evictCost - repeatCost
	}
	if a.outranked() {
		cost += outrankedCost
	}
	return cost + repeatCost*len(a.Victims)
}

func (s *search) changeCost(c Change) int {
	switch c.Field {
	case Memory, MemoryPercent, Cores, Count, HostCPU, HostMemory:
		if c.From == 0 {
			for _, class := range s.stock[c.Kind].classes {
				c.From = max(c.From, class.Capacity.MemoryMiB)
			}
		}
		return 1 + int((halvingCost-1)*math.Log2(float64(c.From)/max(float64(c.To), 0.5)))
	case Profile:
		return halvingCost
	case IDs:
		if !slices.ContainsFunc(c.Dropped, func(id string) bool { return s.stock[c.Kind].wanted[id] != StaleID }) {
			return staleCost
		}
	}
	return constraintCost
}
