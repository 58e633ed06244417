package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWarnings(t *testing.T) {
	annotated := func(key string) doc { return pending("p", 1).with(doc{annotations: key + ": x"}) }
	asking := func(limits string) doc { return doc{kind: "Pod", name: "p", spec: containers(limits)} }
	capping := func(key string) doc { return doc{kind: "ResourceQuota", name: "q", spec: "hard: {" + key + ": 1}"} }
	offering := func(resources string) doc {
		return node("b").with(doc{status: "allocatable: {cpu: 1, " + resources + "}"})
	}
	template := "template: {spec: {" + containers("nvidia.com/gpu: 1") + "}}"
	for _, tt := range []struct {
		object doc
		want   string
	}{
		{annotated("nvidia.com/use-gpu-type"), "ignores the annotation nvidia.com/use-gpu-type. Did you mean nvidia.com/use-gputype?"},
		{annotated("nvidia.com/no-use-gputype"), "Did you mean nvidia.com/nouse-gputype?"},
		{annotated("hami.io/use-gpuuuid"), "Did you mean nvidia.com/use-gpuuuid?"},
		{annotated("nvidia.com/use-gpuUUID"), "Did you mean nvidia.com/use-gpuuuid?"},
		{annotated("hami.io/gpu-schedule-policy"), "Did you mean hami.io/gpu-scheduler-policy?"},
		{asking("nvidia.com/gpucore: 1"), "no resource nvidia.com/gpucore, and no node offers it. Did you mean nvidia.com/gpucores?"},
		{asking("nvidia.com/gpu-memory: 1"), "Did you mean nvidia.com/gpumem?"},
		{asking("nvida.com/gpu: 1"), "Did you mean nvidia.com/gpu?"},
		{asking("huawei.com/ascend910b3: 1"), "Did you mean huawei.com/Ascend910B3?"},
		{asking("nvidia.com/vgpu: 1"), "Did you mean nvidia.com/gpu?"},
		{annotated("hygon.com/use-gpu-uuid"), "Did you mean hygon.com/use-gpuuuid?"},
		{annotated("metax-tech.com/sgpu-qos-polcy"), "Did you mean metax-tech.com/sgpu-qos-policy?"},
		{asking("enflame.com/vgcu: 1, enflame.com/vgcu-percentage: 22"), "asks for enflame.com/vgcu, a vendor that accelfit does not support"},
		{doc{kind: "Deployment", name: "d", annotations: "nvidia.com/use-gputype: T4", spec: template}, "Move it to spec.template.metadata.annotations"},
		{asking("nvidia.com/gpu: 1").with(doc{spec: "nodeName: a", status: "phase: Running"}), "runs on a and asks for NVIDIA cards, but holds no grant"},
		{running("r", "a", 10001), "card GPU-a is over-committed, with 10001 of 10000 MiB"},
		{running("r", "gone", 1), "pods hold cards on nodes that are not in the input: gone"},
		{doc{kind: "Node", name: "b", annotations: "hami.io/node-tpu-register: x"}, "registers tpu cards, a vendor that accelfit does not support"},
		{doc{kind: "Node", name: "b", annotations: "hami.io/devices-cordon: x"}, "Did you mean hami.io/device-cordon?"},
		{capping("limits.nvidia.com/gpumemory"), "the key limits.nvidia.com/gpumemory caps nothing. Did you mean limits.nvidia.com/gpumem?"},
		{capping("nvidia.com/gpumem"), "the key nvidia.com/gpumem caps nothing. Did you mean limits.nvidia.com/gpumem?"},
		{capping("limit.nvidia.com/gpucores"), "Did you mean limits.nvidia.com/gpucores?"},
		{capping("limits.gpumem"), "the key limits.gpumem caps nothing. Did you mean limits.nvidia.com/gpumem?"},
		{capping("limits.nvidia.com/gpumem-percentage"), "-percentage caps nothing. Did you mean limits.nvidia.com/gpumem?"},
		{capping("limits.nvidia.com/gpu"), "the key limits.nvidia.com/gpu caps nothing. Did you mean requests.nvidia.com/gpu?"},
		{capping("requests.nvidia.com/gpus"), "the key requests.nvidia.com/gpus caps nothing. Did you mean requests.nvidia.com/gpu?"},
		{offering("nvidia.com/vcard: 10"), "offers nvidia.com/vcard, not nvidia.com/gpu: the resource seems renamed. Give HAMi's device configuration with --device-config-file"},
		{offering("nvidia.com/gpu: 1"), "node b has 1 allocatable nvidia.com/gpu, but 10 registered slots: another device plugin seems to serve it"},
		{offering("nvidia.com/gpu: 16").with(doc{metadata: "labels: {nvidia.com/gpu.replicas: 16}"}), "has 16 allocatable nvidia.com/gpu, but 10 registered slots"},
		{running("r", "a", 1).with(doc{status: "phase: Failed, reason: UnexpectedAdmissionError, message: no device"}),
			"pod default/r was bound to a and did not start. The kubelet says: UnexpectedAdmissionError: no device"},
		{offering("example.com/card: 10, rdma/hca: 3"), "offers example.com/card, not nvidia.com/gpu"},
		{offering("nvidia.com/gpu: 0, nvidia.com/vgpu: 10"), "offers nvidia.com/vgpu, not nvidia.com/gpu"},
		{offering("nvidia.com/gpu: 0, rdma/hca: 10"), "node b has 0 allocatable nvidia.com/gpu: its device plugin has stopped"},
		{running("r", "a", 1).with(doc{spec: "initContainers: [{name: i, resources: {limits: {nvidia.com/vmem: 1}}}]"}), "runs with nvidia.com/vmem, which HAMi's configuration lacks"},
		{node("b").with(doc{annotations: "hami.io/node-handshake: Deleted_2026-03-02 09:00:00"}), "node b has hami.io/node-handshake: Deleted_2026-03-02 09:00:00. HAMi before v2.10"},
		{doc{kind: "Pod", name: "r", metadata: "uid: r", annotations: "hami.io/acme-devices-allocated: x", spec: "nodeName: a"}, "holds cards on a of a vendor that accelfit does not support"},
		{doc{kind: "Service", name: "s"}, "passed over: Service"},
		{doc{kind: "ResourceQuota", name: "q", spec: "hard: {limits.nvidia.com/gpumem: much}"}, "resourcequota default/q: spec.hard[limits.nvidia.com/gpumem]"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			output, _ := explainJSON(t, cluster(node("a"), tt.object), "")
			require.Len(t, output.Warnings, 1)
			assert.Contains(t, output.Warnings[0], tt.want)
		})
	}
}

func TestRightNamesRaiseNoWarning(t *testing.T) {
	offering := node("a").with(doc{status: "capacity: {nvidia.com/mig-1g.5gb: 7}"})
	pod := doc{kind: "Pod", name: "p", annotations: "nvidia.com/nouse-gputype: A, mthreads.com/use-gpuuuid: x, hami.io/bind-phase: x, prometheus.io/scrape: x",
		spec: containers("nvidia.com/gpu: 1, nvidia.com/priority: 1, nvidia.com/mig-1g.5gb: 1, rdma/hca: 1, cpu: 1, memory: 1, hugepages-2Mi: 2Mi")}
	quota := doc{kind: "ResourceQuota", name: "q", spec: "hard: {limits.nvidia.com/gpumem: 99999, requests.nvidia.com/gpumem: 99999, requests.nvidia.com/gpu: 9, " +
		"requests.nvidia.com/mig-1g.5gb: 9, limits.memory: 1Ti, memory: 1Ti, count/pods: 9, count/jobs.batch: 9, requests.rdma/hca: 9}"}
	never := doc{kind: "Node", name: "b", annotations: "hami.io/node-handshake: Deleted_2026-03-02 09:00:00"}
	output, _ := explainJSON(t, cluster(offering, pod, quota, never, running("r", "a", 10000)), "")
	assert.Empty(t, output.Warnings)
}

func TestAPodWithoutNodesIsToldWhereToGetThem(t *testing.T) {
	got := accelfit(cluster(pending("p", 1)), "explain -f -")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.prose(), "the input has no nodes: add a dump of the cluster")
	assert.Contains(t, got.prose(), "default/p has no node to go to")
}

func TestADumpOfTooFewNamespacesIsWarnedOf(t *testing.T) {
	warnings := func(more ...doc) string {
		output, _ := explainJSON(t, cluster(node("a").with(doc{status: "nodeInfo: {kubeletVersion: v1.34.3}"}), running("r", "a", 1))+cluster(more...), "")
		return fmt.Sprint(output.Warnings)
	}
	assert.Contains(t, warnings(), "the input seems to lack pods")
	assert.Equal(t, "[]", warnings(doc{kind: "Pod", name: "kube-system/plugin", metadata: "uid: d, ownerReferences: [{kind: DaemonSet, name: plugin}]", spec: "nodeName: a"}))
}

func TestNothingWaitsOnlyInTheNamespaceThatWasAskedAbout(t *testing.T) {
	assert.Contains(t, accelfit(cluster(node("a"), pending("team/p", 20000)), "explain -f - -n taem").prose(), "No pod is waiting for cards in namespace taem, which has 0 pods.")
}

func TestSavedFilesGetTheirWarningOrAdvice(t *testing.T) {
	t.Chdir("testdata/faults")
	const configured = "explain -f quota-misspelt.json --device-config-file "
	for line, want := range map[string]string{
		"explain -f evicts-its-own-job.json":      "1. Wait for or evict default/idle-0, default/idle-1, to fit on n1.",
		"explain -f evicts-above-itself.json":     "1. Wait for or evict default/idle-0 (priority 0), default/idle-1 (priority 0), to fit on n1.",
		"explain -f quota-misspelt.json":          "caps nothing. Did you mean limits.nvidia.com/gpumem?",
		"explain -f count-renamed-no-config.json": "seems renamed. Give HAMi's device configuration with --device-config-file",
		"nodes -f count-renamed-no-config.json":   "seems renamed",
		"nodes -f describe-node.txt":              "this is the output of kubectl describe",
		configured + "devcfg-fenced.yaml":         "18000 MiB",
		configured + "devcfg-quoted.yaml":         "nvidia: defaultCores is text, want a whole number, with no quotes",
	} {
		got := accelfit("", line)
		assert.Contains(t, got.prose()+got.err, want, line)
	}
}
