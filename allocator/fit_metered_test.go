package allocator_test

import (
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
