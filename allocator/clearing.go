package allocator

import (
	"cmp"
	"math"
	"slices"
)

// clearing is what it takes, at the least, to make one card pass for one step.
type clearing struct {
	tenants []tenant
	// evictions is how many of them must go, and cost their least price.
	evictions int
	cost      float64
}

// tenant is a victim's part in one card.
type tenant struct {
	victim *victim
	held   Resources
	// price spreads the victim's members over the cards that it holds here, so that the cards' costs can be added.
	price float64
}

// fewestPossible is a lower bound on the number of victims. It also puts those on the cards that are
// cheapest to clear last, so that sparing in order tends to meet the bound at once.
// The candidates must all be out, and the request must have just fitted.
func (e *eviction) fewestPossible(candidates []*victim) int {
	tenants := e.tenants(candidates)
	floor, ease := 1, map[*victim]int{}
	for i := range e.steps {
		s := &e.steps[i]
		cards := e.clearings(s, tenants)
		needed := min(s.Count, len(cards))
		if s.quote.instances {
			needed = min(1, needed)
		}
		slices.SortStableFunc(cards, func(a, b clearing) int { return cmp.Compare(a.evictions, b.evictions) })
		if needed > 0 {
			floor = max(floor, cards[needed-1].evictions)
		}
		byCost := slices.SortedStableFunc(slices.Values(cards), func(a, b clearing) int { return cmp.Compare(a.cost, b.cost) })
		cost := 0.0
		for _, card := range byCost[:needed] {
			cost += card.cost
		}
		floor = max(floor, int(math.Ceil(cost-1e-6)))
		if needed > 1 {
			cards = byCost
		}
		for rank, card := range cards {
			for _, t := range card.tenants {
				ease[t.victim] = max(ease[t.victim], len(cards)-rank)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *victim) int {
		return cmp.Or(cmp.Compare(ease[a], ease[b]), cmp.Compare(len(b.members), len(a.members)),
			cmp.Compare(a.memory(), b.memory()), cmp.Compare(b.level, a.level))
	})
	return floor
}

func (v *victim) memory() (sum int64) {
	for _, s := range v.members[0].shares {
		sum += s.MemoryMiB
	}
	return sum
}

// tenants lists the candidates on each card.
func (e *eviction) tenants(candidates []*victim) [][]tenant {
	tenants := make([][]tenant, len(e.work.cards))
	for _, v := range candidates {
		var cards []int16
		for _, h := range v.members {
			for _, s := range h.shares {
				if h.slot != e.work.slot || s.card < 0 {
					continue
				}
				if !slices.Contains(cards, s.card) {
					cards, tenants[s.card] = append(cards, s.card), append(tenants[s.card], tenant{victim: v})
				}
				last := &tenants[s.card][len(tenants[s.card])-1]
				last.held = last.held.Add(s.Resources)
			}
		}
		for _, at := range cards {
			tenants[at][len(tenants[at])-1].price = float64(len(v.members)) / float64(len(cards))
		}
	}
	return tenants
}

// clearings covers the cards that pass the step's checks with every candidate out.
func (e *eviction) clearings(s *step, tenants [][]tenant) (cards []clearing) {
	e.dropPicks(0)
	for at := s.section.from; at < s.section.to; at++ {
		if e.checkCard(s, at, e.view(s, at)) != 0 {
			continue
		}
		c := &e.original.cards[at]
		asked := s.quote.prices[c.rank].Asked
		lacking := asked.Sub(c.free)
		if s.exclusive || asked.Cores == 100 {
			lacking = c.class.Capacity.Sub(c.free)
		}
		card := clearing{tenants: tenants[at]}
		card.evictions = max(
			fewestToFree(card.tenants, lacking.Slots, func(t tenant) int64 { return t.held.Slots }),
			fewestToFree(card.tenants, lacking.MemoryMiB, func(t tenant) int64 { return t.held.MemoryMiB }),
			fewestToFree(card.tenants, lacking.Cores, func(t tenant) int64 { return t.held.Cores }))
		slices.SortStableFunc(card.tenants, func(a, b tenant) int { return cmp.Compare(a.price, b.price) })
		for _, t := range card.tenants[:card.evictions] {
			card.cost += t.price
		}
		cards = append(cards, card)
	}
	return cards
}

func fewestToFree(tenants []tenant, lacking int64, amount func(tenant) int64) (count int) {
	slices.SortStableFunc(tenants, func(a, b tenant) int { return cmp.Compare(amount(b), amount(a)) })
	for ; lacking > 0 && count < len(tenants); count++ {
		lacking -= amount(tenants[count])
	}
	return count
}
