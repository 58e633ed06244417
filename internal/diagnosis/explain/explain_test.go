package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// node has one card of 10000 MiB. The rest is more of its YAML.
func node(name, annotations, rest string) string {
	return fmt.Sprintf("---\nkind: Node\nmetadata: {name: %s, annotations: {hami.io/node-nvidia-register: 'GPU-%[1]s,10,10000,100,T4,0,true:', %s}}\n%s\n",
		name, annotations, rest)
}

func podSpec(memory int, more string) string {
	return fmt.Sprintf("{containers: [{name: main, resources: {limits: {nvidia.com/gpumem: %d, cpu: 1}}}], %s}", memory, more)
}

func pod(name string, memory int, spec string) string {
	return fmt.Sprintf("---\nkind: Pod\nmetadata: {name: %s, uid: u}\nspec: %s\n", name, podSpec(memory, spec))
}

func load(t *testing.T, input string) *snapshot.Snapshot {
	t.Helper()
	var d dump.Dump
	require.NoError(t, d.Read("input", strings.NewReader(input)))
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	s, err := snapshot.Load(&d, codec)
	require.NoError(t, err)
	return s
}

// answerFor explains the pod named p.
func answerFor(t *testing.T, input string, options Options) Answer {
	t.Helper()
	s := load(t, input)
	p, err := Find(s, "p", "")
	require.NoError(t, err)
	options.Scheduler = "hami-scheduler"
	result, err := Explain(s, []*dump.Pod{p}, options)
	require.NoError(t, err)
	require.Len(t, result.Answers, 1)
	return result.Answers[0]
}

func TestNoteRules(t *testing.T) {
	const inJob = "ownerReferences: [{kind: Job, name: j}]"
	plain := node("a", "", "")
	for want, input := range map[Cause]string{
		"other-plugin":      "---\nkind: Node\nmetadata: {name: a}\nstatus: {allocatable: {cpu: 8, nvidia.com/gpu: 4}}\n" + pod("p", 1, ""),
		"queue-not-checked": plain + workload("Job", ", labels: {kueue.x-k8s.io/queue-name: q}", "", 1),
		"one-pod":           plain + workload("Service", "", "", 1),
		"old-pods":          plain + workload("Deployment", "", "strategy: {type: Recreate}", 7000) + replica("p-old-1", 6000, "a"),
		"unchanged":         plain + workload("Deployment", "", "", 6000) + replica("p-old-1", 6000, "a"),
		"pod-group-absent":  plain + strings.Replace(workers(1, 1, ""), "w0", "p", 1),
		"disruption-budget": plain + bound("x", "a", 6000, "labels: {app: x}", "") + pod("p", 6000, "") +
			"---\nkind: PodDisruptionBudget\nmetadata: {name: b}\nspec: {selector: {matchLabels: {app: x}}, minAvailable: 1}\n",
		"own-job":             plain + bound("x", "a", 6000, inJob, "") + strings.Replace(pod("p", 6000, ""), "uid: u", "uid: u, "+inJob, 1),
		"nominee":             plain + pod("hi", 9000, "") + "status: {nominatedNodeName: a}\n" + pod("p", 9000, ""),
		"node-lock":           node("a", "hami.io/mutex.lock: '2026-01-02T03:04:05Z,team,slow'", "") + pod("p", 1, ""),
		"room-elsewhere":      node("a", "", "spec: {unschedulable: true}") + pod("p", 1, ""),
		"pod-ended":           plain + pod("p", 1, "") + "status: {phase: Failed}",
		"weights-ignored":     plain + strings.Replace(pod("p", 1, ""), "uid: u", "annotations: {hami.io/device-scoring-weights: 'slot=1,core=1,memory=3'}", 1),
		"asks-for-the-absent": plain + strings.Replace(pod("p", 1, ""), "uid: u", "annotations: {nvidia.com/use-gputype: H100}", 1),
	} {
		notes := answerFor(t, input, Options{}).Notes
		require.Len(t, notes, 1, want)
		assert.Equal(t, want, notes[0].Cause)
	}
	assert.Empty(t, answerFor(t, plain+pod("p", 1, ""), Options{}).Notes)
}

func TestExclusionRules(t *testing.T) {
	for rest, want := range map[string]Exclusion{
		"spec: {taints: {}}":                 {"unreadable", false, "unreadable: the node or a pod on it is malformed"},
		"spec: {unschedulable: true}":        {"node-rules", true, "the node is cordoned"},
		"status: {allocatable: {pods: 0}}":   {"too-many-pods", true, "too many pods"},
		"status: {allocatable: {cpu: 500m}}": {HostFull, true, "NodeInsufficientCPU"},
	} {
		a := answerFor(t, node("a", "", rest)+pod("p", 1, ""), Options{})
		assert.Equal(t, Unfit, a.Outcome, rest)
		require.Len(t, a.Excluded, 1, rest)
		assert.Equal(t, want, a.Excluded[0].Exclusion)
	}
}

func TestTheSummarySpeaksOfTheNodesThatWereTried(t *testing.T) {
	input := node("a", "", "") + pod("p", 20000, "")
	assert.Equal(t, "it never fits this cluster as it stands, even empty", answerFor(t, input, Options{}).Summary)
	assert.Equal(t, "it never fits this node as it stands, even empty", answerFor(t, input, Options{Node: "a"}).Summary)
	assert.Equal(t, "it never fits the nodes that Kubernetes allows it, even empty",
		answerFor(t, input+node("b", "", "spec: {unschedulable: true}"), Options{}).Summary)
}

func TestBriefGoesDeepOnlyForTheWorst(t *testing.T) {
	input := node("a", "", "")
	for i := range 8 {
		input += pod(fmt.Sprint("fits-", i), 1+i, "")
	}
	s := load(t, input+pod("too-large", 20000, "")+pod("too-large-too", 20000, ""))
	depths := func(brief bool) (all []Depth) {
		result, err := Explain(s, Waiting(s, ""), Options{Brief: brief})
		require.NoError(t, err)
		assert.Equal(t, StatusUnfit, result.Status())
		assert.Len(t, result.Answers[0].Pods, 2)
		assert.NotEmpty(t, result.Answers[0].Advice)
		for _, a := range result.Answers {
			assert.Equal(t, a.Depth >= Surveyed, a.Nodes() == 1)
			assert.Equal(t, a.Depth == Examined, len(a.Asks) == 1)
			all = append(all, a.Depth)
		}
		return all
	}
	assert.Equal(t, []Depth{Examined, Surveyed, Surveyed, Surveyed, Surveyed, Surveyed, Surveyed, Decided, Decided}, depths(true))
	assert.NotContains(t, depths(false), Surveyed)
}

func TestTwoContainersOfOneNameAreAnError(t *testing.T) {
	twins := strings.Replace(pod("p", 1, ""), "containers: [", "containers: [{name: main}, ", 1)
	a := answerFor(t, node("a", "", "")+twins, Options{})
	assert.Equal(t, Malformed, a.Outcome)
	assert.ErrorContains(t, a.Err, `pod default/p: spec.containers[1].name is "main", want a name that no other container has`)
}

func TestAListGoesNoFurtherThanTheSurvey(t *testing.T) {
	a := answerFor(t, node("a", "", "")+pod("p", 20000, ""), Options{Listed: true})
	assert.Equal(t, Details{Asks: []string{"asks for 1 NVIDIA card: 20000 MiB"}}, a.Details)
	assert.Len(t, a.Unfit, 1)
}

func TestWhatIsNotClaimedOfAPod(t *testing.T) {
	assert.Empty(t, answerFor(t, node("a", "", "")+pod("p", 1, "schedulerName: accelfit-scheduler"), Options{}).Holds)
	deleted := answerFor(t, node("a", "", "")+strings.Replace(pod("p", 1, ""), "uid: u", "deletionTimestamp: now", 1), Options{})
	assert.Contains(t, fmt.Sprint(deleted.Notes), "is being deleted")
	foreign := answerFor(t, node("a", "", "status: {allocatable: {cpu: 8}}")+strings.Replace(pod("p", 1, ""), "nvidia.com/gpumem", "google.com/tpu", 1), Options{})
	assert.Empty(t, foreign.Notes, "no node has room for a card that it lacks")
}

func TestAdviceSaysWhatItDidNotCheck(t *testing.T) {
	notes := func(asking, moved string) string {
		input := racks("a1", "b1") + bound("x", "a", 4000, "", moved) + bound("y", "b", 5000, "", "") + pod("p", 8000, asking)
		return fmt.Sprint(answerFor(t, input, Options{}).Notes)
	}
	assert.Equal(t, "[]", notes("", ""))
	assert.Contains(t, notes(claim, ""), "The advice did not check its volumes (data)")
	assert.Contains(t, notes("", claim), "A move of default/x may fail, for volumes")
}

func TestAPodThatIsEndingIsWaitedFor(t *testing.T) {
	const inJob = "ownerReferences: [{kind: Job, name: j}]"
	a := answerFor(t, racks("a1", "b1")+bound("x", "a", 4000, "deletionTimestamp: now, "+inJob, "")+bound("y", "b", 5000, inJob, "")+
		strings.Replace(pod("p", 10000, ""), "uid: u", "uid: u, "+inJob, 1), Options{})
	var texts []string
	for _, advice := range a.Advice {
		texts = append(texts, advice.Text)
	}
	assert.Contains(t, texts, "wait for or evict default/x, to fit on a", "it is of the pod's own job, and cannot be moved")
}

func TestAdviceCountsTheCardsThatALimitRangeGives(t *testing.T) {
	defaults := "---\nkind: LimitRange\nmetadata: {name: l}\nspec: {limits: [{type: Container, default: {nvidia.com/gpucores: 60}}]}\n"
	busy := strings.Replace(bound("x", "a", 1, "", ""), "NVIDIA,1,0", "NVIDIA,1,50", 1)
	a := answerFor(t, node("a", "", "")+busy+defaults+strings.Replace(pod("p", 1, ""), ", uid: u", "", 1), Options{})
	require.NotEmpty(t, a.Advice)
	assert.Equal(t, "lower nvidia.com/gpucores from the default 60 to 50, to fit on a", a.Advice[0].Text)
	assert.Equal(t, "[{add /spec/containers/0/resources/limits/nvidia.com~1gpucores 50}]", fmt.Sprint(a.Advice[0].Patch))
}
