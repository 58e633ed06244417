//go:build go1.25

package scheduler

import (
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

func TestDecide(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("a", 1), gpuNode("b", 1), running("old", "b", 300))
		r := c.start()
		fits, unfit := gpuPod("fits", 700), gpuPod("unfit", cardMiB+1)
		const invalid = `pod default/invalid: spec.containers[0].resources.limits[nvidia.com/gpucores] is "101", want a whole number of percent from 0 to 100`
		for _, tt := range []struct {
			pod  *corev1.Pod
			want Decision
		}{
			{newPod("plain", nil), Decision{Nodes: []string{"a", "b", "c"}, result: "no_cards"}},
			{fits, Decision{Nodes: []string{"b"}, result: "fit"}},
			{gpuPod("old", 300), Decision{Nodes: []string{"b"}, result: "already_bound"}},
			{unfit, Decision{result: "unfit", Refused: texts{"a": "1/1 CardInsufficientMemory", "b": "1/1 CardInsufficientMemory", "c": "node unregistered"}}},
			{newPod("invalid", texts{"nvidia.com/gpucores": "101"}), Decision{result: "invalid", Refused: texts{"a": invalid, "b": invalid, "c": invalid}}},
		} {
			got, err := r.Decide(t.Context(), tt.pod, []string{"a", "b", "c"})
			require.NoError(t, err)
			assert.Equal(t, tt.want, got)
			assert.Equal(t, 1, int(testutil.ToFloat64(r.Metrics.Decisions.WithLabelValues(tt.want.result))))
		}
		assert.Equal(t, 1000, r.heldMiB())
		assert.Equal(t, []string{"find fit node(b), 1 nodes not fit, 2 nodes fit(a:0.00,b:4.00)"}, c.events(fits, filteringSucceed))
		assert.Equal(t, []string{"1 nodes node unregistered(c)", "2 nodes CardInsufficientMemory(a,b)", "no available node, 3 nodes do not meet"},
			c.events(unfit, filteringFailed))
	})
}

func TestExpiredReservationWakesThePodThatItKeptOut(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1))
		r := c.start()
		require.Equal(t, "n", r.chosen(gpuPod("first", 600), "n"))
		require.Empty(t, r.chosen(gpuPod("second", 600), "n"))
		assert.Empty(t, r.wakes())
		pass(r.ReservationTimeout)
		assert.Equal(t, []string{"second"}, r.wakes())
		assert.Zero(t, r.heldMiB())
	})
}

func TestNodeThatLeavesTheSelectorIsNotUsed(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		node := gpuNode("n", 1)
		c.put(node)
		r := c.start(func(config *Config, _ *FrontEnd) { config.NodeSelector = labels.SelectorFromSet(texts{"name": "n"}) })
		assert.Equal(t, "n", r.chosen(gpuPod("pod", 1), "n"))
		node.Labels = nil
		c.put(node)
		assert.Empty(t, r.chosen(gpuPod("pod", 1), "n"))
	})
}

func TestTryLeavesNoTrace(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("full", 1), running("old", "full", 600))
		r := c.start()
		c.ClearActions()
		got, err := r.Try(t.Context(), gpuPod("pod", 600), []corev1.Node{*gpuNode("full", 1), *gpuNode("template", 1)})
		require.NoError(t, err)
		assert.Equal(t, Decision{Nodes: []string{"template"}, Refused: texts{"full": "1/1 CardInsufficientMemory"}, result: "dry_run"}, got)
		assert.Equal(t, 600, r.heldMiB())
		assert.Empty(t, c.Actions())
	})
}

// kube-scheduler builds its plugins first, starts its informers later, and reads the same objects.
func TestSharedInformers(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		node, pod := gpuNode("n", 1), gpuPod("pod", 400)
		node.Status.NodeInfo.Architecture = "arm64"
		c.put(node, pod, running("old", "n", 600))
		r := c.start(func(_ *Config, front *FrontEnd) {
			front.Informers = Informers{
				Nodes:  cache.NewSharedInformer(front.Client.Nodes(), &corev1.Node{}, resync),
				Quotas: cache.NewSharedInformer(front.Client.Quotas(), &corev1.ResourceQuota{}, resync),
				Pods:   cache.NewSharedInformer(front.Client.Pods(), &corev1.Pod{}, resync),
			}
		})
		_, err := r.Decide(t.Context(), pod, []string{"n"})
		require.ErrorIs(t, err, errCatchingUp)
		assert.False(t, r.Ready())

		for _, informer := range []cache.SharedInformer{r.Informers.Pods, r.Informers.Quotas, r.Informers.Nodes} {
			go informer.RunWithContext(t.Context())
		}
		assert.Empty(t, r.chosen(gpuPod("large", 401), "n"))
		require.NoError(t, r.bindTo(pod, "n"))
		synctest.Wait()
		assert.Equal(t, []any{current(c, node)}, r.Informers.Nodes.GetStore().List())
	})
}

func TestScoringWeightsGetANote(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1))
		pod := gpuPod("pod", 1)
		pod.Annotations = texts{"hami.io/device-scoring-weights": "slot=1,core=1,memory=3"}
		assert.Equal(t, "n", c.start().chosen(pod, "n"))
		assert.Regexp(t, "^hami.io/device-scoring-weights is not honoured", c.events(pod, annotationIgnored)[0])
	})
}
