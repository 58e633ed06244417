package allocator_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
)

func throughJSON[T any](t require.TestingT, value T) (read T) {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &read))
	return read
}

func TestAnEngineRebuiltFromJSONDecidesAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		original, copied := newEngine(t, nil, nil), newEngine(t, nil, nil)
		for range 4 {
			require.NoError(t, original.SetNode(w.node(t, w.nodeKey(t))))
		}
		for range 10 {
			_, _ = original.Allocate(w.request(t)) // many do not fit
		}
		for use := range original.Nodes() {
			require.NoError(t, copied.SetNode(throughJSON(t, use.Node)))
			read, _ := copied.Node(use.Key)
			require.Equal(t, use.Node, read.Node)
		}
		for a := range original.Allocations() {
			require.NoError(t, copied.Restore(throughJSON(t, a)))
		}
		require.Equal(t, slices.Collect(original.Allocations()), slices.Collect(copied.Allocations()))
		for range 5 {
			r := w.request(t)
			want, err := original.Explain(r)
			require.NoError(t, err)
			got, err := copied.Explain(throughJSON(t, r))
			require.NoError(t, err)
			require.Equal(t, want.Allocation, got.Allocation)
			require.Equal(t, slices.Collect(want.Nodes()), slices.Collect(got.Nodes()))
		}
	})
}

func TestAnotherBackendsSpecIsRefusedInJSONToo(t *testing.T) {
	n := throughJSON(t, nodeOf("a", "Ascend910A", 1, 1))
	n.Devices[0].Kind = "Enflame"
	err := newEngine(t, nil, nil).SetNode(n)
	require.ErrorIs(t, err, allocator.ErrInvalid)
	require.ErrorContains(t, err, "want an enflame.Spec")
}
