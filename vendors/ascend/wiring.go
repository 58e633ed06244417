package ascend

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/internal/group"
)

// Choose applies the chip's [Wiring].
func (b backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	byRing := func(at int) int { return specOf(&cards[at]).Ring }
	byIndex := func(size int) func(int) int { return func(at int) int { return cards[at].Index / size } }
	chip := b.chips[d.Kind]
	switch wiring := chip.Wiring; {
	case wiring == Pairs && d.Count == 1:
		return chooseDie(cards, passed)
	case wiring == Pairs:
		return chooseModules(d.Count, group.By(passed, byIndex(2)))
	case d.Count == 1 && (d.Profile != "" || chip.templateFor(d, 0) != nil):
		return passed[:1] // rings are about whole chips, so a slice goes where the card policy puts it
	case wiring == RingsOfFour && statesRings(cards):
		return chooseRingsOfFour(d.Count, group.By(passed, byRing))
	case wiring == RingsOfFour:
		return chooseRingsOfFour(d.Count, group.By(passed, byIndex(4)))
	case wiring == RingsOfEight && len(cards) == 16:
		// The device plugin reports rings of four whatever the server, so the index is the better witness.
		return chooseRingsOfEight(d.Count, group.By(passed, byIndex(8)))
	case wiring == RingsOfEight && d.Count > 1 && statesRings(cards):
		return group.FullestFirst(d.Count, group.By(passed, byRing))
	default:
		return passed[:d.Count]
	}
}

// LimitSet can ask Choose, which reads only the count of a demand for several chips.
func (b backend) LimitSet(count int, cards []allocator.Card, open []int) (allocator.Score, bool) {
	together := 0
	for _, ring := range group.By(open, func(at int) int { return specOf(&cards[at]).Ring }) {
		together = max(together, min(len(ring), count))
	}
	return ringBonus(together, count), len(b.Choose(allocator.Demand{Kind: cards[0].Kind, Count: count}, cards, open)) == count
}

func specOf(card *allocator.Card) Spec {
	spec, _ := card.Spec.(Spec)
	return spec
}

func statesRings(cards []allocator.Card) bool {
	return !slices.ContainsFunc(cards, func(c allocator.Card) bool { return specOf(&c).RingSize == 0 })
}

// chooseDie takes from a module that is broken into already, so that whole ones are left.
func chooseDie(cards []allocator.Card, passed []int) []int {
	at := slices.IndexFunc(passed, func(die int) bool {
		return !slices.ContainsFunc(passed, func(other int) bool { return cards[other].Index == cards[die].Index^1 && cards[other].Used.Slots == 0 })
	})
	return passed[max(at, 0):][:1]
}

func chooseModules(count int, modules [][]int) []int {
	whole := slices.Concat(slices.DeleteFunc(modules, func(module []int) bool { return len(module) != 2 })...)
	return whole[:min(count, len(whole))]
}

// chooseRingsOfFour follows Huawei's order, which leaves an even number of chips free where it can.
func chooseRingsOfFour(count int, rings [][]int) []int {
	if count > 4 {
		return group.FullestFirst(count, rings)
	}
	return group.One(count, rings, group.KeepPairs)
}

func chooseRingsOfEight(count int, rings [][]int) []int {
	if count <= 8 {
		return group.One(count, rings, group.Tightest)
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

// Bonus is 10 points times the share of the chips that lie on their commonest ring.
func (b backend) Bonus(d allocator.Demand, chosen []allocator.Card) allocator.Score {
	if b.chips[d.Kind].Wiring == Unwired || !statesRings(chosen) {
		return 0
	}
	most := 0
	for i := range chosen {
		own, together := specOf(&chosen[i]), 0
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
