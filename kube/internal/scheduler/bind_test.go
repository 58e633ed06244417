//go:build go1.25

package scheduler

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/binder"
)

func TestBindsOnANodeTakeTurns(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		first, second := gpuPod("first", 600), gpuPod("second", 400)
		c.put(gpuNode("n", 1), first, second)
		r := c.start()
		require.Equal(t, "n", r.chosen(first, "n"))
		require.NoError(t, r.bindTo(first, "n"))
		bound := current(c, first)
		assert.Equal(t, "n", bound.Spec.NodeName)
		assert.Subset(t, bound.Annotations, texts{allocatedKey: "n-0,NVIDIA,600,0:;", hami.BindPhaseKey: "allocating"})
		assert.Equal(t, []string{"Successfully binding node [n] to default/first"}, c.events(first, bindingSucceed))

		result := r.bindLater(second)
		pass(r.LockWait / 2)
		assert.Regexp(t, ",default,first$", c.lock())
		c.finishStart(first)
		require.NoError(t, <-result)
		assert.Regexp(t, ",default,second$", c.lock())
		assert.Equal(t, 1000, r.heldMiB())
		assert.Zero(t, r.Claims())
	})
}

func TestBindingThatMeetsAnError(t *testing.T) {
	for name, delivered := range map[string]bool{"it was refused, and is undone": false, "its reply was lost, and it stands": true} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(t *testing.T, c *cluster) {
				pod := gpuPod("pod", 600)
				c.put(gpuNode("n", 1), pod)
				r := c.start()
				c.onBinding(func(deliver func() error) error {
					if delivered {
						return errors.Join(deliver(), errors.New("no reply"))
					}
					return apierrors.NewForbidden(podsResource.GroupResource(), pod.Name, errors.New("not allowed"))
				})
				assert.Equal(t, delivered, r.bindTo(pod, "n") == nil, "the bind succeeds")
				assert.Equal(t, delivered, r.heldMiB() > 0, "the room is held")
				assert.Equal(t, delivered, c.lock() != "", "the node is locked")
				assert.Equal(t, delivered, len(current(c, pod).Annotations) > 0, "the pod is annotated")
			})
		})
	}
}

func TestNodeThatStaysLockedIsAvoidedUntilItIsFree(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		stuck, pod := gpuPod("stuck", 1), gpuPod("pod", 1)
		c.put(gpuNode("n", 1), gpuNode("spare", 1), stuck, pod)
		r := c.start()
		require.NoError(t, r.bindTo(stuck, "n"))
		require.ErrorIs(t, r.bindTo(pod, "n"), binder.ErrLocked)
		assert.Equal(t, "spare", r.chosen(pod, "n", "spare"))
		assert.Equal(t, "n", r.chosen(pod, "n"), "with no other choice")

		c.finishStart(stuck)
		pass(time.Millisecond)
		assert.Equal(t, "n", r.chosen(pod, "n", "spare"))
	})
}

func TestBoundPodIsHeldWhileTheInformerIsBehind(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		pod := gpuPod("pod", 600)
		c.put(gpuNode("n", 1), pod)
		r := c.start()
		defer c.holdPodFeed()()
		require.NoError(t, r.bindTo(pod, "n"))
		pass(2 * r.ReservationTimeout)
		assert.Equal(t, 600, r.heldMiB())

		c.remove(pod)
		pass(2 * r.ReservationTimeout)
		assert.Zero(t, r.heldMiB())
	})
}

const chipsToAllocate = "hami.io/Ascend910B3-devices-to-allocate"

// startingUnlocked binds a pod of two containers on node n, and does what Ascend's device plugin does for the first.
func (r *replica) startingUnlocked(c *cluster) *corev1.Pod {
	pod := newPod("pair", texts{"huawei.com/Ascend910B3": "1"})
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "second", Resources: pod.Spec.Containers[0].Resources})
	c.put(pod)
	require.NoError(c.t, r.bindTo(pod, "n"))
	edit(c, pod, func(now *corev1.Pod) { now.Annotations[chipsToAllocate] = ";npu-1,Ascend910B3,65536,0:;" })
	c.unlock("n")
	return pod
}

func mixedNode() *corev1.Node {
	node := gpuNode("n", 1)
	const chip = `{"id":"npu-%d","index":%[1]d,"count":4,"devmem":65536,"devcore":20,"health":true}`
	node.Annotations["hami.io/node-register-Ascend910B3"] = "[" + fmt.Sprintf(chip, 0) + "," + fmt.Sprintf(chip, 1) + "]"
	return node
}

func TestBindWaitsForAPodThatOutlastsItsLock(t *testing.T) {
	usedUp := func(c *cluster, pod *corev1.Pod) {
		edit(c, pod, func(now *corev1.Pod) { now.Annotations[chipsToAllocate] = ";;" })
	}
	for name, tt := range map[string]struct {
		behind, restart bool
		end             func(*cluster, *corev1.Pod)
	}{
		"until its last container has its chips": {end: usedUp},
		"or it is deleted":                       {end: func(c *cluster, pod *corev1.Pod) { c.remove(pod) }},
		"with the informer behind":               {behind: true, end: usedUp},
		"after a restart":                        {restart: true, end: usedUp},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(t *testing.T, c *cluster) {
				next := gpuPod("next", 1)
				c.put(mixedNode(), next)
				r := c.start()
				if tt.behind {
					defer c.holdPodFeed()()
				}
				pair := r.startingUnlocked(c)
				if tt.restart {
					r.stop()
					r = c.start()
				}
				result := r.bindLater(next)
				pass(r.LockWait / 2)
				assert.Empty(t, c.lock())
				tt.end(c, pair)
				assert.NoError(t, <-result)
			})
		})
	}
}

func TestPodThatNeverStartsIsWaitedForNoLongerThanALock(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		next := gpuPod("next", 1)
		c.put(mixedNode(), next)
		r := c.start()
		r.startingUnlocked(c)
		require.Error(t, r.bindTo(next, "n"))
		pass(r.LockTimeout)
		assert.NoError(t, r.bindTo(next, "n"))
	})
}

func TestPodThatOutlastsItsLockIsTheOnlyOneThatAPluginCanFind(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		const bindTime = "hami.io/bind-time"
		pulling, runs := running("pulling", "n", 1), running("runs", "n", 1)
		pulling.Annotations[bindTime], runs.Annotations[bindTime], runs.Status.Phase = "1", "1", corev1.PodRunning
		c.put(mixedNode(), pulling, runs)
		pair := c.start().startingUnlocked(c)
		assert.Contains(t, current(c, pair).Annotations, bindTime)
		assert.NotContains(t, current(c, pulling).Annotations, bindTime)
		assert.Equal(t, runs, current(c, runs))
	})
}

func TestBindWithNoWait(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		first, second := gpuPod("first", 1), gpuPod("second", 1)
		c.put(gpuNode("n", 1), first, second)
		r := c.start(func(config *Config, _ *FrontEnd) { config.LockWait = 0 })
		require.NoError(t, r.bindTo(first, "n"))
		require.Error(t, r.bindTo(second, "n"))
		c.remove(first)
		assert.NoError(t, r.bindTo(second, "n"), "a stale lock is still broken")
	})
}
