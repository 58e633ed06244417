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

func ExampleEngine_Allocate() {
	placed, err := twoCards().Allocate(oneCard("small", 8000, 30))
	fmt.Println(placed.Node.Short(), placed.Grants[0].DeviceID, err)
	// Output: node-a GPU-1 <nil>
}

func ExampleEngine_Plan() {
	_, err := twoCards().Plan(oneCard("large", 20000, 30))
	var unfit *allocator.UnfitError
	if errors.As(err, &unfit) {
		kept := unfit.Compact() // the report would keep the whole cluster in memory
		fmt.Println(kept.Codes)
	}
	// Output: map[CardInsufficientCore:1 CardInsufficientMemory:1]
}

func ExampleEngine_Explain() {
	engine, node := twoCards(), allocator.Key{Name: "node-a"}
	for _, memory := range []int64{8000, 30000, 50000} {
		report, _ := engine.Explain(oneCard("new", memory, 30), allocator.OnlyNodes(node))
		fmt.Printf("preference %.0f, fits if empty: %t\n", report.Preference(node), report.FitsIfEmpty(node))
	}
	// Output:
	// preference 17, fits if empty: true
	// preference 0, fits if empty: true
	// preference 0, fits if empty: false
}

func ExampleEngine_CloneNodes() {
	engine, node := twoCards(), allocator.Key{Name: "node-a"}
	snapshot := engine.CloneNodes(node)
	snapshot.Release(allocator.Key{Name: "serve"}, "")
	fmt.Println(len(snapshot.AllocationsOn(node)), len(engine.AllocationsOn(node)))
	// Output: 0 1
}

func ExampleEngine_Copies() {
	fmt.Println(twoCards().Copies(oneCard("replica", 5000, 10)))
	// Output: 5 <nil>
}

func ExampleEngine_Preempt() {
	urgent := oneCard("urgent", 30000, 50)
	urgent.Priority = 10
	plan, err := twoCards().Preempt(urgent)
	fmt.Println("evict", plan.Victims[0].Key.Name, "to free", plan.Allocation.Grants[0].DeviceID, err)
	// Output: evict serve to free GPU-0 <nil>
}

func twoWorkers(cores int64) allocator.Gang {
	gang := allocator.Gang{Name: "train", Members: []allocator.Request{oneCard("worker-0", 10000, cores), oneCard("worker-1", 10000, cores)}}
	gang.Members[0].Priority, gang.Members[1].Priority = 10, 10
	return gang
}

func ExampleEngine_AllocateGang() {
	placed, _ := twoCards().AllocateGang(twoWorkers(20))
	for _, a := range placed.Allocations {
		fmt.Println(a.Key.Name, a.Grants[0].DeviceID)
	}
	// Output:
	// worker-0 GPU-1
	// worker-1 GPU-0
}

func ExampleEngine_PlanGang() {
	gang := twoWorkers(50)
	gang.Min, gang.Required = 1, []allocator.Key{{Name: "worker-1"}}
	placed, err := twoCards().PlanGang(gang)
	fmt.Println(placed.Unplaced, err)
	// Output: [default/worker-0] <nil>
}

func ExampleEngine_PreemptGang() {
	engine := twoCards()
	err := engine.Transact(func(tx *allocator.Engine) error {
		plan, err := tx.PreemptGang(twoWorkers(50))
		for _, victim := range plan.Victims {
			fmt.Println("evict", victim.Key.Name)
			tx.Release(victim.Key, victim.UID)
		}
		for _, a := range plan.Placement.Allocations {
			err = errors.Join(err, tx.Commit(a))
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// evict serve
	// <nil>
}

// Room is reserved ahead under a name of its own, and handed to its owner in one step.
func ExampleEngine_Transact() {
	engine := twoCards()
	reserved, _ := engine.Allocate(oneCard("reserved-for-train", 15000, 50))
	takeOver := func(owner allocator.Request) error {
		return engine.Transact(func(tx *allocator.Engine) error {
			tx.Release(reserved.Key, reserved.UID)
			_, err := tx.Allocate(owner, allocator.OnlyNodes(reserved.Node))
			return err // on a refusal, the room stays reserved
		})
	}
	fmt.Println(takeOver(oneCard("train", 20000, 50)) == nil, len(engine.AllocationsOn(reserved.Node)))
	fmt.Println(takeOver(oneCard("train", 15000, 50)) == nil, len(engine.AllocationsOn(reserved.Node)))
	// Output:
	// false 2
	// true 2
}
