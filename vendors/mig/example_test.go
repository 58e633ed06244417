package mig_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

func Example() {
	engine, err := allocator.New([]allocator.Backend{mig.New()})
	if err != nil {
		log.Fatal(err)
	}
	card := allocator.Device{ID: "GPU-0", Kind: nvidia.Kind, Mode: mig.Mode, Model: "NVIDIA A100-SXM4-40GB",
		Capacity: allocator.Resources{Slots: 7, MemoryMiB: 40960, Cores: 100}}
	if err := engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{card}}); err != nil {
		log.Fatal(err)
	}
	demand := allocator.Demand{Kind: nvidia.Kind, Count: 2, MemoryMiB: 16000}
	a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: "serve"}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range a.Grants {
		fmt.Printf("%s %+v\n", g.Profile, g.Placement)
	}
	// Output:
	// 3g.20gb {Start:4 Size:4}
	// 3g.20gb {Start:0 Size:4}
}
