package enflame_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/enflame"
)

func Example() {
	engine, err := allocator.New([]allocator.Backend{enflame.New()})
	if err != nil {
		log.Fatal(err)
	}
	card := allocator.Device{ID: "S60-0", Kind: enflame.DRS, Capacity: allocator.Resources{Slots: 6, MemoryMiB: 40960, Cores: 100}}
	if err := engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{card}}); err != nil {
		log.Fatal(err)
	}
	demand := allocator.Demand{Kind: enflame.DRS, Count: 1, Cores: 30}
	a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: "serve"}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range a.Grants {
		fmt.Printf("%s in %d slices\n", g.Profile, g.Resources.Slots)
	}
	// Output:
	// 3g.20gb in 3 slices
}
