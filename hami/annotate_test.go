package hami_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func plan(t *testing.T, p hami.Pod) allocator.Allocation {
	t.Helper()
	r, err := codec.Request(p)
	require.NoError(t, err)
	a, err := newCluster(t, mixedNode()).Engine().Plan(r)
	require.NoError(t, err)
	return a
}

func TestAnnotationsMatchTheGoldenFiles(t *testing.T) {
	staged := func(limits, annotations text) hami.Pod {
		p := podWith(limits, annotations)
		p.InitContainers = []hami.Container{container("fetch", nil), container("warm", limits), sidecar("proxy", limits)}
		p.Containers = append(p.Containers, container("logs", nil))
		return p
	}
	written := map[string]bool{}
	for name, pod := range map[string]hami.Pod{
		"nvidia":      staged(text{gpu: "2", gpuMemory: "3000", gpuCores: "30"}, text{modeKey: "hami-core"}),
		"mig":         staged(text{gpu: "2", gpuMemory: "4000"}, text{modeKey: "mig"}),
		"ascend":      staged(text{npu: "1", npuMemory: "10000"}, nil),
		"ascend-soft": podWith(text{npu: "1", npuMemory: "10000", npuCores: "30"}, text{softKey: "hami-core"}),
		"enflame":     staged(text{drs: "3"}, nil),
		"every-kind":  podWith(text{gpu: "1", npu: "2", drsMemory: "6", gcu: "2"}, text{modeKey: "hami-core"}),
	} {
		annotations, err := codec.Annotations(plan(t, pod), mixedNode(), now)
		require.NoError(t, err)
		got, err := json.MarshalIndent(annotations, "", "  ")
		require.NoError(t, err)
		path := "testdata/" + name + ".golden.json"
		if *update {
			require.NoError(t, os.WriteFile(path, append(got, '\n'), 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(got), name)
		for key := range annotations {
			written[key] = true
		}
	}
	assert.Subset(t, codec.PlacementKeys(), slices.Collect(maps.Keys(written)))
}

func TestAPodWithoutCardsNeedsNoAnnotations(t *testing.T) {
	annotations, err := codec.Annotations(plan(t, podWith(nil, nil)), mixedNode(), now)
	require.NoError(t, err)
	assert.Empty(t, annotations)
}

func TestInitContainersAreWrittenFirst(t *testing.T) {
	a := plan(t, podWith(text{gpuMemory: "1"}, text{modeKey: "hami-core"}))
	a.Request.Containers = append(a.Request.Containers, allocator.Container{Name: "fetch", Role: allocator.Init})
	annotations, err := codec.Annotations(a, mixedNode(), now)
	require.NoError(t, err)
	assert.Equal(t, ";GPU-0,NVIDIA,1,0:;", annotations[allocatedKey])
}

func TestWhatWouldNotReadBackIsNotWritten(t *testing.T) {
	for want, spoil := range map[string]func(*allocator.Allocation){
		"request is nil":                      func(a *allocator.Allocation) { a.Request = nil },
		"want the allocation's, team/node-a":  func(a *allocator.Allocation) { a.Node.Namespace = "team" },
		`kind is "NVIDIA,1,1:x"`:              func(a *allocator.Allocation) { a.Grants[0].Kind = "NVIDIA,1,1:x" },
		`deviceID is "a,Enflame,1,1:b"`:       func(a *allocator.Allocation) { a.Grants[0].DeviceID = "a,Enflame,1,1:b" },
		`deviceID is ";a"`:                    func(a *allocator.Allocation) { a.Grants[0].DeviceID = ";a" },
		"memoryMiB is -1":                     func(a *allocator.Allocation) { a.Grants[0].Resources.MemoryMiB = -1 },
		`container is "other"`:                func(a *allocator.Allocation) { a.Grants[0].Container = "other" },
		`container is "main"`:                 func(a *allocator.Allocation) { a.Request.Containers = slices.Repeat(a.Request.Containers, 2) },
		`is "2g.9gb", want just one, that no`: func(a *allocator.Allocation) { a.Grants[0].Profile = "2g.9gb" },
		`is "3g.20gb", want just one`:         func(a *allocator.Allocation) { a.Grants = slices.Repeat(a.Grants, 2) },
		"want a DRS card of node node-a":      func(a *allocator.Allocation) { a.Grants[0].DeviceID = "GPU-0" },
	} {
		a := plan(t, podWith(text{drs: "3"}, nil))
		spoil(&a)
		_, err := codec.Annotations(a, mixedNode(), now)
		requireInvalid(t, err, want)
	}
}
