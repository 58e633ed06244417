package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// each makes a workload of a call that needs no preparing but a seeded source and the nodes' keys.
func each(call func(*allocator.Engine, *rand.Rand, []allocator.Key) error) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, nodes int) (Call, error) {
		random, keys := rand.New(rand.NewPCG(9, 10)), nodeKeys(nodes)
		return func() error { return call(engine, random, keys) }, nil
	}
}

func askEachNode(engine *allocator.Engine, random *rand.Rand, keys []allocator.Key) error {
	r := request("new", allocator.Demand{Kind: nvidia.Kind, Count: 1, MemoryMiB: 8192 + random.Int64N(40000), Cores: 10})
	for _, key := range keys {
		report, err := engine.Explain(r, allocator.OnlyNodes(key))
		if err != nil || report.Node(key).Fits != report.Fits() {
			return errors.Join(fmt.Errorf("node %s has no sound report", key), err)
		}
	}
	return nil
}

func copyEachNode(engine *allocator.Engine, _ *rand.Rand, keys []allocator.Key) error {
	for _, key := range keys {
		engine.CloneNodes(key)
	}
	return nil
}

func urgent(random *rand.Rand) allocator.Request {
	r := request("big", oversized(random))
	r.Priority = 1
	return r
}

func preempt(engine *allocator.Engine, random *rand.Rand, _ []allocator.Key) error {
	return expectVictims(engine.Preempt(urgent(random)))
}

func preemptOnOne(engine *allocator.Engine, random *rand.Rand, keys []allocator.Key) error {
	return expectVictims(engine.Preempt(urgent(random), allocator.OnlyNodes(oneOf(random, keys...))))
}

func expectVictims(plan allocator.Preemption, err error) error {
	if err == nil && len(plan.Victims) == 0 {
		return errors.New("an oversized request needed no victim")
	}
	return err
}

// inGangs puts each four workloads in a row into one gang.
func inGangs(nodes int) Cluster {
	c := Shared(nodes)
	for i := range c.Running {
		c.Running[i].Gang = strconv.Itoa(i / 4)
	}
	return c
}

func advise(engine *allocator.Engine, random *rand.Rand, _ []allocator.Key) error {
	result, err := advice.Find(engine, urgent(random))
	if err == nil && len(result.Advice) == 0 {
		return errors.New("no advice was found")
	}
	return err
}

func gangOf(members int, d allocator.Demand) allocator.Gang {
	g := allocator.Gang{Name: "job"}
	for m := range members {
		g.Members = append(g.Members, request("worker-"+strconv.Itoa(m), d))
	}
	return g
}

func placeGang(members int, within string, listed bool) func(*allocator.Engine, int) (Call, error) {
	return each(func(engine *allocator.Engine, random *rand.Rand, keys []allocator.Key) error {
		g := gangOf(min(members, len(keys)/2), allocator.Demand{Kind: nvidia.Kind, Count: 2, MemoryMiB: 30000 + random.Int64N(10000), Cores: 30})
		g.Within = within
		var opts []allocator.PlanOption
		if listed {
			opts = append(opts, allocator.OnlyNodes(keys...))
		}
		placed, err := engine.AllocateGang(g, opts...)
		for _, a := range placed.Allocations {
			engine.Release(a.Key, a.UID)
		}
		return err
	})
}

func refuseGang(engine *allocator.Engine, random *rand.Rand, _ []allocator.Key) error {
	var refusal *allocator.GangError
	if _, err := engine.AllocateGang(gangOf(8, oversized(random))); !errors.As(err, &refusal) {
		return errors.Join(errors.New("an oversized gang was not refused"), err)
	}
	return nil
}

func inRacks(nodes int) Cluster {
	return sharedWith(nodes, func(n int, node *allocator.Node) { node.Labels = map[string]string{"rack": strconv.Itoa(n / 16)} })
}

// onHosts gives each node 96 CPUs, and each workload 1 to 4 of them.
func onHosts(nodes int) Cluster {
	c := sharedWith(nodes, func(_ int, node *allocator.Node) {
		node.Host = allocator.Host{MilliCPU: 96_000, MemoryBytes: 768 << 30}
	})
	for i := range c.Running {
		c.Running[i].Host = hostOf(int64(i))
	}
	return c
}

func hostOf(shape int64) allocator.Host {
	return allocator.Host{MilliCPU: 1000 * (1 + shape%4), MemoryBytes: (1 + shape%4) << 33}
}

// packTightly ends a random workload and starts one of 24 shapes, since a cluster's pods come in few.
func packTightly(cards int, hosts bool) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, _ int) (Call, error) {
		random, held, started := rand.New(rand.NewPCG(17, 18)), slices.Collect(engine.Allocations()), 0
		return func() (err error) {
			at, shape := random.IntN(len(held)), random.Int64N(24)
			engine.Release(held[at].Key, held[at].UID)
			started++
			r := request("new-"+strconv.Itoa(started), allocator.Demand{Kind: nvidia.Kind, Count: cards, MemoryMiB: 4096 * (1 + shape%6), Cores: 10 * (shape / 6)})
			if r.Policy.Node = allocator.LeastFragmentation; hosts {
				r.Host = hostOf(shape)
			}
			held[at], err = engine.Allocate(r)
			return err
		}, nil
	}
}
