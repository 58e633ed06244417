package nvidia_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

func Example() {
	engine, err := allocator.New([]allocator.Backend{nvidia.New()})
	if err != nil {
		log.Fatal(err)
	}
	card := allocator.Device{ID: "GPU-0", Kind: nvidia.Kind, Capacity: allocator.Resources{Slots: 10, MemoryMiB: 15360, Cores: 100}}
	if err := engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{card}}); err != nil {
		log.Fatal(err)
	}
	demand := allocator.Demand{Kind: nvidia.Kind, Count: 1, MemoryPercent: 25, Cores: 30}
	a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: "serve"}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range a.Grants {
		fmt.Printf("%s %+v\n", g.DeviceID, g.Resources)
	}
	// Output:
	// GPU-0 {Slots:1 MemoryMiB:3840 Cores:30}
}
