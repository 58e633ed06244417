package defrag_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/defrag"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
	"github.com/accelfit/accelfit/vendors"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type unit = []allocator.Allocation

// small is a cluster with MIG, a quota, init containers, gangs, and a node that one namespace alone sees.
type small struct {
	*allocator.Engine
	nodes []allocator.Key
}

func drawRequest(t *rapid.T, namespace, name string, least int) allocator.Request {
	container := func(name string, role allocator.Role) allocator.Container {
		d := allocator.Demand{Kind: "NVIDIA", Count: 1, MemoryMiB: []int64{4000, 9000, 14000, 19000, 30000, 39000}[rapid.IntRange(least, least+3).Draw(t, "size")]}
		if rapid.IntRange(0, 5).Draw(t, "by percent") == 0 {
			d.MemoryMiB, d.MemoryPercent = 0, 45
		}
		return allocator.Container{Name: name, Role: role, Demands: []allocator.Demand{d}}
	}
	r := allocator.Request{Key: allocator.Key{Namespace: namespace, Name: name}}
	if rapid.IntRange(0, 4).Draw(t, "init") == 0 {
		r.Containers = append(r.Containers, container("init", allocator.Init))
	}
	r.Containers = append(r.Containers, container("app", allocator.App))
	return r
}

var namespaces = rapid.SampledFrom([]string{"default", "team"})

func drawSmall(t *rapid.T) (c small) {
	policy := rapid.SampledFrom([]allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation}).Draw(t, "policy")
	var err error
	c.Engine, err = allocator.New(vendors.All(), allocator.WithPolicy(allocator.Policy{Node: policy}))
	require.NoError(t, err)
	for i := range rapid.IntRange(3, 4).Draw(t, "nodes") {
		key := allocator.Key{Namespace: "default", Name: fmt.Sprint("n", i)}
		if i == 3 {
			key = allocator.Key{Namespace: "team", Name: "n0"}
		}
		card := rapid.SampledFrom([]allocator.Device{
			{Model: "A100 40GB", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 40960, Cores: 100}},
			{Model: "A100 40GB", Mode: "mig", Capacity: allocator.Resources{Slots: 7, MemoryMiB: 40960, Cores: 100}},
			{Model: "V100", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 32768, Cores: 100}},
		}).Draw(t, "card")
		card.Kind, card.ID = "NVIDIA", fmt.Sprint("card", i)
		require.NoError(t, c.SetNode(allocator.Node{Key: key, Devices: []allocator.Device{card}}))
		c.nodes = append(c.nodes, key)
	}
	for i := range 7 {
		r := drawRequest(t, namespaces.Draw(t, "namespace"), fmt.Sprint("w", i), 0)
		r.Gang = rapid.SampledFrom([]string{"", "", "", "g"}).Draw(t, "gang")
		r.Priority = rapid.SampledFrom([]int32{0, 0, 0, 0, 0, 0, 0, 0, 0, critical}).Draw(t, "priority")
		_, _ = c.Allocate(r, allocator.OnlyNodes(c.nodes[(i+rapid.IntRange(0, 1).Draw(t, "node"))%len(c.nodes)])) // one that does not fit is left out
	}
	if limit := rapid.Int64Range(30000, 120000).Draw(t, "quota"); limit < 90000 {
		require.NoError(t, c.SetQuota("team", "NVIDIA", allocator.Quota{MemoryMiB: &limit}))
	}
	return c
}

const critical = 9

func isCritical(a allocator.Allocation) bool { return a.Priority == critical }

func unitsOn(e *allocator.Engine, nodes []allocator.Key) (units []unit) {
	for a := range e.Allocations() {
		at := slices.IndexFunc(units, func(u unit) bool { return a.Gang != "" && u[0].Gang == a.Gang && u[0].Key.Namespace == a.Key.Namespace })
		if at < 0 {
			at, units = len(units), append(units, nil)
		}
		units[at] = append(units[at], a)
	}
	return slices.DeleteFunc(units, func(u unit) bool {
		return !slices.ContainsFunc(u, func(a allocator.Allocation) bool { return slices.Contains(nodes, a.Node) })
	})
}

// move is what a scheduler does to follow a plan. It returns nil if the unit cannot move, and may then leave it evicted.
func move(e *allocator.Engine, u unit, cordon []allocator.Key) unit {
	gang := allocator.Gang{Name: u[0].Gang}
	for _, a := range u {
		e.Release(a.Key, a.UID)
		gang.Members = append(gang.Members, *a.Request)
	}
	if slices.ContainsFunc(u, isCritical) {
		return nil
	}
	return place(e, gang, allocator.ExceptNodes(cordon...))
}

func place(e *allocator.Engine, g allocator.Gang, opts ...allocator.PlanOption) unit {
	if g.Name != "" {
		placement, _ := e.AllocateGang(g, opts...)
		return placement.Allocations
	}
	if a, err := e.Allocate(g.Members[0], opts...); err == nil {
		return unit{a}
	}
	return nil
}

// everyOrder visits each state that moves off the cordoned nodes can lead to.
func everyOrder(e *allocator.Engine, cordon []allocator.Key, left []unit, moved int, visit func(e *allocator.Engine, moved, left int)) {
	visit(e, moved, len(left))
	for i, u := range left {
		if next := e.Clone(); move(next, u, cordon) != nil {
			everyOrder(next, cordon, slices.Delete(slices.Clone(left), i, i+1), moved+len(u), visit)
		}
	}
}

func subsets(nodes []allocator.Key) [][]allocator.Key {
	all := [][]allocator.Key{nil}
	for _, node := range nodes {
		for _, s := range all {
			all = append(all, append(slices.Clone(s), node))
		}
	}
	return all
}

// follow checks that every move comes true, and returns the state after them and their number.
func (c small) follow(t *rapid.T, plan defrag.Plan) (e *allocator.Engine, moved int) {
	require.False(t, plan.Incomplete)
	e = c.Clone()
	for _, m := range plan.Moves {
		require.Contains(t, unitsOn(e, plan.Cordon), m.From, "a whole unit on a cordoned node")
		require.Equal(t, m.To, move(e, m.From, plan.Cordon))
		moved += len(m.From)
	}
	return e, moved
}

func TestDrainMovesAsManyAsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawSmall(t)
		cordon := rapid.SampledFrom(subsets(c.nodes)).Draw(t, "cordon")
		most := 0
		everyOrder(c.Engine, cordon, unitsOn(c.Engine, cordon), 0, func(_ *allocator.Engine, moved, _ int) { most = max(most, moved) })

		plan, err := defrag.Drain(c.Engine, cordon, defrag.Protect(isCritical))
		require.NoError(t, err)
		after, moved := c.follow(t, plan)
		require.Equal(t, most, moved)
		var stuck []unit
		for _, s := range plan.Stuck {
			require.Error(t, s.Err)
			stuck = append(stuck, s.Workloads)
		}
		require.ElementsMatch(t, unitsOn(after, cordon), stuck)
		require.Equal(t, len(stuck) == 0, plan.Met)
	})
}

func TestFreeMovesAsFewAsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, n, fewest := drawSmall(t), rapid.IntRange(1, 2).Draw(t, "n"), math.MaxInt
		for _, cordon := range slices.DeleteFunc(subsets(c.nodes), func(s []allocator.Key) bool { return len(s) != n }) {
			everyOrder(c.Engine, cordon, unitsOn(c.Engine, cordon), 0, func(_ *allocator.Engine, moved, left int) {
				if left == 0 {
					fewest = min(fewest, moved)
				}
			})
		}

		plan, err := defrag.Free(c.Engine, n, defrag.Protect(isCritical))
		require.NoError(t, err)
		after, moved := c.follow(t, plan)
		require.Equal(t, fewest < math.MaxInt, plan.Met)
		if plan.Met {
			require.Equal(t, fewest, moved)
			require.Len(t, plan.Cordon, n)
			require.Empty(t, unitsOn(after, plan.Cordon))
		}
	})
}

func TestRoomMovesAsFewAsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, namespace, fewest := drawSmall(t), namespaces.Draw(t, "guest's namespace"), math.MaxInt
		guest := allocator.Gang{Members: []allocator.Request{drawRequest(t, namespace, "guest", 2)}}
		if rapid.Bool().Draw(t, "gang") {
			guest.Name, guest.Members = "guests", append(guest.Members, drawRequest(t, namespace, "second", 1))
		}
		unseen := func(node allocator.Key) bool { return !guest.Members[0].Key.Sees(node) }
		for _, cordon := range subsets(slices.DeleteFunc(slices.Clone(c.nodes), unseen)) {
			everyOrder(c.Engine, cordon, unitsOn(c.Engine, cordon), 0, func(e *allocator.Engine, moved, _ int) {
				if len(cordon) <= len(guest.Members) && place(e.Clone(), guest) != nil {
					fewest = min(fewest, moved)
				}
			})
		}

		plan, err := defrag.Room(c.Engine, guest.Members[0], defrag.Protect(isCritical))
		if guest.Name != "" {
			plan, err = defrag.RoomForGang(c.Engine, guest, defrag.Protect(isCritical))
		}
		require.NoError(t, err)
		after, moved := c.follow(t, plan)
		require.Equal(t, fewest < math.MaxInt, plan.Met)
		require.ElementsMatch(t, place(after, guest), plan.Placed)
		require.False(t, slices.ContainsFunc(plan.Cordon, unseen))
		if plan.Met {
			require.Equal(t, fewest, moved)
		}
	})
}
