// Package mthreads is the backend of Moore Threads' cards, which are cut into sGPUs.
//
// A demand's and a grant's cores are a number up to [Cores], and not a percentage. Memory rounds up to 1, 2, 4, 8, 16, 32 or 48 GiB.
// A demand for no memory, or for several cards, gets the largest size and all the cores of each.
// All of a workload's containers must be on one card.
package mthreads

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// Kind is the [allocator.Device.Kind] of the cards.
const Kind = "Mthreads"

// Cores is the number of cores that a card has.
const Cores = 16

const wholeMiB = 49152

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

func (backend) Types() []allocator.Type { return []allocator.Type{{Kind: Kind, CountsCores: true}} }

func (backend) Validate(d allocator.Demand) error {
	switch {
	case d.Cores > Cores:
		return &allocator.FieldError{Field: "cores", Got: fmt.Sprint(d.Cores), Want: fmt.Sprint("at most a card's ", Cores)}
	case d.MemoryMiB > wholeMiB:
		return &allocator.FieldError{Field: "memoryMiB", Got: fmt.Sprint(d.MemoryMiB), Want: fmt.Sprint("at most a card's ", wholeMiB)}
	}
	return nil
}

func (backend) Charge(_ allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	held := allocator.Resources{Slots: 1, MemoryMiB: wholeMiB, Cores: Cores}
	if d.Count == 1 && d.MemoryMiB+d.MemoryPercent > 0 {
		sizes := []int64{1024, 2048, 4096, 8192, 16384, 32768, wholeMiB}
		at, _ := slices.BinarySearch(sizes, min(d.Memory(wholeMiB), wholeMiB))
		held.MemoryMiB, held.Cores = sizes[at], d.Cores
	}
	return allocator.Charge{Resources: held}, reason.None
}

// Pair keeps a workload's containers on one card, since a pod has one annotation for them all.
func (backend) Pair(_ allocator.Class, a, b allocator.Grant) bool { return a.DeviceID == b.DeviceID }
