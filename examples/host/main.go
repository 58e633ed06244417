// Host is a scheduler with a loop of its own: it filters, scores, reserves, copies and preempts one node at a time.
package main

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
)

func main() {
	h, err := newHost([]allocator.Node{node("large", 1, 80<<10), node("small", 1, 16<<10)})
	if err != nil {
		log.Fatal(err)
	}
	queue := []allocator.Request{pod("batch-0", 60<<10, 0), pod("web-0", 8<<10, 1), pod("web-1", 8<<10, 1), pod("web-2", 8<<10, 1), pod("train-0", 30<<10, 2)}
	for i := 0; i < len(queue); i++ {
		placed, verdicts, err := h.schedule(queue[i])
		if err != nil {
			log.Fatal(err)
		}
		if verdicts == nil {
			fmt.Println(placed.Key.Name, "runs on", placed.Node.Name)
			continue
		}
		fmt.Printf("%s waits: %s; %s\n", queue[i].Key.Name, verdicts[0].reason, verdicts[1].reason)
		victims := h.preempt(queue[i], verdicts)
		for _, victim := range victims {
			fmt.Println("evict", victim.Key.Name)
			h.engine.Release(victim.Key, victim.UID)
		}
		if len(victims) > 0 {
			queue = append(queue, queue[i])
		}
	}
}

func node(name string, cards int, memory int64) allocator.Node {
	n := allocator.Node{Key: allocator.Key{Name: name}}
	for i := range cards {
		n.Devices = append(n.Devices, allocator.Device{ID: fmt.Sprint("GPU-", i), Index: i, Kind: "NVIDIA",
			Capacity: allocator.Resources{Slots: 10, MemoryMiB: memory, Cores: 100}})
	}
	return n
}

func pod(name string, memory int64, priority int32) allocator.Request {
	return allocator.Request{Key: allocator.Key{Name: name}, Priority: priority,
		Containers: []allocator.Container{{Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: memory}}}}}
}
