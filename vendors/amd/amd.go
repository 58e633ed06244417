// Package amd is the backend of AMD's Instinct cards, whose cores are compute units.
//
// The Cores of a card and of a grant are numbers of units. Those of a demand are a percentage of the card's,
// which is rounded down to no less than one unit.
package amd

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// Kind is the [allocator.Device.Kind] of the cards.
const Kind = "AMD"

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

// Types keeps an init container's grant, since the device plugin gives each container units of its own until the pod ends.
func (backend) Types() []allocator.Type {
	return []allocator.Type{{Kind: Kind, CountsCores: true, InitHold: allocator.InitKept}}
}

func (backend) Validate(allocator.Demand) error { return nil }

// Charge rounds down, and gives at least one unit, since a container with none could run nothing.
func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	units := max(class.Capacity.Cores*d.Cores/100, 1)
	return allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: d.Memory(class.Capacity.MemoryMiB), Cores: units}}, reason.None
}
