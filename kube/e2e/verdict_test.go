//go:build e2e && linux

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	rounds, podsPerRound, nodesPerRound = 5, 60, 6
	hostname, zone                      = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
	adapter, hugePages                  = "example.com/nic", "hugepages-2Mi"
)

// fixtures are what the random pods name. The namespace limited has defaults and quotas, and priority 0 preempts nobody.
const fixtures = `
{apiVersion: v1, kind: Namespace, metadata: {name: gold, labels: {tier: gold}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: limited}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults, namespace: limited}, spec: {limits: [{type: Container, default: {memory: 24Gi}}]}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: batch}, value: 0}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox, overhead: {podFixed: {cpu: 4}}}`

// TestExplainGivesKubernetesVerdict asks explain about random pods, creates each, and compares what became of it.
// Those that are bound stay, and bear on the next.
func TestExplainGivesKubernetesVerdict(t *testing.T) {
	apply := exec.Command(filepath.Join(plane.bin, "kubectl"), "--kubeconfig", filepath.Join(plane.dir, "admin"), "--cache-dir", t.TempDir(), "apply", "-f", "-")
	apply.Stdin = strings.NewReader(fixtures)
	_, err := output(apply)
	require.NoError(t, err)

	bound, refused := map[string]int{}, map[string]int{}
	for round := range rounds {
		agreed := t.Run(fmt.Sprint("seed ", round), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(uint64(round), 0))}
			c := d.cluster(t)
			plugin, started := c.startPlugin(), 0
			c.schedule()
			for i := range podsPerRound {
				pod, mixed := d.pod(fmt.Sprint("pod-", i), round*podsPerRound+i)
				refusal := c.compareVerdicts(pod)
				if refusal == "" {
					started++
					plugin.awaitStarted(started)
				}
				for _, rule := range mixed {
					if refusal == "" {
						bound[rule.name]++
					} else if strings.Contains(refusal, rule.refusal) {
						refused[rule.name]++
					}
				}
			}
		})
		require.True(t, agreed)
	}
	for _, rule := range podRules {
		t.Logf("%-28s %3d bound, %3d refused for it", rule.name, bound[rule.name], refused[rule.name])
		assert.Positive(t, bound[rule.name], "no pod with %s was bound", rule.name)
		assert.Positive(t, refused[rule.name], "no pod was refused for %s", rule.name)
	}
}

// compareVerdicts returns Kubernetes' words if it refuses the pod.
func (c cluster) compareVerdicts(pod *corev1.Pod) (refusal string) {
	c.Helper()
	said, status, evidence := c.explainWithRules(pod)
	stored, err := pods(pod.Namespace).Create(c.Context(), pod, metav1.CreateOptions{})
	switch {
	case err != nil && strings.Contains(err.Error(), "quota"):
		require.Equal(c, 1, status, "%v\n%s", err, evidence)
		require.Contains(c, evidence, "ResourceQuota", err)
		return err.Error()
	case err != nil:
		require.Equal(c, 2, status, "%v\n%s", err, evidence)
		return err.Error()
	}
	require.NotEqual(c, 2, status, "the API server took it\n%s", evidence)
	require.NotContains(c, evidence, "ResourceQuota ", "the API server took it")
	got := c.awaitDecision(stored)
	require.Equal(c, said.Node, got.Spec.NodeName, "%v\n%s", got.Status.Conditions, evidence)
	require.Equal(c, isBound(got), status == 0, evidence)
	if isBound(got) {
		return ""
	}
	c.delete(got)
	return got.Status.Conditions[0].Message
}

func (c cluster) explainWithRules(pod *corev1.Pod) (_ verdict, status int, evidence string) {
	c.Helper()
	var input bytes.Buffer
	for _, resource := range []string{"nodes", "pods", "namespaces", "resourcequotas", "limitranges"} {
		list, err := admin.Get().Resource(resource).SetHeader("Accept", "application/json").DoRaw(c.Context())
		require.NoError(c, err)
		input.Write(list)
	}
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	manifest, err := json.Marshal(pod)
	require.NoError(c, err)
	input.Write(manifest)

	run := exec.CommandContext(c.Context(), plane.command, "explain", pod.Namespace+"/"+pod.Name, "-f", "-", "-o", "json")
	run.Stdin = &input
	text, err := run.Output()
	var out struct{ Pods []verdict }
	require.NoError(c, json.Unmarshal(text, &out), fmt.Sprint(err))
	require.Len(c, out.Pods, 1, "%s", text)
	return out.Pods[0], run.ProcessState.ExitCode(), fmt.Sprintf("%s\n%s", manifest, text)
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) upTo(most int, unit string) string { return fmt.Sprint(1+d.IntN(most), unit) }

func (d dice) nodeName() string { return fmt.Sprintf("node-%03d", d.IntN(nodesPerRound)) }

// cluster has nodes that differ in all that the rules read, each with a pod that is being resized and one that shuns others.
func (d dice) cluster(t *testing.T) cluster {
	t.Helper()
	nodes := gpuNodes(nodesPerRound, 2)
	var residents []*corev1.Pod
	for i, n := range nodes {
		maps.Copy(n.Status.Allocatable, resources(texts{"cpu": "24", "memory": "64Gi", "ephemeral-storage": "100Gi", "pods": pick(d, "7", "110", "110")}))
		if !d.oneIn(4) {
			maps.Copy(n.Status.Allocatable, resources(texts{adapter: d.upTo(3, ""), hugePages: d.upTo(3, "Gi")}))
		}
		if i > 0 {
			n.Labels[zone] = pick(d, "east", "west")
		}
		residents = append(residents, d.resident("resized-", n.Name), d.resident("shunning-", n.Name))
	}
	nodes[1].Spec.Taints = []corev1.Taint{{Key: "team", Value: "a", Effect: corev1.TaintEffectNoSchedule}}
	c := newCluster(t, nodes...)
	t.Cleanup(func() {
		for _, namespace := range []string{"gold", "limited"} {
			for _, resource := range []string{"pods", "resourcequotas"} {
				require.NoError(t, admin.Delete().Namespace(namespace).Resource(resource).Body(&atOnce).Do(context.Background()).Error())
			}
		}
	})
	for i := 0; i < len(residents); i += 2 {
		resized, shunning := residents[i], residents[i+1]
		resized.Spec.Containers[0].Resources.Requests = resources(texts{"cpu": pick(d, "2", "14")})
		shunning.Spec.Containers[0].Ports = []corev1.ContainerPort{d.port()}
		shun(shunning, d.term(texts{"role": "noisy"}))
		c.createAll(resized, shunning)
		c.patch(resized, fmt.Sprintf(`{"status":{"containerStatuses":[{"name":"main","resources":{"requests":{"cpu":%q}},"allocatedResources":{"cpu":%q}}],
			"conditions":[{"type":"PodResizePending","status":"True","reason":%q}]}}`, pick(d, "1", "12"), pick(d, "1", "8"), pick(d, "Deferred", "Infeasible")), "status")
	}
	c.enforce("all", texts{"requests.nvidia.com/gpu": "9", "limits.memory": "200Gi"}, corev1.ResourceQuotaSpec{})
	c.enforce("timed", texts{"requests.cpu": "3"}, corev1.ResourceQuotaSpec{Scopes: []corev1.ResourceQuotaScope{"Terminating"}})
	c.enforce("batch", texts{"pods": "1"}, corev1.ResourceQuotaSpec{ScopeSelector: &corev1.ScopeSelector{
		MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{ScopeName: "PriorityClass", Operator: "In", Values: []string{"batch"}}}}})
	return c
}

func (d dice) resident(prefix, node string) *corev1.Pod {
	pod := newPod(prefix+node, nil)
	pod.Namespace, pod.Labels, pod.Spec.NodeName = pick(d, "default", "default", "gold"), d.labels(), node
	return unreviewed(pod)
}

// enforce creates a quota, and starts its status as the controller manager would.
func (c cluster) enforce(name string, hard texts, spec corev1.ResourceQuotaSpec) {
	c.Helper()
	spec.Hard = resources(hard)
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	require.NoError(c, admin.Post().Namespace("limited").Resource("resourcequotas").Body(quota).Do(c.Context()).Into(quota))
	for key := range hard {
		hard[key] = "0"
	}
	quota.Status = corev1.ResourceQuotaStatus{Hard: spec.Hard, Used: resources(hard)}
	require.NoError(c, admin.Put().Namespace("limited").Resource("resourcequotas").Name(name).SubResource("status").Body(quota).Do(c.Context()).Error())
}

func (d dice) labels() texts {
	return texts{"app": pick(d, "web", "db", "cache"), "rev": pick(d, "1", "2")}
}

func (d dice) port() corev1.ContainerPort {
	number := pick[int32](d, 8000, 8000, 8001)
	return corev1.ContainerPort{ContainerPort: number, HostPort: number, HostIP: pick(d, "", "10.0.0.1", "10.0.0.2"), Protocol: pick[corev1.Protocol](d, "", "TCP", "UDP")}
}

// term picks pods by the labels, or else by their app in one of several ways.
func (d dice) term(labels texts) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: pick(d, hostname, hostname, zone), LabelSelector: &metav1.LabelSelector{MatchLabels: labels}}
	if labels == nil {
		term.LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: pick[metav1.LabelSelectorOperator](d, "In", "In", "NotIn"), Values: []string{d.labels()["app"]}}}
	} else if d.oneIn(2) {
		term.NamespaceSelector = &metav1.LabelSelector{}
	}
	return term
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	return pod.Spec.Affinity
}

func seek(pod *corev1.Pod, terms ...corev1.PodAffinityTerm) {
	affinityOf(pod).PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
}

func shun(pod *corev1.Pod, terms ...corev1.PodAffinityTerm) {
	affinityOf(pod).PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
}

func limit(pod *corev1.Pod, amounts texts) {
	maps.Copy(pod.Spec.Containers[0].Resources.Limits, resources(amounts))
}

func initContainer(name string, sidecar bool, requests texts) corev1.Container {
	c := corev1.Container{Name: name, Image: "none", Resources: corev1.ResourceRequirements{Requests: resources(requests)}}
	if sidecar {
		c.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
	}
	return c
}

// pod mixes the rule whose turn it is with up to two others. Most pods are held to one node, where each rule decides.
func (d dice) pod(name string, turn int) (*corev1.Pod, []podRule) {
	pod := newPod(name, texts{"nvidia.com/gpumem": "1000"})
	pod.Namespace, pod.Labels = pick(d, "default", "default", "gold"), d.labels()
	if !d.oneIn(4) {
		pod.Spec.NodeSelector = texts{hostname: d.nodeName()}
	}
	if !d.oneIn(4) {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	var mixed []podRule
	others := d.Perm(len(podRules))[:pick(d, 0, 1, 1, 2)]
	for i, rule := range podRules {
		if i == turn%len(podRules) || slices.Contains(others, i) {
			rule.add(d, pod)
			mixed = append(mixed, rule)
		}
	}
	return pod, mixed
}

type podRule struct {
	// refusal is among Kubernetes' words when the rule refuses a pod.
	name, refusal string
	add           func(dice, *corev1.Pod)
}

var podRules = []podRule{
	{"an extended resource", "Insufficient " + adapter, func(d dice, p *corev1.Pod) { limit(p, texts{adapter: d.upTo(2, "")}) }},
	{"huge pages", "Insufficient " + hugePages, func(d dice, p *corev1.Pod) { limit(p, texts{hugePages: d.upTo(2, "Gi"), "memory": "1Gi"}) }},
	{"storage", "Insufficient ephemeral-storage", func(d dice, p *corev1.Pod) { limit(p, texts{"ephemeral-storage": d.upTo(12, "0Gi")}) }},
	{"CPU beside a resize", "Insufficient cpu", func(d dice, p *corev1.Pod) { limit(p, texts{"cpu": d.upTo(20, "")}) }},
	{"a pod-level limit", "Insufficient memory", func(d dice, p *corev1.Pod) {
		p.Spec.Resources = &corev1.ResourceRequirements{Limits: resources(texts{"memory": d.upTo(9, "0Gi")})}
	}},
	{"overhead", "Insufficient cpu", func(d dice, p *corev1.Pod) {
		p.Spec.RuntimeClassName, p.Spec.Overhead = ptr.To("sandbox"), resources(texts{"cpu": "4"})
		limit(p, texts{"cpu": d.upTo(12, "")})
	}},
	{"sidecars", "Insufficient ephemeral-storage", func(d dice, p *corev1.Pod) {
		for _, name := range []string{"first", "second", "third"} {
			p.Spec.InitContainers = append(p.Spec.InitContainers, initContainer(name, d.oneIn(2), texts{"ephemeral-storage": d.upTo(6, "0Gi")}))
		}
	}},
	{"a host port", "free ports", func(d dice, p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{d.port()} }},
	{"the host's network", "free ports", func(d dice, p *corev1.Pod) {
		proxy := initContainer("proxy", !d.oneIn(3), nil)
		proxy.Ports = []corev1.ContainerPort{{ContainerPort: 8000, Protocol: "TCP"}}
		p.Spec.HostNetwork, p.Spec.InitContainers, p.Spec.Containers[0].Ports = true, append(p.Spec.InitContainers, proxy), nil
	}},
	{"pod affinity", "pod affinity rules", func(d dice, p *corev1.Pod) {
		seek(p, []corev1.PodAffinityTerm{d.term(nil), d.term(nil)}[:1+d.IntN(2)]...)
	}},
	{"affinity to its own kind", "pod affinity rules", func(d dice, p *corev1.Pod) {
		p.Labels["gang"] = "one"
		seek(p, d.term(texts{"gang": "one"}))
	}},
	{"pod anti-affinity", "match pod anti-affinity rules", func(d dice, p *corev1.Pod) { shun(p, d.term(nil)) }},
	{"others' anti-affinity", "existing pods anti-affinity rules", func(_ dice, p *corev1.Pod) { p.Labels["role"] = "noisy" }},
	{"namespaces in a term", "affinity rules", func(d dice, p *corev1.Pod) {
		term := d.term(nil)
		if d.oneIn(3) {
			term.Namespaces = []string{pick(d, "default", "gold")}
		} else {
			term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: pick(d, texts{"tier": "gold"}, texts{"kubernetes.io/metadata.name": "default"})}
		}
		pick(d, seek, shun)(p, term)
	}},
	{"label keys in a term", "affinity rules", func(d dice, p *corev1.Pod) {
		term := d.term(nil)
		*pick(d, &term.MatchLabelKeys, &term.MismatchLabelKeys) = []string{"rev", "absent"}
		pick(d, seek, shun)(p, term)
	}},
	{"a quota", "exceeded quota: all", func(d dice, p *corev1.Pod) {
		p.Namespace = "limited"
		limit(p, pick(d, nil, texts{"nvidia.com/gpu": "2"}))
	}},
	{"a quota on timed pods", "quota: timed", func(d dice, p *corev1.Pod) {
		p.Namespace, p.Spec.ActiveDeadlineSeconds = "limited", ptr.To[int64](600)
		limit(p, pick(d, nil, texts{"cpu": "1500m"}, texts{"cpu": "2"}))
	}},
	{"a quota on a class", "exceeded quota: batch", func(_ dice, p *corev1.Pod) { p.Namespace, p.Spec.PriorityClassName = "limited", "batch" }},
	{"a request beside its limit", "must be equal", func(d dice, p *corev1.Pod) {
		p.Spec.Containers[0].Resources.Requests = resources(texts{"nvidia.com/gpumem": pick(d, "1k", "1k", "900")})
	}},
	{"a privileged container", "privileged", func(d dice, p *corev1.Pod) {
		p.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: ptr.To(d.oneIn(3))}
	}},
}
