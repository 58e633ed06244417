package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainGivesKubernetesOwnVerdict(t *testing.T) {
	asks := containers("nvidia.com/gpu: 1, nvidia.com/gpumem: 2000")
	p, a := doc{kind: "Pod", name: "p", spec: asks}, node("a").with(doc{status: "allocatable: {cpu: 4, nvidia.com/gpu: 10}"})
	for _, tt := range []struct {
		input  string
		status int
		says   []string
	}{
		{cluster(a, p, doc{kind: "ResourceQuota", name: "q", spec: "hard: {requests.nvidia.com/gpu: 2}", status: "used: {requests.nvidia.com/gpu: 2}"}),
			1, []string{"held back", "the API server will refuse it: ResourceQuota q has 2 of its 2 requests.nvidia.com/gpu used"}},
		{cluster(a, p, doc{kind: "ResourceQuota", name: "q", spec: "hard: {pods: many}"}), 0, []string{`resourcequota default/q: spec.hard[pods] is "many"`}},
		{cluster(a, p.with(doc{metadata: "labels: {hami.io/webhook: ignore}"})),
			1, []string{"asks for 1 NVIDIA card", "the node offers no nvidia.com/gpumem", "sends it to the default scheduler"}},
		{cluster(doc{kind: "Node", name: "stock", status: "allocatable: {nvidia.com/gpu: 4}"},
			doc{kind: "Pod", name: "p", metadata: "labels: {hami.io/webhook: ignore}", spec: containers("nvidia.com/gpu: 2")}), 0, []string{"fits on stock", "1 more copy"}},
		{cluster(a, doc{kind: "Pod", name: "p", spec: strings.Replace(asks, "limits:", "requests: {nvidia.com/gpumem: 1000}, limits:", 1)}),
			2, []string{`requests[nvidia.com/gpumem] is "1000", want its limit, 2000`}},
		{cluster(node("a").with(doc{status: "allocatable: {nvidia.com/gpu: 2}"}), p), 0, []string{"1 more copy would fit"}},
		{cluster(a, p.with(doc{spec: "volumes: [{name: data, persistentVolumeClaim: {}}]"})), 0, []string{"Not checked", "its volumes (data)"}},
		{cluster(a, p, doc{kind: "LimitRange", name: "d", spec: "limits: [{type: Container, default: {cpu: 8}}]"}), 1, []string{"NodeInsufficientCPU", "never fits"}},
	} {
		got := accelfit(tt.input, "explain p -f -")
		assert.Equal(t, tt.status, got.status, got.out)
		for _, text := range tt.says {
			assert.Contains(t, got.prose(), text)
		}
	}
}

func TestANodeThatOtherPodsCloseIsNotClosedForGood(t *testing.T) {
	full := cluster(node("a").with(doc{status: "allocatable: {pods: 1}"}), running("r", "a", 9000), doc{kind: "Node", name: "no-cards"})
	assert.EqualValues(t, "not-now", explainOne(t, full+pending("p", 5000).String(), "").Verdict)
	assert.EqualValues(t, "never", explainOne(t, full+pending("p", 20000).String(), "").Verdict)
}

func TestAdviceSparesThePodThatAffinityNeeds(t *testing.T) {
	const affinity = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}"
	input := cluster(node("a").with(doc{metadata: "labels: {zone: z}"}), running("db", "a", 6000).with(doc{metadata: "labels: {app: db}"}),
		running("x", "a", 2000), running("y", "a", 2000), pending("p", 4000).with(doc{spec: affinity}))
	var evicted []string
	for _, advice := range explainOne(t, input, "").Advice {
		evicted = append(evicted, advice.Evict...)
	}
	assert.Equal(t, []string{"default/x", "default/y"}, evicted)
}

func TestAConditionOnAffinityHoldsOnlyWhileWeCannotCheckIt(t *testing.T) {
	input := cluster(node("a").with(doc{metadata: "labels: {zone: z}"}), running("far/r", "a", 1), pending("p", 1).with(doc{
		spec: "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: zone, labelSelector: {}, namespaceSelector: {matchLabels: {tier: gold}}}]}}",
		status: `conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available: 1 node(s) didn't match pod anti-affinity rules."}]`}))
	assert.EqualValues(t, "held", explainOne(t, input, "").Verdict)
	assert.EqualValues(t, "fits", explainOne(t, input+cluster(doc{kind: "Namespace", name: "far"}), "").Verdict)
	assert.Empty(t, explainOne(t, input+cluster(doc{kind: "Namespace", name: "far", metadata: "labels: {tier: gold}"}), "").Fit)
}

func TestARunningPodsUnreadableAmountClosesItsNode(t *testing.T) {
	output, status := explainJSON(t, cluster(node("a"), doc{kind: "Pod", name: "r", metadata: "uid: r", spec: "nodeName: a, " + containers("x.io/nic: two")}, pending("p", 1)), "")
	assert.Equal(t, 1, status)
	assert.Contains(t, strings.Join(output.Warnings, ""), `pod default/r: a container's resources.limits[x.io/nic] is "two"`)
}
