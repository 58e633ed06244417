// Batch is a batch scheduler: two queues that borrow and reclaim, gangs that keep to a block and to few racks, and backfill.
package main

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

const cardsPerNode = 8

func main() {
	run(map[int][]*job{
		0:  {newJob("research", "pretrain", 4, 100), newJob("research", "sweep", 3, 50)},
		10: {newJob("product", "finetune", 2, 30)},
		20: {newJob("research", "ablation", 2, 90), newJob("research", "eval", 2, 20)},
	})
}

// run schedules jobs that arrive at these minutes.
func run(arrivals map[int][]*job) {
	engine, err := allocator.New(vendors.All())
	check(err)
	// A node's name gives its block, its rack and its place there.
	for _, name := range []string{"a1x", "a1y", "a2x", "a2y", "b1x", "b1y", "b2x", "b2y"} {
		node := allocator.Node{Key: allocator.Key{Name: name}, Labels: map[string]string{"block": name[:1], "rack": name[:2]}}
		for i := range cardsPerNode {
			node.Devices = append(node.Devices, allocator.Device{ID: fmt.Sprint("GPU-", i), Index: i, Kind: "NVIDIA",
				Capacity: allocator.Resources{Slots: 1, MemoryMiB: 81920, Cores: 100}})
		}
		check(engine.SetNode(node))
	}
	s := &scheduler{engine: engine, shares: map[string]int64{"research": 32, "product": 32}}
	for minute := 0; minute <= 100; minute += 10 {
		s.advance(minute)
		s.waiting = append(s.waiting, arrivals[minute]...)
		check(s.cycle())
	}
}

// newJob has workers that each take a whole node.
func newJob(queue, name string, workers, minutes int) *job {
	gang := allocator.Gang{Name: name, Levels: []allocator.Level{{Label: "block", Required: true}, {Label: "rack"}}}
	for i := range workers {
		gang.Members = append(gang.Members, allocator.Request{Key: allocator.Key{Namespace: queue, Name: fmt.Sprint(name, "-", i)},
			Containers: []allocator.Container{{Demands: []allocator.Demand{{Kind: "NVIDIA", Count: cardsPerNode}}}}})
	}
	return &job{Gang: gang, queue: queue, minutes: minutes}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
