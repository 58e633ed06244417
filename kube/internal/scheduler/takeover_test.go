//go:build go1.25

package scheduler

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/hami"
)

func (c *cluster) candidate(host string) *replica {
	return c.start(func(_ *Config, front *FrontEnd) {
		front.Election = Lease{Namespace: "system", Name: "lease", Host: host}
	})
}

func (c *cluster) giveLease(host string) {
	leases := c.CoordinationV1().Leases("system")
	_ = leases.Delete(c.t.Context(), "lease", metav1.DeleteOptions{}) // there is none at first
	_, err := leases.Create(c.t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "lease"},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: ptr.To(host + "_1")}}, metav1.CreateOptions{})
	require.NoError(c.t, err)
}

func halfBound(name, node string) *corev1.Pod {
	pod := gpuPod(name, 600)
	pod.Annotations = texts{hami.NodeKey: node, hami.BindPhaseKey: "allocating"}
	return pod
}

func TestOnlyTheLeaderDecides(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1))
		r, pod := c.candidate("first"), gpuPod("pod", 600)
		assert.True(t, r.Ready())
		_, err := r.Decide(t.Context(), pod, []string{"n"})
		require.EqualError(t, err, "this replica is not the leader: the lease system/lease is not held from host first")

		c.giveLease("first")
		assert.Equal(t, "n", r.chosen(pod, "n"))
		c.giveLease("second")
		pass(tick)
		require.ErrorIs(t, r.bindTo(pod, "n"), ErrNotLeader)
		assert.Zero(t, r.heldMiB(), "a reservation ends with its term")
	})
}

func TestDeposedLeaderBindsNothingBeforeItNotices(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		pod := gpuPod("pod", 600)
		c.put(gpuNode("n", 1), pod)
		c.giveLease("first")
		r := c.candidate("first")
		c.giveLease("second")
		require.True(t, r.Leads())
		require.ErrorIs(t, r.bindTo(pod, "n"), ErrNotLeader)
		assert.Empty(t, current(c, pod).Spec.NodeName)
	})
}

func TestNewLeaderCancelsTheBindingOnItsWay(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		pod := gpuPod("pod", 600)
		c.put(gpuNode("n", 1), pod)
		c.giveLease("first")
		first, second := c.candidate("first"), c.candidate("second")
		c.onBinding(func(deliver func() error) error {
			time.Sleep(time.Minute)
			return deliver()
		})
		result := first.bindLater(pod)

		c.giveLease("second")
		assert.Equal(t, "n", second.chosen(gpuPod("rival", 600), "n"))
		assert.Empty(t, c.lock())
		require.Error(t, <-result)
		assert.Empty(t, current(c, pod).Spec.NodeName)
		assert.Zero(t, first.heldMiB())
	})
}

func TestNewLeaderWaitsForAnInformerThatIsBehind(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1))
		r, rival := c.candidate("first"), gpuPod("rival", 600)
		resume := c.holdPodFeed()
		c.put(running("unseen", "n", 600))
		c.giveLease("first")
		_, err := r.Decide(t.Context(), rival, []string{"n"})
		require.ErrorIs(t, err, errCatchingUp)

		resume()
		assert.Empty(t, r.chosen(rival, "n"))
	})
}

func TestNewLeaderDoesNotWaitForAPodThatHasGone(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		r, unseen := c.candidate("first"), running("unseen", "n", 600)
		defer c.holdPodFeed()()
		c.put(unseen)
		c.giveLease("first")
		pass(2 * tick)
		require.False(t, r.Leads())
		c.remove(unseen)
		pass(tick)
		assert.True(t, r.Leads())
	})
}

func TestTakeoverLeavesAnotherSchedulersNodesAlone(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		ours, theirs := halfBound("ours", "a"), halfBound("theirs", "b")
		c.put(gpuNode("a", 1), gpuNode("b", 1), ours, theirs)
		c.start(func(config *Config, _ *FrontEnd) { config.NodeSelector = labels.SelectorFromSet(texts{"name": "a"}) })
		assert.Empty(t, current(c, ours).Annotations)
		assert.Equal(t, theirs, current(c, theirs))
	})
}

func TestPodThatCannotBeWrittenOnlyDelaysATakeover(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1), halfBound("forged", "n"))
		c.PrependReactor("patch", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewForbidden(podsResource.GroupResource(), "forged", errors.New("a policy forbids it"))
		})
		r := c.start()
		assert.False(t, r.Leads())
		pass(stubbornAfter)
		assert.True(t, r.Leads())
	})
}
