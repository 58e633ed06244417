package allocator_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// wayward charges what it is told to, and returns a nil *FieldError for no error.
type wayward struct {
	allocator.Backend
	charge Resources
}

func (wayward) Validate(Demand) error { return (*allocator.FieldError)(nil) }

func (w wayward) Charge(allocator.Class, Demand) (allocator.Charge, reason.Code) {
	return allocator.Charge{Resources: w.charge}, reason.None
}

// everyDecision makes each call that decides, for a request or a gang of it alone.
func everyDecision(e *allocator.Engine, r Request, opts ...allocator.PlanOption) map[string]error {
	errs, gang := map[string]error{}, allocator.Gang{Name: "job", Members: []Request{r}}
	_, errs["Plan"] = e.Plan(r, opts...)
	_, errs["Explain"] = e.Explain(r, opts...)
	_, errs["Preempt"] = e.Preempt(r, opts...)
	_, errs["Copies"] = e.Copies(r, opts...)
	_, errs["PlanGang"] = e.PlanGang(gang, opts...)
	_, errs["PreemptGang"] = e.PreemptGang(gang, opts...)
	_, errs["Allocate"] = e.Allocate(r, opts...)
	_, errs["AllocateGang"] = e.AllocateGang(gang, opts...)
	return errs
}

func TestABackendCannotHarmTheLedger(t *testing.T) {
	for charge, want := range map[Resources]string{{Slots: 1, MemoryMiB: -5000}: "its backend's grants[0].resources.memoryMiB is -5000", {Slots: 1}: ""} {
		e, err := allocator.New([]allocator.Backend{wayward{nvidia.New(), charge}})
		require.NoError(t, errors.Join(err, e.SetNode(gpuNode("a", 1000))))
		for call, err := range everyDecision(e, ask("job", gpus(1, 1, 0))) {
			if want == "" {
				require.NoError(t, err, call)
			} else {
				requireInvalid(t, err, want)
			}
		}
		assert.Equal(t, want == "", len(stateOf(e).Allocations) > 0)
	}
}

func TestNewRefusesAWrapperThatHidesARule(t *testing.T) {
	type counting struct{ allocator.Backend }
	for _, wrapper := range []allocator.Backend{counting{mig.New()}, &counting{counting{ascend.New(ascend.Chips())}}} {
		_, err := allocator.New([]allocator.Backend{wrapper})
		requireInvalid(t, err, "hides the Place or Choose")
	}
}

func TestACallWhoseContextHasEndedChangesNothing(t *testing.T) {
	for _, early := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		if early {
			cancel()
		}
		looks := 0
		e := newEngine(t, farm(50), nil, allocator.WithCardCheck(func(Request, allocator.Card) reason.Code {
			looks++
			cancel()
			return "Never"
		}))
		for call, err := range everyDecision(e, ask("job", gpus(1, 1, 0)), allocator.WithContext(ctx)) {
			require.ErrorIs(t, err, context.Canceled, call)
		}
		cancel()
		assert.LessOrEqual(t, looks, 8, "the search stops with the node in hand")
	}
	for _, err := range everyDecision(newEngine(t, farm(1), nil), ask("job", gpus(1, 1, 0)), allocator.WithContext(nil)) { //nolint:staticcheck // nil is the test
		requireInvalid(t, err, "WithContext is nil")
	}
}

func TestATransactionThatIsOverDoesNothing(t *testing.T) {
	e := newEngine(t, farm(1), []Allocation{running("old", "n0000", 1, 0, 0)})
	before := stateOf(e)
	var over *allocator.Engine
	require.NoError(t, e.Transact(func(tx *allocator.Engine) error { over = tx; return nil }))
	errs := everyDecision(over, ask("job", gpus(1, 1, 0)))
	errs["SetNode"], errs["SetQuota"] = over.SetNode(gpuNode("b")), over.SetQuota("", "NVIDIA", allocator.Quota{})
	errs["Transact"], errs["Clone"] = over.Transact(func(*allocator.Engine) error { return nil }), over.Clone().SetNode(gpuNode("b"))
	for _, err := range errs {
		requireInvalid(t, err, "the transaction is over")
	}
	over.RemoveNode(key("n0000"))
	assert.False(t, over.Release(key("old"), ""))
	assert.Equal(t, before, stateOf(e))
}

func TestAStalePlanNamesItsCardAndCode(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	plan := planned(t, e, ask("job", gpus(1, 600, 0)))
	require.NoError(t, e.Restore(running("other", "a", 500, 0, 0)))
	var stale *allocator.StaleError
	require.ErrorAs(t, e.Commit(plan), &stale)
	assert.Equal(t, allocator.StaleError{Workload: key("job"), Node: key("a"), DeviceID: "a-0", Code: reason.CardInsufficientMemory}, *stale)
}

func TestACallersCodeIsReadBackWhateverItHolds(t *testing.T) {
	for code, want := range map[reason.Code]reason.Code{"no, (never)\n": "no, (never)\n", reason.NodeInsufficientCPU: reason.CardNotFoundCustomFilterRule} {
		e := newEngine(t, nodes(gpuNode("a", 1000)), nil, allocator.WithCardCheck(func(Request, allocator.Card) reason.Code { return code }))
		report := refusal(t, e, ask("job", gpus(1, 1, 0)))
		tally, err := reason.ParseTally(report.Reason(key("a")))
		require.NoError(t, err)
		event, err := reason.ParseEvent(report.Events()[0].String())
		require.NoError(t, err)
		line, err := reason.ParseLine(reason.Line{Code: want, Device: "a-0"}.String())
		require.NoError(t, err)
		assert.Equal(t, []reason.Code{want, want, want}, append(tally.Codes(), event.Code, line.Code))
	}
}

// Each switch has one card and one adapter, and only the last few have both free, so greedy picks would all be wrong.
func TestAnAlignedSetIsFoundWithoutALongSearch(t *testing.T) {
	n := allocator.Node{Key: key("a")}
	for i := range 32 {
		gpu, adapter := device("NVIDIA", 0, i, 32), device("GCU", 0, i, 32)
		gpu.Switch, adapter.Switch = fmt.Sprint(i), fmt.Sprint(i)
		gpu.Cordoned, adapter.Cordoned = i < 12, 12 <= i && i < 24
		n.Devices = append(n.Devices, gpu, adapter)
	}
	r := Request{Key: key("job"), Containers: []allocator.Container{{Align: allocator.AlignSwitch, Demands: []Demand{gpus(8, 0, 0), {Kind: "GCU", Count: 8}}}}}
	e := newEngine(t, nodes(n), nil)
	assert.Equal(t, "NVIDIA-24", planned(t, e, r).Grants[0].DeviceID)
	r.Containers[0].Demands[0].Count, r.Containers[0].Demands[1].Count = 9, 9
	assert.Equal(t, "12/32 CardCordoned, 20/32 AlignmentNotFit", refusal(t, e, r).Reason(key("a")))
}

func TestACopyOfSomeNodesSparesAGangThatItHasInPart(t *testing.T) {
	held := []Allocation{running("x", "a", 1000, 0, 0), running("y", "b", 1000, 0, 0)}
	held[0].Gang, held[1].Gang = "job", "job"
	e, r := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000)), held), ask("new", gpus(1, 1, 0))
	_, err := e.CloneNodes(key("a")).Preempt(r, allocator.AnyPriority())
	require.ErrorAs(t, err, new(*allocator.UnfitError))
	plan, err := e.CloneNodes(key("a"), key("b")).Preempt(r, allocator.AnyPriority())
	require.NoError(t, err)
	assert.Equal(t, []string{"x", "y"}, namesOf(plan.Victims))
}

func TestRacksOfTwoNamespacesStayApart(t *testing.T) {
	all := nodes(gpuNode("a", 1000), gpuNode("a", 1000), gpuNode("secret", 1000, 1000))
	for i, namespace := range []string{"default", "team", "other"} {
		all[i].Key.Namespace, all[i].Labels = namespace, map[string]string{"rack": "r1"}
	}
	gang := allocator.Gang{Name: "job", Members: workers(2, gpus(1, 0, 0)), Within: "rack"}
	gang.Members[0].Key.Namespace, gang.Members[1].Key.Namespace = "team", "team"
	_, err := newEngine(t, all, nil).PlanGang(gang)
	var refused *allocator.GangError
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, 1, refused.Fit)
	assert.Len(t, slices.Collect(refused.Report.Nodes()), 1)
}

func TestAMemberKeepsItsGangWhenItIsDecidedAfresh(t *testing.T) {
	e, gang := newEngine(t, farm(32), nil), allocator.Gang{Name: "job", Members: workers(2, gpus(1, 0, 0)), Within: "rack"}
	_, err := e.AllocateGang(gang)
	require.NoError(t, err)
	moved, err := e.Allocate(gang.Members[1], allocator.OnlyNodes(key("n0020")))
	require.NoError(t, err)
	assert.Equal(t, "job", moved.Gang)
	_, err = e.AllocateGang(gang)
	require.EqualError(t, err, `gang default/job: the members that run, such as default/m0, do not share one value of the label "rack"`)
}

func TestExplainSeesEachChangeToARequestThatIsAskedAgain(t *testing.T) {
	e, r := newEngine(t, nodes(gpuNode("a", 1000)), nil), ask("new", gpus(1, 600, 0))
	explain := func() allocator.Report {
		report, err := e.Explain(r, allocator.OnlyNodes(key("a")))
		require.NoError(t, err)
		return report
	}
	first := explain()
	assert.True(t, first.Fits())

	quota := int64(500)
	require.NoError(t, e.SetQuota("", "NVIDIA", allocator.Quota{MemoryMiB: &quota}))
	capped := explain()
	r.Key.Namespace = "other"
	assert.Equal(t, r.Key, explain().Allocation.Key)
	r.Containers[0].Demands[0].MemoryMiB = 1001
	assert.Equal(t, "1/1 CardInsufficientMemory", explain().Reason(key("a")))
	assert.Equal(t, "1/1 ResourceQuotaNotFit", capped.Reason(key("a")))
	assert.True(t, first.FitsIfEmpty(key("a")))

	r.Key.Name = ""
	_, err := e.Explain(r)
	require.ErrorIs(t, err, allocator.ErrInvalid)
}

// fond gives a point to a card of NUMA node 1, and another to its node.
type fond struct{ most allocator.Score }

func (fond) Types() []allocator.Type { return []allocator.Type{{Kind: "NVIDIA"}} }
func (fond) Validate(Demand) error   { return nil }

func (f fond) Charge(_ allocator.Class, d Demand) (allocator.Charge, reason.Code) {
	return allocator.Charge{Resources: Resources{Slots: 1, MemoryMiB: d.MemoryMiB}, MaxBonus: f.most}, reason.None
}

func (fond) Bonus(_ Demand, chosen []allocator.Card) allocator.Score {
	return allocator.Score(chosen[0].NUMA) * allocator.Point
}

func (f fond) NodeBonus(_ allocator.NodePolicy, cards []allocator.Card, _ []allocator.Choice) allocator.Score {
	return f.Bonus(Demand{}, cards)
}

func TestNoNodeScoresMoreThanTheOneChosen(t *testing.T) {
	for _, most := range []allocator.Score{allocator.Point, math.MaxInt64} {
		e, err := allocator.New([]allocator.Backend{fond{most}})
		require.NoError(t, err)
		liked := gpuNode("b", 1000)
		liked.Devices[0].NUMA = 1
		require.NoError(t, errors.Join(e.SetNode(gpuNode("a", 1000)), e.SetNode(liked),
			e.Restore(running("x", "a", 200, 0, 0)), e.Restore(running("y", "b", 50, 0, 0))))
		report, err := e.Explain(ask("new", gpus(1, 100, 0)))
		require.NoError(t, err)
		for n := range report.Nodes() {
			assert.LessOrEqual(t, n.Score, report.Node(report.Allocation.Node).Score, report.Summary())
		}
	}
}
