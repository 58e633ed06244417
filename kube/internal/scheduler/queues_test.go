//go:build go1.25

package scheduler

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// burst binds pods that all fit on one of five nodes, whose device plugins take so long for each. It returns how many each node got.
func burst(c *cluster, pods int, apart, work time.Duration) map[string]int {
	names := []string{"a", "b", "c", "d", "e"}
	for _, name := range names {
		c.put(gpuNode(name, 8))
	}
	r := c.start()
	placed, results := map[string]int{}, make(chan error, pods)
	for i := range pods {
		pod := gpuPod(fmt.Sprint("pod-", i), 10)
		c.put(pod)
		node := r.chosen(pod, names...)
		placed[node]++
		go func() {
			err := r.bindTo(pod, node)
			if err == nil {
				time.Sleep(work)
				c.finishStart(pod)
			}
			results <- err
		}()
		pass(apart)
	}
	for range pods {
		assert.NoError(c.t, <-results)
	}
	return placed
}

func TestBurstGoesWhereItCanStart(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		assert.Equal(t, map[string]int{"a": 12, "b": 12, "c": 12, "d": 12, "e": 12}, burst(c, 60, 5*time.Millisecond, 2*time.Second))
	})
}

func TestPodsArePackedWhileTheQueueIsShort(t *testing.T) {
	for name, tt := range map[string]struct{ apart, work time.Duration }{
		"a slow plugin that keeps up": {3 * time.Second, 2 * time.Second},
		"a quick one under a burst":   {10 * time.Millisecond, 30 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(t *testing.T, c *cluster) {
				assert.Equal(t, map[string]int{"a": 60}, burst(c, 60, tt.apart, tt.work))
			})
		})
	}
}
