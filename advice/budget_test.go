package advice_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors"
)

// unlike makes demands of which no two are alike, so that the engine's search has no twins to pass over.
func unlike(count int, memory, cores int64) (all []demand) {
	for i := range int64(count) {
		all = append(all, gpu(1, memory+37*i, cores))
	}
	return all
}

// halfFull has two workloads on each of eight cards a node. The count is of the cards that the engine has found room on since.
func halfFull(tb testing.TB, model device, size int) (_ *allocator.Engine, looks *int) {
	tb.Helper()
	looks = new(int)
	e, err := allocator.New(vendors.All(), allocator.WithCardCheck(func(allocator.Request, allocator.Card) reason.Code {
		*looks++
		return reason.None
	}))
	require.NoError(tb, err)
	for i := range size {
		n := node(fmt.Sprintf("n%d-", i), slices.Repeat([]device{model}, 8)...)
		require.NoError(tb, e.SetNode(n))
		for j := range 16 {
			d := with(gpu(1, []int64{19000, 4000}[j%2], 30-int64(j)), func(d *demand) { d.IDs = []string{n.Devices[j/2].ID} })
			_, err := e.Allocate(workload(fmt.Sprint("other/w", i, "-", j), d), allocator.OnlyNodes(n.Key))
			require.NoError(tb, err)
		}
	}
	*looks = 0
	return e, looks
}

func TestManyContainersGetAdviceForBoundedWork(t *testing.T) {
	for _, tt := range []struct {
		name      string
		model     device
		nodes     int
		demands   []demand
		mostLooks int
	}{
		{"16 on 3 MIG nodes", migCard, 3, unlike(16, 11000, 5), 1e6},
		{"16 on 100 MIG nodes", migCard, 100, unlike(16, 11000, 5), 1e6},
		{"16 that lack cores", a100, 100, unlike(16, 1000, 50), 4e6},
		{"64", a100, 3, unlike(64, 2500, 1), 1e6},
	} {
		t.Run(tt.name, func(t *testing.T) {
			e, looks := halfFull(t, tt.model, tt.nodes)
			r := asks(tt.demands...)
			result, err := advice.Find(e, r)
			require.NoError(t, err)
			assert.Equal(t, advice.NotNow, result.Verdict)
			assert.Less(t, *looks, tt.mostLooks)
			assert.True(t, slices.ContainsFunc(result.Advice, func(a advice.Advice) bool { return len(a.Victims) > 0 }), "none to evict")
			assert.True(t, slices.ContainsFunc(result.Advice, func(a advice.Advice) bool {
				return len(a.Victims) == 0 && !slices.ContainsFunc(a.Changes, func(c advice.Change) bool { return c.To < c.From/4 })
			}), "no advice leaves each container a fair part")
			for _, a := range result.Advice {
				after := e.Clone()
				require.NoError(t, a.Apply(after))
				assert.True(t, fits(after, edited(r, a.Changes), allocator.OnlyNodes(a.Allocation.Node)), "%s", a)
				assert.NoError(t, after.Commit(a.Allocation), "%s", a)
			}
		})
	}
}

func BenchmarkSixteenContainers(b *testing.B) {
	for _, size := range []int{3, 500} {
		b.Run(fmt.Sprint(size, " MIG nodes"), func(b *testing.B) {
			e, _ := halfFull(b, migCard, size)
			for b.Loop() {
				result, err := advice.Find(e, asks(unlike(16, 11000, 5)...))
				require.NoError(b, err)
				require.NotEmpty(b, result.Advice)
			}
		})
	}
}
