//go:build go1.25

package scheduler

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/accelfit/accelfit/kube/internal/trial"
)

func TestGangsHoldNothingAgainstEachOther(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 4))
		p := c.plan(map[string]int{"a": 3, "b": 3}, PreemptionOn)
		assert.Equal(t, "gang a waits: 1 of the 3 members that it needs exist, and are not gated", p.schedule(c.gang("a", 1)[0]).Waits)
		assert.Zero(t, p.heldMiB())

		a, b := c.gang("a", 3), c.gang("b", 3)
		first := p.gather(a[0])
		const waits = "gang b waits: 1 of the 3 members that it needs fit; b-1 does not: 1 nodes CardInsufficientMemory(n)"
		assert.Equal(t, waits, p.schedule(b[0]).Waits)
		assert.Equal(t, []string{waits}, c.events(b[2], gangWaiting))
		assert.Equal(t, 3*cardMiB, p.heldMiB())
		assert.Empty(t, p.permitted(), "none goes on before the last has arrived")

		for i, o := range append(first, p.gather(a[1:]...)...) {
			p.bindAndStart(a[i], o)
		}
		assert.Equal(t, map[string]error{"a-0": nil, "a-1": nil, "a-2": nil}, p.permitted())
		p.wakes()
		assert.Empty(t, p.wakes())
		for _, pod := range a {
			c.remove(pod)
		}
		assert.Equal(t, []string{"b-0"}, p.wakes(), "one member is retried for all")
		p.run(b...)
	})
}

func TestWhyAGangCannotBeJudged(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 4))
		p := c.plan(map[string]int{"gated": 2, "bad": 2, "foreign": 2}, PreemptionOn)
		assert.Contains(t, p.schedule(c.gang("lost", 1)[0]).Waits, "its PodGroup does not exist")
		for name, spoil := range map[string]change{
			"gated":   func(pod *corev1.Pod) { pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "later"}} },
			"foreign": func(pod *corev1.Pod) { pod.Spec.SchedulerName = "another" },
			"bad": func(pod *corev1.Pod) {
				pod.Spec.Containers[0].Resources.Limits = amounts(texts{"nvidia.com/gpumem": "16Gi"})
			},
		} {
			members := c.gang(name, 2)
			c.put(with(members[1], spoil))
			assert.Regexp(t, `1 of the 2 members that it needs exist|a member is malformed: .*bad-1.*gpumem`, p.schedule(members[0]).Waits)
		}
		assert.Zero(t, p.heldMiB())
	})
}

func TestMembersPassTheFiltersTogether(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("a", 4), gpuNode("b", 4))
		p := c.plan(map[string]int{"g": 3}, PreemptionOn)
		members := c.gang("g", 3, usesPort)
		assert.Equal(t, "gang g waits: 2 of the 3 members that it needs fit; g-2 does not: 2 no free port", p.schedule(members[0]).Waits)
		c.put(gpuNode("c", 1))
		assert.ElementsMatch(t, []string{"a", "b", "c"}, p.run(members...))
	})
}

func TestMembersPastTheMinimumJoinAsRoomAppears(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("a", 2), gpuNode("b", 1), running("low", "b", cardMiB))
		p := c.plan(map[string]int{"g": 2}, PreemptionOn)
		members := c.gang("g", 3, priority(9))
		p.run(members[:2]...)
		assert.Contains(t, p.schedule(members[2]).Waits, "2 members fit, which is enough to run; g-2 does not")
		assert.Empty(t, c.terminating(), "a gang evicts for its minimum alone")
		p.wakes()
		c.remove(running("low", "b", 0))
		assert.Equal(t, []string{"g-2"}, p.wakes())
		assert.Equal(t, []string{"b"}, p.run(members[2]))
	})
}

func TestARoundThatFailsFreesAll(t *testing.T) {
	for cause, upset := range map[string]func(*planning, []*corev1.Pod, Outcome){
		"it has timed out": func(*planning, []*corev1.Pod, Outcome) { pass(gangTimeout) },
		"g-2 has gone":     func(p *planning, members []*corev1.Pod, _ Outcome) { p.cluster.remove(members[2]) },
		"g-0 was stopped":  func(p *planning, members []*corev1.Pod, o Outcome) { p.planner.Withdraw(p.t.Context(), members[0], o) },
		"filters now refuse g-2": func(p *planning, members []*corev1.Pod, _ Outcome) {
			assert.Equal(p.t, "n", p.planner.Refused(p.t.Context(), members[1]), "it may pass after another")
			assert.Empty(p.t, p.planner.Refused(p.t.Context(), members[2]))
		},
		"has lost its room": func(p *planning, members []*corev1.Pod, _ Outcome) {
			p.cluster.put(gpuNode("n", 2))
			p.gather(members[1])
			_, err := p.planner.Arrive(p.t.Context(), members[2], p.schedule(members[2]))
			require.Error(p.t, err)
		},
	} {
		inCluster(t, func(t *testing.T, c *cluster) {
			c.put(gpuNode("n", 3))
			p := c.plan(map[string]int{"g": 3}, PreemptionOn)
			members := c.gang("g", 3)
			upset(p, members, p.gather(members[0])[0])
			pass(2 * tick)
			require.ErrorContains(t, p.permitted()["g-0"], cause)
			assert.Zero(t, p.heldMiB(), cause)
			p.wakes()
			pass(longRest)
			assert.True(t, p.planner.Speaks(members[0]), "it is tried again")
		})
	}
}

func TestAMemberThatWasPutOffIsRetriedWhenItsRoundFails(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 3))
		p := c.plan(map[string]int{"g": 3}, PreemptionOn)
		members := c.gang("g", 3)
		p.gather(members[0])
		require.Equal(t, "n", p.planner.Refused(t.Context(), members[1]))
		p.wakes()
		pass(gangTimeout)
		assert.Equal(t, []string{"g-1"}, p.wakes())
		assert.Empty(t, p.schedule(members[1]).Nominated)
	})
}

func TestAMemberThatAsksForNothingCountsOnceItIsBound(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		launcher := with(newPod("launcher", nil), inGang("g"))
		c.put(gpuNode("n", 2), launcher)
		p := c.plan(map[string]int{"g": 3}, PreemptionOn)
		workers := c.gang("g", 2)
		o := p.gather(launcher, workers[0], workers[1])[0]
		require.NoError(t, p.planner.Bind(t.Context(), launcher, o.Node))
		p = p.restart()
		assert.Empty(t, p.submit(gpuPod("single", 1)).Node)
		p.run(workers...)
	})
}

// halfBoundGang leaves a gang of three with one member bound, on a node of three cards.
func halfBoundGang(c *cluster, mode Preemption) (*planning, []*corev1.Pod, []Outcome) {
	c.put(gpuNode("n", 3))
	p := c.plan(map[string]int{"g": 3, "rival": 2}, mode)
	members := c.gang("g", 3)
	outcomes := p.gather(members...)
	p.bindAndStart(members[0], outcomes[0])
	return p, members, outcomes
}

func TestAGangThatIsHalfBoundAtACrashIsCompletedFirst(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, members, _ := halfBoundGang(c, PreemptionOn)
		p = p.restart()
		assert.Empty(t, p.submit(gpuPod("single", 1)).Node)
		assert.NotEmpty(t, p.schedule(c.gang("rival", 2)[0]).Waits)
		p.run(members[1:]...)
		assert.Equal(t, 3*cardMiB, p.heldMiB())
	})
}

func refuseBindings(c *cluster) {
	c.onBinding(func(func() error) error {
		return apierrors.NewForbidden(podsResource.GroupResource(), "", errors.New("no"))
	})
}

func (p *planning) failToBind(members []*corev1.Pod, outcomes []Outcome) {
	for i, pod := range members {
		require.Error(p.t, p.planner.Bind(p.t.Context(), pod, outcomes[i].Node))
		p.planner.Withdraw(p.t.Context(), pod, outcomes[i])
		p.nominees.Delete(pod.Name) // as kube-scheduler does
	}
}

func TestAMemberWhoseBindFailsKeepsItsRoom(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, members, outcomes := halfBoundGang(c, PreemptionOn)
		refuseBindings(c)
		p.failToBind(members[1:], outcomes[1:])
		assert.True(t, p.submit(newPod("no-cards", nil)).Ordinary)
		assert.Equal(t, "n", p.nomination(members[2]), "its CPU is kept too")
		assert.Empty(t, p.submit(gpuPod("single", 1)).Node)
		c.onBinding(nil)
		p.run(members[1:]...)
	})
}

func TestAGangWhoseBindsKeepFailingIsUndone(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		p, members, outcomes := halfBoundGang(c, PreemptionOn)
		refuseBindings(c)
		p.failToBind(members[1:], outcomes[1:])
		for range 2 {
			p.failToBind(members[1:], p.gather(members[1:]...))
			pass(gangTimeout/2 + tick)
		}
		assert.Contains(t, p.schedule(members[1]).Waits, "only 1 of the 3 members that it needs for 30s")
		assert.Equal(t, []string{"g-0"}, c.terminating())
		assert.Equal(t, cardMiB, p.heldMiB())
	})
}

func TestOnlyAGangThatNeverRanIsUndone(t *testing.T) {
	for name, tt := range map[string]struct {
		mode    Preemption
		history func(*cluster, []*corev1.Pod)
		want    []string
	}{
		"cut short":         {PreemptionOn, func(*cluster, []*corev1.Pod) {}, []string{"g-0"}},
		"preemption is off": {PreemptionOff, func(*cluster, []*corev1.Pod) {}, nil},
		"a replacement": {PreemptionOn, func(c *cluster, members []*corev1.Pod) {
			pass(time.Hour)
			c.put(with(members[2]))
		}, nil},
		"another scheduler bound it": {PreemptionOn, func(c *cluster, members []*corev1.Pod) {
			edit(c, members[0], func(pod *corev1.Pod) { pod.Spec.SchedulerName = "another" })
		}, nil},
		"a member has succeeded": {PreemptionOn, func(c *cluster, _ []*corev1.Pod) {
			c.put(with(gpuPod("done", 1), inGang("g"), func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }))
		}, nil},
	} {
		inCluster(t, func(t *testing.T, c *cluster) {
			p, members, _ := halfBoundGang(c, tt.mode)
			p.stop()
			tt.history(c, members)
			c.put(gpuNode("n", 2))
			p = p.restart()
			assert.Contains(t, p.schedule(members[1]).Waits, "2 of the 3 members", name)
			assert.Empty(t, c.terminating(), name)
			p.wakes()
			pass(gangTimeout)
			if woken := p.wakes(); tt.want != nil {
				assert.NotEmpty(t, woken)
			}
			p.schedule(members[1])
			assert.Equal(t, tt.want, c.terminating(), name)
		})
	}
}

// The extender leaves them so.
func TestOfTwoDeadlockedGangsOneIsUndoneAndTheOtherGetsItsRoom(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 4))
		a, b, extender := c.gang("a", 4), c.gang("b", 4), c.start()
		for _, pod := range []*corev1.Pod{a[0], b[0], b[1], b[2]} {
			require.NoError(t, extender.bindTo(pod, "n"))
			c.finishStart(pod)
		}
		extender.stop()
		p := c.plan(map[string]int{"a": 4, "b": 4}, PreemptionOn)
		p.schedule(a[1])
		pass(gangTimeout + tick)
		p.schedule(a[1])
		p.schedule(b[3])
		assert.Equal(t, []string{"a-0"}, c.terminating())
		c.remove(a[0])
		assert.Empty(t, p.submit(gpuPod("single", 1)).Node)
		p.run(b[3])
	})
}

func TestWaitingGangsAreRetriedByPriority(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		holder := with(running("holder", "n", cardMiB), priority(9))
		c.put(gpuNode("n", 1), holder)
		p := c.plan(map[string]int{"a": 1, "b": 1, "c": 1}, PreemptionOn)
		for name, rank := range map[string]int32{"a": 2, "b": 3, "c": 1} {
			p.schedule(c.gang(name, 1, priority(rank))[0])
		}
		assert.Empty(t, p.wakes())
		c.remove(holder)
		assert.Equal(t, []string{"b-0", "a-0", "c-0"}, p.wakes())
	})
}

func TestAGangWhoseSearchRunsOutOfTimeLeavesOthersTheirTurn(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 3))
		p := c.plan(map[string]int{"g": 3}, PreemptionOn)
		ended, end := context.WithCancel(t.Context())
		end()
		p.planner = p.Plan(ended, p.planner.host) // a tend that waited for the planner's lock would stop the fake clock
		slow := func(pod *corev1.Pod, nodes []string, after trial.Change) (trial.Verdict, error) {
			time.Sleep(searchTime + tick)
			return p.filters(pod, nodes, after)
		}
		members, start := c.gang("g", 3), time.Now()
		for _, pod := range slices.Repeat(members, 2) {
			o, err := p.planner.Schedule(t.Context(), pod, slow)
			require.NoError(t, err)
			assert.Equal(t, "gang g waits: the search for its room took over 20s, and is not repeated for 1m0s", o.Waits)
		}
		assert.Equal(t, searchTime+tick, time.Since(start), "one search for all")

		pass(time.Minute + tick)
		p.planner.tend(t.Context())
		assert.Len(t, p.wakes(), 1)
		p.run(members...)
	})
}
