// Package generic is the backend of cards that have no rules of their own, and differ only in what a grant holds.
package generic

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// Sharing says what a grant holds of a card.
type Sharing uint8

// The ways to share a card.
const (
	ByAmount Sharing = iota // one slot, and the memory and cores asked
	BySlot                  // one slot, and nothing else
	Whole                   // all of it
)

type backend struct {
	sharing Sharing
	types   []allocator.Type
}

// New returns the backend of these kinds of card. It refuses a demand with a Profile as ModeNotFit.
// Under [BySlot] and [Whole], an init container's grant lasts as [allocator.InitReused] says.
func New(sharing Sharing, kinds ...string) allocator.Backend {
	b := backend{sharing: sharing}
	for _, kind := range kinds {
		t := allocator.Type{Kind: kind}
		if sharing != ByAmount { // a slot is then one of the kubelet's devices
			t.InitHold = allocator.InitReused
		}
		b.types = append(b.types, t)
	}
	return b
}

func (b backend) Types() []allocator.Type { return slices.Clone(b.types) }

func (backend) Validate(allocator.Demand) error { return nil }

// Charge lets memory that is not shared out still be asked for, so that a card with less is refused.
func (b backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	switch whole := class.Capacity; b.sharing {
	case BySlot:
		return allocator.Charge{Resources: allocator.Resources{Slots: 1}, Asked: allocator.Resources{Slots: 1, MemoryMiB: d.MemoryMiB}}, reason.None
	case Whole:
		whole.Slots, whole.MemoryMiB = max(whole.Slots, 1), max(whole.MemoryMiB, d.MemoryMiB)
		return allocator.Charge{Resources: whole}, reason.None
	default:
		return allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: d.Memory(whole.MemoryMiB), Cores: d.Cores}}, reason.None
	}
}
