// Package kunlun is the backend of Kunlunxin's P800, granted whole or cut into quarters and halves.
//
// Cards 0-3 and 4-7 form two wings, each linked within, and card i is linked to card i+4.
// A container takes 1, 2, 4 or 8 cards that those links join. The lowest indexes win, whatever the card policy.
package kunlun

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/generic"
	"github.com/accelfit/accelfit/vendors/internal/group"
)

// The values of [allocator.Device.Kind].
const (
	// Whole is a card that has one holder.
	Whole = "kunlun"
	// Shared is a card that is granted by the quarter, the half or whole, in one size at a time.
	// Its Capacity.Cores is 100. A demand states memory, and the cores come with it.
	Shared = "XPU"
)

// WholeMiB is the memory of a card.
const WholeMiB = 98304

// sizeOf is the MiB of the quarter, half or whole card that covers the demand.
func sizeOf(d allocator.Demand) int64 {
	size := int64(WholeMiB / 4)
	for size < min(d.Memory(WholeMiB), WholeMiB) {
		size *= 2
	}
	return size
}

type backend struct{ whole allocator.Backend }

// New returns the backend.
func New() allocator.Backend { return backend{generic.New(generic.Whole, Whole)} }

func (b backend) Types() []allocator.Type {
	return append(b.whole.Types(), allocator.Type{Kind: Shared})
}

func (backend) Validate(d allocator.Demand) error {
	switch {
	case !slices.Contains([]int{1, 2, 4, 8}, d.Count):
		return &allocator.FieldError{Field: "count", Got: fmt.Sprint(d.Count), Want: "1, 2, 4 or 8, since the links join no other number"}
	case d.MemoryMiB > WholeMiB:
		return &allocator.FieldError{Field: "memoryMiB", Got: fmt.Sprint(d.MemoryMiB), Want: fmt.Sprint("at most a card's ", WholeMiB)}
	case d.Cores > 0:
		return &allocator.FieldError{Field: "cores", Got: fmt.Sprint(d.Cores), Want: "0, since cores come with the memory"}
	}
	return nil
}

func (b backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if class.Kind == Whole || d.Profile != "" {
		return b.whole.Charge(class, d)
	}
	size := sizeOf(d)
	return allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: size, Cores: 100 * size / WholeMiB}}, reason.None
}

// Place keeps a card to one size.
func (backend) Place(ways []allocator.Grant, card allocator.Card, _ allocator.Demand, charge allocator.Charge) ([]allocator.Grant, reason.Code) {
	for _, g := range card.Grants() {
		if g.Resources.MemoryMiB != charge.Resources.MemoryMiB {
			return ways, reason.CardNotFoundCustomFilterRule
		}
	}
	return append(ways, allocator.Grant{Resources: charge.Resources}), reason.None
}

// Choose takes from one wing if it can, and else the same places of both.
func (backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	index := func(at int) int { return cards[at].Index }
	passed = slices.SortedFunc(slices.Values(passed), func(a, b int) int { return cmp.Or(cmp.Compare(index(a), index(b)), a-b) })
	cost := group.Tightest
	if d.Count == 1 {
		cost = group.KeepPairs
	}
	if chosen := group.One(d.Count, group.By(passed, func(at int) int { return index(at) / 4 }), cost); chosen != nil {
		return chosen
	}
	for _, eight := range group.By(passed, func(at int) int { return index(at) / 8 }) {
		pairs := slices.DeleteFunc(group.By(eight, func(at int) int { return index(at) % 4 }), func(pair []int) bool { return len(pair) != 2 })
		if 2*len(pairs) >= d.Count {
			chosen := slices.Concat(pairs[:d.Count/2]...)
			return slices.DeleteFunc(eight, func(at int) bool { return !slices.Contains(chosen, at) })
		}
	}
	return nil
}
