package allocator_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/mig"
)

func nodeOf(name, kind string, variant, cards int) allocator.Node {
	n := allocator.Node{Key: key(name)}
	for i := range cards {
		n.Devices = append(n.Devices, device(kind, variant, i, cards))
	}
	return n
}

func TestTooFewSlicesRankAsMemoryAheadOfCores(t *testing.T) {
	held := Allocation{Key: key("old"), Node: key("a"), Grants: []Grant{{DeviceID: "Enflame-0", Resources: Resources{Slots: 4, MemoryMiB: 1, Cores: 101}}}}
	e := newEngine(t, nodes(nodeOf("a", "Enflame", 0, 1)), []Allocation{held})
	assert.Equal(t, "1/1 CardInsufficientMemory", refusal(t, e, ask("new", Demand{Kind: "Enflame", Count: 1, Profile: "3g"})).Reason(key("a")))
}

func TestAQuotaCountsTheLargerProfileThatIsReallyGranted(t *testing.T) {
	n := gpuNode("a", 1000)
	n.Devices[0].Mode, n.Devices[0].Spec = mig.Mode, mig.Spec{Profiles: []mig.Profile{
		{Name: "small", MemoryMiB: 100, Cores: 10, Slices: 1, Placements: []topology.Placement{{Start: 0, Size: 1}}},
		{Name: "large", MemoryMiB: 400, Cores: 40, Slices: 4, Placements: []topology.Placement{{Start: 4, Size: 4}}},
	}}
	e := newEngine(t, nodes(n), nil)
	_, err := e.Allocate(ask("first", gpus(1, 100, 0)))
	require.NoError(t, err)

	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(499))}))
	assert.Equal(t, "1/1 ResourceQuotaNotFit", refusal(t, e, ask("second", gpus(1, 100, 0))).Reason(key("a")))
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(500))}))
	assert.Equal(t, "large", planned(t, e, ask("second", gpus(1, 100, 0))).Grants[0].Profile)
}

func TestSearchTellsCardsApartByNUMA(t *testing.T) {
	n := gpuNode("a", 1000, 1000, 1000)
	n.Devices[2].NUMA = 1
	bound := gpus(2, 1000, 0)
	bound.SameNUMA = true
	a := planned(t, newEngine(t, nodes(n), nil), ask("job", gpus(1, 1000, 0), bound))
	assert.Equal(t, []string{"a-2", "a-0", "a-1"}, cardsOf(a))
}

func TestCommitChecksThatTheCardsStillGoTogether(t *testing.T) {
	n, bound := gpuNode("a", 1000, 1000), gpus(2, 1, 0)
	bound.SameNUMA = true
	e := newEngine(t, nodes(n, nodeOf("b", "Ascend910C", 0, 4)), nil)
	plan := planned(t, e, ask("job", bound))
	n.Devices[1].NUMA = 1
	require.NoError(t, e.SetNode(n))
	require.ErrorContains(t, e.Commit(plan), "card a-1: NumaNotFit")

	plan = planned(t, e, ask("job", Demand{Kind: "Ascend910C", Count: 2}))
	plan.Grants[1].DeviceID = "Ascend910C-2"
	require.ErrorContains(t, e.Commit(plan), "CardNotFoundCustomFilterRule")
}

func TestIdleNodesThatDifferInHealthAreNoTwins(t *testing.T) {
	sick := gpuNode("a", 1000, 1000, 1000)
	sick.Devices[0].Unhealthy = true
	e := newEngine(t, nodes(sick, gpuNode("b", 1000, 1000, 1000)), nil, leastFragmentation)
	assert.Equal(t, key("b"), planned(t, e, ask("job", gpus(3, 0, 0))).Node)
}

func TestANodeWithTwoKindsOfCardIsCountedOnce(t *testing.T) {
	n := nodeOf("a", "AMD", 0, 1)
	n.Devices, n.Host = append(n.Devices, device("DCU", 0, 0, 1)), allocator.Host{MilliCPU: 8}
	copies, err := newEngine(t, nodes(n), nil).Copies(Request{Key: key("plain"), Host: allocator.Host{MilliCPU: 1}})
	require.NoError(t, err)
	assert.Equal(t, 8, copies)
}

func TestAHundredUnitsAreNotAllOfALargerCard(t *testing.T) {
	copies, err := newEngine(t, nodes(nodeOf("a", "AMD", 0, 1)), nil).Copies(ask("third", Demand{Kind: "AMD", Count: 1, MemoryMiB: 1, Cores: 33}))
	require.NoError(t, err)
	assert.Equal(t, 3, copies)
}

func TestAnExclusiveDemandCountsAndClearsWholeBoards(t *testing.T) {
	onBoards := func(name string, dies int) allocator.Node {
		n := gpuNode(name, slices.Repeat([]int64{1000}, dies)...)
		for i := range n.Devices {
			n.Devices[i].Board = strconv.Itoa(i / 2)
		}
		return n
	}
	alone := gpus(1, 100, 0)
	alone.Exclusive = true
	copies, err := newEngine(t, nodes(onBoards("a", 4)), nil).Copies(ask("new", alone))
	require.NoError(t, err)
	assert.Equal(t, 2, copies)

	alone.Count = 2
	r := ask("new", alone)
	r.Priority = 1
	held := []Allocation{running("x", "a", 100, 0, 0), running("y", "a", 100, 0, 1), running("z", "b", 100, 0, 0)}
	plan, err := newEngine(t, nodes(onBoards("a", 2), onBoards("b", 2)), held).Preempt(r)
	require.NoError(t, err)
	require.Len(t, plan.Victims, 1)
	assert.Equal(t, "z", plan.Victims[0].Key.Name)
}
