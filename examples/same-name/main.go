// Same-name shows that nodes of one name in several namespaces are different nodes,
// and that a workload sees only its own namespace's and default's.
package main

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

func main() {
	engine, err := allocator.New(vendors.All())
	if err != nil {
		log.Fatal(err)
	}
	for namespace, memory := range map[string]int64{"default": 15360, "team-a": 40960, "team-b": 81920} {
		card := allocator.Device{ID: "GPU-0", Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: memory, Cores: 100}}
		if err := engine.SetNode(allocator.Node{Key: allocator.Key{Namespace: namespace, Name: "gpu-1"}, Devices: []allocator.Device{card}}); err != nil {
			log.Fatal(err)
		}
	}

	demands := []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: 60000}}
	for _, namespace := range []string{"team-a", "team-b", "team-c"} {
		key := allocator.Key{Namespace: namespace, Name: "train"}
		report, err := engine.Explain(allocator.Request{Key: key, Containers: []allocator.Container{{Demands: demands}}})
		if err != nil {
			log.Fatal(err)
		}
		if report.Fits() {
			fmt.Println(key, "goes to", report.Allocation.Node.Short())
		} else {
			fmt.Println(key, "waits:", report.Events())
		}
	}
}
