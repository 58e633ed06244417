package ascend

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Choose applies the chip's [Wiring].
func (b backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	stated := !slices.ContainsFunc(cards, func(c allocator.Card) bool { return specOf(&c).RingSize == 0 })
	byRing := func(at int) int { return specOf(&cards[at]).Ring }
	byIndex := func(size int) func(int) int { return func(at int) int { return cards[at].Index / size } }
	switch wiring := b.chips[d.Kind].Wiring; {
	case wiring == Pairs:
		return choosePairs(d.Count, cards, groupBy(passed, byIndex(2)), passed)
	case wiring == RingsOfFour && stated:
		return chooseRingsOfFour(d.Count, groupBy(passed, byRing))
	case wiring == RingsOfFour:
		return chooseRingsOfFour(d.Count, groupBy(passed, byIndex(4)))
	case wiring == RingsOfEight && len(cards) == 16:
		// The device plugin reports rings of four whatever the server, so the index is the better witness.
		return chooseRingsOfEight(d.Count, groupBy(passed, byIndex(8)))
	case wiring == RingsOfEight && stated && d.Count > 1:
		return fullestFirst(d.Count, groupBy(passed, byRing))
	default:
		return passed[:d.Count]
	}
}

func specOf(card *allocator.Card) Spec {
	spec, _ := card.Spec.(Spec)
	return spec
}

// groupBy keeps the order of the cards within each group, and orders the groups by their first card.
func groupBy(cards []int, key func(int) int) (groups [][]int) {
	for _, card := range cards {
		at := slices.IndexFunc(groups, func(group []int) bool { return key(group[0]) == key(card) })
		if at < 0 {
			at, groups = len(groups), append(groups, make([]int, 0, 8))
		}
		groups[at] = append(groups[at], card)
	}
	return groups
}

// choosePairs gives a single die from a module that is broken into already, so that whole ones are left.
func choosePairs(count int, cards []allocator.Card, modules [][]int, passed []int) []int {
	if count == 1 {
		for _, die := range passed {
			if !slices.ContainsFunc(passed, func(other int) bool {
				return cards[other].Index == cards[die].Index^1 && cards[other].Used.Slots == 0
			}) {
				return []int{die}
			}
		}
		return passed[:1]
	}
	whole := slices.Concat(slices.DeleteFunc(modules, func(module []int) bool { return len(module) != 2 })...)
	return whole[:min(count, len(whole))]
}

// chooseRingsOfFour follows Huawei's order, which leaves an even number of chips free where it can.
func chooseRingsOfFour(count int, rings [][]int) []int {
	if count > 4 {
		return fullestFirst(count, rings)
	}
	return oneRing(count, rings, func(spare int) int { return spare%2*4 + spare })
}

func chooseRingsOfEight(count int, rings [][]int) []int {
	if count <= 8 {
		return oneRing(count, rings, func(spare int) int { return spare })
	}
	if len(rings) < 2 {
		return nil
	}
	if len(rings[0]) < len(rings[1]) {
		rings[0], rings[1] = rings[1], rings[0]
	}
	if len(rings[0]) < count-count/2 || len(rings[1]) < count/2 {
		return nil
	}
	return slices.Concat(rings[0][:count-count/2], rings[1][:count/2])
}

// oneRing takes the chips from the ring that has enough, and whose spare chips cost least.
func oneRing(count int, rings [][]int, cost func(spare int) int) []int {
	rings = slices.DeleteFunc(rings, func(ring []int) bool { return len(ring) < count })
	if len(rings) == 0 {
		return nil
	}
	return slices.MinFunc(rings, func(a, b []int) int { return cmp.Compare(cost(len(a)-count), cost(len(b)-count)) })[:count]
}

func fullestFirst(count int, rings [][]int) []int {
	slices.SortStableFunc(rings, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	return slices.Concat(rings...)[:count]
}

// Bonus is 10 points times the share of the chips that lie on their commonest ring.
func (backend) Bonus(_ allocator.Demand, chosen []allocator.Card) allocator.Score {
	most := 0
	for i := range chosen {
		own, together := specOf(&chosen[i]), 0
		if own.RingSize == 0 {
			return 0
		}
		for j := range chosen {
			if specOf(&chosen[j]).Ring == own.Ring {
				together++
			}
		}
		most = max(most, together)
	}
	return ringBonus(most, len(chosen))
}

func ringBonus(together, all int) allocator.Score {
	return 10 * allocator.Point * allocator.Score(together) / allocator.Score(all)
}
