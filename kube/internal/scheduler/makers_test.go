//go:build go1.25

package scheduler

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/kube/internal/binder"
)

func TestANodeWhoseFormatIsOnlyReadTakesNoPod(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		const why = "its NVIDIA cards are in the format of MIG under HAMi before 2.10, which accelfit reads but does not write"
		old, pod := gpuNode("old", 1), gpuPod("pod", 500)
		old.Annotations["hami.io/node-nvidia-register"] = "G,10,40960,100,NVIDIA A100-PCIE-40GB,0,true,0,mig:"
		c.put(old, gpuNode("plain", 1), pod)
		r := c.start()

		decided, err := r.Decide(t.Context(), pod, []string{"old"})
		require.NoError(t, err)
		tried, err := r.Try(t.Context(), pod, []corev1.Node{*old})
		require.NoError(t, err)
		assert.Equal(t, []texts{{"old": why}, {"old": why}}, []texts{decided.Refused, tried.Refused})
		assert.Contains(t, c.events(pod, filteringFailed), "no pod is placed on nodes such as old: "+why)
		require.ErrorContains(t, r.bindTo(pod, "old"), why)
		assert.Equal(t, "plain", r.chosen(pod, "old", "plain"))
	})
}

func TestAMakersOwnLockIsWaitedForBrokenAndGivenBack(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		const key = "cambricon.com/dsmlu.lock"
		node, idle := gpuNode("n", 0), gpuNode("idle", 0)
		node.Status.Capacity = amounts(texts{"cambricon.com/mlu.smlu.vcore": "400", "cambricon.com/mlu.smlu.vmemory": "384"})
		idle.Status = node.Status
		var pods []*corev1.Pod
		for _, name := range []string{"first", "second", "third"} {
			pods = append(pods, newPod(name, texts{"cambricon.com/vmlu": "1"}))
			c.put(pods[len(pods)-1])
		}
		c.put(node, idle)
		r := c.start()

		require.NoError(t, r.bindTo(pods[0], "n"))
		assert.Empty(t, c.lock())
		require.ErrorIs(t, r.bindTo(pods[1], "n"), binder.ErrLocked)
		assert.Equal(t, "idle", r.chosen(pods[1], "n", "idle"), "a node whose lock is stuck is passed over")
		pass(2*time.Minute + time.Second)
		require.NoError(t, r.bindTo(pods[1], "n"))

		waiting := r.bindLater(pods[2])
		c.onBinding(func(func() error) error { return errors.New("lost") })
		pass(time.Second)
		edit(c, node, func(n *corev1.Node) { delete(n.Annotations, key) })
		require.ErrorContains(t, <-waiting, "lost")
		pass(time.Minute)
		assert.NotContains(t, current(c, node).Annotations, key)
	})
}
