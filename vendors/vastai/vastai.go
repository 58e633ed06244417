// Package vastai is the backend of Vastai's cards, which are shared by the slot.
// Where a node lists a card's dies as devices, each has its card as [allocator.Device.Board].
package vastai

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/generic"
	"github.com/accelfit/accelfit/vendors/internal/group"
)

// Kind is the [allocator.Device.Kind] of the cards.
const Kind = "Vastai"

type backend struct{ allocator.Backend }

// New returns the backend.
func New() allocator.Backend { return backend{generic.New(generic.BySlot, Kind)} }

func (b backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	charge, code := b.Backend.Charge(class, d)
	charge.MaxBonus = allocator.Point
	return charge, code
}

// Choose takes several dies from as few boards as it can.
func (backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	if d.Count == 1 {
		return passed[:1]
	}
	return group.FullestFirst(d.Count, group.By(passed, func(at int) string { return cards[at].Board }))
}

// Bonus is a point times the share of the dies that lie on their commonest board.
func (backend) Bonus(_ allocator.Demand, chosen []allocator.Card) allocator.Score {
	if slices.ContainsFunc(chosen, func(c allocator.Card) bool { return c.Board == "" }) {
		return 0
	}
	dies, most := map[string]int{}, 0
	for i := range chosen {
		dies[chosen[i].Board]++
		most = max(most, dies[chosen[i].Board])
	}
	return allocator.Point * allocator.Score(most) / allocator.Score(len(chosen))
}
