//go:build e2e && linux

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	groupLabel = "scheduling.x-k8s.io/pod-group"
	groupsPath = "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/default/podgroups"
)

func (c cluster) servesPodGroups() bool {
	return admin.Get().AbsPath(groupsPath).SetHeader("Accept", "application/json").Do(c.Context()).Error() == nil
}

// definePodGroups lasts until the test ends.
func (c cluster) definePodGroups() {
	c.Helper()
	c.apply("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/podgroups.scheduling.x-k8s.io", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podgroups.scheduling.x-k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, for tests"}}
spec:
  group: scheduling.x-k8s.io
  scope: Namespaced
  names: {kind: PodGroup, plural: podgroups}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`)
	await(c, "PodGroups are served", c.servesPodGroups)
}

func (c cluster) group(name string, minMember int, annotations string) {
	c.Helper()
	c.apply(groupsPath+"/"+name, fmt.Sprintf(`{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup,
  metadata: {name: %s, annotations: {%s}}, spec: {minMember: %d}}`, name, annotations, minMember))
}

// members are pods of one whole card each.
func members(gang string, count int, changes ...func(*corev1.Pod)) (all []*corev1.Pod) {
	for i := range count {
		pod := gpuPod(fmt.Sprint(gang, "-", i), cardMiB)
		pod.Labels = texts{groupLabel: gang}
		for _, change := range changes {
			change(pod)
		}
		all = append(all, pod)
	}
	return all
}

// awaitNodes waits until all the pods have started, and returns their nodes.
func (c cluster) awaitNodes(all []*corev1.Pod) (names []string) {
	c.Helper()
	for _, pod := range all {
		names = append(names, c.awaitPod(pod, "started", func(now *corev1.Pod) bool { return isStarted(now) || isBound(now) && len(callsFor(now)) == 0 }).Spec.NodeName)
	}
	return names
}

func (c cluster) awaitMessage(pod *corev1.Pod, reason, part string) {
	c.Helper()
	var messages []string
	require.True(c, holds(func() bool {
		messages = c.events(pod, reason)
		return slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, part) })
	}), "%s has no %s event with %q, but %q", pod.Name, reason, part, &messages)
}

func (c cluster) noneBound(all []*corev1.Pod) {
	c.Helper()
	for _, pod := range all {
		assert.False(c, isBound(c.awaitDecision(pod)), pod.Name)
	}
}

func (c cluster) deleteAll(all []*corev1.Pod) {
	c.Helper()
	for _, pod := range all {
		c.delete(pod)
	}
}

func TestGangs(t *testing.T) {
	usePlugin(t)
	whole := t
	t.Run("the definition comes late", func(t *testing.T) {
		c := newCluster(t, gpuNode("n", 3))
		c.startPlugin()
		c.schedule()
		gang := members("early", 2)
		c.createAll(gang...)
		c.awaitMessage(gang[0], "FailedScheduling", "gang early waits: the cluster does not define podgroups.scheduling.x-k8s.io")
		c.awaitPod(c.create(gpuPod("single", large)), "started", isStarted)
		cluster{whole}.definePodGroups()
		c.group("early", 2, "")
		c.awaitNodes(gang)
	})
	if c := (cluster{t}); !c.servesPodGroups() { // that test was left out
		c.definePodGroups()
	}
	t.Run("under Kubernetes' filters", testGangsUnderFilters)
	t.Run("preemption", testGangPreemption)
	t.Run("time-out", testGangThatCannotBeCompleted)
	t.Run("twenty", func(t *testing.T) {
		c := newCluster(t, gpuNodes(7, 4)...)
		c.schedule()
		runTwentyGangs(c, func() {})
	})
	t.Run("twenty while the scheduler is killed", func(t *testing.T) {
		r := newCluster(t, gpuNodes(7, 4)...).schedule()
		runTwentyGangs(r.cluster, r.restart)
	})
	t.Run("twenty while the leader changes", func(t *testing.T) {
		c := newCluster(t, gpuNodes(7, 4)...)
		first := c.candidate("first", plane.webhookAddress).startCore()
		first.awaitCount("accelfit_leader", 1)
		second := c.candidate("second", freeAddress()).startCore()
		runTwentyGangs(c, func() {
			first.core.signal(syscall.SIGTERM)
			second.awaitCount("accelfit_leader", 1)
		})
	})
}

func shunEachOther(pod *corev1.Pod) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: "kubernetes.io/hostname", LabelSelector: &metav1.LabelSelector{MatchLabels: texts{groupLabel: pod.Labels[groupLabel]}}}}}}
}

func testGangsUnderFilters(t *testing.T) {
	all := []*corev1.Node{gpuNode("a", 8), gpuNode("b", 2), gpuNode("c", 2), gpuNode("tainted", 8)}
	all[0].Labels["rack"], all[1].Labels["rack"], all[2].Labels["rack"] = "1", "2", "2"
	all[3].Spec.Taints = []corev1.Taint{{Key: "closed", Effect: corev1.TaintEffectNoSchedule}}
	c := newCluster(t, all...)
	c.startPlugin()
	r := c.schedule()
	run := func(name string, minMember int, annotations string, gang []*corev1.Pod) []*corev1.Pod {
		r.awaitHeld(0)
		c.group(name, minMember, annotations)
		c.createAll(gang...)
		return gang
	}

	gang := run("apart", 4, "", members("apart", 4, shunEachOther))
	c.awaitMessage(gang[0], "GangWaiting", "3 of the 4 members that it needs fit; apart-")
	c.awaitMessage(gang[0], "GangWaiting", "does not: 3 node(s) didn't match pod anti-affinity rules, 1 node(s) had untolerated taint")
	c.noneBound(gang)
	assert.Zero(t, r.heldMiB())
	c.patchNode("tainted", `{"spec":{"taints":null}}`)
	assert.ElementsMatch(t, []string{"a", "b", "c", "tainted"}, c.awaitNodes(gang))
	c.deleteAll(gang)

	gang = run("racked", 2, "accelfit/required-topology: rack", members("racked", 2, shunEachOther))
	assert.ElementsMatch(t, []string{"b", "c"}, c.awaitNodes(gang), "rack 1 has the cards, and only one host")
	c.deleteAll(gang)

	gang = run("near", 6, "accelfit/preferred-topology: kubernetes.io/hostname", members("near", 6))
	assert.Len(t, sets.New(c.awaitNodes(gang)...), 1)
	c.deleteAll(gang)

	gang = run("spread", 6, "", members("spread", 6, func(pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "rack", WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: texts{groupLabel: "spread"}}}}
	}))
	assert.Len(t, slices.DeleteFunc(c.awaitNodes(gang), func(node string) bool { return node != "a" }), 3)
	c.deleteAll(gang)

	launcher := withHost(newPod("launcher", nil), 100, 1)
	launcher.Labels = texts{groupLabel: "mpi"}
	gang = run("mpi", 5, "", append(members("mpi", 4, func(pod *corev1.Pod) { withHost(pod, 100, 1) }), launcher))
	c.awaitMessage(launcher, "GangWaiting", "4 of the 5 members that it needs fit")
	c.awaitMessage(launcher, "GangWaiting", "4 Insufficient cpu")
	c.noneBound(gang)
	_, err := nodes().Create(t.Context(), newNode("no-cards", nil), metav1.CreateOptions{})
	require.NoError(t, err)
	assert.Equal(t, "no-cards", c.awaitNodes(gang)[4])
}

func testGangThatCannotBeCompleted(t *testing.T) {
	c := newCluster(t, gpuNode("n", 3))
	c.apply(groupsPath+"/stuck", `{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: stuck}, spec: {minMember: 3, scheduleTimeoutSeconds: 3}}`)
	c.startPlugin()
	r := c.newReplica().linked().startCore()
	r.link.disturb(func(call *http.Request) bool { return strings.HasSuffix(call.URL.Path, "/stuck-2/binding") }, failWith(http.StatusForbidden))
	gang := members("stuck", 3)
	c.createAll(gang...)
	for _, pod := range gang[:2] {
		c.awaitMessage(pod, "GangTimedOut", "gang stuck has had only 2 of the 3 members that it needs for 3s")
		assert.NotNil(t, c.get(pod).DeletionTimestamp)
	}
	c.deleteAll(gang[:2])
	c.awaitPod(c.create(newPod("next", texts{"nvidia.com/gpu": "3"})), "started on all the cards", isStarted)
}

// tally follows the gangs through the API server's pods alone.
type tally struct {
	sync.Mutex
	// left counts each gang's members that have not ended, and bound and started those that have ever been so.
	size, left, bound, started map[string]int
	holders                    map[string]string
}

func (g *tally) see(c cluster, room int, old, now *corev1.Pod) {
	g.Lock()
	defer g.Unlock()
	if now == nil {
		g.left[old.Labels[groupLabel]]--
		delete(g.holders, old.Annotations[allocatedKey])
		return
	}
	gang, card := now.Labels[groupLabel], now.Annotations[allocatedKey]
	if isStarted(now) && (old == nil || !isStarted(old)) {
		g.started[gang]++
	}
	if !isBound(now) || old != nil && isBound(old) {
		return
	}
	assert.Empty(c, g.holders[card], "%s is given another's card", now.Name)
	g.bound[gang]++
	g.holders[card] = now.Name
	owed := 0
	for begun := range g.bound {
		owed += g.left[begun]
	}
	assert.LessOrEqual(c, owed, room, "%s is bound, and there is no room to complete every gang that has begun", now.Name)
}

func (g *tally) where(wanted func(gang string) bool) (gangs []string) {
	g.Lock()
	defer g.Unlock()
	for gang := range g.size {
		if wanted(gang) {
			gangs = append(gangs, gang)
		}
	}
	return gangs
}

// runTwentyGangs has 80 pods arrive shuffled, for 28 cards. A gang ends once all of it has started.
// The device plugins stand still for the upset, which comes while a gang is part bound.
func runTwentyGangs(c cluster, upset func()) {
	c.Helper()
	g := &tally{size: map[string]int{}, left: map[string]int{}, bound: map[string]int{}, started: map[string]int{}, holders: texts{}}
	var all []*corev1.Pod
	for i := range 20 {
		name, size := fmt.Sprint("gang", i), 2+i%5
		c.group(name, size, "")
		g.size[name], g.left[name], all = size, size, append(all, members(name, size)...)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	c.follow(func(old, now *corev1.Pod) { g.see(c, 28, old, now) })
	resumed := make(chan struct{})
	(&plugin{cluster: c, onStart: func(n int) {
		if n > 8 {
			select {
			case <-resumed:
			case <-c.Context().Done():
			}
		}
	}}).start()
	c.createAll(all...)

	await(c, "the device plugins hold up a gang", func() bool {
		return len(g.where(func(gang string) bool { return g.bound[gang] > g.started[gang] && g.bound[gang] < g.size[gang] })) > 0
	})
	upset()
	close(resumed)
	for ended := sets.New[string](); ended.Len() < 20; {
		var running []string
		await(c, "another gang runs", func() bool {
			running = g.where(func(gang string) bool { return g.started[gang] == g.size[gang] && !ended.Has(gang) })
			return len(running) > 0
		})
		for _, gang := range running {
			ended.Insert(gang)
			for _, pod := range members(gang, g.size[gang]) {
				await(c, "the pod's lock has gone", func() bool { return !strings.HasSuffix(c.lockOf(c.get(pod).Spec.NodeName), ","+pod.Name) })
				c.delete(pod)
			}
		}
	}
}
