package victims

import (
	"cmp"
	"math"
	"slices"
)

// Share is an amount of each resource of one card.
type Share struct {
	Card    int
	Amounts [3]int64
}

// Shortage is what must be freed for one demand: all that is lacking on Needed of the cards.
type Shortage struct {
	Needed  int
	Lacking []Share
}

// tenant is a victim's part in one card.
type tenant struct {
	victim int
	held   [3]int64
	// price spreads the victim's members over the cards that it holds here, so that the cards' costs can be added.
	price float64
}

// clearing is what it takes, at the least, to make one card pass for one demand.
type clearing struct {
	tenants []tenant
	// evictions is how many of them must go, and cost their least price.
	evictions int
	cost      float64
}

// fewestPossible is a lower bound on the number of workloads to evict. It also puts the candidates on the cards
// that are cheapest to clear last, so that sparing in order tends to meet the bound at once.
func fewestPossible(room Room, victims []Victim, candidates []int) int {
	tenants := map[int][]tenant{}
	for _, v := range candidates {
		shares := room.Shares(v)
		for _, s := range shares {
			tenants[s.Card] = append(tenants[s.Card], tenant{v, s.Amounts, float64(victims[v].Count) / float64(len(shares))})
		}
	}
	floor, ease := 1, make([]int, len(victims))
	for _, shortage := range room.Shortages() {
		fewest, cards := shortage.cheapest(tenants)
		floor = max(floor, fewest)
		for rank, card := range cards {
			for _, t := range card.tenants {
				ease[t.victim] = max(ease[t.victim], len(cards)-rank)
			}
		}
	}
	slices.SortStableFunc(candidates, func(i, j int) int {
		a, b := &victims[i], &victims[j]
		return cmp.Or(cmp.Compare(ease[i], ease[j]), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Size, b.Size), cmp.Compare(b.Level, a.Level))
	})
	return floor
}

// cheapest gives a lower bound on the evictions that end the shortage, and the cards with the easiest to clear first.
func (s Shortage) cheapest(tenants map[int][]tenant) (fewest int, cards []clearing) {
	for _, lacking := range s.Lacking {
		cards = append(cards, newClearing(tenants[lacking.Card], lacking.Amounts))
	}
	needed := min(s.Needed, len(cards))
	if needed == 0 {
		return 0, nil
	}
	slices.SortStableFunc(cards, func(a, b clearing) int { return cmp.Compare(a.evictions, b.evictions) })
	fewest = cards[needed-1].evictions

	byCost := slices.SortedStableFunc(slices.Values(cards), func(a, b clearing) int { return cmp.Compare(a.cost, b.cost) })
	cost := 0.0
	for _, card := range byCost[:needed] {
		cost += card.cost
	}
	if needed > 1 {
		cards = byCost
	}
	const noise = 1e-6
	return max(fewest, int(math.Ceil(cost-noise))), cards
}

func newClearing(tenants []tenant, lacking [3]int64) clearing {
	card := clearing{tenants: tenants}
	for resource, amount := range lacking {
		slices.SortFunc(tenants, func(a, b tenant) int { return cmp.Compare(b.held[resource], a.held[resource]) })
		count := 0
		for ; amount > 0 && count < len(tenants); count++ {
			amount -= tenants[count].held[resource]
		}
		card.evictions = max(card.evictions, count)
	}
	slices.SortFunc(tenants, func(a, b tenant) int { return cmp.Compare(a.price, b.price) })
	for _, t := range tenants[:card.evictions] {
		card.cost += t.price
	}
	return card
}
