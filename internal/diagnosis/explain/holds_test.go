package explain

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	ticket = "---\nkind: Workload\nmetadata: {name: job-p-1, uid: w, ownerReferences: [{kind: Job, name: p}]}\n" +
		"spec: {podSets: [{template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}}}]}\n" +
		"status: {conditions: [{type: QuotaReserved, status: 'False', message: insufficient quota for nvidia.com/gpu}]}\n"
	claim        = "volumes: [{name: data, persistentVolumeClaim: {}}]"
	failedCreate = "status: {conditions: [{type: ReplicaFailure, status: 'True', message: 'pods is forbidden: exceeded quota: q, requested: pods=1'}]}\n"
)

func unschedulable(message string) string {
	return "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: \"" + message + "\"}]}\n"
}

func TestACauseThatIsCheckedAndGoneHoldsNothing(t *testing.T) {
	roomy := node("a", "", "status: {allocatable: {cpu: 8}}")
	for _, causes := range []string{
		"1 3/8 CardInsufficientMemory, 5/8 CardInsufficientCore, 1 NodeUnfitPod, 1 node unregistered.",
		"1 Insufficient cpu, 1 Insufficient example.com/nic, 2 Too many pods. preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.",
		"1 node(s) had untolerated taint {a.b/c: }, 1 node(s) were unschedulable. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.",
		"1 node(s) didn't match Pod's node affinity/selector, 1 node(s) didn't have free ports for the requested pod ports, 1 node(s) had untolerated taint(s).",
		"1 node(s) didn't match pod affinity rules, 1 node(s) didn't match pod anti-affinity rules, 1 node(s) didn't satisfy existing pods anti-affinity rules.",
	} {
		input := roomy + pod("p", 1, "")
		assert.Equal(t, Fits, answerFor(t, input+unschedulable("0/3 nodes are available: "+causes), Options{}).Outcome, causes)
		assert.Equal(t, Held, answerFor(t, input+unschedulable("0/4 nodes are available: 1 node(s) didn't match pod topology spread constraints, "+causes), Options{}).Outcome, causes)
	}
	raised := "---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 5}}\n"
	assert.Equal(t, Fits, answerFor(t, roomy+workload("Deployment", ", uid: d", "", 1)+failedCreate+raised, Options{}).Outcome)
}

func TestHoldRules(t *testing.T) {
	plain := node("a", "", "")
	for _, tt := range []struct {
		cause       Cause
		outcome     Outcome
		input, says string
	}{
		{"scheduling-gates", Held, plain + pod("p", 1, "schedulingGates: [{name: queue}]"), "gates are removed: queue"},
		{"scheduling-gates", Unfit, plain + pod("p", 20000, "schedulingGates: [{name: queue}]"), "gates are removed: queue"},
		{"dra-claim", Unjudged, plain + pod("p", 1, "resourceClaims: [{name: gpu}]"), "DRA claim (gpu)"},
		{"kai", Unjudged, plain + "---\nkind: Pod\nmetadata: {name: p, annotations: {gpu-fraction: '0.5'}}", "annotation gpu-fraction"},
		{"no-template", Unjudged, plain + "---\nkind: SparkApplication\nmetadata: {name: p}\nspec: {executor: {gpu: {name: nvidia.com/gpu}}}",
			"names nvidia.com/gpu at spec.executor.gpu.name"},
		{"no-template", Unjudged, plain + "---\nkind: TrainJob\nmetadata: {name: p}\nspec: {trainer: {resourcesPerNode: {limits: {google.com/tpu: 4}}}}", "names google.com/tpu"},
		{"not-started", Held, plain + pod("p", 1, "nodeName: a") + "status: {phase: Failed, reason: UnexpectedAdmissionError, message: no device}", "no device"},
		{"condition", Held, plain + pod("p", 1, "") + unschedulable("Post https://localhost/filter: refused"), "the extender's container"},
		{"renamed-resource", Unjudged, node("a", "", "status: {allocatable: {nvidia.com/vcard: 10}}") + strings.Replace(pod("p", 1, ""), "gpumem", "vcard", 1),
			"this cluster's name for nvidia.com/gpu"},
		{"too-many-replicas", Unjudged, plain + "---\nkind: Job\nmetadata: {name: p}\nspec: {parallelism: 6000, template: {}}", "5000 of its 6000 pods"},
		{"rollout-deadlock", Unfit, plain + workload("Deployment", "", "", 7000) + replica("p-old-1", 6000, "a"), "maxSurge: 0 with maxUnavailable: 1"},
		{"suspended", Held, plain + workload("Job", "", "suspend: true", 1), "while spec.suspend is true"},
		{"suspended", Held, plain + workload("PyTorchJob", "", "runPolicy: {suspend: true}", 1), "while spec.runPolicy.suspend is true"},
		{"suspended", Held, plain + workload("Deployment", "", "paused: true", 1), "while spec.paused is true"},
		{"suspended", Held, plain + workload("VolcanoJob", ", uid: v", "", 1) + "status: {state: {phase: Aborted}}", "vcctl job resume -N p"},
		{"unsupported-maker", Unjudged, plain + strings.Replace(pod("p", 1, ""), "nvidia.com/gpumem", "enflame.com/vgcu", 1), "enflame.com/vgcu"},
		{"queue", Held, plain + workload("Job", "", "", 1) + ticket, `"insufficient quota for nvidia.com/gpu"`},
		{"queue", Held, plain + workload("Job", "", "", 1) + "---\nkind: PodGroup\nmetadata: {name: g, ownerReferences: [{kind: Job, name: p}]}\n" +
			"status: {phase: Pending, conditions: [{type: Unschedulable, status: 'True', message: queue resource quota insufficient}]}", "queue resource quota insufficient"},
		{"cannot-create", Held, plain + workload("Deployment", ", uid: d", "", 1) + failedCreate, `"pods is forbidden: exceeded quota: q, requested: pods=1"`},
		{"condition", Held, plain + pod("p", 1, "") + unschedulable("0/1 nodes are available: 1 node(s) had volume node affinity conflict."), "affinity conflict.\" Look at the volume claim"},
		{"condition", Unfit, plain + pod("p", 20000, "") + unschedulable("persistentvolumeclaim data not found"), "data not found"},
		{"condition", Held, plain + pod("p", 1, "") + unschedulable("0/1 nodes are available: 1 Insufficient nvidia.com/gpumem."), "managedResources"},
		{"other-scheduler", Held, plain + pod("p", 1, "schedulerName: default-scheduler"), "schedulerName is default-scheduler"},
		{"not-started", Held, plain + pod("p", 1, "nodeName: a") + "status: {containerStatuses: [{state: {waiting: {reason: CreateContainerError, message: no CDI}}}]}",
			`bound to a and did not start: "CreateContainerError: no CDI"`},
	} {
		a := answerFor(t, tt.input, Options{})
		assert.Equal(t, tt.outcome, a.Outcome, tt.says)
		assert.Zero(t, a.Node, tt.says)
		require.Len(t, a.Holds, 1, tt.says)
		assert.Equal(t, tt.cause, a.Holds[0].Cause)
		assert.Contains(t, a.Holds[0].String(), tt.says)
	}
}

func TestAnyOneOfItsPodsHoldsAWorkloadBack(t *testing.T) {
	second := func(spec string) string {
		return "---\nkind: RayCluster\nmetadata: {name: p}\nspec: {head: {spec: " + podSpec(1, "") + "}, workers: {spec: " + podSpec(1, spec) + "}}\n"
	}
	missedTheWebhook := workload("Job", ", uid: j", "parallelism: 2", 1) + owned("Job", "p-1", 1, "") +
		strings.Replace(owned("Job", "p-2", 1, ""), "nodeName:", "schedulerName: default-scheduler, nodeName:", 1)
	for input, want := range map[string]Cause{
		second("schedulingGates: [{name: g}]"): "scheduling-gates",
		second("schedulerName: volcano"):       "other-scheduler",
		missedTheWebhook:                       "other-scheduler",
	} {
		a := answerFor(t, node("a", "", "")+input, Options{})
		assert.Equal(t, Held, a.Outcome, input)
		assert.Equal(t, want, append(a.Holds, Hold{})[0].Cause)
	}
	assert.Contains(t, fmt.Sprint(answerFor(t, node("a", "", "")+second(claim), Options{}).Notes), "its volumes (data)")
}

func TestTroubleshootingHasEveryHoldRule(t *testing.T) {
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	require.NoError(t, err)
	for _, rule := range holdRules {
		assert.Contains(t, string(page), "| `"+string(rule.cause)+"` |")
	}
}

func TestARenamedCardIsNeverPassedOver(t *testing.T) {
	asking := strings.Replace(pod("p", 1, ""), "nvidia.com/gpumem", "example.com/slice", 1)
	assert.Len(t, Waiting(load(t, node("a", "", "status: {allocatable: {example.com/slice: 10}}")+asking), ""), 1)
	assert.Empty(t, Waiting(load(t, node("a", "", "status: {allocatable: {nvidia.com/gpu: 10, example.com/slice: 10}}")+asking), ""))
}

func TestCardsThatNoRegisterNamesAreNotRenamed(t *testing.T) {
	const offers = "{cambricon.com/mlu.smlu.vcore: 200, cambricon.com/mlu.smlu.vmemory: 192, cambricon.com/real-mlu-counts: 2}"
	assert.Empty(t, load(t, "kind: Node\nmetadata: {name: a}\nstatus: {capacity: "+offers+", allocatable: "+offers+"}").Warnings)
}
