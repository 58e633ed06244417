//go:build go1.25

package scheduler

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
)

func urgent(name string, mib int, changes ...change) *corev1.Pod {
	return with(gpuPod(name, mib), append(changes, priority(9))...)
}

func webBudget(allowed int32) []*policyv1.PodDisruptionBudget {
	return []*policyv1.PodDisruptionBudget{{ObjectMeta: metav1.ObjectMeta{Namespace: "default"},
		Spec:   policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: texts{"app": "web"}}},
		Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed}}}
}

func TestWhoIsEvicted(t *testing.T) {
	web, never := label("app", "web"), func(pod *corev1.Pod) { pod.Spec.PreemptionPolicy = ptr.To(corev1.PreemptNever) }
	ending := func(pod *corev1.Pod) { pod.DeletionTimestamp = ptr.To(metav1.Now()) }
	on := func(node, name string, mib int, changes ...change) object {
		return with(running(name, node, mib), changes...)
	}
	full := on("b", "peer", 1000, priority(9))
	for name, tt := range map[string]struct {
		running []object
		pod     *corev1.Pod
		budgets []*policyv1.PodDisruptionBudget
		node    string
		victims []string
	}{
		"the fewest":             {[]object{on("a", "x", 300), on("a", "y", 300), on("a", "z", 400), full}, urgent("p", 400), nil, "a", []string{"z"}},
		"the lowest first":       {[]object{on("a", "x", 500), on("a", "y", 500), on("b", "z", 1000, priority(5))}, urgent("p", 1000), nil, "a", []string{"x", "y"}},
		"no equal":               {[]object{on("a", "x", 1000, priority(9)), full}, urgent("p", 1), nil, "", nil},
		"none in vain":           {[]object{on("a", "x", 500), on("a", "y", 500, priority(9)), full}, urgent("p", 600), nil, "", nil},
		"none under Never":       {[]object{on("a", "x", 1000), full}, urgent("p", 1, never), nil, "", nil},
		"none if one is ending":  {[]object{on("a", "x", 1000), on("b", "y", 1000, priority(5), ending)}, urgent("p", 1), nil, "b", []string{"y"}},
		"around a budget":        {[]object{on("a", "x", 1000, web), on("b", "y", 500), on("b", "z", 500)}, urgent("p", 1000), webBudget(0), "b", []string{"y", "z"}},
		"within a budget":        {[]object{on("a", "x", 1000, web), on("b", "y", 500), on("b", "z", 500)}, urgent("p", 1000), webBudget(1), "a", []string{"x"}},
		"no more than it allows": {[]object{on("a", "x", 500, web), on("a", "y", 500, web), on("b", "z", 1000, web, priority(5))}, urgent("p", 1000), webBudget(1), "b", []string{"z"}},
		"a budget at last":       {[]object{on("a", "x", 1000, web), full}, urgent("p", 1), webBudget(0), "a", []string{"x"}},
		"for a filter":           {[]object{on("a", "x", 100), on("a", "y", 100, usesPort), full}, urgent("p", 1, usesPort), nil, "a", []string{"y"}},
		"one for both":           {[]object{on("a", "x", 500), on("a", "y", 500, usesPort), full}, urgent("p", 500, usesPort), nil, "a", []string{"y"}},
		"a node with no filter":  {[]object{on("a", "x", 999), on("a", "y", 1, usesPort), on("b", "z", 1000)}, urgent("p", 500, usesPort), nil, "b", []string{"z"}},
		"a gang whole":           {[]object{on("a", "x", 1000, inGang("pair")), on("b", "y", 1000, inGang("pair"))}, urgent("p", 1), nil, "a", []string{"x", "y"}},
		"a gang's spare member":  {[]object{on("a", "x", 1000, inGang("elastic")), on("b", "y", 1000, inGang("elastic"), priority(1))}, urgent("p", 1), nil, "a", []string{"x"}},
	} {
		inCluster(t, func(t *testing.T, c *cluster) {
			c.put(append(tt.running, gpuNode("a", 1), gpuNode("b", 1))...)
			p := c.plan(map[string]int{"pair": 2, "elastic": 1}, PreemptionOn)
			p.budgets = tt.budgets
			c.put(tt.pod)
			for range 2 { // a retry takes no more
				assert.Equal(t, tt.node, p.schedule(tt.pod).Nominated, name)
				assert.Equal(t, tt.node, current(c, tt.pod).Status.NominatedNodeName, name)
				assert.Equal(t, tt.victims, c.terminating(), name)
			}
		})
	}
}

// preemptingOn has a pod whose two victims are ending, and one of them gone.
func preemptingOn(c *cluster) (_ *planning, preemptor, victim *corev1.Pod) {
	first, second := running("first", "n", 500), running("second", "n", 500)
	c.put(gpuNode("n", 1), first, second)
	p, pod := c.plan(nil, PreemptionOn), urgent("urgent", 900)
	require.Equal(c.t, "it evicts 2 pods of lower priority, to run on n; in this namespace: first, second", p.submit(pod).Preemption)
	c.remove(first)
	return p, pod, second
}

func TestFreedRoomIsHeldUntilThePreemptorBinds(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, pod, victim := preemptingOn(c)
		assert.Equal(t, []string{"Preempted by pod urgent on node n"}, c.events(victim, preempted))
		assert.Equal(t, corev1.PodReasonPreemptionByScheduler, current(c, victim).Status.Conditions[0].Reason)
		thief := urgent("thief", 400)
		assert.Empty(t, p.submit(thief).Node)
		pass(5 * time.Minute)
		assert.Empty(t, p.schedule(thief).Node)

		p = p.restart()
		assert.Empty(t, p.schedule(thief).Node)
		assert.Empty(t, p.schedule(pod).Node)
		assert.True(t, p.planner.HelpedByEnd(pod, victim))
		assert.False(t, p.planner.HelpedByEnd(thief, victim))
		c.remove(victim)
		assert.Equal(t, []string{"urgent"}, p.wakes())
		assert.Empty(t, p.schedule(thief).Node)

		refuseBindings(c)
		p.failToBind([]*corev1.Pod{pod}, p.gather(pod))
		assert.Empty(t, p.schedule(thief).Node)
		assert.Equal(t, "n", p.nomination(pod), "its CPU is kept too")
		c.onBinding(nil)
		p.run(pod)
		assert.Equal(t, 900, p.heldMiB())
	})
}

func TestAGangThatIsHalfBoundLeavesAPreemptorItsRoom(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		victim, pod := running("victim", "a", cardMiB), urgent("urgent", cardMiB)
		c.put(gpuNode("a", 1), gpuNode("b", 1), gpuNode("c", 1), victim)
		p := c.plan(map[string]int{"g": 2}, PreemptionOn)
		members := c.gang("g", 2, priority(9))
		outcomes := p.gather(members...)
		p.bindAndStart(members[0], outcomes[0])
		require.Equal(t, "a", p.submit(pod).Nominated)
		c.remove(victim)
		p = p.restart()
		assert.Equal(t, []string{outcomes[1].Node}, p.run(members[1]))
		assert.Equal(t, []string{"a"}, p.run(pod))
	})
}

func TestAPreemptorWaitsOutASlowTakeover(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, pod, _ := preemptingOn(c)
		back := time.Now().Add(3 * catchUpWait)
		c.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			takesOver := action.(clienttesting.ListActionImpl).ListOptions.ResourceVersion == "" // an informer names one
			return takesOver && time.Now().Before(back), nil, errors.New("not yet")
		})
		assert.Equal(t, "n", p.restart().schedule(pod).Nominated)
	})
}

func TestHeldRoomGoesWithItsPod(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, pod, _ := preemptingOn(c)
		c.remove(pod)
		assert.Equal(t, 500, p.heldMiB())
	})
}

func TestAHigherPriorityTakesHeldRoom(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, pod, _ := preemptingOn(c)
		higher := with(gpuPod("higher", 400), priority(10))
		assert.Equal(t, "n", p.submit(higher).Nominated)
		p.assertUnheld(pod)
		assert.Contains(t, p.wakes(), "higher")
		p.run(higher)
	})
}

func TestAVictimThatTheInformerIsLateWithIsNotReplaced(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		first, second := urgent("first", 400), urgent("second", 400)
		c.put(gpuNode("a", 1), gpuNode("b", 1), running("x", "a", 1000), running("y", "b", 1000), first, second)
		p := c.plan(nil, PreemptionOn)
		defer c.holdPodFeed()()
		assert.Equal(t, []string{"a", "a"}, []string{p.schedule(first).Nominated, p.schedule(second).Nominated})
		assert.Equal(t, []string{"x"}, c.terminating())
	})
}

func TestADryRunOnlyRecords(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		secret := running("secret", "n", 1000)
		secret.Namespace = "team-a"
		c.put(gpuNode("n", 1), secret)
		p, pod := c.plan(nil, PreemptionDryRun), urgent("urgent", 1)
		p.submit(pod)
		assert.Equal(t, []string{"a dry run: it would evict 1 pod of lower priority, to run on n"}, c.events(pod, preemptionDryRun))
		assert.Empty(t, c.terminating())
		p.assertUnheld(pod)
	})
}

func TestAGangEvictsForItsMinimumOrNobody(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		victims := []*corev1.Pod{running("x", "a", 1000), running("y", "b", 1000)}
		c.put(gpuNode("a", 1), gpuNode("b", 1), victims[0], victims[1])
		p := c.plan(map[string]int{"three": 3, "two": 2}, PreemptionOn)
		assert.Contains(t, p.schedule(c.gang("three", 3, priority(9))[0]).Preemption, "would not help")
		assert.Empty(t, c.terminating())

		members := c.gang("two", 2, priority(9))
		refusing := true
		c.PrependReactor("patch", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return refusing && action.(clienttesting.PatchAction).GetName() == "y", nil, apierrors.NewForbidden(podsResource.GroupResource(), "y", errors.New("no"))
		})
		_, err := p.planner.Schedule(t.Context(), members[0], p.filters)
		require.ErrorIs(t, err, errEviction)
		assert.Empty(t, c.terminating(), "one victim is out of reach")
		p.assertUnheld(members[1])

		refusing = false
		p.schedule(members[0])
		assert.Equal(t, []string{"x", "y"}, c.terminating())
		c.remove(victims[0])
		p = p.restart()
		assert.Empty(t, p.submit(urgent("thief", 1)).Node)
		c.remove(victims[1])
		assert.ElementsMatch(t, []string{"a", "b"}, p.run(members...))
	})
}

func TestNobodyIsEvictedIfAPolicyProtectsOneVictim(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		plain, pod := running("plain", "n", 500), urgent("urgent", cardMiB)
		c.put(gpuNode("n", 1), plain, running("protected", "n", 500), pod)
		c.PrependReactor("delete", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.(clienttesting.DeleteAction).GetName() == "protected", nil, apierrors.NewForbidden(podsResource.GroupResource(), "protected", errors.New("no"))
		})
		p := c.plan(nil, PreemptionOn)
		_, err := p.planner.Schedule(t.Context(), pod, p.filters)
		require.ErrorIs(t, err, errEviction)
		assert.Equal(t, plain, current(c, plain))
		p.assertUnheld(pod)
	})
}

func TestMembersThatShunEachOtherEachMakeRoom(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("a", 2), gpuNode("b", 1), gpuNode("c", 1), running("x", "b", 1000), with(running("y", "c", 1000), priority(1)))
		p := c.plan(map[string]int{"g": 2}, PreemptionOn)
		members := c.gang("g", 2, priority(9), usesPort)
		for range 2 {
			p.schedule(members[0])
			assert.Equal(t, []string{"x"}, c.terminating())
		}
		c.remove(members[1])
		p.schedule(members[0])
		p.assertUnheld(members[0])
	})
}
