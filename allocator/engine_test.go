package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

func TestChecksSitOnTheirBoundaries(t *testing.T) {
	for _, tt := range []struct {
		name          string
		memory, cores int64 // held by one sharer
		demand        Demand
		want          string
	}{
		{"exact memory fits", 600, 10, gpus(1, 400, 10), ""},
		{"one MiB more does not", 600, 10, gpus(1, 401, 10), "1/1 CardInsufficientMemory"},
		{"exact cores fit", 1, 70, gpus(1, 1, 30), ""},
		{"one core more does not", 1, 70, gpus(1, 1, 31), "1/1 CardInsufficientCore"},
		{"memory is checked before cores", 1000, 100, gpus(1, 1, 1), "1/1 CardInsufficientMemory"},
		{"100 cores need an idle card", 1, 0, gpus(1, 1, 100), "1/1 ExclusiveDeviceAllocateConflict"},
		{"99 cores do not", 1, 0, gpus(1, 1, 99), ""},
		{"no cores need one to be left", 1, 100, gpus(1, 1, 0), "1/1 CardComputeUnitsExhausted"},
		{"one left is enough", 1, 99, gpus(1, 1, 0), ""},
		{"no memory means all of it", 1, 0, gpus(1, 0, 0), "1/1 CardInsufficientMemory"},
		{"an over-committed card stays closed", 1001, 0, gpus(1, 1, 0), "1/1 CardInsufficientMemory"},
		{"a count is of cards", 1, 0, gpus(2, 1, 0), "NodeInsufficientDevice"},
		{"an unknown kind is no error", 1, 0, Demand{Kind: "TPU", Count: 1}, "Device type not found"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			e := newEngine(t, nodes(gpuNode("a", 1000)), []Allocation{running("old", "a", tt.memory, tt.cores, 0)})
			report, err := e.Explain(ask("new", tt.demand))
			require.NoError(t, err)
			assert.Equal(t, tt.want, report.Reason(key("a")))
			assert.Equal(t, tt.want == "", report.Fits())
		})
	}
}

func TestEqualFractionsTieAndGoToTheLowerKey(t *testing.T) {
	// A third and two thirds make one, though each rounds down.
	thirds, whole := gpuNode("a", 3000), gpuNode("b", 3000)
	thirds.Devices[0].Capacity.Slots, whole.Devices[0].Capacity.Slots = 3, 2
	e := newEngine(t, nodes(whole, thirds), []Allocation{running("x", "a", 2000, 0, 0), running("y", "b", 1500, 0, 0)})
	for _, policy := range []allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes} {
		r := ask("new", gpus(1, 1, 0))
		r.Policy.Node = policy
		report, err := e.Explain(r)
		require.NoError(t, err)
		assert.Equal(t, "find fit node(a), 0 nodes not fit, 2 nodes fit(a:10.00,b:10.00)", report.Summary())
		assert.Equal(t, 10*allocator.Point, report.Node(key("a")).Score)
	}
}

func TestReplacingKeepsTheOldAllocationOnFailure(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	_, err := e.Allocate(ask("job", gpus(1, 800, 0)))
	require.NoError(t, err)
	grown, err := e.Allocate(ask("job", gpus(1, 1000, 0)))
	require.NoError(t, err, "its own room counts as free")

	_, err = e.Allocate(ask("job", gpus(1, 1001, 0)))
	require.ErrorAs(t, err, new(*allocator.UnfitError))
	held, ok := e.Allocation(Key{Name: "job"}, "")
	require.True(t, ok)
	assert.Equal(t, grown, held)
	assert.False(t, e.Release(key("job"), "another uid"))
	assert.True(t, e.Release(key("job"), ""))
	assert.False(t, e.Release(key("job"), ""))
}

func TestCallersCannotChangeTheLedger(t *testing.T) {
	n := gpuNode("a", 1000, 1000)
	n.Labels = map[string]string{"rack": "r1"}
	restored := running("old", "a", 100, 0, 0, 1)
	e := newEngine(t, nodes(n), []Allocation{restored})
	requests := []Request{ask("one", gpus(1, 100, 0)), ask("two", gpus(1, 100, 0), gpus(1, 100, 0))}
	var given []Allocation
	for _, r := range requests {
		r.Containers[0].Demands[0].Models = []string{"A100"}
		a, err := e.Allocate(r)
		require.NoError(t, err)
		given = append(given, a)
	}
	before := fmt.Sprintf("%+v", deep(e))

	n.Devices[0].Capacity.MemoryMiB, n.Labels["rack"], restored.Grants[0].Resources.MemoryMiB = 1, "r2", 1
	for _, r := range requests {
		r.Containers[0].Demands[0].Models[0] = "T4"
	}
	for _, a := range slices.Concat(given, slices.Collect(e.Allocations())) {
		a.Grants[0].Resources.MemoryMiB = 1
		if a.Request != nil {
			a.Request.Containers[0].Demands[0].Models[0] = "T4"
		}
	}
	for use := range e.Nodes() {
		use.Devices[0].ID, use.Labels["rack"] = "changed", "r3"
	}
	assert.Equal(t, before, fmt.Sprintf("%+v", deep(e)))
}

// deep follows the pointers, so that printing shows what they hold.
func deep(e *allocator.Engine) (all []string) {
	for n := range e.Nodes() {
		all = append(all, fmt.Sprintf("%+v", n.Node))
	}
	for a := range e.Allocations() {
		if all = append(all, fmt.Sprintf("%+v", a.Grants)); a.Request != nil {
			all = append(all, fmt.Sprintf("%+v", *a.Request))
		}
	}
	return all
}

func TestRestoreBeforeTheNodeIsKnown(t *testing.T) {
	e := newEngine(t, nil, []Allocation{running("old", "a", 700, 0, 0)})
	_, known := e.Node(key("a"))
	assert.False(t, known)
	assert.Empty(t, e.Quotas(), "the kind is not known yet")

	for range 2 {
		require.NoError(t, e.SetNode(gpuNode("a", 1000)))
		assert.Equal(t, "1/1 CardInsufficientMemory", refusal(t, e, ask("new", gpus(1, 301, 0))).Reason(key("a")))
		e.RemoveNode(Key{Name: "a"})
		assert.Equal(t, []allocator.QuotaUse{{Namespace: "default", Kind: "NVIDIA", Used: Resources{Slots: 1, MemoryMiB: 700}}}, e.Quotas())
	}
}

func TestRestoringWithoutInitGrantsFreesTheirShare(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	r := ask("job", gpus(1, 800, 0), gpus(1, 100, 0), gpus(1, 200, 0))
	r.Containers[0].Role, r.Containers[1].Role = allocator.Init, allocator.Sidecar
	a, err := e.Allocate(r)
	require.NoError(t, err)
	assert.Equal(t, Resources{Slots: 2, MemoryMiB: 900}, stateOf(e).Used["default/a a-0"])

	a.Grants = a.Grants[1:]
	require.NoError(t, e.Restore(a))
	assert.Equal(t, Resources{Slots: 2, MemoryMiB: 300}, stateOf(e).Used["default/a a-0"])
}

func TestOtherNamespacesLookLikeNoNodeAtAll(t *testing.T) {
	theirs := gpuNode("a", 1000)
	theirs.Key.Namespace = "theirs"
	e := newEngine(t, nodes(theirs), nil)
	r := ask("job", gpus(1, 1, 0))
	r.Key.Namespace = "mine"
	report := refusal(t, e, r, allocator.OnlyNodes(theirs.Key))
	assert.Empty(t, slices.Collect(report.Nodes()))
	assert.Equal(t, report.Reason(key("nowhere")), report.Reason(theirs.Key))
	assert.Equal(t, "node unregistered", report.Reason(theirs.Key))
}

func TestOnlyNodesListsIntersect(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000), gpuNode("c", 1000)), nil)
	a, err := e.Plan(ask("job", gpus(1, 1, 0)), allocator.OnlyNodes(key("a"), key("c"), key("a")), allocator.OnlyNodes(key("b"), key("c")))
	require.NoError(t, err)
	assert.Equal(t, key("c"), a.Node)
	assert.Equal(t, "no available node, 0 nodes do not meet", refusal(t, e, ask("job"), allocator.OnlyNodes()).Summary())
}

func TestCommitRefusesAlteredPlans(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	for name, tt := range map[string]struct {
		alter func(*Allocation)
		want  error
	}{
		"less than was asked":  {func(a *Allocation) { a.Grants[0].Resources.MemoryMiB = 1 }, allocator.ErrStale},
		"one card twice":       {func(a *Allocation) { a.Grants[1] = a.Grants[0] }, allocator.ErrStale},
		"a card of no node":    {func(a *Allocation) { a.Grants[0].DeviceID = "b-0" }, allocator.ErrStale},
		"a node that is gone":  {func(a *Allocation) { a.Node.Name = "b" }, allocator.ErrStale},
		"a grant too few":      {func(a *Allocation) { a.Grants = a.Grants[:1] }, allocator.ErrInvalid},
		"no request behind it": {func(a *Allocation) { a.Request = nil }, allocator.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := e.Plan(ask("job", gpus(2, 400, 0)))
			require.NoError(t, err)
			tt.alter(&plan)
			require.ErrorIs(t, e.Commit(plan), tt.want)
			assert.Empty(t, stateOf(e).Allocations)
		})
	}
}

func TestReportShowsEveryFailedCheckWithItsFigures(t *testing.T) {
	n := gpuNode("a", 1000, 1000, 1000)
	n.Devices[1].Cordoned = true
	e := newEngine(t, nodes(n, gpuNode("b", 1000)), []Allocation{running("old", "a", 900, 80, 0, 1)})
	_, err := e.Allocate(ask("new", gpus(2, 500, 30)))
	require.EqualError(t, err, "request default/new: no available node, 2 nodes do not meet: "+
		"AllocatedCardsInsufficientRequest on 1, CardCordoned on 1, CardInsufficientMemory on 1, NodeInsufficientDevice on 1")

	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	cards := unfit.Report.Cards(key("a"))
	require.Len(t, cards, 3)
	assert.Equal(t, []reason.Code{reason.CardCordoned, reason.CardInsufficientMemory, reason.CardInsufficientCore}, cards[1].Failed)
	assert.Empty(t, cards[2].Failed)
	assert.Equal(t, `CardInsufficientMemory pod="default/new" node="a" device="a-0" device total memory=1000 device used memory=900 request memory=500`,
		reason.Line{Code: cards[0].Code, Pod: "default/new", Node: "a", Device: cards[0].ID, Figures: cards[0].Figures(cards[0].Code)}.String())
	assert.Equal(t, []reason.Figure{{Name: "device total core", Value: 100}, {Name: "device used core", Value: 80}, {Name: "request cores", Value: 30}},
		cards[0].Figures(reason.CardInsufficientCore))
	assert.Len(t, unfit.Report.Events(), 3)
	assert.Len(t, unfit.Report.Events(reason.WithNodeCodes), 4)
}

func TestPlacingMakesFewAllocations(t *testing.T) {
	e, r := newEngine(t, nodes(gpuNode("a", 1000, 1000)), []Allocation{running("old", "a", 1, 0, 0)}), ask("job", gpus(1, 100, 10))
	var runs []float64
	for range 20 { // the best run, since the race detector makes sync.Pool drop items at random
		runs = append(runs, testing.AllocsPerRun(1, func() {
			if _, err := e.Allocate(r); err != nil || !e.Release(r.Key, r.UID) {
				t.Fatal("not placed", err)
			}
		}))
	}
	assert.LessOrEqual(t, slices.Min(runs), 8.0)
}

func TestAReportKeepsTheStateOfItsDecision(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), []Allocation{running("old", "a", 600, 0, 0)})
	report := refusal(t, e, ask("new", gpus(1, 500, 0)))
	require.True(t, e.Release(key("old"), ""))
	assert.Equal(t, "1/1 CardInsufficientMemory", report.Reason(key("a")))

	listed := e.Nodes()
	require.NoError(t, e.Restore(running("later", "a", 1, 0, 0)))
	assert.Zero(t, slices.Collect(listed)[0].Cards[0].Used)
}

func TestAnEngineAnswersWithoutDeciding(t *testing.T) {
	e := newEngine(t, nodes(nodeOf("a", "NVIDIA", 2, 1)), nil, allocator.WithPolicy(allocator.Policy{Card: allocator.Mutex}))
	assert.Equal(t, allocator.Policy{Node: allocator.BinpackNodes, Card: allocator.Mutex}, e.Policy())

	require.NoError(t, e.Validate(ask("too large", gpus(200, 1, 0))))
	requireInvalid(t, e.Validate(ask("job", gpus(1, 1, 101))), "request default/job: containers[0].demands[0].cores is 101")
}
