//go:build go1.25

package scheduler

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/metrics"
)

func onlyNodeA(config *Config, _ *FrontEnd) {
	config.NodeSelector = labels.Set{"name": "a"}.AsSelector()
}

func TestEachWaitingPodHasOneReason(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		r := c.start()
		waiting := func(name, gang string, minutes time.Duration, message string) *corev1.Pod {
			pod := gpuPod(name, 1)
			pod.CreationTimestamp = metav1.NewTime(time.Now().Add(-minutes * time.Minute))
			pod.Labels = texts{"scheduling.x-k8s.io/pod-group": gang}
			if message != "" {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: message}}
			}
			return pod
		}
		gated, theirs, leaving, noCards := waiting("gated", "queued", 60, ""), waiting("theirs", "", 60, ""), waiting("leaving", "", 60, ""), newPod("no-cards", nil)
		gated.Spec.SchedulingGates, theirs.Spec.SchedulerName = []corev1.PodSchedulingGate{{Name: "queue"}}, "other"
		leaving.DeletionTimestamp = &leaving.CreationTimestamp
		c.put(gated, theirs, leaving, noCards, running("bound", "a", 1),
			waiting("new", "", 1, ""),
			waiting("short", "", 2, "0/9 nodes are available: 7 2/2 CardTypeMismatch, 1 8/8 CardInsufficientMemory, 1 NodeInsufficientDevice."),
			waiting("large", "", 3, "0/2 nodes are available: 1 NodeInsufficientDevice, 1 node unregistered."),
			waiting("cpu", "", 4, "0/2 nodes are available: 1 Insufficient cpu, 1 node unregistered."),
			waiting("train-0", "train", 5, "gang train waits: train-1 does not: 2 nodes CardInsufficientMemory(a,b)"),
			waiting("train-1", "train", 6, "gang train waits: train-1 does not: 2 nodes CardInsufficientMemory(a,b)"),
			waiting("few-0", "few", 7, "gang few waits: 1 of the 2 members that it needs exist"))
		queue := func(length int, minutes time.Duration) metrics.Queue {
			return metrics.Queue{Length: length, Oldest: minutes * time.Minute}
		}
		survey := r.Survey()
		assert.Equal(t, map[string]metrics.Queue{"SchedulingGated": queue(1, 60), "Untried": queue(1, 1), "CardInsufficientMemory": queue(3, 6),
			"NodeInsufficientDevice": queue(1, 3), "Other": queue(1, 4), "GangNotReady": queue(1, 7)}, survey.Pods)
		assert.Equal(t, queue(2, 7), survey.Gangs)
	})
}

func TestStoppedPluginsAndLocksOfItsOwnNodes(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		r := c.start(onlyNodeA)
		for _, name := range []string{"a", "b"} {
			node := gpuNode(name, 1)
			node.Status.Allocatable = amounts(texts{"nvidia.com/gpu": "0"})
			node.Annotations[hami.LockKey] = time.Now().Add(-time.Minute).Format(time.RFC3339) + ",default,pod"
			node.Annotations["cambricon.com/dsmlu.lock"] = time.Now().Add(-time.Hour).Format(time.RFC3339)
			c.put(node)
		}
		survey := r.Survey()
		assert.Equal(t, []metrics.StoppedPlugin{{Node: "a", Kind: "NVIDIA"}}, survey.Stopped)
		for i := range survey.Locks {
			survey.Locks[i].Age = survey.Locks[i].Age.Truncate(time.Second)
		}
		assert.Equal(t, []metrics.Lock{{Node: "a", Key: hami.LockKey, Age: time.Minute}, {Node: "a", Key: "cambricon.com/dsmlu.lock", Age: time.Hour}}, survey.Locks)
	})
}

func TestOnlyAnotherSchedulersPlacementIsForeign(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		own, raced, noCards := gpuPod("own", 1), gpuPod("raced", 1), newPod("no-cards", nil)
		noCards.Spec.NodeName = "a"
		c.put(gpuNode("a", 1), gpuNode("b", 1), running("earlier", "a", 1), own, raced)
		r := c.start(onlyNodeA)
		foreign := func() int { return int(testutil.ToFloat64(r.Metrics.ForeignPlacements)) }

		require.NoError(t, r.Bind(t.Context(), podID(own), "a"))
		c.put(noCards, running("elsewhere", "b", 1), running("earlier", "a", 1))
		assert.Zero(t, foreign())

		c.put(running("theirs", "a", 1), running("theirs", "a", 1))
		assert.Equal(t, 1, foreign())

		_, err := r.Decide(t.Context(), raced, []string{"a"})
		require.NoError(t, err)
		c.put(running("raced", "a", 1))
		assert.Equal(t, 2, foreign(), "a reservation is no bind")
	})
}
