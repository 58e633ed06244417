// Package mthreads is the backend of Moore Threads' cards, which are cut into sGPUs.
//
// Cores, in a demand too, are counted out of [Cores]. Memory rounds up to one of [Sizes].
// A demand for no memory, or for several cards, gets the largest size and all the cores of each.
package mthreads

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// The kind, and what a whole card is granted as.
const (
	Kind     = "Mthreads"
	Cores    = 16
	WholeMiB = 49152
)

// Sizes lists the MiB that an sGPU may have, smallest first.
func Sizes() []int64 { return []int64{1024, 2048, 4096, 8192, 16384, 32768, WholeMiB} }

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

func (backend) Types() []allocator.Type { return []allocator.Type{{Kind: Kind, CountsCores: true}} }

func (backend) Validate(d allocator.Demand) error {
	switch {
	case d.Cores > Cores:
		return &allocator.FieldError{Field: "cores", Got: fmt.Sprint(d.Cores), Want: fmt.Sprint("at most a card's ", Cores)}
	case d.MemoryMiB > WholeMiB:
		return &allocator.FieldError{Field: "memoryMiB", Got: fmt.Sprint(d.MemoryMiB), Want: fmt.Sprint("at most a card's ", WholeMiB)}
	}
	return nil
}

func (backend) Charge(_ allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	held := allocator.Resources{Slots: 1, MemoryMiB: WholeMiB, Cores: Cores}
	if d.Count == 1 && d.MemoryMiB+d.MemoryPercent > 0 {
		sizes := Sizes()
		at, _ := slices.BinarySearch(sizes, min(d.Memory(WholeMiB), WholeMiB))
		held.MemoryMiB, held.Cores = sizes[at], d.Cores
	}
	return allocator.Charge{Resources: held}, reason.None
}

// Pair keeps a workload's containers on one card, since a pod has one annotation for them all.
func (backend) Pair(_ allocator.Class, a, b allocator.Grant) bool { return a.DeviceID == b.DeviceID }
