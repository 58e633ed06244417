//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A burst has 30 pods for each node of 4 cards, which take 5 each.
const manyNodes, fewNodes, burstMiB = 10, 4, 8000

// burst creates the pods, upsets the cluster when a quarter of those that fit have begun to start, and judges the outcome.
// The device plugins stand still until upset calls proceed, so the upset cannot come too late.
func burst(c cluster, nodes int, leader func() *replica, upset func(proceed func())) {
	c.Helper()
	burstPods, burstRoom := 30*nodes, 20*nodes
	midway, resumed := make(chan struct{}), make(chan struct{})
	p := (&plugin{cluster: c, work: 10 * time.Millisecond, onStart: func(n int) {
		if n == 5*nodes {
			close(midway)
		}
		if n >= 6*nodes {
			select {
			case <-resumed:
			case <-c.Context().Done():
			}
		}
	}}).start()
	created := make(chan error, 1)
	go func() { created <- createThroughOutages(c, gpuPods(burstPods, burstMiB)) }()
	select {
	case <-midway:
	case <-time.After(patience):
		c.Fatal("the burst never got going")
	}
	upset(func() { close(resumed) })
	require.NoError(c, <-created)
	p.awaitStarted(burstRoom)
	await(c, "every other pod is refused", func() bool {
		return !slices.ContainsFunc(c.list(), func(pod corev1.Pod) bool { return !isBound(&pod) && !isRefused(&pod) })
	})
	leader().awaitCount("accelfit_reservations ", 0)
	assert.Equal(c, burstRoom, judge(c))
	assert.Equal(c, burstRoom*burstMiB, leader().heldMiB())
}

// judge checks every card from the API server's pods alone, and counts those that are bound.
func judge(c cluster) (bound int) {
	c.Helper()
	type use struct{ slots, mib, cores int }
	cards, used := map[string]use{}, map[string]bool{}
	for _, pod := range c.list() {
		if !isBound(&pod) {
			continue
		}
		bound++
		fields := strings.Split(strings.TrimSuffix(pod.Annotations[allocatedKey], ":;"), ",")
		require.Len(c, fields, 4, pod.Name)
		limits := pod.Spec.Containers[0].Resources.Limits
		mib, cores := limits.Name("nvidia.com/gpumem", "").Value(), limits.Name("nvidia.com/gpucores", "").Value()
		assert.Equal(c, []string{"NVIDIA", strconv.FormatInt(mib, 10), strconv.FormatInt(cores, 10)}, fields[1:], pod.Name)
		assert.True(c, strings.HasPrefix(fields[0], pod.Spec.NodeName+"-"), "%s is on %s with card %s", pod.Name, pod.Spec.NodeName, fields[0])
		assert.True(c, isStarted(&pod), pod.Name)
		card := cards[fields[0]]
		cards[fields[0]], used[pod.Spec.NodeName] = use{card.slots + 1, card.mib + int(mib), card.cores + int(cores)}, true
	}
	for id, card := range cards {
		assert.True(c, card.slots <= 10 && card.mib <= cardMiB && card.cores <= 100, "card %s is over-committed: %+v", id, card)
	}
	for node := range used {
		assert.Empty(c, c.lockOf(node), node)
	}
	return bound
}

func testBurst(t *testing.T) {
	r := newCluster(t, gpuNodes(manyNodes, 4)...).schedule()
	burst(r.cluster, manyNodes, func() *replica { return r }, func(proceed func()) { proceed() })
}

func testBurstWhileItIsKilled(t *testing.T) {
	r := newCluster(t, gpuNodes(fewNodes, 4)...).schedule()
	burst(r.cluster, fewNodes, func() *replica { return r }, func(proceed func()) {
		r.core.kill()
		proceed()
		r.startCore()
	})
}

func testBurstWhileTheAPIServerIsAway(t *testing.T) {
	r := newCluster(t, gpuNodes(fewNodes, 4)...).schedule()
	burst(r.cluster, fewNodes, func() *replica { return r }, func(proceed func()) {
		plane.apiServer.kill()
		proceed()
		time.Sleep(2 * time.Second)
		require.NoError(t, plane.startAPIServer())
	})
	assert.False(t, r.core.ended())
}

// An extender that has led lives on, with its reservations and its binds in progress.
func testBurstWhileTheLeaderChanges(t *testing.T) {
	c := newCluster(t, gpuNodes(fewNodes, 4)...)
	first := c.candidate("first", plane.webhookAddress).startCore().startScheduler()
	first.awaitCount("accelfit_leader", 1)
	second := c.candidate("second", freeAddress()).startCore().startScheduler()
	idle := gpuPod("idle", burstMiB)
	assert.Zero(t, second.count("accelfit_leader"))
	if !underPlugin {
		assert.Contains(t, second.filter(idle, "node-000").Error, "not the leader")
	}

	burst(c, fewNodes, func() *replica { return second }, func(proceed func()) {
		assert.Positive(t, first.count(`accelfit_binds_total{result="bound"}`))
		first.scheduler.signal(syscall.SIGTERM) // it gives up the lease as it goes
		proceed()
	})
	assert.Positive(t, second.count(`accelfit_binds_total{result="bound"}`))
	if underPlugin {
		await(t, "the first leader has stopped", first.core.ended)
		assert.Zero(t, first.core.cmd.ProcessState.ExitCode())
		return
	}
	assert.Contains(t, first.filter(idle, "node-000").Error, "not the leader")
	assert.True(t, answersOK(first.address, "/readyz"), "a follower still serves admission")
}

// Ascend's device plugin removes the lock after a pod's first container, and NVIDIA's without regard to the pod's chips.
func testBurstOfPodsWithSeveralContainers(t *testing.T) {
	node, chips := gpuNode("n", 2), []string{}
	for i := range 8 {
		chips = append(chips, fmt.Sprintf(`{"id":"npu-%d","index":%d,"count":4,"devmem":65536,"devcore":20,"type":"Ascend910B3","health":true}`, i, i))
	}
	node.Annotations["hami.io/node-register-Ascend910B3"] = "[" + strings.Join(chips, ",") + "]"
	c := newCluster(t, node)
	p := (&plugin{cluster: c, work: 50 * time.Millisecond}).start()
	c.schedule()

	gpu, npu := texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": "1000"}, texts{"huawei.com/Ascend910B3": "1", "huawei.com/Ascend910B3-memory": "1000"}
	var all []*corev1.Pod
	for i, pair := range slices.Repeat([][2]texts{{npu, npu}, {npu, npu}, {gpu, npu}, {gpu, gpu}}, 3) {
		pod, second := newPod(fmt.Sprint("pod-", i), pair[0]), newPod("", pair[1]).Spec.Containers[0]
		second.Name = "second"
		pod.Spec.Containers = append(pod.Spec.Containers, second)
		all = append(all, pod)
	}
	c.createAll(all...)
	p.awaitStarted(len(all))
	assert.EqualValues(t, 16384, all[0].Spec.Containers[0].Resources.Requests.Name("huawei.com/Ascend910B3-memory", "").Value())
}

func createThroughOutages(c cluster, all []*corev1.Pod) error {
	return together(all, func(pod *corev1.Pod) (err error) {
		holds(func() bool {
			if _, err = pods(pod.Namespace).Create(c.Context(), pod, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
				err = nil
			}
			return err == nil || c.Context().Err() != nil
		})
		return err
	})
}
