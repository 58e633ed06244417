package advice_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/vendors/ascend"
)

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 7).Draw(t, label) == 7 }

func drawNode(t *rapid.T, name string, models []device) allocator.Node {
	var cards []device
	for range rapid.IntRange(1, 4).Draw(t, "cards") {
		d := pick(t, "model", models...)
		d.Cordoned, d.Unhealthy, d.NUMA = rarely(t, "cordoned"), rarely(t, "unhealthy"), pick(t, "numa", 0, 1)
		if d.Mode == "" && d.Kind == t4.Kind {
			d.Capacity.Slots = pick[int64](t, "slots", 10, 2, 1)
		}
		cards = append(cards, d)
	}
	return with(node(name, cards...), func(n *allocator.Node) { n.Host = allocator.Host{MilliCPU: 8000, MemoryBytes: 16 << 30} })
}

func drawDemand(t *rapid.T, kind string) demand {
	d := demand{Kind: kind, Count: pick(t, "count", 1, 1, 1, 2, 4), MemoryMiB: pick[int64](t, "memory", 9000, 0, 20, 40, 3000, 16384, 30000, 40500, 50000)}
	switch kind {
	case t4.Kind:
		d.Cores, d.MemoryPercent = pick[int64](t, "cores", 0, 30, 60, 100), pick[int64](t, "percent", 0, 0, 70)
		d.Profile = pick(t, "profile", "", "", "", "", "", "3g.20gb")
	case drs.Kind:
		d.Count, d.Cores, d.Profile = 1, pick[int64](t, "cores", 0, 30, 100), pick(t, "profile", "", "", "3g", "4g", "6g")
	default:
		if d.Profile = pick(t, "profile", "", ascend.Soft); d.Profile != "" {
			d.Cores = pick[int64](t, "cores", 0, 40, 100)
		} else if d.Count > 1 {
			d.MemoryMiB = 0
		}
	}
	return d
}

func drawRequest(t *rapid.T, name, kind string) allocator.Request {
	r := workload(name)
	for i := range pick(t, "containers", 1, 1, 2, 3) {
		role := pick(t, "role", allocator.App, allocator.App, allocator.Init, allocator.Sidecar)
		r.Containers = append(r.Containers, allocator.Container{Name: fmt.Sprint("c", i), Role: role, Demands: []demand{drawDemand(t, kind)}})
	}
	r.Host = allocator.Host{MilliCPU: pick[int64](t, "cpu", 0, 1000, 5000), MemoryBytes: pick[int64](t, "bytes", 0, 1<<30, 10e9)}
	return r
}

func constrain(t *rapid.T, d *demand) {
	list := func(label string, from ...string) []string {
		if !rarely(t, label) {
			return nil
		}
		return rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, label)
	}
	d.Models, d.AvoidModels = list("models", "T4", "A100", "V100"), list("avoided models", "T4", "A100", "910")
	d.IDs, d.AvoidIDs = list("IDs", "a0", "b1", "gone"), list("avoided IDs", "a0", "a1", "b0")
	d.SameNUMA, d.Exclusive = rarely(t, "NUMA"), rarely(t, "exclusive")
	if d.Kind == t4.Kind {
		d.Modes = list("modes", "mig", "hami-core")
	}
}

func TestEveryAdviceFitsAndIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		models := pick(t, "models", []device{t4, a100}, []device{t4, migCard, bigMIG}, []device{b3, softB3}, []device{die}, []device{drs})
		kind := models[0].Kind
		var c cluster
		var allowed []allocator.Key
		for _, name := range []string{"a", "b", "team/c", "other/d"}[:rapid.IntRange(1, 4).Draw(t, "nodes")] {
			if c.nodes = append(c.nodes, drawNode(t, name, models)); !rarely(t, "barred") {
				allowed = append(allowed, key(name))
			}
		}
		e := c.engine(t)
		for i := range pick(t, "running", 12, 6, 2) {
			_, _ = e.Allocate(drawRequest(t, fmt.Sprint(pick(t, "namespace", "team", "other"), "/w", i), kind)) // many do not fit
		}
		if pick(t, "capped", false, false, true) {
			quota := allocator.Quota{MemoryMiB: pick(t, "memory cap", ptr.To(int64(40000)), ptr.To(int64(0)), nil), Cores: pick(t, "core cap", nil, ptr.To(int64(70)))}
			require.NoError(t, e.SetQuota("team", kind, quota))
		}
		r := drawRequest(t, "team/new", kind)
		for i := range r.Containers {
			constrain(t, &r.Containers[i].Demands[0])
		}
		checkFind(t, e, r, allowed)
	})
}

func checkFind(t *rapid.T, e *allocator.Engine, r allocator.Request, allowed []allocator.Key) {
	scope, asked := allocator.OnlyNodes(allowed...), r.Clone()
	held, quotas := slices.Collect(e.Allocations()), e.Quotas()
	result, err := advice.Find(e, r, advice.OnlyNodes(allowed...))
	if _, refusal := e.Plan(r, allocator.OnlyNodes()); err != nil {
		require.ErrorIs(t, refusal, allocator.ErrInvalid)
		return
	}
	require.Equal(t, asked, r)
	require.Equal(t, held, slices.Collect(e.Allocations()))
	require.Equal(t, quotas, e.Quotas())
	again, _ := advice.Find(e, r, advice.OnlyNodes(allowed...))
	require.Equal(t, result, again)

	verdict := advice.Never
	if fits(e, r, scope) {
		verdict = advice.Fits
	} else if fits(e, r, scope, allocator.Without(held...)) {
		verdict = advice.NotNow
		require.True(t, slices.ContainsFunc(result.Advice, func(a advice.Advice) bool { return len(a.Changes)+len(a.Cluster) == 0 }) ||
			len(result.Advice) == 10, "waiting would do, and no advice says for whom")
	}
	require.Equal(t, verdict, result.Verdict)
	for _, a := range result.Advice {
		require.Contains(t, allowed, a.Allocation.Node)
		prove(t, e, r, a, scope)
	}
}
