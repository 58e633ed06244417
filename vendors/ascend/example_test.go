package ascend_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/ascend"
)

func Example() {
	engine, err := allocator.New([]allocator.Backend{ascend.New(ascend.Chips())})
	if err != nil {
		log.Fatal(err)
	}
	card := allocator.Device{ID: "NPU-0", Kind: "Ascend910B3", Capacity: allocator.Resources{Slots: 4, MemoryMiB: 65536, Cores: 20}}
	if err := engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{card}}); err != nil {
		log.Fatal(err)
	}
	demand := allocator.Demand{Kind: "Ascend910B3", Count: 1, MemoryMiB: 20000}
	a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: "serve"}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range a.Grants {
		fmt.Printf("%s with %d MiB\n", g.Profile, g.Resources.MemoryMiB)
	}
	// Output:
	// vir10_3c_32g with 32768 MiB
}
