//go:build e2e && linux

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// awaitUndone waits until nothing is left of the pod's bind on node n.
func (r *replica) awaitUndone(pod *corev1.Pod) {
	r.Helper()
	r.awaitHeld(0)
	now := r.get(pod)
	assert.False(r, isBound(now))
	assert.Empty(r, now.Annotations)
	assert.Empty(r, now.Labels)
	assert.Empty(r, r.lockOf("n"))
}

func TestFailedWriteIsRolledBack(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	r := c.newReplica().linked().startCore()
	pod := c.create(gpuPod("pod", large))
	isNodePatch := func(call *http.Request) bool {
		return call.Method == http.MethodPatch && call.URL.Path == "/api/v1/nodes/n"
	}
	for step, matches := range map[string]func(*http.Request) bool{"locking node n": isNodePatch, "annotating the pod": isPodPatch, "creating the Binding": isBinding} {
		r.link.disturb(matches, failWith(http.StatusForbidden))
		require.True(t, r.reserves(pod, "n"))
		assert.Contains(t, r.bind(pod, "n"), step)
		r.awaitUndone(pod)
		r.link.mend()
	}
	for step, matches := range map[string]func(*http.Request) bool{"locking node n": isNodePatch, "annotating the pod": isPodPatch} {
		write := r.link.delay(t, matches)
		result := r.bindLater(pod)
		held := write()
		require.Equal(t, http.StatusOK, held.deliver())
		held.timeOut()
		assert.Contains(t, <-result, step, "the write took effect, and its reply was lost")
		r.awaitUndone(pod)
	}
	assert.Empty(t, r.bind(pod, "n"))
}

// heldBinding runs a bind of a large pod on node n up to its Binding, which the link holds.
func (r *replica) heldBinding() (*corev1.Pod, *delayed, <-chan string) {
	r.Helper()
	pod := r.create(gpuPod("pod", large))
	binding := r.link.delay(r, isBinding)
	result := r.bindLater(pod)
	return pod, binding(), result
}

func TestBindingWhoseReplyIsLostStands(t *testing.T) {
	r := newCluster(t, gpuNode("n", 1)).newReplica().linked().startCore()
	pod, held, result := r.heldBinding()
	require.Equal(t, http.StatusCreated, held.deliver())
	held.timeOut()
	assert.Empty(t, <-result)
	assert.Equal(t, "n-0,NVIDIA,30000,10:;", r.get(pod).Annotations[allocatedKey])
	assert.NotEmpty(t, r.lockOf("n"), "the device plugin needs the lock")
	assert.Equal(t, large, r.heldMiB())
}

func TestBindingInDoubtHoldsItsRoomUntilCancelled(t *testing.T) {
	r := newCluster(t, gpuNode("n", 1)).newReplica("--reservation-timeout=1ms").linked().startCore()
	pod, held, result := r.heldBinding()
	r.link.disturb(isAny, failWith(http.StatusServiceUnavailable))
	held.timeOut()
	assert.Contains(t, <-result, "creating the Binding")
	require.True(t, r.reserves(gpuPod("short-lived", 1), "n"))
	r.awaitCount("accelfit_reservations_expired_total", 1)
	assert.Equal(t, large, r.heldMiB())

	r.link.mend()
	r.awaitUndone(pod)
	assert.Equal(t, http.StatusConflict, held.deliver(), "the Binding arrives after all")
}

func TestRestartCancelsTheBindingOnItsWay(t *testing.T) {
	r := newCluster(t, gpuNode("n", 1)).newReplica().linked().startCore()
	pod, held, _ := r.heldBinding()
	r.core.kill()
	r.startCore().awaitUndone(pod)
	assert.Equal(t, http.StatusConflict, held.deliver())
}

// The Binding lands after the new process has listed the pod as unbound, and just before that process would cancel it.
func TestRestartCountsTheBindingThatWinsTheRace(t *testing.T) {
	r := newCluster(t, gpuNode("n", 1)).newReplica().linked().startCore()
	pod, held, _ := r.heldBinding()
	r.core.kill()
	undo := r.link.delay(t, isPodPatch)
	r.launch()
	cancelling := undo()
	require.Equal(t, http.StatusCreated, held.deliver())
	cancelling.resume()
	await(t, "the extender is ready", func() bool { return answersOK(r.address, "/readyz") })
	assert.False(t, r.reserves(gpuPod("rival", large), "n"))
	assert.Contains(t, r.get(pod).Annotations, allocatedKey)
	assert.NotEmpty(t, r.lockOf("n"))
}

func (c cluster) giveLease(host string) {
	c.Helper()
	lease := `{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"name":"hami-scheduler"},"spec":{"holderIdentity":"` + host + `_1"}}`
	require.NoError(c, admin.Patch("application/apply-patch+yaml").AbsPath("/apis/coordination.k8s.io/v1/namespaces/accelfit/leases/hami-scheduler").
		Param("fieldManager", "e2e").Body([]byte(lease)).Do(c.Context()).Error())
}

// The old leader stalls before its first write to the pod, so the new one has nothing to find and cancel.
func TestDeposedLeaderBindsNothing(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	c.giveLease("first")
	first, second := c.candidate("first", plane.webhookAddress).startCore(), c.candidate("second", freeAddress()).startCore()
	pod, rival := c.create(gpuPod("pod", large)), c.create(gpuPod("rival", large))
	annotating := first.link.delay(t, isPodPatch)
	result := first.bindLater(pod)
	held := annotating()
	// Nor can it read the lease, so it does not learn that it is deposed.
	first.link.disturb(func(call *http.Request) bool { return strings.Contains(call.URL.Path, "/leases/") }, failWith(http.StatusServiceUnavailable))

	c.giveLease("second")
	require.Empty(t, second.bind(rival, "n"))
	held.resume()
	assert.NotEmpty(t, <-result)
	assert.False(t, isBound(c.get(pod)))
	assert.Regexp(t, ",rival$", c.lockOf("n"))
}

func TestBoundPodsAreHeldWhileTheWatchIsDown(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	r := c.newReplica("--reservation-timeout=1ms").linked()
	r.link.disturb(isPodFeed, func(w http.ResponseWriter, call *http.Request) {
		switch query := call.URL.Query(); {
		case query.Has("sendInitialEvents"): // as from an API server that cannot stream a list
			failWith(http.StatusUnprocessableEntity)(w, call)
		case query.Has("watch"):
			<-call.Context().Done()
		default:
			r.link.forward.ServeHTTP(w, call)
		}
	})
	r.startCore()
	pod := c.create(gpuPod("pod", large))
	require.Empty(t, r.bind(pod, "n"))
	require.True(t, r.reserves(gpuPod("short-lived", 1), "n"))
	r.awaitCount("accelfit_reservations_expired_total", 1)
	assert.Equal(t, large, r.heldMiB())

	c.delete(pod)
	r.awaitHeld(0)
}
