package metrics

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

// mixedNodes each have eight cards of 1000 MiB. Of the first five, 400 MiB are held.
// Card 0 has no cores left, 1 and 5 are unhealthy, and 2 is cordoned.
func mixedNodes(tb testing.TB, count int) *allocator.Engine {
	tb.Helper()
	engine, err := allocator.New(vendors.All())
	require.NoError(tb, err)
	for n := range count {
		node := allocator.Node{Key: allocator.Key{Name: fmt.Sprint("n", n)}}
		for i := range 8 {
			node.Devices = append(node.Devices, allocator.Device{ID: fmt.Sprint(node.Key.Name, "-", i), Index: i, Kind: "NVIDIA", Model: "T4",
				Capacity: allocator.Resources{Slots: 10, MemoryMiB: 1000, Cores: 100}})
		}
		require.NoError(tb, engine.SetNode(node))
		for i, cores := range []int64{100, 10, 10, 10, 10} {
			id := node.Devices[i].ID
			_, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: id}, Containers: []allocator.Container{{
				Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: 400, Cores: cores, IDs: []string{id}}}}}}, allocator.OnlyNodes(node.Key))
			require.NoError(tb, err)
		}
		node.Devices[1].Unhealthy, node.Devices[5].Unhealthy, node.Devices[2].Cordoned = true, true, true
		require.NoError(tb, engine.SetNode(node))
	}
	return engine
}

func TestWhatCannotBeUsedIsNotFree(t *testing.T) {
	text := scrape(state{engine: mixedNodes(t, 1)}, "/metrics")
	for state, count := range map[string]int{"ready": 5, "cordoned": 1, "unhealthy": 2} {
		assert.Contains(t, text, fmt.Sprintf("accelfit_cards{kind=\"NVIDIA\",node=\"n0\",state=%q} %d\n", state, count))
	}
	for state, mib := range map[string]float64{"allocated": 2000, "stranded": 600 + 600, "unhealthy": 600 + 1000, "free": 2*600 + 2*1000} {
		assert.Contains(t, text, fmt.Sprintf("accelfit_card_memory_bytes{kind=\"NVIDIA\",node=\"n0\",state=%q} %g\n", state, mib*bytesPerMiB))
	}
	for index, limit := range map[int]struct{ mib, cores float64 }{1: {400, 10}, 5: {0, 0}, 6: {1000, 100}} {
		card := fmt.Sprintf(`{device_index="%d",device_type="T4",device_uuid="n0-%[1]d",node="n0",zone="vGPU"}`, index)
		assert.Contains(t, text, fmt.Sprintf("hami_gpu_memory_limit_bytes%s %g\n", card, limit.mib*bytesPerMiB))
		assert.Contains(t, text, fmt.Sprintf("hami_gpu_core_limit_ratio%s %g\n", card, limit.cores))
	}
}

func TestTheClusterIsCountedOnceOverTheReplicas(t *testing.T) {
	s := state{engine: mixedNodes(t, 1), survey: Survey{
		Pods: map[string]Queue{"NumaNotFit": {3, time.Minute}}, Gangs: Queue{2, time.Second},
		Stopped: []StoppedPlugin{{"a", "NVIDIA"}}, Locks: []Lock{{"b", "key", time.Hour}}}}
	leader := scrape(s, "/metrics?hami=leader")
	s.follows = true
	follower := scrape(s, "/metrics?hami=leader")
	for _, line := range []string{
		`accelfit_waiting_pods{reason="NumaNotFit"} 3`, `accelfit_waiting_pod_oldest_age_seconds{reason="NumaNotFit"} 60`,
		`accelfit_waiting_gangs 2`, `accelfit_waiting_gang_oldest_age_seconds 1`,
		`accelfit_device_plugin_stopped{kind="NVIDIA",node="a"} 1`, `accelfit_node_lock_age_seconds{lock="key",node="b"} 3600`,
		`accelfit_cards{`, `hami_gpu_shared_count{`,
	} {
		assert.Contains(t, leader, "\n"+line)
		assert.NotContains(t, follower, line)
	}
	assert.Contains(t, follower, "\naccelfit_leader 0\n")
	assert.Contains(t, scrape(s, "/metrics"), "\nhami_gpu_shared_count{")
}

func BenchmarkScrapeOf1000Nodes(b *testing.B) {
	engine := mixedNodes(b, 1000)
	for role, follows := range map[string]bool{"leader": false, "follower": true} {
		b.Run(role, func(b *testing.B) {
			for b.Loop() {
				scrape(state{engine: engine, follows: follows}, "/metrics")
			}
		})
	}
}
