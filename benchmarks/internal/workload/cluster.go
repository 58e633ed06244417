package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

const (
	cardsPerNode = 8
	cardMiB      = 81920
	commonModel  = "NVIDIA A100-SXM4-80GB"
	ascendKind   = "Ascend910B3"
)

// Cluster is a seeded set of nodes of 8 cards, and the workloads that run on them.
type Cluster struct {
	Nodes   []allocator.Node
	Running []allocator.Allocation
}

// tenants returns the grants that one card starts with.
type tenants func(*rand.Rand) []allocator.Grant

func generate(nodes int, card allocator.Device, onCard tenants, alter func(n int, node *allocator.Node)) Cluster {
	var c Cluster
	random := rand.New(rand.NewPCG(1, 2))
	for n := range nodes {
		node := allocator.Node{Key: nodeKey(n)}
		for card.Index = range cardsPerNode {
			card.ID = fmt.Sprintf("GPU-%d-%d", n, card.Index)
			node.Devices = append(node.Devices, card)
		}
		if alter != nil {
			alter(n, &node)
		}
		c.Nodes = append(c.Nodes, node)
		for _, device := range node.Devices {
			for _, grant := range onCard(random) {
				grant.Container, grant.DeviceID = "main", device.ID
				name := "old-" + strconv.Itoa(len(c.Running))
				c.Running = append(c.Running, allocator.Allocation{Key: allocator.Key{Namespace: node.Key.Namespace, Name: name},
					UID: name, Node: node.Key, Grants: []allocator.Grant{grant}})
			}
		}
	}
	return c
}

func nodeKey(n int) allocator.Key { return allocator.Key{Name: fmt.Sprintf("node-%05d", n)} }

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// Shared is the standard cluster: each card has 81920 MiB, 100 cores, 10 slots and 0 to 4 workloads.
func Shared(nodes int) Cluster { return sharedWith(nodes, nil) }

func sharedWith(nodes int, alter func(int, *allocator.Node)) Cluster {
	card := allocator.Device{Kind: nvidia.Kind, Model: commonModel, Capacity: allocator.Resources{Slots: 10, MemoryMiB: cardMiB, Cores: 100}}
	return generate(nodes, card, func(random *rand.Rand) (grants []allocator.Grant) {
		for range random.IntN(5) {
			memory, cores := oneOf[int64](random, 4096, 8192, 16384, 20480), oneOf[int64](random, 0, 10, 20, 25)
			grants = append(grants, allocator.Grant{Resources: allocator.Resources{Slots: 1, MemoryMiB: memory, Cores: cores}})
		}
		return grants
	}, alter)
}

// halfUsedMIG drops instances at random places, which leaves about half of the slices free, in awkward shapes.
func halfUsedMIG(nodes int) Cluster {
	spec, _ := mig.Lookup(commonModel)
	card := allocator.Device{Kind: nvidia.Kind, Mode: mig.Mode, Model: commonModel, Spec: spec,
		Capacity: allocator.Resources{Slots: 7, MemoryMiB: cardMiB, Cores: 100}}
	return generate(nodes, card, func(random *rand.Rand) (grants []allocator.Grant) {
		var taken topology.Mask
		for range random.IntN(6) {
			profile := oneOf(random, spec.Profiles...)
			if place := oneOf(random, profile.Placements...); place.Fits(taken) {
				taken |= place.Mask()
				grants = append(grants, allocator.Grant{Profile: profile.Name, Placement: place,
					Resources: allocator.Resources{Slots: 1, MemoryMiB: profile.MemoryMiB, Cores: profile.Cores}})
			}
		}
		return grants
	}, nil)
}

// slicedAscend has 910B3 chips on two rings, each idle or cut in one of the legal ways.
func slicedAscend(nodes int) Cluster {
	small := allocator.Grant{Profile: "vir05_1c_16g", Resources: allocator.Resources{Slots: 1, MemoryMiB: 16384}}
	large := allocator.Grant{Profile: "vir10_3c_32g", Resources: allocator.Resources{Slots: 1, MemoryMiB: 32768}}
	cuts := [][]allocator.Grant{{}, {small}, {large}, {small, small}, {small, large}, {small, small, small}, {large, large}}
	card := allocator.Device{Kind: ascendKind, Model: ascendKind, Capacity: allocator.Resources{Slots: 4, MemoryMiB: 65536, Cores: 20}}
	return generate(nodes, card, func(random *rand.Rand) []allocator.Grant { return oneOf(random, cuts...) },
		func(_ int, node *allocator.Node) {
			for i := range node.Devices {
				node.Devices[i].Spec = ascend.Spec{Ring: i / 4, RingSize: 4}
			}
		})
}

// Engine returns a new engine that holds the cluster.
func (c Cluster) Engine() (*allocator.Engine, error) {
	engine, err := allocator.New(vendors.All())
	for i := 0; err == nil && i < len(c.Nodes); i++ {
		err = engine.SetNode(c.Nodes[i])
	}
	for i := 0; err == nil && i < len(c.Running); i++ {
		err = engine.Restore(c.Running[i])
	}
	return engine, err
}

// CubeMesh scores the links of boards of 8 cards, each wired as a DGX-1 is, with a socket between boards.
func CubeMesh(cards int) [][]int {
	nvLinks := [8][8]int{
		{0, 1, 1, 2, 2, 0, 0, 0}, {1, 0, 2, 1, 0, 2, 0, 0}, {1, 2, 0, 2, 0, 0, 1, 0}, {2, 1, 2, 0, 0, 0, 0, 1},
		{2, 0, 0, 0, 0, 1, 1, 2}, {0, 2, 0, 0, 1, 0, 2, 1}, {0, 0, 1, 0, 1, 2, 0, 2}, {0, 0, 0, 1, 2, 1, 2, 0},
	}
	scores := make([][]int, cards)
	for a := range scores {
		scores[a] = make([]int, cards)
		for b := range cards {
			if scores[a][b] = 10; a/8 == b/8 {
				scores[a][b] = max(100*nvLinks[a%8][b%8], 10)
			}
		}
	}
	return scores
}
