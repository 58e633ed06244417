package dump

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	oneCard     = "resources: {limits: {nvidia.com/gpu: 1}}"
	podTemplate = "{spec: {containers: [{name: main, " + oneCard + "}]}}"
)

// workloadOf has $ in the place of a template.
func workloadOf(t *testing.T, kind, rest string) *Dump {
	t.Helper()
	return read(t, "--- {kind: "+kind+", metadata: {name: w}, "+strings.ReplaceAll(rest, "$", podTemplate)+"}")
}

func TestTemplatesOfAnyKind(t *testing.T) {
	for _, tt := range []struct{ kind, rest, want string }{
		{"Deployment", "spec: {replicas: 3, template: $}", "3  /spec/template"},
		{"Job", "spec: {parallelism: 5, completions: 3, template: $}, status: {succeeded: 1}", "2  /spec/template"},
		{"Job", "spec: {parallelism: 5, template: $}, status: {succeeded: 1}", "0  /spec/template"},
		{"CronJob", "spec: {jobTemplate: {spec: {parallelism: 2, template: $}}}", "2  /spec/jobTemplate/spec/template"},
		{"Job, apiVersion: batch.volcano.sh/v1alpha1", "spec: {tasks: [{name: ps, template: $}, {name: worker, replicas: 4, template: $}]}",
			"1 ps /spec/tasks/0/template, 4 worker /spec/tasks/1/template"},
		{"PyTorchJob", "spec: {pytorchReplicaSpecs: {Worker: {replicas: 3, template: $}, Master: {template: $}}}",
			"1 Master /spec/pytorchReplicaSpecs/Master/template, 3 Worker /spec/pytorchReplicaSpecs/Worker/template"},
		{"RayCluster", "spec: {headGroupSpec: {template: $}, workerGroupSpecs: [{groupName: big, replicas: 1, minReplicas: 2, numOfHosts: 4, template: $}, {groupName: idle, replicas: 0, minReplicas: 0, template: $}]}",
			"1 headGroupSpec /spec/headGroupSpec/template, 8 big /spec/workerGroupSpecs/0/template, 0 idle /spec/workerGroupSpecs/1/template"},
		{"JobSet", "spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {parallelism: 3, template: $}}}]}", "6 a /spec/replicatedJobs/0/template/spec/template"},
		{"JobSet", "spec: {replicatedJobs: [{name: a, template: {spec: {parallelism: 8, completions: 2, template: $}}}]}", "2 a /spec/replicatedJobs/0/template/spec/template"},
		{"LeaderWorkerSet", "spec: {replicas: 2, leaderWorkerTemplate: {size: 4, leaderTemplate: $, workerTemplate: $}}",
			"2 leaderTemplate /spec/leaderWorkerTemplate/leaderTemplate, 6 workerTemplate /spec/leaderWorkerTemplate/workerTemplate"},
		{"InferenceService", "spec: {predictor: {minReplicas: 0, model: {" + oneCard + "}}}", "1 predictor /spec/predictor/model"},
		{"InferenceService", "spec: {predictor: {minReplicas: 2, containers: [{" + oneCard + "}]}}", "2 predictor /spec/predictor"},
		{"SparkApplication", "spec: {executor: {instances: 4, template: $}}", "4 executor /spec/executor/template"},
		{"HelmRelease", "spec: {values: {replicaCount: 3, " + oneCard + "}}", "3 values /spec/values"},
		{"HelmRelease", "spec: {values: {replicaCount: 3, worker: {replicaCount: 2, " + oneCard + "}}}", "2 worker /spec/values/worker"},
		{"Rollout", "spec: {replicas: 2, strategy: [], template: $}, status: {observedGeneration: x}", "2  /spec/template"},
	} {
		var got []string
		for _, p := range workloadOf(t, tt.kind, tt.rest).Pods[0].Templates() {
			got = append(got, fmt.Sprint(p.Replicas, " ", p.Part, " ", p.TemplatePath))
			require.NoError(t, p.Fault, tt.rest)
			assert.Equal(t, "1", p.Containers[0].Limits["nvidia.com/gpu"], tt.rest)
		}
		assert.Equal(t, tt.want, strings.Join(got, ", "))
	}
}

func TestALoneContainerTakesWhatStandsAboveIt(t *testing.T) {
	p := read(t, "{kind: InferenceService, metadata: {name: w, annotations: {a: outer, b: outer}},"+
		"spec: {predictor: {annotations: {b: inner}, nodeSelector: {zone: z}, model: {"+oneCard+"}}}}").Pods[0]
	assert.Equal(t, map[string]string{"a": "outer", "b": "inner"}, p.Annotations)
	assert.Equal(t, map[string]string{"zone": "z"}, p.Rules.Selector)
	pointer, ok := p.Locate("/spec/containers/0/resources")
	assert.True(t, ok)
	assert.Equal(t, "/spec/predictor/model/resources", pointer)
	_, ok = p.Locate("/metadata/annotations")
	assert.False(t, ok)
}

func TestMentionsOutsideTemplates(t *testing.T) {
	assert.Equal(t, map[string]string{"nvidia.com/gpu": "/spec/executor/gpu/name"},
		workloadOf(t, "SparkApplication", "spec: {executor: {gpu: {name: nvidia.com/gpu}, tolerations: [{key: amd.com/gpu}]}}").Pods[0].Mentions)
	assert.Contains(t, workloadOf(t, "Workflow", "spec: {templates: [{container: {"+oneCard+"}}]}").Pods[0].Mentions, "nvidia.com/gpu")
	for _, kind := range []string{"ClusterQueue", "ServingRuntime"} {
		assert.Equal(t, map[string]int{kind: 1}, workloadOf(t, kind, "spec: {"+oneCard+"}").Others)
	}
}

func TestMalformedWorkloads(t *testing.T) {
	for _, tt := range []struct{ kind, rest, want string }{
		{"Deployment", "spec: {replicas: -1, template: $}", "the number of pods is -1"},
		{"Deployment", "spec: {strategy: {type: recreate}, template: $}", `spec.strategy.type is "recreate"`},
		{"Deployment", "spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}, template: $}", "not both 0"},
		{"Deployment", "spec: {containers: [{name: a}]}", "deployment default/w has no pod template where its kind has it"},
		{"TFJob", "spec: {worker: {spec: {tolerations: all, containers: [{}]}}}", "spec.tolerations is text"},
		{"TFJob", "spec: {worker: {replicas: '4', template: $}}", `tfjob default/w: spec.worker.replicas is "4", want a whole number`},
		{"TFJob", "spec: {replicas: -1, tasks: [{template: $}]}", "spec.replicas is -1"},
		{"TFJob", "spec: [" + strings.Repeat("$,", maxTemplates+1) + "]", "over 64 pod templates"},
	} {
		assert.ErrorContains(t, workloadOf(t, tt.kind, tt.rest).Pods[0].Fault, tt.want)
	}
}

func TestACardThatAManifestHasInTheWrongPlace(t *testing.T) {
	for _, tt := range []struct{ kind, rest, want string }{
		{"Pod", "spec: {containers: [{resources: {nvidia.com/gpu: 1}}]}", "pod default/w has nvidia.com/gpu at spec.containers[0].resources,"},
		{"Pod", "spec: {containers: [{limits: {nvidia.com/gpu: '1'}}]}", "at spec.containers[0].limits,"},
		{"Pod", "spec: {containers: [{}], " + oneCard + "}", "at spec.resources.limits,"},
		{"Pod", "spec: {container: [{" + oneCard + "}]}", "at spec.container[0].resources.limits,"},
		{"Deployment", "spec: {template: {containers: [{" + oneCard + "}]}}", "at spec.template.containers[0].resources.limits,"},
		{"Job", "spec: {template: {}, spec: {containers: [{" + oneCard + "}]}}", "at spec.spec.containers[0].resources.limits,"},
	} {
		require.ErrorContains(t, workloadOf(t, tt.kind, tt.rest).Pods[0].Fault, tt.want)
	}
	right := "spec: {template: {metadata: {labels: {a.io/b: '1'}}, spec: {overhead: {a.io/b: 1}, nodeSelector: {a.io/b: '1'}, initContainers: [{" + oneCard + "}], " +
		"topologySpreadConstraints: [{labelSelector: {matchLabels: {a.io/b: '1'}}}], volumes: [{csi: {volumeAttributes: {a.io/b: '1'}}}], containers: [{args: [nvidia.com/gpu]}]}}}"
	assert.NoError(t, workloadOf(t, "Job", right).Pods[0].Fault)
}

func TestADaemonSetOnTheHostsNetworkNeedsNoOther(t *testing.T) {
	for _, hostNetwork := range []bool{false, true} {
		p := workloadOf(t, "DaemonSet", fmt.Sprintf("spec: {template: {spec: {hostNetwork: %v}}}", hostNetwork)).Pods[0]
		assert.Equal(t, hostNetwork, strings.Contains(fmt.Sprint(p.Rules.Tolerations), "network-unavailable"))
	}
}

func FuzzTemplatesLieWhereTheirPathsSay(f *testing.F) {
	f.Add(`{"a/~": [{"replicas": 2, "template": {"spec": {"containers": [{}]}}}], "b": {"size": 0, "leaderTemplate": 1, "workerTemplate": {"containers": [{}]}}}`)
	f.Add(`{"minReplicas": 99999999999, "numOfHosts": 40000, "model": {"resources": {"limits": {"nvidia.com/gpu": 1}}}}`)
	f.Fuzz(func(t *testing.T, spec string) {
		raw := []byte(`{"spec": ` + spec + "}")
		var root any
		if json.Unmarshal(raw, &root) != nil {
			return
		}
		for _, found := range findTemplates("Thing", raw).templates {
			require.True(t, found.replicas >= 0 && found.replicas <= maxReplicas, found.replicas)
			at := root
			for _, step := range strings.Split(found.path, "/")[1:] {
				if list, ok := at.([]any); ok {
					index, err := strconv.Atoi(step)
					require.NoError(t, err)
					at = list[index]
				} else {
					at = at.(mapping)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
				}
			}
			require.IsType(t, mapping{}, at)
		}
	})
}

func TestUnavailablePodsAreRoundedAsTheControllerDoes(t *testing.T) {
	for spec, want := range map[string]int{
		"replicas: 3": 0,
		"replicas: 4": 1,
		"replicas: 3, strategy: {rollingUpdate: {maxSurge: 0}}":         1,
		"replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 2}}":   2,
		"replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 50%}}": 1,
	} {
		assert.Equal(t, want, workloadOf(t, "Deployment", "spec: {template: $, "+spec+"}").Pods[0].Strategy.Unavailable, spec)
	}
}

func TestStartFailures(t *testing.T) {
	const crashing = "containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {message: m, reason: "
	for status, want := range map[string]string{
		"reason: UnexpectedAdmissionError, message: m":                         "UnexpectedAdmissionError: m",
		"initContainerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]":  "ErrImagePull",
		crashing + "StartError}}}]":                                            "StartError: m",
		crashing + "Error}}}]":                                                 "",
		"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]": "",
		"reason: Evicted":                                                      "",
	} {
		assert.Equal(t, want, workloadOf(t, "Pod", "status: {"+status+"}").Pods[0].StartFailure.String(), status)
	}
}

func TestAWorkloadThatIsGivenAgainEditedIsAManifest(t *testing.T) {
	saved := "--- {kind: RayCluster, metadata: {name: w, uid: u}, spec: {head: " + podTemplate + ", workers: {spec: {containers: [{image: v1}]}}}}\n"
	assert.True(t, read(t, saved+saved).Pods[0].Submitted)
	assert.False(t, read(t, saved+strings.Replace(saved, "v1", "v2", 1)).Pods[0].Submitted)
}

func TestABooleanMayBeWrittenAsKubectlReadsIt(t *testing.T) {
	for word, want := range map[string]string{"true": "spec.suspend", "yes": "spec.suspend", "On": "spec.suspend", "false": "", "NO": "", "off": "", "null": ""} {
		job := workloadOf(t, "Job", "spec: {suspend: "+word+", template: {spec: {hostNetwork: y, containers: [{securityContext: {privileged: n}}]}}}").Pods[0]
		require.NoError(t, job.Fault, word)
		assert.Equal(t, want, job.SuspendedBy, word)
	}
	quoted := workloadOf(t, "Pod", "spec: {hostNetwork: 'yes', schedulerName: no}").Pods[0]
	require.ErrorContains(t, quoted.Fault, "spec.hostNetwork is text, want true or false")
	assert.Equal(t, "no", quoted.SchedulerName, "the fields after a bad one are read")
	assert.ErrorContains(t, workloadOf(t, "Job", "spec: {suspend: 'false', template: $}").Pods[0].Fault, "spec.suspend is text, want true or false")
}

func TestAPriorityClassWithAGeneratedNameIsNoDefault(t *testing.T) {
	d := read(t, "{kind: PriorityClass, metadata: {generateName: high-}, value: 7}\n--- {kind: Pod, metadata: {name: p}, spec: {containers: [{}]}}")
	d.GivePriorities()
	assert.Zero(t, d.Pods[0].Priority)
}
