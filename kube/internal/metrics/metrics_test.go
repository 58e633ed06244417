package metrics

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/vendors"
)

type state struct {
	engine  *allocator.Engine
	follows bool
	survey  Survey
}

func (s state) Engine() *allocator.Engine { return s.engine }
func (s state) Leads() bool               { return !s.follows }
func (s state) Survey() Survey            { return s.survey }
func (state) Claims() int                 { return 3 }

func scrape(s state, path string) string {
	registry, handler := NewRegistry()
	New(registry).Watch(s, []hami.Names{{Kind: "NVIDIA", Memory: "nvidia.com/gpumem", Cores: "nvidia.com/gpucores"}})
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Body.String()
}

func TestGaugesHaveHAMisNamesAndLabels(t *testing.T) {
	engine, err := allocator.New(vendors.All())
	require.NoError(t, err)
	require.NoError(t, engine.SetNode(allocator.Node{Key: allocator.Key{Name: "n"}, Devices: []allocator.Device{
		{ID: "GPU-0", Index: 2, Kind: "NVIDIA", Model: "T4", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 1024, Cores: 100}}}}))
	require.NoError(t, engine.SetQuota("team-a", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To[int64](900)}))
	_, err = engine.Allocate(allocator.Request{Key: allocator.Key{Namespace: "team-a", Name: "pod"},
		Containers: []allocator.Container{{Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: 512, Cores: 30}}}}})
	require.NoError(t, err)

	text := scrape(state{engine: engine}, "/metrics")
	const card = `device_index="2",device_type="T4",device_uuid="GPU-0",node="n",zone="vGPU"}`
	for _, line := range []string{
		`hami_gpu_memory_limit_bytes{` + card + ` 1.073741824e+09`,
		`hami_gpu_memory_allocated_bytes{device_cores="100",` + card + ` 5.36870912e+08`,
		`hami_node_gpu_memory_allocated_ratio{` + card + ` 0.5`,
		`hami_gpu_core_limit_ratio{` + card + ` 100`,
		`hami_gpu_core_allocated_ratio{` + card + ` 30`,
		`hami_gpu_shared_count{` + card + ` 1`,
		`hami_resource_quota_used{limit="900",namespace="team-a",quota_name="nvidia.com/gpumem",zone="vGPU"} 512`,
		`hami_resource_quota_used{limit="0",namespace="team-a",quota_name="nvidia.com/gpucores",zone="vGPU"} 30`,
		`hami_resource_quota_limit{namespace="team-a",quota_name="nvidia.com/gpumem",zone="vGPU"} 900`,
		`accelfit_leader 1`, `accelfit_reservations 3`,
	} {
		assert.Contains(t, text, "\n"+line+"\n")
	}
}

func TestComputeUnitsAreReportedInPercent(t *testing.T) {
	card := allocator.Card{Device: allocator.Device{Kind: "AMD", Capacity: allocator.Resources{Cores: 304}}, Used: allocator.Resources{Cores: 91}}
	got := usage{names: []hami.Names{{Kind: "AMD", HoldsCoreCount: true}}}.asAsked(card)
	assert.Equal(t, []int64{30, 100}, []int64{got.Used.Cores, got.Capacity.Cores})
}
