package advice_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

func request(namespace, name string, memory, cores int64) allocator.Request {
	return allocator.Request{Key: allocator.Key{Namespace: namespace, Name: name}, Containers: []allocator.Container{{
		Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: memory, Cores: cores}},
	}}}
}

// busyEngine has one card of 16000 MiB, of which team-a/train holds 10000 MiB and 70 cores.
func busyEngine() *allocator.Engine {
	engine, err := allocator.New(vendors.All())
	if err != nil {
		log.Fatal(err)
	}
	err = engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{
		{ID: "GPU-0", Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 16000, Cores: 100}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := engine.Allocate(request("team-a", "train", 10000, 70)); err != nil {
		log.Fatal(err)
	}
	return engine
}

func ExampleFind() {
	result, err := advice.Find(busyEngine(), request("team-b", "serve", 8000, 40))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, a := range result.Advice {
		fmt.Println(a)
	}
	// Output:
	// not-now
	// lower cores from 40 to 30 and lower memory from 8000 to 6000 MiB, to fit on node-a
	// wait for or evict team-a/train, to fit on node-a
}

// Advice that changes only the request is ready to commit.
func ExampleAdvice() {
	engine := busyEngine()
	result, err := advice.Find(engine, request("team-b", "serve", 8000, 20))
	if err != nil {
		log.Fatal(err)
	}
	best := result.Advice[0]
	fmt.Println(best.Changes[0].Field, best.Changes[0].To, engine.Commit(best.Allocation))
	// Output: memory 6000 <nil>
}

func ExampleAdvice_Redacted() {
	result, err := advice.Find(busyEngine(), request("team-b", "serve", 8000, 20))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Advice[1].Redacted())
	// Output: wait for or evict 1 workload of another namespace, to fit on node-a
}
