//go:build e2e && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TestExplainForeseesThePlugin asks explain about random gangs and pods, creates each, and compares their nodes and their victims.
func TestExplainForeseesThePlugin(t *testing.T) {
	usePlugin(t)
	nodes := gpuNodes(4, 1)
	for i, n := range nodes {
		n.Labels["rack"] = fmt.Sprint(i / 2)
	}
	c := newCluster(t, nodes...)
	c.definePodGroups()
	c.startPlugin()
	c.schedule()
	d, seen := dice{rand.New(rand.NewPCG(1, 0))}, map[string]int{}
	const arrivals = 16
	for i := range arrivals {
		pods := c.arrival(d, fmt.Sprint("g", i), i >= arrivals/2)
		fate := c.compareFates(pods)
		if len(pods) > 1 {
			fate = "a gang " + fate
		}
		seen[fate]++
	}
	t.Log(seen)
	for _, fate := range []string{"preempts", "a gang starts", "a gang waits", "a gang preempts"} {
		assert.Positive(t, seen[fate], fate)
	}
}

// arrival is a pod alone, or the members of a PodGroup that it creates.
func (c cluster) arrival(d dice, name string, isUrgent bool) []*corev1.Pod {
	c.Helper()
	mib, apart := pick(d, 10000, 15000, 25000), d.oneIn(3)
	pods := members(name, pick(d, 1, 2, 2, 3))
	for _, pod := range pods {
		pod.Spec.Containers = gpuPod(pod.Name, mib).Spec.Containers
		if isUrgent {
			urgent(pod)
		}
		if len(pods) == 1 {
			pod.Labels = nil
		} else if apart {
			shunEachOther(pod)
		}
	}
	if len(pods) > 1 {
		c.group(name, len(pods), pick(d, "", "accelfit/required-topology: rack"))
	}
	return pods
}

type foresight struct {
	Node       string
	Preemption *struct {
		Victims []struct{ Pod string }
		Nodes   []string
	}
}

// compareFates leaves the pods running if they can, and deletes them otherwise.
func (c cluster) compareFates(pods []*corev1.Pod) (fate string) {
	c.Helper()
	said, evidence := c.foresee(pods)
	c.createAll(pods...)
	switch plan := said[0].Preemption; {
	case said[0].Node != "":
		for i, node := range c.awaitNodes(pods) {
			require.Equal(c, said[i].Node, node, evidence)
		}
		return "starts"
	case plan != nil:
		c.awaitMessage(pods[0], "Preempting", "it evicts")
		var victims []string
		for _, victim := range plan.Victims {
			victims = append(victims, strings.TrimPrefix(victim.Pod, "default/"))
		}
		c.endVictims(victims...)
		require.Equal(c, plan.Nodes, slices.Compact(slices.Sorted(slices.Values(c.awaitNodes(pods)))), evidence)
		return "preempts"
	default:
		await(c, "preemption has been weighed", func() bool {
			return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
				return strings.Contains(fmt.Sprint(c.get(pod).Status.Conditions), "lower priority")
			})
		})
		c.noneBound(pods)
		require.Empty(c, c.victims(), evidence)
		c.deleteAll(pods)
		return "waits"
	}
}

func (c cluster) foresee(pods []*corev1.Pod) (_ []foresight, evidence string) {
	c.Helper()
	var input bytes.Buffer
	for _, path := range []string{"/api/v1/nodes", "/api/v1/pods", "/apis/scheduling.k8s.io/v1/priorityclasses", groupsPath} {
		list, err := admin.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(c.Context())
		require.NoError(c, err)
		input.Write(list)
	}
	for _, pod := range pods {
		pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
		require.NoError(c, json.NewEncoder(&input).Encode(pod))
	}
	run := exec.CommandContext(c.Context(), plane.command, "explain", "-f", "-", "-o", "json")
	run.Stdin = &input
	text, err := run.Output()
	var out struct{ Pods []foresight }
	require.NoError(c, json.Unmarshal(text, &out), fmt.Sprint(err))
	require.Len(c, out.Pods, len(pods), "%s", text)
	return out.Pods, string(text)
}
