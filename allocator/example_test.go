package allocator_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

// twoCards returns an engine with one node, whose first card has a sharer.
func twoCards() *allocator.Engine {
	engine, err := allocator.New(vendors.All())
	if err != nil {
		log.Fatal(err)
	}
	node := allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: []allocator.Device{
		{ID: "GPU-0", Index: 0, Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 40960, Cores: 100}},
		{ID: "GPU-1", Index: 1, Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 15360, Cores: 100}},
	}}
	sharer := allocator.Allocation{Key: allocator.Key{Name: "serve"}, Node: node.Key,
		Grants: []allocator.Grant{{DeviceID: "GPU-0", Resources: allocator.Resources{Slots: 1, MemoryMiB: 4000, Cores: 80}}}}
	if err := errors.Join(engine.SetNode(node), engine.Restore(sharer)); err != nil {
		log.Fatal(err)
	}
	return engine
}

func oneCard(name string, memory, cores int64) allocator.Request {
	demand := allocator.Demand{Kind: "NVIDIA", Count: 1, MemoryMiB: memory, Cores: cores}
	return allocator.Request{Key: allocator.Key{Name: name}, Containers: []allocator.Container{{Name: "main", Demands: []allocator.Demand{demand}}}}
}

func Example() {
	engine := twoCards()
	for _, request := range []allocator.Request{oneCard("small", 8000, 30), oneCard("large", 20000, 30), oneCard("wrong", 8000, 150)} {
		placed, err := engine.Allocate(request)
		var unfit *allocator.UnfitError
		switch {
		case errors.As(err, &unfit):
			fmt.Println(unfit.Report.Reason(allocator.Key{Name: "node-a"}))
		case errors.Is(err, allocator.ErrInvalid):
			fmt.Println(err)
		default:
			fmt.Println(placed.Node.Short(), placed.Grants[0].DeviceID)
		}
	}
	// Output:
	// node-a GPU-1
	// 1/2 CardInsufficientCore, 1/2 CardInsufficientMemory
	// request default/wrong: containers[0].demands[0].cores is 150, want 0 to 100
}

// A host scheduler can filter and score with Explain, and reserve with Commit once it has chosen.
func ExampleEngine_Commit() {
	engine := twoCards()
	first, _ := engine.Explain(oneCard("first", 10000, 50))
	second, _ := engine.Explain(oneCard("second", 10000, 50))
	fmt.Println(first.Summary())
	fmt.Println(engine.Commit(first.Allocation))
	fmt.Println(engine.Commit(second.Allocation))
	// Output:
	// find fit node(node-a), 0 nodes not fit, 1 nodes fit(node-a:5.21)
	// <nil>
	// allocation default/second on node node-a: the plan no longer fits: card GPU-1: CardInsufficientMemory
}

func ExampleWithout() {
	plan, err := twoCards().Plan(oneCard("large", 20000, 30), allocator.Without(allocator.Allocation{Key: allocator.Key{Name: "serve"}}))
	fmt.Println(plan.Grants[0].DeviceID, err)
	// Output: GPU-0 <nil>
}

func ExampleEngine_SetQuota() {
	engine := twoCards()
	memory := int64(10000)
	if err := engine.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: &memory}); err != nil {
		log.Fatal(err)
	}
	_, err := engine.Allocate(oneCard("small", 8000, 10))
	fmt.Println(err)
	// Output: request default/small: no available node, 1 nodes do not meet: ResourceQuotaNotFit on 1
}

func ExampleReport_Cards() {
	report, _ := twoCards().Explain(oneCard("large", 40000, 30))
	for _, card := range report.Cards(allocator.Key{Name: "node-a"}) {
		fmt.Println(card.ID, card.Failed)
	}
	// Output:
	// GPU-0 [CardInsufficientMemory CardInsufficientCore]
	// GPU-1 [CardInsufficientMemory]
}
