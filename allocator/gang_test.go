package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

func members(demands ...Demand) (all []Request) {
	for i, d := range demands {
		all = append(all, ask(fmt.Sprint("m", i), d))
	}
	return all
}

func TestGangBacktracksOverNodesAndCards(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	placed, err := e.AllocateGang(allocator.Gang{Name: "job", Members: members(gpus(1, 300, 0), gpus(1, 500, 0), gpus(1, 300, 0), gpus(1, 400, 0), gpus(1, 500, 0))})
	require.NoError(t, err)
	assert.Equal(t, []string{"m0", "m1", "m2", "m3", "m4"}, namesOf(placed.Allocations))
	assert.Equal(t, cardsOf(placed.Allocations[1]), cardsOf(placed.Allocations[4]), "the two halves must share a card")
	assert.Equal(t, "job", placed.Allocations[0].Gang)
}

func TestGangOfLikeMembersInterleavesItsCards(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000, 1000)), nil, allocator.WithPolicy(allocator.Policy{Card: allocator.BinpackCards}))
	placed, err := e.AllocateGang(allocator.Gang{Name: "job", Members: members(slices.Repeat([]Demand{gpus(2, 500, 0)}, 3)...)})
	require.NoError(t, err)
	assert.Len(t, placed.Allocations, 3)
}

func TestGangRefusalCountsAndExplains(t *testing.T) {
	var all []allocator.Node
	for i := range 30 {
		all = append(all, gpuNode(fmt.Sprint("n", i), 1000+int64(i), 1000, 1000))
	}
	e := newEngine(t, all, nil)
	gang := allocator.Gang{Name: "job", Members: members(slices.Repeat([]Demand{gpus(2, 600, 0)}, 31)...)}
	_, err := e.AllocateGang(gang)
	require.EqualError(t, err, "gang default/job: 30 members fit, want 31: request default/m30: no available node, 30 nodes do not meet: "+
		"AllocatedCardsInsufficientRequest on 30, CardInsufficientMemory on 30")
	require.ErrorAs(t, err, new(*allocator.UnfitError))
	assert.Empty(t, stateOf(e).Allocations)

	gang.Min = 30
	placed, err := e.AllocateGang(gang)
	require.NoError(t, err)
	assert.Equal(t, []Key{key("m30")}, placed.Unplaced)
}

// unsplittable has sums that fit two cards exactly, and cannot be split so, since each amount is even and a card's is odd.
func unsplittable() (allocator.Node, []Demand) {
	demands, sum := []Demand{gpus(1, 2000, 0)}, int64(2000)
	for i := range int64(29) {
		demands, sum = append(demands, gpus(1, 2*(1000+7*i*i), 0)), sum+2*(1000+7*i*i)
	}
	n := gpuNode("a", sum/2|1, sum/2|1)
	demands[0].MemoryMiB += 2*(sum/2|1) - sum
	n.Devices[0].Capacity.Slots, n.Devices[1].Capacity.Slots = 30, 30
	return n, demands
}

func TestGangThatRunsOutSaysSo(t *testing.T) {
	n, demands := unsplittable()
	_, err := newEngine(t, nodes(n), nil).PlanGang(allocator.Gang{Name: "job", Members: members(demands...)})
	require.ErrorIs(t, err, allocator.ErrSearchLimit)
	require.ErrorContains(t, err, "29 members fit, want 30 (the search ran out of steps)")

	placed, err := newEngine(t, nodes(n), nil).PlanGang(allocator.Gang{Name: "job", Members: members(demands...), Min: 1})
	require.NoError(t, err)
	assert.True(t, placed.Incomplete)
}

// tallying counts the charges that it is asked for.
type tallying struct {
	allocator.Backend
	charges *int
}

func (b tallying) Charge(c allocator.Class, d Demand) (allocator.Charge, reason.Code) {
	*b.charges++
	return b.Backend.Charge(c, d)
}

func TestBacktrackingMakesNoForecasts(t *testing.T) {
	charges := func(policy allocator.NodePolicy) (count int) {
		n, demands := unsplittable()
		e, err := allocator.New([]allocator.Backend{tallying{nvidia.New(), &count}}, allocator.WithPolicy(allocator.Policy{Node: policy}))
		require.NoError(t, err)
		require.NoError(t, e.SetNode(n))
		_, err = e.PlanGang(allocator.Gang{Name: "job", Members: members(demands...)})
		require.ErrorIs(t, err, allocator.ErrSearchLimit)
		return count
	}
	assert.Less(t, charges(allocator.LeastFragmentation), 2*charges(allocator.BinpackNodes))
}

func TestGangStaysWithinOneLabelValue(t *testing.T) {
	all := nodes(gpuNode("a", 1000), gpuNode("b", 1000), gpuNode("c", 1000), gpuNode("d", 1000, 1000))
	for i, rack := range []string{"r1", "r2", "r2"} {
		all[i].Labels = map[string]string{"rack": rack}
	}
	e := newEngine(t, all, nil)
	gang := allocator.Gang{Name: "job", Members: members(gpus(1, 0, 0), gpus(1, 0, 0)), Within: "rack"}
	placed, err := e.PlanGang(gang)
	require.NoError(t, err)
	assert.Equal(t, "r2", placed.Domain)

	_, err = e.PlanGang(gang, allocator.OnlyNodes(key("a"), key("b"), key("d")))
	require.ErrorContains(t, err, `1 members fit, want 2, at best where rack is "r1"`)
	gang.Within = "zone"
	_, err = e.PlanGang(gang)
	require.ErrorContains(t, err, `0 members fit, want 2, on the nodes that have the label "zone"`)
}

func TestGangNeverDropsAMemberThatRuns(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	gang := allocator.Gang{Name: "job", Min: 1, Members: members(gpus(1, 300, 0))}
	_, err := e.AllocateGang(gang)
	require.NoError(t, err)

	gang.Members = members(gpus(1, 300, 0), gpus(1, 900, 0))
	placed, err := e.AllocateGang(gang)
	require.NoError(t, err)
	assert.Equal(t, []string{"m0"}, namesOf(placed.Allocations))

	before := stateOf(e)
	gang.Members = members(gpus(1, 2000, 0), gpus(1, 100, 0))
	_, err = e.AllocateGang(gang)
	require.ErrorContains(t, err, "request default/m0")
	assert.Equal(t, before, stateOf(e))
}

func TestGangGrowsAroundItsRunningMembers(t *testing.T) {
	var all []allocator.Node
	for i := range int64(4) {
		all = append(all, gpuNode(fmt.Sprint("n", i), 1000+i, 1010+i, 1020+i, 1030+i, 1040+i, 1050+i, 1060+i, 1070+i))
	}
	e := newEngine(t, all, nil)
	demands := slices.Concat(slices.Repeat([]Demand{gpus(1, 600, 0)}, 16), slices.Repeat([]Demand{gpus(1, 900, 0)}, 32))
	_, err := e.AllocateGang(allocator.Gang{Name: "job", Members: members(demands[:16]...)})
	require.NoError(t, err)
	placed, err := e.AllocateGang(allocator.Gang{Name: "job", Members: members(demands...), Min: 16})
	require.NoError(t, err)
	assert.Len(t, placed.Allocations, 32)
}

func TestAMemberWithoutItsRequestIsJudgedByWhatItsCardsCharge(t *testing.T) {
	small := nodeOf("a", "AMD", 0, 2)
	small.Devices[1].Capacity.Cores = 60
	units := Grant{DeviceID: small.Devices[1].ID, Resources: Resources{Slots: 1, MemoryMiB: 1, Cores: 30}}
	for name, tt := range map[string]struct {
		node   allocator.Node
		grants []Grant
		asks   Demand
		stays  bool
	}{
		"half of 60 units is 30": {small, []Grant{units}, Demand{Kind: "AMD", Count: 1, MemoryMiB: 1, Cores: 50}, true},
		"the same percentage":    {gpuNode("a", 1000, 1000), running("", "a", 500, 0, 1).Grants, Demand{Kind: "NVIDIA", Count: 1, MemoryPercent: 50}, true},
		"now a whole card":       {gpuNode("a", 1000, 1000), running("", "a", 500, 0, 1).Grants, gpus(1, 0, 0), false},
		"now fewer cards":        {gpuNode("a", 1000, 1000), running("", "a", 500, 0, 0, 1).Grants, gpus(1, 500, 0), false},
		"its first card":         {gpuNode("a", 1000, 1000), []Grant{}, gpus(1, 500, 0), false},
	} {
		e := newEngine(t, nodes(tt.node), []Allocation{{Key: key("m0"), Node: key("a"), Grants: tt.grants}})
		placed, err := e.AllocateGang(allocator.Gang{Name: "job", Members: members(tt.asks)})
		require.NoError(t, err, name)
		assert.Equal(t, tt.stays, placed.Allocations[0].Request == nil, name)
	}
}

func TestMalformedGangs(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	for want, spoil := range map[string]func(*allocator.Gang){
		`name is ""`:                         func(g *allocator.Gang) { g.Name = "" },
		"the number of members is 0":         func(g *allocator.Gang) { g.Members = nil },
		"gang default/job: min is 3":         func(g *allocator.Gang) { g.Min = 3 },
		`members[1].key.name is "m0"`:        func(g *allocator.Gang) { g.Members[1].Key.Name = "m0" },
		`members[1].key.namespace is "team"`: func(g *allocator.Gang) { g.Members[1].Key.Namespace = "team" },
		`members[0].gang is "other"`:         func(g *allocator.Gang) { g.Members[0].Gang = "other" },
		`within is "rack"`:                   func(g *allocator.Gang) { g.Within, g.Levels = "rack", []allocator.Level{{Label: "rack"}} },
		`levels[1].label is "rack"`:          func(g *allocator.Gang) { g.Levels = []allocator.Level{{Label: "rack"}, {Label: "rack"}} },
		`required[0] is "default/m9"`:        func(g *allocator.Gang) { g.Required = []Key{key("m9")} },
		"members[1].containers[0].demands":   func(g *allocator.Gang) { g.Members[1] = ask("m1", gpus(0, 0, 0)) },
	} {
		gang := allocator.Gang{Name: "job", Members: members(gpus(1, 1, 0), gpus(1, 1, 0))}
		spoil(&gang)
		_, err := e.AllocateGang(gang)
		requireInvalid(t, err, want)
	}
}
