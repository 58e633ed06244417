//go:build go1.25

package scheduler

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/kube/internal/binder"
)

// burst decides as fast as the scheduler answers, and binds in the background, as kube-scheduler does.
func (r *replica) burst(c *cluster, pods int, nodes []string, start time.Duration) {
	var binds sync.WaitGroup
	for i := range pods {
		pod := gpuPod(fmt.Sprint("pod-", i), 1)
		c.put(pod)
		node := r.chosen(pod, nodes...)
		require.NotEmpty(r.t, node)
		binds.Go(func() {
			if assert.NoError(r.t, r.bindTo(pod, node)) {
				time.Sleep(start)
				c.finishStart(pod)
			}
		})
	}
	binds.Wait()
}

func TestDecisionsWaitForASlowDevicePlugin(t *testing.T) {
	inCluster(t, func(_ *testing.T, c *cluster) {
		c.put(gpuNode("n", 4))
		c.start().burst(c, 40, []string{"n"}, 1500*time.Millisecond)
	})
}

func TestThePluginsBindWaitsWhileItsLineMoves(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 9))
		p := c.plan(map[string]int{"g": 9}, PreemptionOn)
		members := c.gang("g", 9)
		p.gather(members...)
		var binds sync.WaitGroup
		for _, pod := range members[:6] {
			binds.Go(func() {
				if assert.NoError(t, p.planner.Bind(t.Context(), pod, "n")) {
					time.Sleep(p.LockWait - tick)
					c.finishStart(pod)
				}
			})
		}
		binds.Wait()

		require.NoError(t, p.planner.Bind(t.Context(), members[6], "n"))
		start := time.Now()
		for _, pod := range members[7:] {
			binds.Go(func() { assert.ErrorIs(t, p.planner.Bind(t.Context(), pod, "n"), binder.ErrLocked) })
			synctest.Wait()
		}
		binds.Wait()
		assert.Equal(t, p.LockWait, time.Since(start), "all give up on a line that stands still")
	})
}

func TestDecisionsWaitForASlowAPIServer(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		var nodes []string
		for i := range 40 {
			nodes = append(nodes, fmt.Sprint("n", i))
			c.put(gpuNode(nodes[i], 1))
		}
		var mu sync.Mutex
		calls, most := 0, 0
		c.onBinding(func(deliver func() error) error {
			mu.Lock()
			calls++
			most = max(most, calls)
			mu.Unlock()
			time.Sleep(time.Second)
			mu.Lock()
			defer mu.Unlock()
			calls--
			return deliver()
		})
		r := c.start(func(config *Config, _ *FrontEnd) { config.Policy.Node = "spread" })
		r.burst(c, 40, nodes, 0)
		assert.InDelta(t, mostWriting, most, 1)
	})
}
