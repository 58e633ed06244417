//go:build e2e && linux

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are the failures of failure_test.go and protocol_test.go, with kube-scheduler making the calls.

func testRefusedWritesAreRetried(t *testing.T) {
	c := newCluster(t, gpuNode("n", 3))
	c.startPlugin()
	r := c.newReplica().linked().startCore().startScheduler()
	for step, matches := range map[string]func(*http.Request) bool{
		"locking": func(call *http.Request) bool {
			return call.Method == http.MethodPatch && call.URL.Path == "/api/v1/nodes/n"
		},
		"annotating": func(call *http.Request) bool { return isPodPatch(call) && !strings.HasSuffix(call.URL.Path, "/status") },
		"creating":   isBinding,
	} {
		r.link.disturb(matches, failWith(http.StatusForbidden))
		pod := c.create(gpuPod(step, large))
		assert.Contains(t, c.awaitEvents(pod, "BindingFailed", 1)[0], step)
		r.link.mend()
		c.awaitPod(pod, "started", isStarted)
		await(t, "the node is unlocked", func() bool { return c.lockOf("n") == "" })
	}
	assert.Equal(t, 3, judge(c))
	r.awaitHeld(3 * large)
}

func testLostReplyAndRestart(t *testing.T) {
	c := newCluster(t, gpuNode("n", 2))
	c.startPlugin()
	r := c.newReplica().linked().startCore().startScheduler()

	binding := r.link.delay(t, isBinding)
	unanswered := c.create(gpuPod("unanswered", large))
	held := binding()
	require.Equal(t, http.StatusCreated, held.deliver())
	held.timeOut()
	c.awaitEvents(unanswered, "BindingSucceed", 1)
	c.awaitPod(unanswered, "started", isStarted)

	binding = r.link.delay(t, isBinding)
	forger := unreviewed(gpuPod("interrupted", large))
	forger.Annotations = texts{allocatedKey: "n-0,NVIDIA,1,1:;", "hami.io/vgpu-mig-allocations": "[]"}
	c.create(forger)
	held = binding()
	r.restart()
	assert.Equal(t, http.StatusConflict, held.deliver(), "the last leader's Binding arrives after all")
	assert.NotContains(t, c.awaitPod(forger, "started", isStarted).Annotations, "hami.io/vgpu-mig-allocations")
	await(t, "the node is unlocked", func() bool { return c.lockOf("n") == "" })
	assert.Equal(t, 2, judge(c))
	r.awaitHeld(2 * large)
}

func testLocksThatOthersLeft(t *testing.T) {
	c, lock := lockedCluster(t)
	c.startPlugin()
	c.schedule("--node-lock-retry-timeout=2s")
	pod := c.create(gpuPod("pod", large))
	assert.Contains(t, c.awaitEvents(pod, "BindingFailed", 1)[0], "stayed locked")
	assert.Equal(t, lock, c.lockOf("n"))

	c.setLock("n", ago(6*time.Minute)+",team-a,secret")
	c.awaitPod(pod, "started once the lock has expired", isStarted)
	assert.False(t, slices.ContainsFunc(c.events(pod, ""), func(message string) bool { return strings.Contains(message, "secret") }))
}
