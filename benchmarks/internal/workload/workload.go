// Package workload defines the clusters and the calls that the benchmarks time.
package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// Placed is what the place workload and the scan ask for.
var Placed = allocator.Demand{Kind: nvidia.Kind, Count: 1, MemoryMiB: 8192, Cores: 10}

// Call is one timed operation. It fails if the engine does not answer as the workload expects.
type Call func() error

// Workload is a cluster, and a call to repeat on it.
type Workload struct {
	Name string
	// cluster is nil for a workload that runs on the standard cluster and leaves it as it was.
	cluster func(nodes int) Cluster
	prepare func(engine *allocator.Engine, nodes int) (Call, error)
}

// Scan and Place are the workloads that others are compared with.
var (
	Scan  = Workload{"scan", nil, scan}
	Place = Workload{"place", nil, cycle(func(*rand.Rand) allocator.Request { return request("new", Placed) })}
)

// All lists the workloads, the unit first.
var All = []Workload{
	Scan,
	Place,
	{"spread", nil, cycle(spreadRequest)},
	{"only-nodes", nil, onListedNodes},
	{"reject", nil, reject(readOneTally)},
	{"few-nodes", nil, onEmptiestNodes},
	{"reasons", nil, reject(wordError)},
	{"events", nil, reject(listEvents)},
	{"each-node", nil, each(askEachNode)},
	{"clone-each-node", nil, each(copyEachNode)},
	{"preempt", nil, each(preempt)},
	{"advice", nil, each(advise)},
	{"gang", nil, placeGang(8, "", false)},
	{"gang-listed", nil, placeGang(8, "", true)},
	{"gang-refused", nil, each(refuseGang)},
	{"clone", nil, afterClone(idle)},
	{"churn", Shared, churn},
	{"clone-then-churn", Shared, afterClone(churn)},
	{"rare-model", rareModels, cycle(rareRequest)},
	{"quota", Shared, underQuota},
	{"namespaces", tenantNodes, cycle(tenantRequest)},
	{"mig", halfUsedMIG, cycle(migRequest)},
	{"ascend", slicedAscend, cycle(ascendRequest)},
	{"topology", linkedNodes, cycle(linkedRequest)},
	{"mig-pair", idleMIG, migPair},
	{"ring-pair", idleAscend, ringPair},
	{"two-kinds", unlikeNodes, cycle(twoKindsRequest)},
	{"gang-within", inRacks, placeGang(64, "rack", false)},
	{"preempt-on-one", inGangs, each(preemptOnOne)},
	{"least-fragmentation", Shared, packTightly(1, false)},
	{"least-fragmentation-cpu", onHosts, packTightly(1, true)},
	{"least-fragmentation-pair", Shared, packTightly(2, false)},
}

func request(name string, d allocator.Demand) allocator.Request {
	return allocator.Request{Key: allocator.Key{Name: name}, UID: name,
		Containers: []allocator.Container{{Name: "main", Demands: []allocator.Demand{d}}}}
}

func scan(engine *allocator.Engine, _ int) (Call, error) {
	flat := Flatten(engine)
	return func() error {
		if flat.Scan(Placed.Count, Placed.MemoryMiB, Placed.Cores) < 0 {
			return errors.New("the scan found no node")
		}
		return nil
	}, nil
}

// cycle allocates and releases one request after another. They are made beforehand, so that only the engine is timed.
func cycle(next func(*rand.Rand) allocator.Request, opts ...allocator.PlanOption) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, _ int) (Call, error) {
		random, requests, turn := rand.New(rand.NewPCG(7, 8)), make([]allocator.Request, 1024), 0
		for i := range requests {
			requests[i] = next(random)
		}
		return func() error {
			r := &requests[turn%len(requests)]
			turn++
			_, err := engine.Allocate(*r, opts...)
			engine.Release(r.Key, r.UID)
			return err
		}, nil
	}
}

// mixed is 1, 2 or 4 cards, with 1 to 40 GiB and up to 40 cores of each.
func mixed(random *rand.Rand) allocator.Demand {
	return allocator.Demand{Kind: nvidia.Kind, Count: oneOf(random, 1, 1, 1, 1, 1, 1, 2, 4), MemoryMiB: 1024 + random.Int64N(39936), Cores: random.Int64N(41)}
}

// modest is one card with up to 20 GiB and 25 cores, for which any node is likely to have room.
func modest(random *rand.Rand) allocator.Demand {
	return allocator.Demand{Kind: nvidia.Kind, Count: 1, MemoryMiB: 1024 + random.Int64N(19456), Cores: random.Int64N(26)}
}

func mixedRequest(random *rand.Rand) allocator.Request { return request("new", mixed(random)) }

func spreadRequest(random *rand.Rand) allocator.Request {
	r := mixedRequest(random)
	r.Policy.Node = allocator.SpreadNodes
	return r
}

func rareModels(nodes int) Cluster {
	return sharedWith(nodes, func(n int, node *allocator.Node) {
		for i := 0; n%50 == 0 && i < len(node.Devices); i++ {
			node.Devices[i].Model = "NVIDIA H100 80GB HBM3"
		}
	})
}

func rareRequest(random *rand.Rand) allocator.Request {
	d := modest(random)
	d.Models = []string{"h100"}
	return request("new", d)
}

// underQuota leaves the namespace room for the largest request and no more.
func underQuota(engine *allocator.Engine, nodes int) (Call, error) {
	used := engine.Quotas()[0].Used
	memory, cores := used.MemoryMiB+4*40960, used.Cores+4*40
	if err := engine.SetQuota("", nvidia.Kind, allocator.Quota{MemoryMiB: &memory, Cores: &cores}); err != nil {
		return nil, err
	}
	return cycle(mixedRequest)(engine, nodes)
}

func tenant(n int) string { return fmt.Sprintf("team-%02d", n%100) }

func tenantNodes(nodes int) Cluster {
	return sharedWith(nodes, func(n int, node *allocator.Node) { node.Key.Namespace = tenant(n) })
}

func tenantRequest(random *rand.Rand) allocator.Request {
	r := request("new", modest(random))
	r.Key.Namespace = tenant(random.IntN(100))
	return r
}

func migRequest(random *rand.Rand) allocator.Request {
	largest := oneOf[int64](random, 9856, 9856, 19968, 19968, 40192, 80384)
	return request("new", allocator.Demand{Kind: nvidia.Kind, Count: oneOf(random, 1, 1, 1, 2), MemoryMiB: largest - random.Int64N(4096)})
}

func ascendRequest(random *rand.Rand) allocator.Request {
	return request("new", allocator.Demand{Kind: ascendKind, Count: 1, MemoryMiB: 1 + random.Int64N(32768)})
}

func linkedNodes(nodes int) Cluster {
	return sharedWith(nodes, func(_ int, node *allocator.Node) {
		node.Links, _ = topology.NewLinks(CubeMesh(cardsPerNode)) // a test checks the matrix
	})
}

func linkedRequest(random *rand.Rand) allocator.Request {
	d := modest(random)
	d.Count = 4
	r := request("new", d)
	r.Policy.Card = allocator.TopologyAware
	return r
}

// onListedNodes passes every node by name. They are in the order in which they were added, which the engine looks up quickest.
func onListedNodes(engine *allocator.Engine, nodes int) (Call, error) {
	return cycle(mixedRequest, allocator.OnlyNodes(nodeKeys(nodes)...))(engine, nodes)
}

func nodeKeys(nodes int) []allocator.Key {
	keys := make([]allocator.Key, nodes)
	for n := range keys {
		keys[n] = nodeKey(n)
	}
	return keys
}
