package defrag_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/defrag"
	"github.com/accelfit/accelfit/vendors"
)

func ask(name string, gib int64) allocator.Request {
	demand := allocator.Demand{Kind: "NVIDIA", Count: 1, MemoryMiB: gib * 1024}
	return allocator.Request{Key: allocator.Key{Name: name}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}}
}

// scattered has three nodes with one card of 16 GiB each, of which 4, 6 and 5 are in use.
func scattered() *allocator.Engine {
	engine, err := allocator.New(vendors.All())
	if err != nil {
		log.Fatal(err)
	}
	for i, r := range []allocator.Request{ask("web", 4), ask("batch", 6), ask("notebook", 5)} {
		node := allocator.Key{Name: fmt.Sprint("n", i+1)}
		card := allocator.Device{ID: node.Name + "-0", Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 16384, Cores: 100}}
		if err := engine.SetNode(allocator.Node{Key: node, Devices: []allocator.Device{card}}); err != nil {
			log.Fatal(err)
		}
		if _, err := engine.Allocate(r, allocator.OnlyNodes(node)); err != nil {
			log.Fatal(err)
		}
	}
	return engine
}

func show(plan defrag.Plan, err error) {
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("met:", plan.Met, "cordon:", plan.Cordon)
	for _, m := range plan.Moves {
		fmt.Println("move", m.From[0].Key.Name, "from", m.From[0].Node.Name, "to", m.To[0].Node.Name)
	}
	for _, s := range plan.Stuck {
		fmt.Println("stuck:", s.Err)
	}
	for _, a := range plan.Placed {
		fmt.Println("place", a.Key.Name, "on", a.Node.Name)
	}
}

func ExampleDrain() {
	show(defrag.Drain(scattered(), []allocator.Key{{Name: "n1"}}))
	// Output:
	// met: true cordon: [default/n1]
	// move web from n1 to n2
}

func ExampleFree() {
	show(defrag.Free(scattered(), 2))
	// Output:
	// met: true cordon: [default/n1 default/n2]
	// move batch from n2 to n3
	// move web from n1 to n3
}

func ExampleRoom() {
	show(defrag.Room(scattered(), ask("train", 16), defrag.Protect(func(a allocator.Allocation) bool { return a.Key.Name != "notebook" })))
	// Output:
	// met: true cordon: [default/n3]
	// move notebook from n3 to n2
	// place train on n3
}

func ExampleRoomForGang() {
	gang := allocator.Gang{Name: "train", Members: []allocator.Request{ask("train-0", 16), ask("train-1", 16)}}
	show(defrag.RoomForGang(scattered(), gang, defrag.Protect(func(a allocator.Allocation) bool { return a.Key.Name == "web" })))
	// Output:
	// met: true cordon: [default/n2 default/n3]
	// move batch from n2 to n1
	// move notebook from n3 to n1
	// place train-0 on n2
	// place train-1 on n3
}

func ExampleProtect() {
	interactive := func(a allocator.Allocation) bool { return a.Key.Name == "notebook" }
	show(defrag.Drain(scattered(), []allocator.Key{{Name: "n3"}}, defrag.Protect(interactive)))
	// Output:
	// met: false cordon: [default/n3]
	// stuck: workload default/notebook: it is protected
}
