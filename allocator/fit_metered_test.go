package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/effort"
	"github.com/accelfit/accelfit/vendors"
)

func TestAFullMeterChangesNoAnswer(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		e, err := allocator.New(vendors.All())
		require.NoError(t, err)
		require.NoError(t, e.SetNode(gpuNode("a", rapid.SliceOfN(rapid.Int64Range(5, 12), 1, 3).Draw(t, "cards")...)))
		r := ask("job", rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Demand {
			return gpus(rapid.IntRange(1, 2).Draw(t, "count"), rapid.Int64Range(2, 7).Draw(t, "memory"), 0)
		}), 2, 5).Draw(t, "demands")...)
		for i := range r.Containers {
			r.Containers[i].Role = rapid.SampledFrom([]allocator.Role{allocator.App, allocator.Sidecar, allocator.Init}).Draw(t, "role")
		}
		want, _ := e.Plan(r)
		got, _ := e.Plan(r, allocator.WithContext(effort.With(ctx, &effort.Meter{Steps: 1e9, Backtracks: 1e9})))
		require.Equal(t, want, got)
	})
}

func TestAMeterBoundsBacktracking(t *testing.T) {
	n, demands := pigeonhole()
	e, meter := newEngine(t, nodes(n), nil), &effort.Meter{Steps: 10_000, Backtracks: 1000}
	metered := allocator.WithContext(effort.With(t.Context(), meter))
	_, err := e.Plan(ask("job", demands...), metered)
	require.Error(t, err)
	require.NotErrorIs(t, err, allocator.ErrSearchLimit, "a count of memory settles it")

	for i := range demands {
		demands[i] = gpus(1, 1, 51+int64(i))
	}
	_, err = e.Plan(ask("job", demands...), metered)
	require.ErrorIs(t, err, allocator.ErrSearchLimit)
	assert.InDelta(t, 500, meter.Backtracks, 100)
	assert.InDelta(t, 9000, meter.Steps, 500)
}

// Gangs and advice stop by their steps, so their answers repeat only if those do.
func TestStepsDependOnTheStateAlone(t *testing.T) {
	const size = 40
	var all []allocator.Node
	var held, past []Allocation
	var keys []Key
	for i := range size {
		name, rings := fmt.Sprintf("n%02d", i), nodeOf(fmt.Sprint("rings", i), "Ascend910A", 0, 8)
		n := gpuNode(name, 1000, 1000)
		n.Host.MilliCPU = 8000
		for j := range rings.Devices {
			rings.Devices[j].Unhealthy = j%4 > 0
		}
		all, keys = append(all, n, rings), append(keys, n.Key)
		held = append(held, running("on-"+name, name, int64(100+i*7%5*100), 0, 0), running("also-"+name, name, int64(100+i*3%7*100), 0, 1))
		past = append(past, Allocation{Key: key(fmt.Sprint("was-on", i)), Node: rings.Key,
			Grants: []Grant{{DeviceID: rings.Devices[0].ID, Resources: rings.Devices[0].Capacity}}})
	}
	fresh := newEngine(t, all, held)
	slices.Reverse(all)
	for i := range 4 * size {
		all = append(all, gpuNode(fmt.Sprint("gone", i), 1000))
	}
	worn := newEngine(t, all, slices.Concat(past, held))
	for _, a := range past {
		worn.Release(a.Key, a.UID)
	}
	for _, n := range all[2*size:] {
		worn.RemoveNode(n.Key)
	}

	one, thrifty := ask("job", gpus(1, 100, 0)), ask("job", gpus(1, 300, 0))
	thrifty.Policy.Node = allocator.LeastFragmentation
	for name, tt := range map[string]struct {
		request Request
		option  allocator.PlanOption
	}{
		"a few nodes":                        {one, allocator.OnlyNodes(keys[:5]...)},
		"a few of a cluster that has shrunk": {one, allocator.OnlyNodes(keys[:20]...)},
		"workloads left out":                 {one, allocator.Without(held[:20]...)},
		"shelves":                            {thrifty, allocator.ExceptNodes()},
		"rings that were in use":             {ask("job", Demand{Kind: "Ascend910A", Count: 2}), allocator.ExceptNodes()},
	} {
		t.Run(name, func(t *testing.T) {
			stepsOf := func(e *allocator.Engine) int64 {
				meter := &effort.Meter{}
				_, err := e.Explain(tt.request, tt.option, allocator.WithContext(effort.With(t.Context(), meter)))
				require.NoError(t, err)
				return -meter.Steps
			}
			for range 10 {
				require.Equal(t, stepsOf(fresh), stepsOf(worn))
			}
		})
	}
}
