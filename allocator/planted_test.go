package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
)

// These tests plant an answer in hundreds of nodes, where backtracking alone would never find it.

var nodePolicies = []allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation}

// farm has idle nodes of four cards, sixteen to a rack.
func farm(count int) (all []allocator.Node) {
	for i := range count {
		n := gpuNode(fmt.Sprintf("n%04d", i), 1000, 1000, 1000, 1000)
		n.Host, n.Labels = allocator.Host{MilliCPU: 16_000}, map[string]string{"rack": fmt.Sprint(i / 16), "block": fmt.Sprint(i / 128)}
		all = append(all, n)
	}
	return all
}

func workers(count int, d Demand) []Request { return members(slices.Repeat([]Demand{d}, count)...) }

func TestAGangIsPlacedWheneverAPlainLoopPlacesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := farm(200)
		gang := allocator.Gang{Name: "job", Members: workers(rapid.IntRange(4, 24).Draw(t, "workers"), gpus(2, oneOf[int64](t, "memory", 0, 500), 0))}
		var opts []allocator.PlanOption
		// Each picky member needs all of one node that the workers would take first.
		for i := range rapid.IntRange(1, 3).Draw(t, "picky") {
			rare, r := &all[i], ask(fmt.Sprint("picky", i), gpus(1, 0, 0))
			switch oneOf(t, "need", "model", "host", "list") {
			case "model":
				for c := range rare.Devices {
					rare.Devices[c].Model = "H200"
				}
				r.Containers[0].Demands[0].Models = []string{"H200"}
			case "host":
				rare.Host.MilliCPU, r.Host.MilliCPU = 64_000, 60_000
			default:
				opts = append(opts, allocator.OnlyNodesFor([]Key{r.Key}, rare.Key))
			}
			gang.Members = slices.Insert(gang.Members, rapid.IntRange(0, len(gang.Members)).Draw(t, "place"), r)
		}
		e := newEngine(t, all, nil, allocator.WithPolicy(allocator.Policy{Node: oneOf(t, "policy", nodePolicies...)}))
		placed, err := e.AllocateGang(gang, opts...)
		require.NoError(t, err)
		require.Len(t, placed.Allocations, len(gang.Members))
	})
}

func TestMembersThatRunStayWhereTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := farm(200)
		e := newEngine(t, all, nil, allocator.WithPolicy(allocator.Policy{Node: oneOf(t, "policy", nodePolicies...)}))
		grown := workers(rapid.IntRange(4, 16).Draw(t, "members"), gpus(1, 600, 10))
		gang := allocator.Gang{Name: "job", Members: grown[:3], Levels: []allocator.Level{{Label: "rack", Required: rapid.Bool().Draw(t, "required")}}}
		home := all[rapid.IntRange(100, 190).Draw(t, "home")]
		first, err := e.AllocateGang(gang, allocator.OnlyNodes(home.Key))
		require.NoError(t, err)
		if rapid.Bool().Draw(t, "restored without its request") {
			first.Allocations[0].Request = nil
			require.NoError(t, e.Restore(first.Allocations[0]))
		}
		gang.Members = grown
		second, err := e.AllocateGang(gang)
		require.NoError(t, err)
		require.Equal(t, first.Allocations, second.Allocations[:3])
		for _, a := range second.Allocations {
			n, _ := e.Node(a.Node)
			require.Equal(t, home.Labels["rack"], n.Labels["rack"])
		}
	})
}

func TestAPlainlyImpossibleGangIsRefusedForCertain(t *testing.T) {
	for name, alter := range map[string]func(i int, r *Request){
		"another container name": func(i int, r *Request) { r.Containers[0].Name = fmt.Sprint("c", i%2) },
		"a little more memory":   func(i int, r *Request) { r.Containers[0].Demands[0].MemoryMiB += int64(i % 5) },
		"another host":           func(i int, r *Request) { r.Host.MilliCPU = int64(i % 3) },
	} {
		gang := allocator.Gang{Name: "job", Members: workers(401, gpus(2, 600, 0))}
		for i := range gang.Members {
			alter(i, &gang.Members[i])
		}
		gang.Members = append(gang.Members, Request{Key: key("server")})
		for _, policy := range nodePolicies {
			_, err := newEngine(t, farm(200), nil, allocator.WithPolicy(allocator.Policy{Node: policy})).PlanGang(gang)
			require.ErrorContains(t, err, "401 members fit, want 402: request", name)
			assert.Less(t, len(err.Error()), 200)
		}
	}
}

func TestAGangThatPassesASumIsRefusedForCertain(t *testing.T) {
	// No two nodes are alike, so that backtracking alone could never try them all. Each has four idle cards, and one that is too full.
	all := farm(100)
	var held []Allocation
	for i := range all {
		all[i].Devices = gpuNode(all[i].Key.Name, 1000, 1000, 1000, 1000, 1000).Devices
		held = append(held, running(fmt.Sprint("old", i), all[i].Key.Name, 1+int64(i), 0, 4))
		held[i].Key.Namespace = "other"
	}
	mixed := func(large, small int) allocator.Gang {
		return allocator.Gang{Name: "job", Members: members(slices.Concat(slices.Repeat([]Demand{gpus(4, 0, 0)}, large), slices.Repeat([]Demand{gpus(1, 0, 0)}, small))...)}
	}
	e := newEngine(t, all, held)
	_, err := e.PlanGang(mixed(99, 5))
	require.ErrorContains(t, err, "103 members fit, want 104: request")

	gang := mixed(101, 0)
	var lists []allocator.PlanOption
	for _, r := range gang.Members {
		lists = append(lists, allocator.OnlyNodesFor([]Key{r.Key}, all[0].Key, all[1].Key))
	}
	_, err = e.PlanGang(gang, lists...)
	require.ErrorContains(t, err, "2 members fit, want 101: request")

	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(32_000))}))
	_, err = e.PlanGang(mixed(8, 1))
	require.ErrorContains(t, err, "8 members fit, want 9: request")
}

func TestAListOfNearlyEveryNodeIsObeyed(t *testing.T) {
	all := farm(200)
	all[1].Key = Key{Namespace: "team", Name: all[0].Key.Name}
	e := newEngine(t, all, nil)
	rapid.Check(t, func(t *rapid.T) {
		gang := allocator.Gang{Name: "job", Members: workers(3, gpus(rapid.IntRange(2, 4).Draw(t, "cards"), 0, 0))}
		for i := range gang.Members {
			gang.Members[i].Key.Namespace = "team"
		}
		left := oneOf(t, "left out", 0, 1, 2, 3, 199)
		var listed []Key
		for i := range all {
			if i != left {
				listed = append(listed, all[i].Key)
			}
		}
		if rapid.Bool().Draw(t, "reversed") {
			slices.Reverse(listed)
		}
		want, err := e.PlanGang(gang, allocator.ExceptNodes(all[left].Key))
		require.NoError(t, err)
		got, err := e.Clone().AllocateGang(gang, allocator.OnlyNodes(listed...))
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestManySmallMembersFindTheIdleNodes(t *testing.T) {
	all := farm(500)
	var held []Allocation
	for i, n := range all[:400] {
		held = append(held, running(fmt.Sprint("old", i), n.Key.Name, 700+int64(i%100), 0, 0, 1, 2, 3))
	}
	placed, err := newEngine(t, all, held, leastFragmentation).AllocateGang(allocator.Gang{Name: "job", Members: workers(256, gpus(1, 250, 0))})
	require.NoError(t, err)
	assert.Len(t, placed.Allocations, 256)
}

func TestPreemptGangFindsThePlantedVictims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Every card has a holder of its own, but for some nodes of one rack, which one workload each holds whole.
		all, count := farm(96), rapid.IntRange(1, 4).Draw(t, "cheap nodes")
		from := 16 * rapid.IntRange(0, 5).Draw(t, "rack")
		var held []Allocation
		var want []string
		for i, n := range all {
			if from <= i && i < from+count {
				held, want = append(held, running("whole-"+n.Key.Name, n.Key.Name, 1000, 0, 0, 1, 2, 3)), append(want, "whole-"+n.Key.Name)
				continue
			}
			for c := range n.Devices {
				held = append(held, running(fmt.Sprint("one-", i, "-", c), n.Key.Name, 1000, 0, c))
				held[len(held)-1].Priority = int32(i % 2)
			}
		}
		gang := allocator.Gang{Name: "job", Members: workers(4*count+2, gpus(1, 0, 0)), Min: 4 * count, Within: oneOf(t, "within", "", "rack")}
		for i := range gang.Members {
			gang.Members[i].Priority = 5
		}
		plan, err := newEngine(t, all, held).PreemptGang(gang)
		require.NoError(t, err)
		require.Equal(t, want, namesOf(plan.Victims))
		require.Len(t, plan.Placement.Allocations, gang.Min)
	})
}
