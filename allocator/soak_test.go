//go:build soak

package allocator_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

func heapMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties sync.Pool
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// TestSoak empties the ledger after each million operations. The first million sizes its tables.
func TestSoak(t *testing.T) {
	const rounds, operations, nodes = 10, 1_000_000, 40
	e := newEngine(t, nil, nil)
	w := &worker{engine: e, random: rand.New(rand.NewPCG(1, 2)), nodes: nodes, held: map[Key]Allocation{}}
	var settled float64
	for round := range rounds {
		w.name = fmt.Sprint("round", round)
		for i := range operations {
			if err := w.step(); err != nil {
				t.Fatalf("round %d, operation %d: %v", round, i, err)
			}
			if i%100 == 0 {
				passThrough(t, e, fmt.Sprint(round, "-", i))
			}
		}
		for k := range w.held {
			require.True(t, e.Release(k, ""))
		}
		clear(w.held)
		for i := range nodes {
			require.NoError(t, e.SetNode(mixedNode(i)))
		}
		require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{}))
		assert.Equal(t, stateOf(idle(t, nodes)), stateOf(e))

		heap := heapMiB()
		if t.Logf("after %d operations the heap is %.2f MiB", (round+1)*operations, heap); round == 0 {
			settled = heap
		}
		require.Less(t, heap, settled+0.1)
	}
}

func idle(t *testing.T, nodes int) *allocator.Engine {
	t.Helper()
	e := newEngine(t, nil, nil)
	for i := range nodes {
		require.NoError(t, e.SetNode(mixedNode(i)))
	}
	return e
}

// passThrough brings a namespace, node, model and workload that are never seen again, and takes them away.
func passThrough(t *testing.T, e *allocator.Engine, name string) {
	t.Helper()
	n, a := gpuNode(name, 1000), running(name, name, 100, 0, 0)
	n.Key.Namespace, n.Devices[0].Model = name, name
	a.Key.Namespace, a.Node = name, n.Key
	require.NoError(t, e.Restore(a))
	require.NoError(t, e.SetNode(n))
	e.RemoveNode(n.Key)
	require.True(t, e.Release(a.Key, ""))
}
