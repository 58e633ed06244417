package benchmarks

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/benchmarks/internal/workload"
)

// BenchmarkEngine is selected by size and workload, as in -bench 'Engine/nodes=5000$/work=(scan|churn)$'.
func BenchmarkEngine(b *testing.B) {
	workload.AtEachSize(b, func(b *testing.B, stage *workload.Stage) {
		b.Helper()
		for _, w := range workload.All {
			workload.Time(b, w.Name, func() (workload.Call, error) { return stage.Prepare(w) })
		}
		b.Run("work=restart", func(b *testing.B) { restart(b, stage.Nodes) })
	})
}

// restart builds the standard cluster from nothing, and reports the heap that the engine then keeps alive.
func restart(b *testing.B, nodes int) {
	b.Helper()
	before := liveHeap()
	cluster := workload.Shared(nodes)
	engine, err := workload.Cluster{}.Engine()
	b.ReportAllocs()
	for err == nil && b.Loop() {
		engine, err = cluster.Engine()
	}
	require.NoError(b, err)
	b.ReportMetric((liveHeap()-before)/(1<<20), "heap-MiB")
	runtime.KeepAlive(engine)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
