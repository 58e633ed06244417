//go:build e2e && linux

package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
)

// In this file and the next the tests make kube-scheduler's calls themselves, to choose their order.

func TestBindWithoutAReservationDecidesAgain(t *testing.T) {
	c := newCluster(t, gpuNode("a", 1), gpuNode("b", 1))
	c.startPlugin()
	r := c.newReplica().startCore()
	unfiltered, moved, late := c.create(gpuPod("unfiltered", large)), c.create(gpuPod("moved", large)), c.create(gpuPod("late", large))

	require.True(t, r.reserves(moved, "a"))
	assert.Equal(t, "the pod does not fit node a now: 1/1 CardInsufficientMemory", r.bind(unfiltered, "a"))
	assert.Empty(t, r.bind(moved, "b"))
	assert.Empty(t, r.bind(unfiltered, "a"), "the reservation moved with its pod")
	assert.NotEmpty(t, r.bind(late, "b"))
	assert.Equal(t, []string{"the pod does not fit node b now: 1/1 CardInsufficientMemory"}, c.awaitEvents(late, "BindingFailed", 1))
	assert.Equal(t, "b-0,NVIDIA,30000,10:;", c.get(moved).Annotations[allocatedKey])
	assert.Empty(t, c.get(late).Annotations)

	// moved is the unbound version, as a kube-scheduler that missed the reply would send it.
	assert.Equal(t, &[]string{"b"}, r.filter(moved, "a", "b").NodeNames)
	assert.Empty(t, r.bind(moved, "b"))
	assert.Equal(t, "the pod is already bound to node b", r.bind(moved, "a"))
	assert.Equal(t, 2*large, r.heldMiB())
}

func TestForgedAnnotations(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	forger := unreviewed(gpuPod("forger", 1000))
	forger.Annotations = texts{allocatedKey: "n-0,NVIDIA,40960,100:;", toAllocateKey: "n-0,NVIDIA,40960,100:;", nodeKey: "n",
		"hami.io/Ascend910B3-devices-allocated": "NPU-0,Ascend910B3,65536,0:;", "hami.io/vgpu-mig-allocations": "[]"}
	c.create(forger)
	r := c.newReplica().linked().startCore()
	assert.Zero(t, r.heldMiB())

	binding := r.link.delay(t, isBinding)
	result := r.bindLater(forger)
	held := binding()
	c.patch(forger, `{"metadata":{"annotations":{"`+toAllocateKey+`":"n-0,NVIDIA,40960,100:;"}}}`)
	held.resume()
	require.Empty(t, <-result)
	annotations := c.get(forger).Annotations
	assert.Subset(t, annotations, texts{allocatedKey: "n-0,NVIDIA,1000,10:;", toAllocateKey: "n-0,NVIDIA,1000,10:;"})
	assert.NotContains(t, annotations, "hami.io/Ascend910B3-devices-allocated")
	assert.NotContains(t, annotations, "hami.io/vgpu-mig-allocations")
}

func TestDryRunLeavesNoTrace(t *testing.T) {
	c := newCluster(t, gpuNode("full", 1))
	c.create(placedByHAMi("old", "full", large))
	r := c.newReplica().startCore()
	pod, offered := c.create(gpuPod("pod", large)), []corev1.Node{*gpuNode("full", 1), *gpuNode("template", 1), *newNode("no-cards", nil)}

	result, err := post[extenderv1.ExtenderFilterResult](r, "/filter", extenderv1.ExtenderArgs{Pod: pod, Nodes: &corev1.NodeList{Items: offered}})
	require.NoError(t, err)
	require.Len(t, result.Nodes.Items, 1)
	assert.Equal(t, "template", result.Nodes.Items[0].Name)
	assert.Equal(t, extenderv1.FailedNodesMap{"full": "1/1 CardInsufficientMemory", "no-cards": "node unregistered"}, result.FailedAndUnresolvableNodes)
	assert.Equal(t, large, r.heldMiB())
	assert.Equal(t, pod.ResourceVersion, c.get(pod).ResourceVersion)

	// A pod's events are written in order, so any of the dry run's would be there before these.
	assert.False(t, r.reserves(pod, "template"))
	assert.ElementsMatch(t, []string{"1 nodes node unregistered(template)", "no available node, 1 nodes do not meet"}, c.awaitEvents(pod, "FilteringFailed", 2))
	assert.Empty(t, c.events(pod, "FilteringSucceed"))
}

func (c cluster) setLock(node, lock string) {
	c.Helper()
	c.patchNode(node, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, lockKey, lock))
}

func ago(age time.Duration) string { return time.Now().Add(-age).Format(time.RFC3339) }

func TestStaleLocksAreBroken(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	c.createAll(placedByHAMi("starting", "n", 1), gpuPod("unbound", 1))
	c.patch(c.create(placedByHAMi("rejected", "n", 1)), `{"status":{"phase":"Failed"}}`, "status")
	r := c.newReplica().startCore()
	for name, lock := range map[string]string{
		"expired":  ago(6*time.Minute) + ",default,starting",
		"old-form": ago(6 * time.Minute),
		"gone":     ago(0) + ",default,nobody",
		"failed":   ago(0) + ",default,rejected",
		"left":     ago(time.Minute) + ",default,unbound",
		"own":      ago(0) + ",default,own",
		"garbled":  "locked",
	} {
		c.setLock("n", lock)
		require.Empty(t, r.bind(c.create(gpuPod(name, 1)), "n"), name)
		assert.Regexp(t, ",default,"+name+"$", c.lockOf("n"))
	}
}

// lockedCluster has a node whose device plugin is busy with another namespace's pod.
func lockedCluster(t *testing.T) (c cluster, lock string) {
	t.Helper()
	c, lock = newCluster(t, gpuNode("n", 2)), ago(0)+",team-a,secret"
	holder := placedByHAMi("secret", "n", 1)
	holder.Namespace = "team-a"
	c.create(holder)
	c.setLock("n", lock)
	return c, lock
}

func TestLiveLockIsKeptAndItsNodeAvoided(t *testing.T) {
	c, lock := lockedCluster(t)
	r := c.newReplica("--node-lock-retry-timeout=2s").startCore()
	pod := c.create(gpuPod("pod", large))
	result := r.bind(pod, "n")
	assert.Contains(t, result, "stayed locked")
	assert.NotContains(t, result+c.awaitEvents(pod, "BindingFailed", 1)[0], "secret")
	assert.Equal(t, lock, c.lockOf("n"))
	assert.Equal(t, 1, r.heldMiB())

	_, err := nodes().Create(t.Context(), gpuNode("spare", 1), metav1.CreateOptions{})
	require.NoError(t, err)
	await(t, "the new node is seen", func() bool { return r.reserves(pod, "spare") })
	assert.Equal(t, &[]string{"spare"}, r.filter(pod, "n", "spare").NodeNames, "binpack would send the pod to the locked node again")
	assert.True(t, r.reserves(pod, "n"), "with no other choice it tries that node")
	c.patchNode("n", `{"metadata":{"annotations":{"`+lockKey+`":null}}}`)
	await(t, "the node is preferred again", func() bool { return (*r.filter(pod, "n", "spare").NodeNames)[0] == "n" })
}

func TestBindThatWaitsKeepsItsRoomAndSeesChanges(t *testing.T) {
	c, _ := lockedCluster(t)
	r := c.newReplica("--reservation-timeout=1ms", "--node-lock-retry-timeout=2m").startCore()
	pod := c.create(gpuPod("pod", large))
	result := r.bindLater(pod)
	r.awaitCount(`hami_gpu_shared_count{device_index="1"`, 1)
	assert.Contains(t, r.filter(pod, "n").Error, "earlier bind")

	require.True(t, r.reserves(gpuPod("short-lived", 1), "n"))
	r.awaitCount("accelfit_reservations_expired_total", 1)
	assert.Equal(t, 1+large, r.heldMiB())

	c.patchNode("n", `{"metadata":{"annotations":{"hami.io/device-cordon":"n-1"}}}`)
	await(t, "the cordon is seen", func() bool {
		return r.filter(gpuPod("probe", cardMiB), "n").FailedAndUnresolvableNodes["n"] == "1/2 CardCordoned, 1/2 CardInsufficientMemory"
	})
	c.patchNode("n", `{"metadata":{"annotations":{"`+lockKey+`":null}}}`)
	require.Empty(t, <-result)
	assert.Equal(t, "n-0,NVIDIA,30000,10:;", c.get(pod).Annotations[allocatedKey])
}

func TestNotReadyUntilSynced(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	c.create(placedByHAMi("old", "n", large))
	r := c.newReplica().linked()
	feed := r.link.delay(t, isPodFeed)
	r.launch()
	held := feed()
	await(t, "the extender is alive", func() bool { return answersOK(r.address, "/healthz") })
	assert.False(t, answersOK(r.address, "/readyz"))

	time.AfterFunc(300*time.Millisecond, held.resume)
	assert.Nil(t, r.filter(gpuPod("early", large), "n").NodeNames, "it decided before it had seen the pods")
	await(t, "the extender is ready", func() bool { return answersOK(r.address, "/readyz") })
}

func TestGracefulStopFinishesAWriteAndEndsAWait(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	r := c.newReplica("--node-lock-retry-timeout=2m").linked().startCore()
	writing, waiting := c.create(gpuPod("writing", 1)), c.create(gpuPod("waiting", 1))
	binding := r.link.delay(t, isBinding)
	written := r.bindLater(writing)
	held := binding()
	waited := r.bindLater(waiting)
	r.awaitCount("accelfit_reservations ", 2)

	r.core.signal(syscall.SIGTERM)
	assert.Contains(t, <-waited, "stayed locked")
	held.resume()
	assert.Empty(t, <-written)
	await(t, "the extender has stopped", r.core.ended)
	assert.Zero(t, r.core.cmd.ProcessState.ExitCode())
	assert.Len(t, c.events(writing, "BindingSucceed"), 1)
}
