// Scheduler is a minimal scheduler loop: it places what fits, and tries the rest again whenever a job ends.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

func main() {
	engine, err := allocator.New(vendors.All())
	check(err)
	for _, name := range []string{"node-a", "node-b"} {
		check(engine.SetNode(allocator.Node{Key: allocator.Key{Name: name}, Devices: []allocator.Device{
			{ID: name + "-gpu0", Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 40960, Cores: 100}},
		}}))
	}

	queue := []allocator.Request{job("train", 30000), job("serve", 20000), job("tune", 25000), job("notebook", 8000)}
	var running []allocator.Allocation
	for {
		var waiting []allocator.Request
		for _, request := range queue {
			placed, err := engine.Allocate(request)
			var unfit *allocator.UnfitError
			if errors.As(err, &unfit) {
				fmt.Println(request.Key.Name, "waits:", unfit.Report.Events())
				waiting = append(waiting, request)
				continue
			}
			check(err)
			fmt.Println(request.Key.Name, "runs on", placed.Grants[0].DeviceID)
			running = append(running, placed)
		}
		if queue = waiting; len(queue) == 0 || len(running) == 0 {
			return
		}
		// A real scheduler would wait here to hear that a job has ended.
		fmt.Println(running[0].Key.Name, "ends")
		engine.Release(running[0].Key, running[0].UID)
		running = running[1:]
	}
}

func job(name string, memory int64) allocator.Request {
	return allocator.Request{Key: allocator.Key{Name: name}, Containers: []allocator.Container{
		{Name: "main", Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: memory, Cores: 30}}},
	}}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
