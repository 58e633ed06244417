package backendtest_test

import (
	"fmt"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/reason"
)

// slotless forgets that every grant takes a slot.
type slotless struct{}

func (slotless) Types() []allocator.Type         { return []allocator.Type{{Kind: "Tile"}} }
func (slotless) Validate(allocator.Demand) error { return nil }

func (slotless) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	return allocator.Charge{Resources: allocator.Resources{MemoryMiB: d.Memory(class.Capacity.MemoryMiB)}}, reason.None
}

func ExampleCheck() {
	card := allocator.Device{Kind: "Tile", Capacity: allocator.Resources{Slots: 4, MemoryMiB: 16384}}
	fmt.Printf("%.57s\n", backendtest.Check(slotless{}, []allocator.Device{card, card}))
	// Output: a charge must have at least one slot and nothing negative
}
