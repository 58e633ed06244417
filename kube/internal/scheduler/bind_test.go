//go:build go1.25

package scheduler

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

		result := r.bindLater(second, "n")
		pass(r.LockWait / 2)
		assert.Regexp(t, ",default,first$", c.lockOf("n"))
		c.finishStart(first)
		require.NoError(t, <-result)
		assert.Regexp(t, ",default,second$", c.lockOf("n"))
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
				assert.Equal(t, delivered, c.lockOf("n") != "", "the node is locked")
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
