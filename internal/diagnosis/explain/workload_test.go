package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
)

// workload is named p. The texts are more members of its metadata and its spec.
func workload(kind, metadata, spec string, memory int) string {
	return fmt.Sprintf("---\nkind: %s\nmetadata: {name: p%s}\nspec: {template: {spec: %s}, %s}\n", kind, metadata, podSpec(memory, ""), spec)
}

// owned is a pod on a node, or on none, whose owner has its name up to the last dash.
func owned(kind, name string, memory int, node string) string {
	annotations := ""
	if node != "" {
		annotations = fmt.Sprintf("hami.io/vgpu-devices-allocated: 'GPU-%s,NVIDIA,%d,0:;'", node, memory)
	}
	return fmt.Sprintf("---\nkind: Pod\nmetadata: {name: %s, uid: u, annotations: {%s}, ownerReferences: [{kind: %s, name: %s}]}\nspec: %s\n",
		name, annotations, kind, name[:strings.LastIndex(name, "-")], podSpec(memory, "nodeName: '"+node+"'"))
}

func replica(name string, memory int, node string) string {
	return owned("ReplicaSet", name, memory, node)
}

func TestAWorkloadIsJudgedWithAllItsReplicas(t *testing.T) {
	const surges = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	two := node("a", "", "") + node("b", "", "")
	oldPair := replica("p-old-1", 6000, "a") + replica("p-old-2", 6000, "b")
	torch := func(workers int) string {
		return fmt.Sprintf("---\nkind: PyTorchJob\nmetadata: {name: p}\nspec: {Master: {template: {spec: %s}}, Worker: {replicas: %d, template: {spec: %s}}}\n",
			podSpec(8000, ""), workers, podSpec(5000, ""))
	}
	for _, tt := range []struct {
		name, input string
		outcome     Outcome
		verdict     advice.Verdict
		room        string
		hold        Cause
	}{
		{"all fit", workload("Job", "", "parallelism: 4", 5000), Fits, advice.Fits, "4/4", ""},
		{"one too many", workload("Job", "", "parallelism: 5", 5000), Unfit, advice.Never, "4/5", ""},
		{"others are in the way", workload("Job", "", "parallelism: 4", 5000) + replica("other-x-1", 1, "a"), Unfit, advice.NotNow, "3/4", ""},
		{"templates share the room", torch(2), Fits, advice.Fits, "3/3", ""},
		{"templates that fit only apart", torch(3), Unfit, advice.Never, "3/4", ""},
		{"no replicas are judged as one", workload("Deployment", "", "replicas: 0", 20000), Unfit, advice.Never, "0/1", ""},
		{"its running pods count", workload("Deployment", ", uid: d", "replicas: 2", 6000) + oldPair, Placed, "", "2/2", ""},
		{"scaled up", workload("Deployment", "", "replicas: 3", 6000) + oldPair, Unfit, advice.Never, "2/3", ""},
		{"an operator's pods behind an object that the input lacks", workload("RayJob", ", uid: r", "", 6000) + owned("RayCluster", "p-x7-head", 6000, "a"), Placed, "", "1/1", ""},
		{"Argo's, behind a ReplicaSet", workload("Rollout", ", uid: r", "replicas: 2", 6000) + oldPair, Placed, "", "2/2", ""},
		{"a quota stops the third", workload("Deployment", "", "replicas: 3", 1) + "---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 2}}\n",
			Held, VerdictHeld, "2/3", "resource-quota"},
		{"waiting pods are past their quota", workload("Job", ", uid: j", "parallelism: 2", 1) + owned("Job", "p-1", 1, "") + owned("Job", "p-2", 1, "") +
			"---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 2}}\n", Fits, advice.Fits, "2/2", ""},
		{"a DaemonSet needs each node", workload("DaemonSet", "", "", 5000) + replica("other-x-1", 6000, "b"), Unfit, advice.NotNow, "1/2", ""},
		{"a DaemonSet goes to a cordoned node too", workload("DaemonSet", "", "", 1) + node("c", "", "spec: {unschedulable: true}"), Fits, advice.Fits, "3/3", ""},
		{"workers scaled to none are judged on one", strings.Replace(torch(0), "nvidia.com/gpumem: 8000, ", "", 1) + replica("x-y-1", 6000, "a") + replica("x-y-2", 6000, "b"),
			Unfit, advice.NotNow, "1/2", ""},
		{"a rolling update with no room to surge", workload("Deployment", "", "replicas: 2", 7000) + oldPair, Unfit, advice.NotNow, "0/2", "rollout-deadlock"},
		{"a rolling update with room to surge", workload("Deployment", "", "replicas: 2", 4000) + oldPair, Fits, advice.Fits, "2/2", ""},
		{"one may be unavailable", workload("Deployment", "", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", 7000) + oldPair, Fits, advice.Fits, "2/2", ""},
		{"a StatefulSet replaces in place", workload("StatefulSet", "", "", 7000) + owned("StatefulSet", "p-0", 6000, "a") + replica("other-x-1", 6000, "b"), Fits, advice.Fits, "1/1", ""},
		{"a StatefulSet adds a pod before it replaces one", workload("StatefulSet", "", "replicas: 2", 5000) + owned("StatefulSet", "p-0", 6000, "a") + replica("other-x-1", 6000, "b"),
			Unfit, advice.NotNow, "0/2", "rollout-deadlock"},
		{"one whose pods are deleted by hand", workload("StatefulSet", "", "replicas: 2, updateStrategy: {type: OnDelete}", 5000) + owned("StatefulSet", "p-0", 6000, "a") + replica("other-x-1", 6000, "b"),
			Fits, advice.Fits, "2/2", ""},
		{"a StatefulSet replaces its last pod first", workload("StatefulSet", "", "replicas: 2", 5000) + owned("StatefulSet", "p-9", 9000, "a") + owned("StatefulSet", "p-10", 1000, "a") + replica("other-x-1", 6000, "b"),
			Unfit, advice.NotNow, "0/2", "rollout-deadlock"},
		{"a DaemonSet replaces in place", workload("DaemonSet", "", "", 7000) + owned("DaemonSet", "p-x", 6000, "a"), Fits, advice.Fits, "2/2", ""},
		{"a DaemonSet with no room to surge", workload("DaemonSet", "", surges, 7000) + owned("DaemonSet", "p-x", 6000, "a"),
			Unfit, advice.NotNow, "1/2", "rollout-deadlock"},
		{"a manifest without replicas keeps the live number", workload("Deployment", ", uid: d", "replicas: 2", 6000) + workload("Deployment", "", "", 7000) + oldPair,
			Unfit, advice.NotNow, "0/2", "rollout-deadlock"},
		{"one that surges ends each old pod in turn", workload("DaemonSet", "", surges, 1) + owned("DaemonSet", "p-x", 2, "a") + owned("DaemonSet", "p-y", 2, "b") +
			"---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 3}}\n", Fits, advice.Fits, "2/2", ""},
		{"one that is up to date, though a webhook changed its image", strings.Replace(owned("DaemonSet", "p-x", 6000, "a")+owned("DaemonSet", "p-y", 6000, "b"), "name: main", "name: main, image: mirror", 1) +
			strings.Replace(workload("DaemonSet", ", uid: d", surges, 6000), "name: main", "name: main, image: v1", 1) + "status: {currentNumberScheduled: 2, updatedNumberScheduled: 2}\n", Placed, "", "2/2", ""},
		{"too large even without its old pods", workload("Deployment", "", "replicas: 2", 20000) + oldPair, Unfit, advice.Never, "0/2", ""},
		{"a new image is a rollout", strings.Replace(workload("Deployment", "", "replicas: 2", 6000), "name: main", "name: main, image: v2", 1) + oldPair,
			Unfit, advice.NotNow, "0/2", "rollout-deadlock"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := answerFor(t, two+tt.input, Options{})
			assert.Equal(t, tt.outcome, a.Outcome)
			assert.Equal(t, tt.verdict, a.Verdict)
			assert.Equal(t, tt.room, fmt.Sprint(a.Replicas.Room, "/", a.Replicas.Wanted))
			assert.Equal(t, tt.hold, append(a.Holds, Hold{})[0].Cause)
		})
	}
}

func TestOnlyRecreateEndsADeadlockThatNeedsEveryOldPodGone(t *testing.T) {
	halves := strings.Replace(workload("Deployment", "", "replicas: 2", 5000), "cpu: 1", "cpu: 1, nvidia.com/gpucores: 50", 1)
	old := strings.ReplaceAll(replica("p-old-1", 1, "a")+replica("p-old-2", 1, "a"), "NVIDIA,1,0", "NVIDIA,1,60")
	a := answerFor(t, node("a", "", "")+halves+old, Options{})
	require.Len(t, a.Holds, 1)
	assert.Contains(t, a.Holds[0].Remedy, "Recreate")
	assert.NotContains(t, a.Holds[0].Remedy, "maxSurge")
}

func TestWhichWorkloadsAreExplained(t *testing.T) {
	live := func(kind, spec string, memory int) string { return workload(kind, ", uid: w", spec, memory) }
	for _, tt := range []struct{ name, input, want string }{
		{"one that lacks a pod", live("Deployment", "replicas: 2", 1) + replica("p-x-1", 1, "a"), "Deployment p"},
		{"not one that has them all", live("Deployment", "", 1) + replica("p-x-1", 1, "a"), ""},
		{"not one that is scaled to 0", live("Deployment", "replicas: 0", 1), ""},
		{"not one that has ended", live("Job", "", 1) + "status: {conditions: [{type: Failed, status: 'True'}]}\n", ""},
		{"its pods alone, if they say all", live("Job", "parallelism: 2", 20000) + owned("Job", "p-1", 20000, "") + owned("Job", "p-2", 20000, ""), "Pod p-1"},
		{"it too, if they fit only apart", live("Job", "parallelism: 2", 6000) + owned("Job", "p-1", 6000, "") + owned("Job", "p-2", 6000, ""), "Job p, Pod p-1"},
		{"an edited manifest stands for its waiting pod", workload("Deployment", "", "", 1) + replica("p-x-1", 20000, ""), "Deployment p"},
		{"a CronJob's Job", live("CronJob", "", 1) + workload("Job", ", uid: j, ownerReferences: [{kind: CronJob, name: p}]", "", 1), "Job p"},
		{"a Job and not its ticket", live("Job", "", 1) + ticket, "Job p"},
		{"a ticket without its Job", ticket, "Workload job-p-1"},
		{"a card of a maker that HAMi lacks", "---\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{resources: {limits: {google.com/tpu: 1}}}]}", "Pod p"},
	} {
		s := load(t, node("a", "", "")+tt.input)
		result, err := Explain(s, Waiting(s, ""), Options{Scheduler: "hami-scheduler"})
		require.NoError(t, err)
		var got []string
		for _, a := range result.Answers {
			got = append(got, a.Pods[0].Kind+" "+a.Pods[0].Key.Name)
		}
		assert.Equal(t, tt.want, strings.Join(got, ", "), tt.name)
	}
}

func TestADaemonSetIsCountedPastAFullNode(t *testing.T) {
	a := answerFor(t, racks("a1", "b1")+bound("x", "a", 6000, "", "")+workload("DaemonSet", "", "", 6000), Options{})
	assert.Equal(t, Replicas{Wanted: 2, Room: 1}, a.Replicas)
	for _, advice := range a.Advice {
		assert.Empty(t, advice.Move, "its own pod needs the other node")
	}
}

// kubectl get -o yaml keeps the UID and the status, which says of an edited template too that every pod comes from it.
func TestASavedWorkloadThatWasEditedIsARollout(t *testing.T) {
	saved := func(memory int) string {
		return workload("Deployment", ", uid: d, generation: 1", "", memory) + "status: {replicas: 1, updatedReplicas: 1, observedGeneration: 1}\n"
	}
	edit := func(text, old, edited string) string { return strings.Replace(text, old, edited, 1) }
	running, newImage := replica("p-x-1", 6000, "a"), edit(saved(6000), "name: main", "name: main, image: v2")
	ascend := func(text string, memory int) string {
		return edit(text, "nvidia.com/gpumem: 6000", fmt.Sprint("huawei.com/Ascend310P: 1, huawei.com/Ascend310P-memory: ", memory))
	}
	rounded := edit(ascend(running, 3072), "hami.io/", "x/")
	for _, tt := range []struct {
		name, input string
		want        Outcome
	}{
		{"its cards", running + saved(20000), Unfit},
		{"its nodeSelector", running + edit(saved(6000), "containers:", "nodeSelector: {zone: z}, containers:"), Unfit},
		{"an annotation of HAMi's", running + edit(saved(6000), "template: {", "template: {metadata: {annotations: {nvidia.com/use-gputype: H100}}, "), Unfit},
		{"its image, beside the live object", running + saved(6000) + newImage, Unfit},
		{"nothing, and given twice", running + newImage + newImage, Placed},
		{"a webhook changed the image", running + newImage, Placed},
		{"a webhook changed the CPU and added cores", edit(running, "cpu: 1", "cpu: 2, nvidia.com/gpucores: 10") + saved(6000), Placed},
		{"HAMi's webhook rounded the memory", rounded + ascend(newImage, 1000), Placed},
		{"it rounded a manifest's", rounded + ascend(workload("Deployment", "", "", 6000), 1000), Placed},
	} {
		assert.Equal(t, tt.want, answerFor(t, node("a", "", "")+tt.input, Options{}).Outcome, tt.name)
	}
}

func TestAFixInAManifestIsJudgedInPlaceOfItsWaitingPod(t *testing.T) {
	with := func(text, spec string) string { return strings.Replace(text, "containers:", spec+", containers:", 1) }
	on := func(name string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [" + name + "]}]}]}}}"
	}
	const (
		tolerant = "tolerations: [{key: gpu, operator: Exists}]"
		selects  = "nodeSelector: {zone: z}"
		follows  = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}"
		unbound  = "status: {conditions: [{type: PodScheduled, status: 'False', message: pod has unbound immediate PersistentVolumeClaims}]}\n"
	)
	open, tainted := node("a", "", ""), node("a", "", "spec: {taints: [{key: gpu, effect: NoSchedule}]}")
	waiting, manifest := replica("p-x-1", 1, ""), workload("Deployment", "", "", 1)
	saved := workload("Deployment", ", uid: d", "", 1) + "status: {replicas: 1, updatedReplicas: 1}\n"
	for _, tt := range []struct {
		name, input string
		want        Outcome
	}{
		{"a toleration", tainted + waiting + with(manifest, tolerant), Fits},
		{"a toleration in a saved workload", tainted + waiting + with(saved, tolerant), Fits},
		{"no nodeSelector", open + with(waiting, selects) + manifest, Fits},
		{"another node affinity", open + with(waiting, on("b")) + with(manifest, on("a")), Fits},
		{"no pod affinity", open + with(waiting, follows) + manifest, Fits},
		{"another scheduler", open + with(waiting, "schedulerName: hami") + with(manifest, "schedulerName: hami-scheduler"), Fits},
		{"less memory in a saved Job", open + owned("Job", "p-1", 20000, "") + workload("Job", ", uid: j", "", 1), Fits},
		{"no fix", open + with(waiting, tolerant+", schedulerName: hami-scheduler, priorityClassName: low") + unbound + manifest, Held},
		{"nor in a DaemonSet, whose pod is given its node", open + with(owned("DaemonSet", "p-x", 1, ""), on("a")) + unbound + workload("DaemonSet", "", "", 1), Held},
		{"a webhook gave a live workload's pod its nodeSelector", open + with(waiting, selects) + saved, Unfit},
		{"as the original of a manifest shows", open + with(waiting, selects) + saved + manifest, Unfit},
		{"the original has it too", open + with(waiting, selects) + with(saved, selects) + manifest, Fits},
	} {
		assert.Equal(t, tt.want, answerFor(t, tt.input, Options{}).Outcome, tt.name)
	}
}
