//go:build go1.25

package scheduler

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
)

// logged returns a function that reads what has been logged.
func logged(t *testing.T) func() string {
	t.Helper()
	t.Cleanup(klog.CaptureState().Restore)
	logger := ktesting.NewLogger(ktesting.NopTL{}, ktesting.NewConfig(ktesting.BufferLogs(true)))
	klog.SetLogger(logger)
	return logger.GetSink().(ktesting.Underlier).GetBuffer().String
}

func TestSamplingIsLogged(t *testing.T) {
	log := logged(t)
	inCluster(t, func(t *testing.T, c *cluster) {
		var names []string
		for i := range 300 {
			names = append(names, fmt.Sprint("n", i))
			require.NoError(t, c.save(gpuNode(names[i], 1)))
		}
		r := c.start()
		for _, offered := range []int{300, 145, 99} {
			r.chosen(gpuPod("pod", 1), names[:offered]...)
			pass(tick)
		}
		assert.NotContains(t, log(), "sampling")
		r.chosen(gpuPod("pod", 1), names[:144]...)
		pass(tick)
		assert.Contains(t, log(), "seems to be sampling: it offered 144 of 300 nodes")
	})
}

func TestPodIsWokenOnlyForRoomThatItCanUse(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		old, spare, pinned, repelled := running("old", "full", cardMiB), gpuNode("spare", 1), gpuPod("pinned", 1), gpuPod("repelled", 1)
		pinned.Spec.NodeSelector = texts{"name": "full"}
		c.put(gpuNode("full", 1), spare, old)
		r := c.start()
		require.Empty(t, r.chosen(pinned, "full"))
		require.Empty(t, r.chosen(repelled, "full")) // as by an anti-affinity
		spare.Labels["unrelated"] = "edit"
		c.put(spare)
		assert.Empty(t, r.wakes())

		added := gpuNode("added", 1)
		added.CreationTimestamp = metav1.Now()
		c.put(added)
		require.Empty(t, r.chosen(repelled, "full"), "kube-scheduler has yet to see the new node")
		assert.Equal(t, []string{"repelled"}, r.wakes())
		c.remove(old)
		assert.Equal(t, []string{"pinned"}, r.wakes())
	})
}

func TestPodIsWokenWhenANewNodeOpens(t *testing.T) {
	for name, closed := range map[string]corev1.NodeSpec{
		"tainted":  {Taints: []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}},
		"cordoned": {Unschedulable: true},
	} {
		inCluster(t, func(t *testing.T, c *cluster) {
			c.put(gpuNode("full", 1), running("old", "full", cardMiB))
			r, added := c.start(), gpuNode("added", 1)
			require.Empty(t, r.chosen(gpuPod("pod", 1), "full"))
			added.Spec = closed
			c.put(added)
			assert.Empty(t, r.wakes(), name)
			c.put(gpuNode("added", 1))
			assert.Equal(t, []string{"pod"}, r.wakes(), name)
		})
	}
}

func TestPodThatTheFiltersRefuseEverywhereIsWokenForANewNode(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1), with(running("old", "n", 1), usesPort))
		p := c.plan(nil, PreemptionOn)
		require.Empty(t, p.submit(with(gpuPod("pod", 1), usesPort)).Node)
		assert.Empty(t, p.wakes())
		c.put(gpuNode("added", 1))
		assert.Equal(t, []string{"pod"}, p.wakes())
	})
}

func TestPodRefusedBeforeARestartIsWoken(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "cards"},
			Spec: corev1.ResourceQuotaSpec{Hard: amounts(texts{"limits.nvidia.com/gpumem": "100"})}}
		capped, small, foreign := gpuPod("capped", 500), gpuPod("small", 50), gpuPod("foreign", 50)
		foreign.Spec.SchedulerName = "volcano"
		for _, pod := range []*corev1.Pod{capped, small, foreign} {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: "False", Reason: corev1.PodReasonUnschedulable}}
		}
		c.put(gpuNode("n", 1), quota, capped, small, foreign, gpuPod("untried", 50))
		r := c.start()
		assert.Equal(t, []string{"small"}, r.wakes(), "its room came while nobody led")
		quota.Spec.Hard = amounts(texts{"limits.nvidia.com/gpumem": "500"})
		c.put(quota)
		assert.Equal(t, []string{"capped"}, r.wakes())
	})
}

func TestReadOnlyNodeIsNeitherRoomNorHeldBack(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		old, pod := running("old", "closed", 1), newPod("pod", texts{"nvidia.com/gpu": "2"})
		c.put(gpuNode("small", 1), gpuNode("closed", 2), old)
		r := c.start()
		r.readOnly.set("closed", texts{"NVIDIA": "an older format"})
		require.Empty(t, r.chosen(pod, "small", "closed"))
		assert.NotContains(t, c.events(pod, filteringAdvice)[0], "held back")
		c.remove(old)
		assert.Empty(t, r.wakes())
	})
}
