package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
)

func TestSearchFindsWhatGreedyMisses(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	a, err := e.Allocate(ask("job", gpus(1, 300, 0), gpus(1, 300, 0), gpus(1, 400, 0), gpus(1, 1000, 0)))
	require.NoError(t, err)
	assert.Equal(t, []string{"a-0", "a-0", "a-0", "a-1"}, cardsOf(a))
}

func TestSearchPutsInitAndAppOnOneCardToMeetAQuota(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(600))}))
	r := ask("job", gpus(1, 500, 0), gpus(1, 600, 0))
	r.Containers[0].Role, r.Containers[1].Demands[0].IDs = allocator.Init, []string{"a-1"}
	a, err := e.Allocate(r)
	require.NoError(t, err)
	assert.Equal(t, []string{"a-1", "a-1"}, cardsOf(a))
}

func TestSearchSettlesLikeCardsQuickly(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", slices.Repeat([]int64{1000}, 16)...)), nil)
	report := refusal(t, e, ask("job", slices.Repeat([]Demand{gpus(1, 600, 0)}, 17)...))
	assert.Equal(t, "16/16 CardInsufficientMemory", report.Reason(key("a")))
}

// pigeonhole has one container too many for its cards, and no two of either alike, so no search can settle it.
func pigeonhole() (allocator.Node, []Demand) {
	var sizes []int64
	demands := []Demand{gpus(1, 599, 0)}
	for i := range int64(16) {
		sizes, demands = append(sizes, 1000+i), append(demands, gpus(1, 600+i, 0))
	}
	return gpuNode("a", sizes...), demands
}

func TestSearchThatRunsOutSaysSo(t *testing.T) {
	n, demands := pigeonhole()
	e := newEngine(t, nodes(n), nil)
	_, err := e.Allocate(ask("job", demands...))
	require.ErrorIs(t, err, allocator.ErrSearchLimit)
	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	assert.Equal(t, "SearchLimitReached", unfit.Report.Reason(key("a")))

	_, err = e.Allocate(ask("job", append(demands[1:], gpus(1, 2000, 0))...))
	require.ErrorAs(t, err, &unfit)
	require.NotErrorIs(t, err, allocator.ErrSearchLimit, "a demand that fits no card needs no search")
}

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

func TestGangThatRunsOutSaysSo(t *testing.T) {
	n, demands := pigeonhole()
	_, err := newEngine(t, nodes(n), nil).PlanGang(allocator.Gang{Name: "job", Members: members(demands...)})
	require.ErrorIs(t, err, allocator.ErrSearchLimit)
	require.ErrorContains(t, err, "16 members fit, want 17 (the search ran out of steps)")

	placed, err := newEngine(t, nodes(n), nil).PlanGang(allocator.Gang{Name: "job", Members: members(demands...), Min: 1})
	require.NoError(t, err)
	assert.True(t, placed.Incomplete)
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

func TestMalformedGangs(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	for want, spoil := range map[string]func(*allocator.Gang){
		`name is ""`:                         func(g *allocator.Gang) { g.Name = "" },
		"the number of members is 0":         func(g *allocator.Gang) { g.Members = nil },
		"gang default/job: min is 3":         func(g *allocator.Gang) { g.Min = 3 },
		`members[1].key.name is "m0"`:        func(g *allocator.Gang) { g.Members[1].Key.Name = "m0" },
		`members[1].key.namespace is "team"`: func(g *allocator.Gang) { g.Members[1].Key.Namespace = "team" },
		`members[0].gang is "other"`:         func(g *allocator.Gang) { g.Members[0].Gang = "other" },
		"members[1].containers[0].demands":   func(g *allocator.Gang) { g.Members[1] = ask("m1", gpus(0, 0, 0)) },
	} {
		gang := allocator.Gang{Name: "job", Members: members(gpus(1, 1, 0), gpus(1, 1, 0))}
		spoil(&gang)
		_, err := e.AllocateGang(gang)
		requireInvalid(t, err, want)
	}
}

func TestPreemptTakesLowPrioritiesBeforeFewVictims(t *testing.T) {
	held := []Allocation{running("big", "a", 1000, 0, 0), running("x", "b", 400, 0, 0), running("y", "b", 400, 0, 0), running("z", "b", 200, 0, 0)}
	held[0].Priority, held[3].Gang = 5, "mine"
	e := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000)), held)
	before := stateOf(e)
	victims := func(priority int32, gang string, opts ...allocator.PlanOption) []string {
		r := ask("new", gpus(1, 800, 0))
		r.Priority, r.Gang = priority, gang
		plan, err := e.Preempt(r, opts...)
		if err != nil {
			return []string{"none help"}
		}
		return namesOf(plan.Victims)
	}
	protectX := allocator.Protect(func(a Allocation) bool { return a.Key.Name == "x" })
	assert.Equal(t, []string{"x", "y"}, victims(9, ""))
	assert.Equal(t, []string{"big"}, victims(9, "", protectX))
	assert.Equal(t, []string{"none help"}, victims(5, "", protectX), "an equal priority is no lower")
	assert.Equal(t, []string{"big"}, victims(0, "", allocator.AnyPriority()))
	assert.Empty(t, victims(0, "", allocator.Without(held[0])))
	assert.Equal(t, before, stateOf(e))
}

func TestPreemptSparesTheRequestsOwnGang(t *testing.T) {
	mate := running("mate", "a", 1000, 0, 0)
	mate.Gang = "job"
	r := ask("new", gpus(1, 1, 0))
	r.Priority, r.Gang = 1, "job"
	_, err := newEngine(t, nodes(gpuNode("a", 1000)), []Allocation{mate}).Preempt(r)
	require.ErrorAs(t, err, new(*allocator.UnfitError))
}

func TestPreemptProvesItsAnswerOnCrowdedNodes(t *testing.T) {
	var held []Allocation
	for i := range 80 {
		held = append(held, running(fmt.Sprint("old", i), "a", 50+int64(i%7), 0, i%8))
	}
	r := ask("new", gpus(4, 0, 100))
	r.Priority = 1
	plan, err := newEngine(t, nodes(gpuNode("a", slices.Repeat([]int64{1000}, 8)...)), held).Preempt(r)
	require.NoError(t, err)
	assert.Len(t, plan.Victims, 40)
	assert.False(t, plan.Incomplete)
}
