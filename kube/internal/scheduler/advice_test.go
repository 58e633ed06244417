//go:build go1.25

package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAdviceSparesThePodsOwnJob(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		peer, pod := running("peer", "a", cardMiB), gpuPod("new", cardMiB)
		peer.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Name: "train"}}
		pod.OwnerReferences = peer.OwnerReferences
		c.put(gpuNode("a", 1), gpuNode("b", 1), peer, running("x", "b", cardMiB/2), running("y", "b", cardMiB/2))
		require.Empty(t, c.start().chosen(pod, "a", "b"))
		pass(time.Second)
		assert.Equal(t, []string{"it does not fit now, but would if other pods ended: wait for or evict default/x, default/y, to fit on b"}, c.events(pod, filteringAdvice))
	})
}
