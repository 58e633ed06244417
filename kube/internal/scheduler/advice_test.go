//go:build go1.25

package scheduler

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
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

func TestNeverIsJudgedOnEveryNodeThatThePodMayUse(t *testing.T) {
	const heldBack = "it does not fit now, but could on large, which kube-scheduler held back"
	const never = "it never fits the nodes that Kubernetes allows it, even empty"
	for name, tt := range map[string]struct {
		change func(*corev1.Pod, *corev1.Node)
		want   string
	}{
		"held back":    {func(*corev1.Pod, *corev1.Node) {}, heldBack},
		"not selected": {func(p *corev1.Pod, _ *corev1.Node) { p.Spec.NodeSelector = texts{"name": "small"} }, never},
		"cordoned":     {func(_ *corev1.Pod, n *corev1.Node) { n.Spec.Unschedulable = true }, never},
		"tainted":      {func(_ *corev1.Pod, n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a", Effect: "NoSchedule"}} }, never},
		"too little CPU in all": {func(p *corev1.Pod, n *corev1.Node) {
			p.Spec.Containers[0].Resources.Requests, n.Status.Allocatable = amounts(texts{"cpu": "2"}), amounts(texts{"cpu": "1"})
		}, "it never fits this cluster as it stands, even empty"},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(t *testing.T, c *cluster) {
				pod, large := newPod("pod", texts{"nvidia.com/gpu": "2"}), gpuNode("large", 2)
				tt.change(pod, large)
				c.put(gpuNode("small", 1), large, running("old", "large", 1))
				require.Empty(t, c.start().chosen(pod, "small"))
				assert.Regexp(t, "^."+tt.want, fmt.Sprint(c.events(pod, filteringAdvice)))
			})
		})
	}
}

func TestSlowSearchesDoNotHoldUpOthersAdvice(t *testing.T) {
	inCluster(t, func(t *testing.T, _ *cluster) {
		told := make(chan string, 10)
		a := newAdviser(func(ctx context.Context, o offer) string {
			if o.pod.Name != "easy" {
				<-ctx.Done()
			}
			return o.pod.Name
		}, func(_ offer, message string) { told <- message })
		go a.run(t.Context())
		start := time.Now()
		for _, name := range []string{"hard", "hard", "harder", "easy", "easy"} {
			a.ask(offer{pod: gpuPod(name, 1)})
		}
		assert.Equal(t, "easy", <-told)
		assert.Equal(t, 2*(1+adviceRest)*quickSearch, time.Since(start))
		assert.Equal(t, []string{"hard", "harder"}, []string{<-told, <-told})
		pass(adviceInterval)
		assert.Empty(t, told, "each is advised once")
	})
}

func TestAdviceEndsWithItsContext(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.put(gpuNode("n", 1))
		r, o := c.start(), offer{pod: gpuPod("pod", cardMiB+1), nodes: []string{"n"}}
		ctx, cancel := context.WithCancel(t.Context())
		assert.Contains(t, r.findAdvice(ctx, o), "lower nvidia.com/gpumem")
		cancel()
		assert.Empty(t, r.findAdvice(ctx, o), "it has not even a verdict")
	})
}
