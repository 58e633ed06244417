package workload

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/accelfit/accelfit/allocator"
)

// Stage builds clusters of one size. That is most of a run's time, so workloads
// in a row that leave the standard cluster as it was share one engine.
type Stage struct {
	Nodes    int
	standard *allocator.Engine
}

// AtEachSize runs a benchmark as the sub-benchmarks nodes=N.
func AtEachSize(b *testing.B, run func(*testing.B, *Stage)) {
	b.Helper()
	for _, nodes := range []int{100, 1000, 5000, 50000} {
		b.Run("nodes="+strconv.Itoa(nodes), func(b *testing.B) { run(b, &Stage{Nodes: nodes}) })
	}
}

// Standard returns an engine that holds the standard cluster. Leave it as it is.
func (s *Stage) Standard() (_ *allocator.Engine, err error) {
	if s.standard == nil {
		s.standard, err = Shared(s.Nodes).Engine()
	}
	return s.standard, err
}

// Prepare readies a workload's cluster, and returns its call.
func (s *Stage) Prepare(w Workload) (Call, error) {
	build := s.Standard
	if w.cluster != nil {
		s.standard, build = nil, w.cluster(s.Nodes).Engine
	}
	engine, err := build()
	if err != nil {
		return nil, err
	}
	return w.prepare(engine, s.Nodes)
}

// Time runs a call as the sub-benchmark work=NAME. It is prepared only if -bench selects it, and once for every -count.
func Time(b *testing.B, name string, prepare func() (Call, error)) {
	b.Helper()
	var call Call
	b.Run("work="+name, func(b *testing.B) {
		var err error
		if call == nil {
			call, err = prepare()
			runtime.GC()
		}
		b.ReportAllocs()
		for err == nil && b.Loop() {
			err = call()
		}
		if err != nil {
			b.Fatal(err)
		}
	})
}
