package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExplainPicksItsPods(t *testing.T) {
	deployment := doc{kind: "Deployment", name: "web", spec: "template: {spec: {" + containers("nvidia.com/gpumem: 1") + "}}, "}
	live := deployment.with(doc{metadata: "uid: d, "})
	replica := running("web-5f-x", "a", 1).with(doc{metadata: "ownerReferences: [{kind: ReplicaSet, name: web-5f}], "})
	generated := doc{kind: "Pod", metadata: "generateName: job-, ", spec: containers("nvidia.com/gpumem: 1")}
	for _, tt := range []struct {
		name, flags string
		pods        []doc
		want        []string
	}{
		{"every waiting pod, by name", "", []doc{pending("z", 1), pending("b/y", 1), running("r", "a", 1)}, []string{"b/y pending", "default/z pending"}},
		{"not one without cards", "", []doc{{kind: "Pod", name: "p", spec: containers("cpu: 1")}}, nil},
		{"not one that is being deleted", "", []doc{pending("p", 1).with(doc{metadata: "deletionTimestamp: now, "})}, nil},
		{"one given twice counts once", "", []doc{pending("p", 1), pending("p", 1)}, []string{"default/p pending"}},
		{"a manifest stands for the pod of its name", "", []doc{pending("p", 20000), {kind: "Pod", name: "p", spec: containers("nvidia.com/gpumem: 1")}}, []string{"default/p new"}},
		{"one namespace", "-n b", []doc{pending("a/x", 1), pending("b/y", 1)}, []string{"b/y pending"}},
		{"a manifest takes the namespace", "-n b", []doc{deployment}, []string{"b/web new"}},
		{"a workload that has no pod yet", "", []doc{live}, []string{"default/web new"}},
		{"not a workload that has its pods", "", []doc{live, replica}, nil},
		{"a job beside another job's pod", "", []doc{{kind: "Job", name: "train", metadata: "uid: j, ", spec: deployment.spec},
			running("train-2-x", "a", 1).with(doc{metadata: "ownerReferences: [{kind: Job, name: train-2}], "})}, []string{"default/train new"}},
		{"each use of a generateName", "", []doc{generated, generated}, []string{"default/job- new", "default/job- new"}},
		{"a workload by kind and name", "deploy/web", []doc{live, replica, pending("web", 1)}, []string{"default/web new"}},
		{"a shared name means the pending pod", "default/p", []doc{pending("p", 1), running("p", "a", 1)}, []string{"default/p pending"}},
		{"a bare name in another namespace", "y", []doc{pending("b/y", 1)}, []string{"b/y pending"}},
		{"a running pod", "r", []doc{running("r", "a", 1)}, []string{"default/r running"}},
		{"a finished pod", "r", []doc{running("r", "a", 1).with(doc{status: "phase: Failed"})}, []string{"default/r finished"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			output, status := explainJSON(t, cluster(append(tt.pods, node("a"))...), tt.flags)
			var got []string
			for _, a := range output.Pods {
				got = append(got, a.Pod+" "+string(a.State))
				assert.Equal(t, "a", a.Node)
			}
			assert.Equal(t, tt.want, got)
			assert.Zero(t, status)
		})
	}
}

func TestAPodDoesNotTakeTheRoomOfItsNamesake(t *testing.T) {
	old, manifest := running("p", "a", 6000), pending("p", 6000)
	old.metadata, manifest.metadata = "", ""
	assert.Equal(t, "1/1 CardInsufficientMemory", explainOne(t, cluster(node("a"), old, manifest), "p").Unfit["a"])
}

func TestExplainRefusesBadInput(t *testing.T) {
	input := cluster(node("a"), node("x/hidden"), pending("p", 1), pending("b/twin", 1), pending("c/twin", 1))
	for _, tt := range []struct{ input, flags, want string }{
		{input, "q", "the input has no pod q. These wait for cards: b/twin, c/twin, default/p"},
		{input, "b/p", "the input has no pod b/p. Did you mean default/p?"},
		{input, "twin", "say which of b/twin, c/twin"},
		{input, "p --node b", "no node b that pod default/p can use"},
		{input, "p --node x/hidden", "no node x/hidden that pod default/p can use"},
		{input, "--gpu-scheduler-policy tight", `"tight", want spread, binpack`},
		{input, "--nosuch", "unknown flag: --nosuch"},
		{input, "-f nosuch.yaml", "nosuch.yaml: "},
		{"", "", "standard input: it is empty"},
		{"kind: List\nitems: []\n", "", "no nodes and no pods"},
		{"NAME  STATUS\na     Ready\n", "", "line 1: this is not YAML or JSON of Kubernetes objects"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			text := accelfit(tt.input, "explain -f - "+tt.flags)
			assert.Equal(t, outcome{2, "", text.err}, text)
			assert.Contains(t, text.err, tt.want)
			output, status := explainJSON(t, tt.input, tt.flags)
			assert.Equal(t, 2, status)
			assert.Contains(t, output.Error, tt.want)
		})
	}
}

func TestAMalformedPodLeavesTheOthersAnswered(t *testing.T) {
	bad := doc{kind: "Job", name: "bad", spec: "template: {spec: {" + containers("nvidia.com/gpumem: 16Gi") + "}}"}
	output, status := explainJSON(t, cluster(node("a"), bad, pending("good", 1)), "")
	require.Len(t, output.Pods, 2)
	assert.Equal(t, 2, status)
	assert.Contains(t, output.Pods[0].Error, `standard input: job default/bad: spec.template.spec.containers[0].resources.limits[nvidia.com/gpumem] is "16Gi"`)
	assert.Equal(t, "a", output.Pods[1].Node)
}

func TestANodeWhoseUseCannotBeReadTakesNoPod(t *testing.T) {
	garbled := running("r", "a", 1)
	garbled.annotations = "hami.io/vgpu-devices-allocated: nonsense"
	for want, docs := range map[string][]doc{
		"pod default/r: metadata.annotations[hami.io/vgpu-devices-allocated]": {node("a"), garbled},
		"pod default/r: spec.tolerations is text, want a list":                {node("a"), running("r", "a", 1).with(doc{spec: "tolerations: all"})},
		"node a: spec.taints is a mapping, want a list":                       {node("a").with(doc{spec: "taints: {}"})},
		"node a: metadata.annotations[hami.io/node-nvidia-register]":          {{kind: "Node", name: "a", annotations: "hami.io/node-nvidia-register: '[{'"}},
	} {
		output, status := explainJSON(t, cluster(append(docs, node("b"), pending("p", 1))...), "")
		assert.Zero(t, status)
		assert.Equal(t, []string{"b"}, output.Pods[0].Fit, want)
		assert.Contains(t, strings.Join(output.Warnings, "\n"), "standard input: "+want)
	}
}

func TestKubernetesRulesAreNamedApartAndBindTheAdvice(t *testing.T) {
	ssd := doc{metadata: "labels: {disk: ssd}, "}
	input := cluster(
		node("cordoned").with(ssd).with(doc{spec: "unschedulable: true"}),
		node("tainted").with(ssd).with(doc{spec: "taints: [{key: team, value: x, effect: NoSchedule}]"}),
		node("unlabelled"),
		node("small").with(ssd).with(doc{status: "allocatable: {cpu: 500m}"}),
		node("crowded").with(ssd).with(doc{status: "allocatable: {pods: 1}"}), running("one", "crowded", 1),
		node("busy").with(ssd), running("big", "busy", 9000),
		doc{kind: "Pod", name: "p", spec: containers("nvidia.com/gpumem: 2000, cpu: 1") + "nodeSelector: {disk: ssd}"})
	got := explainOne(t, input, "")
	assert.Equal(t, map[string]string{
		"busy": "1/1 CardInsufficientMemory", "small": "NodeInsufficientCPU", "cordoned": "Kubernetes: the node is cordoned",
		"crowded": "Kubernetes: too many pods", "tainted": "Kubernetes: untolerated taint team=x:NoSchedule",
		"unlabelled": "Kubernetes: nodeSelector wants disk=ssd",
	}, got.Unfit)
	assert.ElementsMatch(t, []string{"small", "cordoned", "crowded", "tainted", "unlabelled"}, got.Excluded)
	assert.Equal(t, []string{"1 nodes CardInsufficientMemory(busy)"}, got.Events)
	assert.Contains(t, got.Notes, "There is room on cordoned, but Kubernetes keeps the pod off: the node is cordoned.")
	require.NotEmpty(t, got.Advice)
	for _, a := range got.Advice {
		assert.Contains(t, []string{"busy", "small"}, a.Node)
	}
	assert.Contains(t, accelfit(input, "explain -f -").prose(), "small 1 × T4 Kubernetes: NodeInsufficientCPU")
}

func TestTheBestNodeGivesWayWhenKubernetesRefusesIt(t *testing.T) {
	input := cluster(node("a").with(doc{spec: "unschedulable: true"}), running("r", "a", 5000), node("b"), pending("p", 1))
	assert.Equal(t, "b", explainOne(t, input, "").Node)
	_, status := explainJSON(t, input, "--node a")
	assert.Equal(t, 1, status)
	assert.Contains(t, accelfit(input+cluster(pending("p", 20000)), "explain -f -").prose(), "never fits the nodes that Kubernetes allows it")
}

func TestADaemonSetsPodIsNeverEvicted(t *testing.T) {
	evicted := func(holder doc) (names []string) {
		for _, a := range explainOne(t, cluster(node("a"), holder, pending("p", 5000)), "").Advice {
			names = append(names, a.Evict...)
		}
		return names
	}
	assert.Equal(t, []string{"default/r"}, evicted(running("r", "a", 9000)))
	assert.Empty(t, evicted(running("r", "a", 9000).with(doc{metadata: "ownerReferences: [{kind: DaemonSet, name: d}]"})))
}

func TestAPodIsNotToldOfAnotherNamespacesNode(t *testing.T) {
	input := cluster(node("gpu"), node("a/gpu"), node("b/secret"), running("b/r", "secret", 20000), pending("a/p", 1))
	assert.ElementsMatch(t, []string{"gpu", "a/gpu"}, explainOne(t, input, "").Fit)
	assert.Equal(t, []string{"gpu"}, explainOne(t, input, "--node gpu").Fit)
	assert.Equal(t, []string{"a/gpu"}, explainOne(t, input, "--node a/gpu").Fit)
	assert.NotContains(t, accelfit(input, "explain -v -f -").out, "secret")
	assert.Contains(t, accelfit(input, "nodes -f -").prose(), "node b/secret: card GPU-secret is over-committed")
}

func TestCopies(t *testing.T) {
	quota := doc{kind: "ResourceQuota", name: "q", spec: "hard: {limits.nvidia.com/gpumem: 12000}"}
	assert.Equal(t, 5, explainOne(t, cluster(node("a"), node("b"), pending("p", 3000)), "").MoreCopies)
	assert.Equal(t, 3, explainOne(t, cluster(node("a"), node("b"), quota, pending("p", 3000)), "").MoreCopies)
	assert.Equal(t, 1, explainOne(t, cluster(node("a").with(doc{status: "allocatable: {pods: 2}"}), pending("p", 1)), "").MoreCopies)
	assert.Contains(t, accelfit(cluster(node("a"), doc{kind: "Pod", name: "p", spec: containers("")}), "explain p -f -").prose(), "At least 1000 more copies")
}

func TestAPodThatFitsAndIsPending(t *testing.T) {
	for _, tt := range []struct {
		node, pod doc
		want      string
	}{
		{doc{annotations: `hami.io/mutex.lock: "2026-01-02T03:04:05Z,team,slow"`}, doc{}, "node lock has been held on a since 2026-01-02T03:04:05Z for pod team/slow"},
	} {
		got := accelfit(cluster(node("a").with(tt.node), pending("p", 1).with(tt.pod)), "explain -f -")
		assert.Zero(t, got.status)
		assert.Contains(t, got.prose(), "Why it may be Pending all the same")
		assert.Contains(t, got.prose(), tt.want)
	}
	assert.Empty(t, explainOne(t, cluster(node("a"), pending("p", 1).with(doc{spec: "schedulerName: mine"})), "--scheduler-name mine").Notes)
}

func TestALargeClusterTakesAScreenful(t *testing.T) {
	var docs []doc
	for i := range 150 {
		name := fmt.Sprint("n", i)
		docs = append(docs, node(name).with(doc{spec: fmt.Sprintf("taints: [{key: t%d, effect: %s}]", i, []string{"NoSchedule", "PreferNoSchedule"}[i%2])}),
			running("r"+name, name, 10001), pending("p"+name, 1000+i%50))
	}
	got := accelfit(cluster(docs...), "explain -f -")
	assert.Equal(t, 1, got.status)
	assert.LessOrEqual(t, strings.Count(got.out, "\n"), 45, got.out)
	assert.Contains(t, got.prose(), "(and 2 like it) fits on none of 150 nodes")
	assert.Contains(t, got.prose(), "n1 +74 1 × T4 1/1 CardInsufficientMemory")
	assert.Contains(t, got.prose(), "Other waiting pods: 0 fit, 147 do not")
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const evil = "x\x1b[2J\u009b\a\u202e"
	input := cluster(node("a"), doc{kind: "Node", name: evil}, running(evil+"r", "a", 20000), pending(evil, 1))
	event := `{"apiVersion":"v1","involvedObject":{"name":"p\u001b[2J"},"message":"1 nodes CardCordoned(a%1B%07)"}`
	for _, got := range []outcome{
		accelfit(input, "explain -v -f -"), accelfit(input, "explain -o json -f -"), accelfit(input, "explain nosuch -f -"),
		accelfit(input, "nodes -v -f -"), accelfit(input, "nodes -o json -f -"), accelfit(event, "why"), accelfit(event, "why -o json"),
	} {
		assert.Regexp(t, `\\(x|u00)1b`, got.out+got.err)
		assert.False(t, strings.ContainsAny(got.out+got.err, "\x1b\u009b\a\u202e"), "%q", got.out+got.err)
	}
}

// BenchmarkExplain shows how the cost grows with a dump that has 20 running pods for each node, and 3 different waiting pods for every 10.
func BenchmarkExplain(b *testing.B) {
	for _, nodes := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			var docs []doc
			for i := range nodes {
				name := fmt.Sprint("n", i)
				n := doc{kind: "Node", name: name, annotations: "hami.io/node-nvidia-register: 'GPU-" + name + ",40,40000,100,T4,0,true:'"}
				docs = append(docs, n.with(doc{spec: fmt.Sprint("unschedulable: ", i%50 == 0)}))
				for j := range 20 {
					docs = append(docs, running(fmt.Sprint(name, "-", j), name, 1000+i%500))
				}
				if i%10 < 3 {
					docs = append(docs, pending("p"+name, 19_000+i*10_000/nodes))
				}
			}
			input := cluster(docs...)
			b.ReportAllocs()
			for b.Loop() {
				require.Equal(b, 1, accelfit(input, "explain -f -").status)
			}
		})
	}
}
