//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func urgent(pod *corev1.Pod) *corev1.Pod {
	pod.Spec.PriorityClassName = "urgent"
	return pod
}

func onNode(node string, pod *corev1.Pod) *corev1.Pod {
	pod.Spec.NodeSelector = texts{"kubernetes.io/hostname": node}
	return pod
}

func share(name string, mib, cores int) *corev1.Pod {
	return newPod(name, texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": fmt.Sprint(mib), "nvidia.com/gpucores": fmt.Sprint(cores)})
}

// victims lists the pods that are being evicted. With no kubelet, they stay until the test deletes them.
func (c cluster) victims() (names []string) {
	c.Helper()
	for _, pod := range c.list() {
		if pod.DeletionTimestamp != nil {
			names = append(names, pod.Name)
			assert.True(c, slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
				return condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue && condition.Reason == corev1.PodReasonPreemptionByScheduler
			}), pod.Name)
			c.awaitMessage(&pod, "Preempted", "Preempted by pod")
		}
	}
	return names
}

func (c cluster) endVictims(want ...string) {
	c.Helper()
	require.ElementsMatch(c, want, c.victims())
	for _, name := range want {
		c.delete(newPod(name, nil))
	}
}

// startInTurn places the pods one after another, so that their order decides where they go.
func (c cluster) startInTurn(node string, all ...*corev1.Pod) {
	c.Helper()
	for _, pod := range all {
		c.awaitNodes([]*corev1.Pod{c.create(onNode(node, pod))})
	}
}

func withPort(pod *corev1.Pod) *corev1.Pod {
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	return pod
}

func labelled(labels texts, pod *corev1.Pod) *corev1.Pod {
	pod.Labels = labels
	return pod
}

func TestPreemptionTakesTheFewestVictims(t *testing.T) {
	usePlugin(t)
	const profiles = `"migProfiles":[{"name":"1g.5gb","memoryMB":4864,"core":14,"sliceCount":1,"placements":[{"start":0,"size":1},{"start":4,"size":1},{"start":5,"size":1}]},` +
		`{"name":"3g.20gb","memoryMB":19968,"core":43,"sliceCount":3,"placements":[{"start":0,"size":4},{"start":4,"size":4}]}]`
	mig := newNode("mig", texts{registerKey: `[{"id":"MIG-0","count":7,"devmem":40960,"devcore":100,"type":"NVIDIA A100","mode":"mig","health":true,` + profiles + `}]`})
	c := newCluster(t, mig, gpuNode("memory", 1), gpuNode("cores", 1), gpuNode("cpu", 1), gpuNode("both", 1), gpuNode("port", 1), gpuNode("budget", 1), gpuNode("hopeless", 1))
	c.apply("/apis/policy/v1/namespaces/default/poddisruptionbudgets/web",
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}`)
	c.apply("/apis/scheduling.k8s.io/v1/priorityclasses/polite",
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 1000, preemptionPolicy: Never}`)
	c.startPlugin()
	c.schedule()
	type all = []*corev1.Pod
	for _, tt := range []struct {
		node      string
		running   all
		preemptor *corev1.Pod
		victims   []string
	}{
		{"memory", all{share("m1", 10000, 0), share("m2", 20000, 0), share("m3", 10000, 0)}, share("for-memory", 20000, 0), []string{"m2"}},
		{"cores", all{share("k1", 9000, 20), share("k2", 1000, 60), share("k3", 9000, 20)}, share("for-cores", 1000, 50), []string{"k2"}},
		{"cpu", all{withHost(share("c1", 1, 0), 30, 1), withHost(newPod("c2", nil), 60, 1), withHost(share("c3", 1, 0), 30, 1)}, withHost(share("for-cpu", 1, 0), 64, 1), []string{"c2"}},
		{"both", all{withHost(newPod("b1", nil), 60, 1), share("b2", 20000, 0), withHost(share("b3", 20000, 0), 60, 1)}, withHost(share("for-both", 20000, 0), 64, 1), []string{"b3"}},
		{"port", all{share("p1", 20000, 0), withPort(share("p2", 20000, 0))}, withPort(share("for-port", 20000, 0)), []string{"p2"}},
		{"budget", all{labelled(texts{"app": "web"}, share("web", 20000, 0)), share("d1", 10000, 0), share("d2", 10000, 0)}, share("for-budget", 20000, 0), []string{"d1", "d2"}},
	} {
		c.startInTurn(tt.node, tt.running...)
		preemptor := c.create(urgent(onNode(tt.node, tt.preemptor)))
		assert.Equal(t, tt.node, c.awaitDecision(preemptor).Status.NominatedNodeName)
		c.endVictims(tt.victims...)
		c.awaitPod(preemptor, "started", isStarted)
	}

	// The card has the memory, and no four slices in a row. One instance is alone in its half.
	instances := all{share("i1", 4000, 0), share("i2", 4000, 0), share("i3", 4000, 0)}
	c.startInTurn("mig", instances...)
	alone := slices.IndexFunc(instances, func(pod *corev1.Pod) bool {
		return strings.Contains(c.get(pod).Annotations["hami.io/vgpu-mig-allocations"], `"start":0`)
	})
	shaped := c.awaitDecision(c.create(urgent(onNode("mig", share("for-shape", 19000, 0)))))
	c.endVictims(instances[alone].Name)
	c.awaitPod(shaped, "started", isStarted)

	// kube-scheduler alone would evict the first for its CPU.
	c.startInTurn("hopeless", withHost(share("low", 1000, 0), 100, 1), urgent(share("peer", large, 0)))
	c.awaitMessage(c.create(urgent(onNode("hopeless", withHost(share("in-vain", large, 0), 100, 1)))), "FailedScheduling", "preemption: evicting pods of lower priority would not help")
	polite := onNode("hopeless", withHost(share("polite", 1000, 0), 100, 1))
	polite.Spec.PriorityClassName = "polite"
	c.awaitMessage(c.create(polite), "FailedScheduling", "preemptionPolicy=Never")
	assert.Empty(t, c.victims())
}

func TestFreedRoomIsHeldAcrossARestart(t *testing.T) {
	usePlugin(t)
	c := newCluster(t, gpuNode("n", 1))
	c.startPlugin()
	r := c.schedule()
	c.startInTurn("n", share("first", 20000, 0), withHost(share("second", 20000, 0), 1, 1))
	preemptor := c.awaitDecision(c.create(urgent(withHost(share("preemptor", 40000, 0), 100, 1))))
	require.ElementsMatch(t, []string{"first", "second"}, c.victims())
	c.delete(newPod("first", nil))
	thieves := []*corev1.Pod{share("thief", 10000, 0), withHost(newPod("cpu-thief", nil), 100, 1)}
	c.createAll(thieves...)
	c.noneBound(thieves)

	// This one comes before the preemptor in the new leader's queue, but cannot take the room by right.
	c.apply("/apis/scheduling.k8s.io/v1/priorityclasses/polite",
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 2000, preemptionPolicy: Never}`)
	r.core.kill()
	early := share("early-thief", 10000, 0)
	early.Spec.PriorityClassName = "polite"
	thieves = append(thieves, c.create(early))
	r.startCore()
	c.noneBound(thieves)

	c.endVictims("second")
	c.awaitPod(preemptor, "started", isStarted)
	c.noneBound(thieves)
	r.awaitHeld(40000)
}

func TestPreemptionOffOrDry(t *testing.T) {
	usePlugin(t)
	for mode, message := range map[string]string{"off": "preemption: it is turned off", "dry-run": "it would evict 1 pod of lower priority, to run on n; in this namespace: low"} {
		t.Run(mode, func(t *testing.T) {
			c := newCluster(t, gpuNode("n", 1))
			c.create(withHost(placedByHAMi("low", "n", large), 100, 1))
			r := c.schedule("--preemption=" + mode)
			pod := c.create(urgent(gpuPod("urgent", large)))
			c.awaitMessage(pod, "FailedScheduling", message)
			assert.Empty(t, c.awaitDecision(pod).Status.NominatedNodeName)
			c.awaitDecision(c.create(urgent(withHost(newPod("no-cards", nil), 100, 1))))
			assert.Empty(t, c.victims())
			assert.Equal(t, large, r.heldMiB())
		})
	}
}

func testGangPreemption(t *testing.T) {
	c := newCluster(t, gpuNode("a", 2), gpuNode("b", 2))
	c.startPlugin()
	r := c.schedule()
	c.group("low", 2, "")
	low := members("low", 2, shunEachOther)
	c.createAll(low...)
	c.awaitNodes(low)
	c.startInTurn("a", gpuPod("single", cardMiB))
	c.startInTurn("b", urgent(gpuPod("peer", cardMiB)))
	isUrgent := func(pod *corev1.Pod) { urgent(pod) }

	c.group("too-many", 4, "")
	gang := members("too-many", 4, isUrgent)
	c.createAll(gang...)
	c.awaitMessage(gang[0], "GangWaiting", "0 of the 4 members that it needs fit")
	c.noneBound(gang)
	assert.Empty(t, c.victims())
	c.deleteAll(gang)

	c.group("high", 2, "")
	gang = members("high", 2, isUrgent, shunEachOther)
	c.createAll(gang...)
	c.awaitMessage(gang[0], "Preempting", "it evicts 2 pods")
	require.ElementsMatch(t, []string{"low-0", "low-1"}, c.victims(), "a gang goes whole")
	c.delete(low[0])
	r.restart()
	thief := []*corev1.Pod{c.create(gpuPod("thief", 1000))}
	c.noneBound(append(thief, gang...))
	c.endVictims("low-1")
	assert.ElementsMatch(t, []string{"a", "b"}, c.awaitNodes(gang))
	c.noneBound(thief)
	assert.Empty(t, c.victims())
}
