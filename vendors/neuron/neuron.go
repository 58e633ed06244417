// Package neuron is the backend of AWS's Inferentia and Trainium devices, which are granted by the NeuronCore.
//
// A device has 1 to 8 cores, a slot for each, and no memory. A demand's Cores counts those of each device, and 0 asks for
// whole devices. A grant's Placement names its cores.
package neuron

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/internal/specs"
)

// Kind is the [allocator.Device.Kind] of the devices.
const Kind = "AWSNeuron"

const maxCores = 8

// Spec is the [allocator.Device.Spec] of a device. It may be left out.
type Spec struct {
	// Ring is set on Inferentia, where any run of neighbours works together.
	// On Trainium's torus only 4, 8 or 16 do, from a multiple of that.
	Ring bool
}

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

func (backend) Types() []allocator.Type {
	return []allocator.Type{{Kind: Kind, CountsCores: true, InitHold: allocator.InitReused}}
}

func (backend) ResolveSpec(class allocator.Class) (any, error) {
	if cores := class.Capacity.Cores; cores < 1 || cores > maxCores {
		return nil, &allocator.FieldError{Field: "capacity.cores", Got: fmt.Sprint(cores), Want: fmt.Sprint("1 to ", maxCores)}
	}
	return specs.Read[Spec](class)
}

func (backend) Validate(allocator.Demand) error { return nil }

func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	return allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: d.MemoryMiB, Cores: cmp.Or(d.Cores, class.Capacity.Cores)}}, reason.None
}

// Place offers the free runs of cores, lowest first. Devices that work together are shared with nobody before.
func (backend) Place(ways []allocator.Grant, card allocator.Card, d allocator.Demand, charge allocator.Charge) ([]allocator.Grant, reason.Code) {
	var taken topology.Mask
	for _, g := range card.Grants() {
		if d.Count > 1 || g.Placement.Size == 0 {
			return ways, reason.CardNotFoundCustomFilterRule
		}
		taken |= g.Placement.Mask()
	}
	code, size := reason.CardNotFoundCustomFilterRule, charge.Resources.Cores
	for start := int64(0); start+size <= card.Capacity.Cores; start += size {
		if place := (topology.Placement{Start: uint8(start), Size: uint8(size)}); place.Fits(taken) {
			ways, code = append(ways, allocator.Grant{Resources: charge.Resources, Placement: place}), reason.None
		}
	}
	return ways, code
}

// Choose takes the lowest run of devices that work together.
func (backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	if d.Count == 1 {
		return passed[:1]
	}
	passed = slices.Sorted(slices.Values(passed))
	for i, first := range passed[:len(passed)-d.Count+1] {
		own, _ := cards[first].Spec.(Spec)
		start, run := cards[first].Index, passed[i:i+d.Count]
		joined := own.Ring || slices.Contains([]int{4, 8, 16}, d.Count) && start%d.Count == 0
		if joined && cards[run[d.Count-1]].Index == start+d.Count-1 {
			return run
		}
	}
	return nil
}
