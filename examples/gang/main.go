// Gang places a training job's workers inside one rack, all or nothing, and then preempts them for an urgent pod.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

func main() {
	engine := must(allocator.New(vendors.All()))
	for name, rack := range map[string]string{"a1": "a", "b1": "b", "b2": "b"} {
		node := allocator.Node{Key: allocator.Key{Name: name}, Labels: map[string]string{"rack": rack}}
		for i := range 2 {
			node.Devices = append(node.Devices, allocator.Device{ID: fmt.Sprint("GPU-", i), Index: i, Kind: "NVIDIA",
				Capacity: allocator.Resources{Slots: 10, MemoryMiB: 81920, Cores: 100}})
		}
		if err := engine.SetNode(node); err != nil {
			log.Fatal(err)
		}
	}

	gang := allocator.Gang{Name: "train", Within: "rack", Members: []allocator.Request{pod("worker-0", 0), pod("worker-1", 0), pod("worker-2", 0)}}
	_, err := engine.AllocateGang(gang)
	var refused *allocator.GangError
	if errors.As(err, &refused) {
		fmt.Printf("only %d fit in rack %s; %s meets %v\n", refused.Fit, refused.Domain, refused.Next.Name, refused.Report.Events())
	}

	gang.Min = 2
	for _, a := range must(engine.AllocateGang(gang)).Allocations {
		fmt.Println(a.Key.Name, "runs on", a.Node.Name)
	}

	must(engine.Allocate(pod("serve", 10)))
	plan := must(engine.Preempt(pod("urgent", 5)))
	for _, victim := range plan.Victims {
		fmt.Println("evict", victim.Key.Name) // the whole gang, though one node would do
		engine.Release(victim.Key, victim.UID)
	}
	if err := engine.Commit(plan.Allocation); err != nil {
		log.Fatal(err)
	}
	fmt.Println("urgent runs on", plan.Allocation.Node.Name)
}

// pod wants two whole cards.
func pod(name string, priority int32) allocator.Request {
	demand := allocator.Demand{Kind: "NVIDIA", Count: 2, Cores: 100}
	return allocator.Request{Key: allocator.Key{Name: name}, Priority: priority, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
