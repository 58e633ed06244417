package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/render/jsonform"
)

func TestAHeldPodHasNoNode(t *testing.T) {
	input := cluster(node("a"), pending("p", 1).with(doc{spec: "schedulingGates: [{name: example.com/queue}]"}))
	output, status := explainJSON(t, input, "")
	assert.Equal(t, 1, status)
	got := output.Pods[0]
	assert.Equal(t, explain.VerdictHeld, got.Verdict)
	assert.Empty(t, got.Node)
	assert.Empty(t, got.Fit)
	assert.Empty(t, got.Annotations)
	require.Len(t, got.Holds, 1)
	assert.Contains(t, got.Notes, got.Holds[0].Text)
	assert.Regexp(t, "^default/p is held back, though its cards fit: .* example.com/queue\n", accelfit(input, "explain -f -").out)
}

func TestInputsThatWereOnceSaidToFit(t *testing.T) {
	for _, tt := range []struct {
		file    string
		status  int
		verdict advice.Verdict
		says    string
		saysNot string
	}{
		{"condition-pvc", 1, "held", `^default/notebook is held back, though its cards fit: .* "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."`, "fits on"},
		{"job-of-five", 1, "never", "^job default/train has room for only 4 of its 5 pods", "fits on"},
		{"workload-inferenceservice", 1, "never", "^inferenceservice default/summary does not fit", "passed over"},
		{"rollout", 1, "not-now", "deadlocked.*Recreate.*maxSurge: 0 with maxUnavailable: 1", "evict"},
		{"recreate", 0, "fits", `fits on gpu-1.*once its old pods have gone, as its strategy \(Recreate\)`, "deadlock"},
		{"suspended", 1, "held", "makes no pods until its queue team admits it", "fits on"},
		{"no-resource", 1, "unknown", "is not judged: .*DRA claim.*1 cannot allocate all claims", "no cards"},
		{"stock-plugin", 1, "never", "gpu-1 offers 16 nvidia.com/gpu outside HAMi.*Run HAMi's plugin there.*opt the pod out", "has NVIDIA cards"},
		{"count-renamed-no-config", 1, "unknown", "seems renamed.*--device-config-file", "No pod is waiting"},
		{"two-plugins", 0, "fits", "gpu-1 has 2 allocatable nvidia.com/gpu, but 20 registered slots", "15 more"},
		{"not-started", 0, "", "pod default/app was bound to gpu-1 and did not start.*unresolvable CDI devices", "fits"},
	} {
		t.Run(tt.file, func(t *testing.T) {
			input := contents(t, "testdata/verdicts/"+tt.file+".json")
			text := accelfit(input, "explain -f -").prose()
			assert.Regexp(t, tt.says, text)
			assert.NotContains(t, text, tt.saysNot)
			output, status := explainJSON(t, input, "")
			assert.Equal(t, tt.status, status)
			for _, got := range output.Pods {
				assert.Equal(t, tt.verdict, got.Verdict)
				assert.Equal(t, status == 0, got.Node != "")
				assert.Equal(t, status == 0, len(got.Fit) > 0)
			}
		})
	}
}

func TestAPatchGoesWhereTheWorkloadHasTheField(t *testing.T) {
	got := explainOne(t, contents(t, "testdata/verdicts/workload-inferenceservice.json"), "")
	assert.Equal(t, "/spec/predictor/model/resources/limits/nvidia.com~1gpumem", got.Advice[0].Patch[0].Path)
	bad := doc{kind: "InferenceService", name: "p", spec: "predictor: {model: {resources: {limits: {nvidia.com/gpumem: 16Gi}}}}"}
	assert.Contains(t, explainOne(t, cluster(node("a"), bad), "").Error, "inferenceservice default/p: spec.predictor.model.resources.limits[nvidia.com/gpumem]")
}

func TestTheOtherPodsAreCountedByOutcome(t *testing.T) {
	got := accelfit(cluster(node("a"), pending("big", 20000), pending("fit", 1), pending("gated", 1).with(doc{spec: "schedulingGates: [{name: g}]"}),
		pending("claim", 1).with(doc{spec: "resourceClaims: [{name: c}]"})), "explain -f -")
	assert.Contains(t, got.prose(), "Other waiting pods: 1 fit, 0 do not, 1 held back, 1 not judged")
}

func TestAPodGroupAndItsVictims(t *testing.T) {
	member := doc{metadata: "labels: {scheduling.x-k8s.io/pod-group: train}, ", spec: "priority: 9"}
	input := cluster(node("a"), node("b"), running("low", "a", 6000), pending("w0", 6000).with(member), pending("w1", 6000).with(member),
		doc{kind: "PodGroup", name: "train", spec: "minMember: 2"})
	output, status := explainJSON(t, input, "podgroup/train")
	assert.Equal(t, 1, status)
	assert.Empty(t, output.Warnings)
	require.Len(t, output.Pods, 2)
	for _, got := range output.Pods {
		assert.Equal(t, explain.VerdictHeld, got.Verdict)
		assert.Equal(t, &jsonform.PodGroup{Name: "default/train", MinMember: 2, Members: 2, Room: 1, Nodes: []string{}}, got.PodGroup)
		assert.Equal(t, &jsonform.Preemption{Victims: []jsonform.Victim{{Pod: "default/low", Node: "a"}}, Nodes: []string{"a", "b"}}, got.Preemption)
	}
	text := accelfit(input, "explain -f -").prose()
	assert.Regexp(t, "b 1 × T4 has room .* would evict 1 pod, to run it on a, b.* default/low a 0", text)
	assert.NotContains(t, text, "chosen")
}

func TestACardThatIsNotHAMisIsStillACard(t *testing.T) {
	got := accelfit(cluster(node("a").with(doc{status: "allocatable: {cpu: 1}"}), doc{kind: "Pod", name: "p", spec: containers("google.com/tpu: 1")}), "explain -f -")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.prose(), "asks for google.com/tpu, which is not HAMi's")
}
