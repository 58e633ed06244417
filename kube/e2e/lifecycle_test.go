//go:build e2e && linux

package e2e

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Two of these do not fit on one card.
const large = 30000

func testRoomIsHeldAndReused(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	old := c.create(placedByHAMi("old", "n", large))
	c.startPlugin()
	r := c.schedule()

	second := c.create(gpuPod("second", large))
	require.False(t, isBound(c.awaitDecision(second)), "HAMi's pod is counted")

	require.NoError(t, pods("default").Delete(t.Context(), old.Name, metav1.DeleteOptions{}))
	c.create(placedByHAMi("marker", "n", 1)) // the informer shows it after the deletion
	r.awaitHeld(large + 1)
	c.patch(second, `{"metadata":{"annotations":{"try":"again"}}}`)
	await(t, "the pod is tried again", func() bool { return r.count(`accelfit_decisions_total{result="unfit"}`) > 1 })
	require.False(t, isBound(c.get(second)), "a terminating pod holds")

	c.delete(old)
	c.awaitPod(second, "started in the deleted pod's room", isStarted)

	third := c.create(gpuPod("third", large))
	require.False(t, isBound(c.awaitDecision(third)))
	c.patch(second, `{"status":{"phase":"Succeeded"}}`, "status")
	c.awaitPod(third, "started in the finished pod's room", isStarted)

	c.delete(third)
	again := c.awaitPod(c.create(gpuPod("third", 20000)), "started under the same name", isStarted)
	assert.Equal(t, "n-0,NVIDIA,20000,10:;", again.Annotations[allocatedKey])
	if !underPlugin {
		assert.Contains(t, r.bind(third, "n"), "another has its name")
	}
	r.awaitHeld(20000 + 1)
}

// kube-scheduler sees none of these changes as a reason to retry.
func testRefusedPodIsRetriedWhenRoomAppears(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	c.startPlugin()
	c.patchNode("n", `{"metadata":{"annotations":{"hami.io/device-cordon":"n-0"}}}`)
	r := c.schedule("--reservation-timeout=5s")

	cordoned := c.create(gpuPod("cordoned", 1000))
	require.False(t, isBound(c.awaitDecision(cordoned)))
	c.patchNode("n", `{"metadata":{"annotations":{"hami.io/device-cordon":null}}}`)
	c.awaitPod(cordoned, "started", isStarted)

	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "cards"}, Spec: corev1.ResourceQuotaSpec{Hard: resources(texts{"limits.nvidia.com/gpumem": "1500"})}}
	require.NoError(t, admin.Post().Namespace("default").Resource("resourcequotas").Body(quota).Do(t.Context()).Error())
	r.awaitCount(`hami_resource_quota_limit{namespace="default",quota_name="nvidia.com/gpumem"`, 1500)
	capped := c.create(gpuPod("capped", 1000))
	assert.Contains(t, c.awaitEvents(capped, "FilteringFailed", 2), "1 nodes ResourceQuotaNotFit(n)")
	require.NoError(t, admin.Delete().Namespace("default").Resource("resourcequotas").Name("cards").Do(t.Context()).Error())
	if started := c.awaitPod(capped, "started", isStarted); underPlugin {
		assert.NotContains(t, started.Annotations, "accelfit/room-found", "the plugin wakes a pod with no write to it")
		return
	}

	require.True(t, r.reserves(gpuPod("never-bound", large), "n"))
	c.awaitPod(c.create(gpuPod("next", large)), "started once the reservation has expired", isStarted)
	assert.Positive(t, r.count("accelfit_reservations_expired_total"))
}

// kube-scheduler's own hint passes over the new node, whose resources include no card memory.
func TestThePluginRetriesAPodShortOfCPUForANewNode(t *testing.T) {
	usePlugin(t)
	c := newCluster(t, gpuNode("n", 1))
	c.startPlugin()
	c.schedule()
	c.startInTurn("n", withHost(gpuPod("first", 1000), 100, 1))
	pod := c.awaitDecision(c.create(withHost(gpuPod("second", 1000), 100, 1)))
	require.False(t, isBound(pod))
	_, err := nodes().Create(t.Context(), gpuNode("added", 1), metav1.CreateOptions{})
	require.NoError(t, err)
	c.awaitPod(pod, "started", isStarted)
}

func testUrgentPodCausesNoStorm(t *testing.T) {
	// A storm needs many nodes: it feeds on a failure message that lists them in a new order each time.
	all := gpuNodes(20, 1)
	c := newCluster(t, all...)
	for _, node := range all {
		c.create(placedByHAMi("low-"+node.Name, node.Name, large))
	}
	r := c.schedule()
	pod := urgent(gpuPod("urgent", large))
	if underPlugin { // which would evict for a pod that eviction helps
		pod.Spec.Containers[0].Resources.Limits = gpuPod("", cardMiB+1).Spec.Containers[0].Resources.Limits
	}
	require.False(t, isBound(c.awaitDecision(c.create(pod))))

	time.Sleep(2 * time.Second) // a storm makes about a hundred calls in this time, and a slow machine only fewer
	calls := r.count("accelfit_decisions_total")
	t.Log(calls, "filter calls")
	assert.LessOrEqual(t, calls, 10)
	for _, pod := range c.list() {
		assert.Nil(t, pod.DeletionTimestamp, "%s is being evicted", pod.Name)
	}
}

func testAdmission(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	c.startPlugin()
	c.schedule()

	pod := newPod("bare", texts{"nvidia.com/gpumem": "3000"})
	pod.Spec.SchedulerName, pod.Annotations = "", texts{allocatedKey: "n-0,NVIDIA,1,1:;", phaseKey: "success", "own": "kept"}
	c.create(pod)
	assert.Equal(t, "hami-scheduler", pod.Spec.SchedulerName)
	assert.Equal(t, texts{"own": "kept"}, pod.Annotations)
	assert.Equal(t, "1", pod.Spec.Containers[0].Resources.Requests.Name("nvidia.com/gpu", "").String())
	assert.Equal(t, "n-0,NVIDIA,3000,0:;", c.awaitPod(pod, "started", isStarted).Annotations[allocatedKey])

	malformed := newPod("malformed", texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": "16Gi"})
	const cause = "spec.containers[0].resources.limits[nvidia.com/gpumem]"
	_, err := pods("default").Create(t.Context(), malformed, metav1.CreateOptions{})
	require.ErrorContains(t, err, cause)

	require.False(t, isBound(c.awaitDecision(c.create(unreviewed(malformed)))))
	assert.Contains(t, c.awaitEvents(malformed, "FilteringFailed", 1)[0], cause)
}

// These are the flags and variables of HAMi's chart, whose Service finds the leader by a label.
func TestInPlaceOfHAMisImage(t *testing.T) {
	chosen, stopped := gpuNode("chosen", 2), gpuNode("stopped", 1)
	chosen.Labels["gpu"], stopped.Labels["gpu"] = "on", "on"
	maps.Copy(stopped.Status.Allocatable, resources(texts{"nvidia.com/gpu": "0"}))
	c := newCluster(t, chosen, stopped, gpuNode("other", 1))
	self := c.create(newPod("hami-scheduler-0", nil))
	c.create(placedByHAMi("old", "chosen", 1000))
	r := c.candidate("first", plane.webhookAddress)
	r.env = []string{"POD_NAMESPACE=default", "POD_NAME=" + self.Name, "HAMI_NODELOCK_EXPIRE=5m"}
	r.flags = append(r.flags, "--node-scheduler-policy=binpack", "--gpu-scheduler-policy=binpack", "--force-overwrite-default-scheduler=true",
		"--leader-elect=true", "--enable-ascend=true", "--node-label-selector=gpu=on", "--debug", "-v=4")
	r.startCore()
	for _, turn := range [][2]string{{"second", "follower"}, {"first", "leader"}} {
		c.giveLease(turn[0])
		c.awaitPod(self, "labelled "+turn[1], func(now *corev1.Pod) bool { return now.Labels["hami.io/scheduler-role"] == turn[1] })
	}

	pod := c.create(gpuPod("pod", 1000))
	assert.EqualValues(t, texts{"other": "node unregistered", "stopped": "node unregistered"}, r.filter(pod, "other", "stopped").FailedAndUnresolvableNodes)
	require.Empty(t, r.bind(pod, "chosen"))
	assert.Equal(t, "chosen-0,NVIDIA,1000,10:;", c.get(pod).Annotations[allocatedKey])
}
