//go:build e2e && linux

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// testTheCommandAgrees asks explain about each pod, then creates it, and compares what became of it.
func testTheCommandAgrees(t *testing.T) {
	// Every policy is here once at least. Each pair costs a kube-scheduler of its own.
	for _, pair := range [][2]string{
		{"binpack", "mutex"}, {"spread", "topology-aware"}, {"least-fragmentation", "binpack"}, {"binpack", "spread"},
	} {
		t.Run(pair[0]+" nodes and "+pair[1]+" cards", func(t *testing.T) {
			compare(t, "--node-scheduler-policy="+pair[0], "--gpu-scheduler-policy="+pair[1])
		})
	}
}

func compare(t *testing.T, policies ...string) {
	t.Helper()
	c := unevenCluster(t)
	plugin := c.startPlugin()
	c.schedule(policies...)
	placed := 0
	for _, pod := range newcomers() {
		want := c.explain(pod, policies)
		got := c.awaitDecision(c.create(pod))
		require.Equal(t, want.Node, got.Spec.NodeName, pod.Name)
		assert.Equal(t, "node unregistered", want.Unfit["a-stopped"], pod.Name)
		if isBound(got) {
			assert.Equal(t, want.Annotations[allocatedKey], got.Annotations[allocatedKey], pod.Name)
			placed++
			plugin.awaitStarted(placed)
			continue
		}
		message := c.awaitEvents(got, "FailedScheduling", 1)[0]
		for _, cause := range want.causes() {
			assert.Contains(t, message, cause, pod.Name)
		}
	}
	assert.Equal(t, len(newcomers())-1, placed, "one pod is too large")
}

// unevenCluster has nodes whose cards are alike, and which differ in the CPU and memory that they have left.
func unevenCluster(t *testing.T) cluster {
	t.Helper()
	node := func(name string, allocatable texts) *corev1.Node {
		n := gpuNode(name, 4)
		n.Annotations["hami.io/node-nvidia-score"] = fmt.Sprintf(`[{"uuid":"%s-1","score":{"%[1]s-3":200}}]`, name)
		maps.Copy(n.Status.Allocatable, resources(allocatable))
		return n
	}
	c := newCluster(t, node("a-stopped", texts{"nvidia.com/gpu": "0"}), node("b-few-cpus", texts{"cpu": "12"}),
		node("c-hosts-a-database", nil), node("d-little-memory", texts{"memory": "48Gi"}), node("e-roomy", texts{"nvidia.com/gpu": "40"}))
	database := unreviewed(newPod("database", texts{"cpu": "110", "memory": "100Gi"}))
	database.Spec.NodeName = "c-hosts-a-database"
	c.createAll(database, withHost(placedByHAMi("old-0", "a-stopped", 30000), 8, 32), withHost(placedByHAMi("old-1", "e-roomy", 4000), 8, 32))
	return c
}

func withHost(pod *corev1.Pod, cpus, gib int) *corev1.Pod {
	pod.Spec.Containers[0].Resources.Requests = resources(texts{"cpu": fmt.Sprint(cpus), "memory": fmt.Sprint(gib, "Gi")})
	return pod
}

func newcomers() []*corev1.Pod {
	return []*corev1.Pod{
		withHost(gpuPod("hungry", 38000), 10, 40),
		withHost(gpuPod("light", 8000), 1, 1),
		withHost(newPod("pair", texts{"nvidia.com/gpu": "2", "nvidia.com/gpumem": "20000"}), 8, 16),
		withHost(newPod("whole", texts{"nvidia.com/gpu": "1"}), 2, 4),
		withHost(newPod("defaulted", texts{"nvidia.com/gpumem": "12000"}), 4, 30),
		withHost(gpuPod("too-large", cardMiB+1), 16, 1),
		withHost(gpuPod("last", 30000), 1, 1),
	}
}

// verdict is the part of explain's JSON that a scheduler's work can be compared with.
type verdict struct {
	Node               string
	Unfit, Annotations texts
}

// explain runs the command on the cluster as it stands, and the pod's manifest.
func (c cluster) explain(pod *corev1.Pod, flags []string) verdict {
	c.Helper()
	var input bytes.Buffer
	for _, resource := range []string{"nodes", "pods"} {
		list, err := admin.Get().Resource(resource).SetHeader("Accept", "application/json").DoRaw(c.Context())
		require.NoError(c, err)
		input.Write(list)
	}
	manifest := *pod
	manifest.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	require.NoError(c, json.NewEncoder(&input).Encode(manifest))

	run := exec.CommandContext(c.Context(), plane.command, slices.Concat([]string{"explain", pod.Name, "-f", "-", "-o", "json"}, flags)...)
	run.Stdin = &input
	text, err := run.Output()
	require.Contains(c, []int{0, 1}, run.ProcessState.ExitCode(), "%v: %s", err, text)
	var out struct{ Pods []verdict }
	require.NoError(c, json.Unmarshal(text, &out))
	require.Len(c, out.Pods, 1)
	return out.Pods[0]
}

// causes counts the nodes under each reason, as kube-scheduler's event does.
func (v verdict) causes() (causes []string) {
	inKubernetes := texts{"NodeInsufficientCPU": "Insufficient cpu", "NodeInsufficientMemory": "Insufficient memory"}
	counts := map[string]int{}
	for _, text := range v.Unfit {
		counts[cmp.Or(inKubernetes[text], text)]++
	}
	for text, count := range counts {
		causes = append(causes, fmt.Sprint(" ", count, " ", text))
	}
	return causes
}
