package workload

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// The workloads in this file are built so that the fullest nodes are the wrong ones.

// crowded places the demands on 99 nodes in 100, and then cycles through the requests.
func crowded(next func(*rand.Rand) allocator.Request, demands ...allocator.Demand) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, nodes int) (Call, error) {
		for n, key := range nodeKeys(nodes) {
			for i := 0; n%100 != 0 && i < len(demands); i++ {
				r := request(key.Name, demands[i])
				r.UID += string(rune('a' + i))
				if _, err := engine.Allocate(r, allocator.OnlyNodes(key)); err != nil {
					return nil, err
				}
			}
		}
		return cycle(next)(engine, nodes)
	}
}

func idleMIG(nodes int) Cluster { return Cluster{Nodes: halfUsedMIG(nodes).Nodes} }

// migPair wants two half cards, where the crowded nodes have room for one.
var migPair = crowded(func(random *rand.Rand) allocator.Request {
	return request("new", allocator.Demand{Kind: nvidia.Kind, Count: 2, MemoryMiB: 30000 + random.Int64N(9000)})
}, allocator.Demand{Kind: nvidia.Kind, Modes: []string{mig.Mode}, Count: 7}, allocator.Demand{Kind: nvidia.Kind, Count: 1, MemoryMiB: 39000})

func idleAscend(nodes int) Cluster {
	c := Cluster{Nodes: slicedAscend(nodes).Nodes}
	for _, node := range c.Nodes {
		for i := range node.Devices {
			node.Devices[i].ID = string(rune('0' + i))
		}
	}
	return c
}

// ringPair wants two chips, where the crowded nodes have one free in each ring.
var ringPair = crowded(func(*rand.Rand) allocator.Request {
	return request("new", allocator.Demand{Kind: ascendKind, Count: 2})
},
	allocator.Demand{Kind: ascendKind, Count: 6, AvoidIDs: []string{"0", "4"}})

func onEmptiestNodes(engine *allocator.Engine, nodes int) (Call, error) {
	var keys []allocator.Key
	for _, node := range slices.SortedFunc(engine.Nodes(), func(a, b allocator.NodeUse) int { return cmp.Compare(a.Score, b.Score) })[:17] {
		keys = append(keys, node.Key)
	}
	return cycle(mixedRequest, allocator.OnlyNodes(keys...))(engine, nodes)
}

// unlikeNodes have cards of two kinds, in sizes that no other node has.
func unlikeNodes(nodes int) Cluster {
	return Cluster{Nodes: sharedWith(nodes, func(n int, node *allocator.Node) {
		for i := range node.Devices {
			if d := &node.Devices[i]; i < cardsPerNode/2 {
				d.Capacity.MemoryMiB += int64(n)
			} else {
				d.Kind, d.Model, d.Capacity = ascendKind, ascendKind, allocator.Resources{Slots: 4, MemoryMiB: 65536 + int64(n), Cores: 20}
			}
		}
	}).Nodes}
}

func twoKindsRequest(random *rand.Rand) allocator.Request {
	r := request("new", modest(random))
	r.Containers[0].Demands = append(r.Containers[0].Demands, allocator.Demand{Kind: ascendKind, Count: 1})
	return r
}
