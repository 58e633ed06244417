package explain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const inTrain = "labels: {scheduling.x-k8s.io/pod-group: train}"

func train(least int, annotations string) string {
	return fmt.Sprintf("---\nkind: PodGroup\nmetadata: {name: train, annotations: {%s}}\nspec: {minMember: %d}\n", annotations, least)
}

// workers are waiting members of train, named from w0.
func workers(count, memory int, spec string) (text string) {
	for i := range count {
		text += strings.Replace(pod(fmt.Sprint("w", i), memory, spec), "uid: u", "uid: u, "+inTrain, 1)
	}
	return text
}

// bound is a running pod. The metadata and the spec are more of its members.
func bound(name, node string, memory int, metadata, spec string) string {
	return fmt.Sprintf("---\nkind: Pod\nmetadata: {name: %s, uid: u, annotations: {hami.io/vgpu-devices-allocated: 'GPU-%s,NVIDIA,%d,0:;'}, %s}\nspec: %s\n",
		name, node, memory, metadata, podSpec(memory, "nodeName: "+node+", "+spec))
}

// racks has a node for each letter, in the rack that the digit after it names.
func racks(nodes ...string) (text string) {
	for _, n := range nodes {
		text += strings.Replace(node(n[:1], "", "status: {allocatable: {cpu: 8}}"), "{name:", fmt.Sprintf("{labels: {rack: r%s, kubernetes.io/hostname: %s}, name:", n[1:], n[:1]), 1)
	}
	return text
}

func trainingJob(pods int, spec string) string {
	return fmt.Sprintf("---\nkind: Job\nmetadata: {name: job}\nspec: {parallelism: %d, template: {metadata: {%s}, spec: %s}}\n", pods, inTrain, podSpec(6000, spec))
}

// explainTrain gives each answer by its pod's name, and the node of each, or else the cause of its first hold.
func explainTrain(t *testing.T, input string) (answers map[string]Answer, fates string) {
	t.Helper()
	s := load(t, input)
	pods, err := Named(s, "podgroup/train", "")
	require.NoError(t, err)
	result, err := Explain(s, pods, Options{Scheduler: "hami-scheduler"})
	require.NoError(t, err)
	answers = map[string]Answer{}
	for _, a := range result.Answers {
		for _, p := range a.Pods {
			answers[p.Key.Name] = a
		}
	}
	for _, p := range pods {
		if a, told := answers[p.Key.Name]; len(a.Holds) > 0 {
			fates += " " + string(a.Holds[0].Cause)
		} else if told {
			fates += " " + a.Node.Name
		}
	}
	return answers, strings.TrimSpace(fates)
}

func TestAPodGroupIsJudgedAsAWhole(t *testing.T) {
	const (
		oneRack = "accelfit/required-topology: rack"
		apart   = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {scheduling.x-k8s.io/pod-group: train}}}]}}"
		held = "pod-group pod-group pod-group"
	)
	two, three := racks("a1", "b2"), racks("a1", "b2", "c2")
	waits := unschedulable("0/2 nodes are available: gang train waits: 1 of the 2 members that it needs fit; w1 does not: 2 nodes CardInsufficientMemory(a,b), %s. preemption: no pod has a lower priority.")
	for name, tt := range map[string]struct{ input, fates, says string }{
		"all fit":            {two + train(2, "") + workers(2, 6000, ""), "a b", ""},
		"one short":          {two + train(3, "") + workers(3, 6000, ""), held, "2 of the 3 members that it needs fit; w2 does not: 2 nodes CardInsufficientMemory(a,b)"},
		"past its minimum":   {two + train(2, "") + workers(3, 6000, ""), "a b pod-group", "has room for only 2 of its 3 members"},
		"too few exist":      {three + train(4, "") + workers(3, 1, ""), held, "3 of the 4 members that it needs exist"},
		"a member is gated":  {two + train(2, "") + workers(2, 1, "") + workers(1, 1, "schedulingGates: [{name: g}]"), "scheduling-gates pod-group", "1 of the 2"},
		"a member is bad":    {two + train(2, "") + workers(2, 1, "") + workers(1, -1, ""), "pod-group", "a member is malformed"},
		"running ones count": {two + train(2, "") + bound("x", "a", 6000, inTrain, "") + workers(1, 6000, ""), "b", ""},
		"ending ones do not": {two + train(2, "") + bound("x", "a", 6000, inTrain+", deletionTimestamp: now", "") + workers(1, 6000, ""), "pod-group", "1 of the 2"},
		"a bad minimum":      {two + train(-2, "") + workers(1, 1, ""), "pod-group", "spec.minMember is -2"},
		"a quoted minimum":   {two + strings.Replace(train(2, ""), "2", "'2'", 1) + workers(1, 1, ""), "pod-group", "minMember"},
		"one rack":           {three + train(2, oneRack) + workers(2, 6000, ""), "b c", ""},
		"no rack is enough":  {three + train(3, oneRack) + workers(3, 6000, ""), held, `at best where rack is "r2"`},
		"its rack is chosen": {three + train(2, oneRack) + bound("x", "c", 6000, inTrain, "") + workers(1, 6000, ""), "b", ""},
		"members shun":       {two + train(3, "") + workers(3, 1, apart), held, "2 where pod anti-affinity forbids"},
		"shunning ones fit":  {two + train(2, "") + workers(2, 1, apart), "a b", ""},
		"a job fits":         {three + train(2, oneRack) + trainingJob(2, ""), "b", ""},
		"a job is scattered": {three + train(3, oneRack) + trainingJob(3, ""), "pod-group", "2 of the 3 members"},
		"a job's quota": {three + train(2, "") + trainingJob(2, "") + "---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 1}}\n",
			"resource-quota", "ResourceQuota q"},
		"an old wait":      {two + train(2, "") + workers(2, 6000, "") + fmt.Sprintf(waits, "1 Insufficient cpu"), "a b", ""},
		"an unchecked one": {two + train(2, "") + workers(2, 6000, "") + fmt.Sprintf(waits, "1 node(s) had volume node affinity conflict"), "a condition", "volume"},
	} {
		t.Run(name, func(t *testing.T) {
			answers, fates := explainTrain(t, tt.input)
			assert.Equal(t, tt.fates, fates)
			var holds []Hold
			for _, a := range answers {
				holds = append(holds, a.Holds...)
				assert.Equal(t, a.Outcome == Fits, a.Node.Name != "")
			}
			assert.Contains(t, fmt.Sprint(holds), tt.says)
		})
	}
}

func TestAGangIsNotPlacedOneByOne(t *testing.T) {
	// In turn, the small one would take the only card that suits the large one.
	nodes := node("a", "", "") + node("b", "", "") + bound("x", "b", 5000, "", "")
	members := workers(2, 9000, "") + workers(1, 4000, "")
	members = strings.Replace(members, "name: w0, uid: u,", "name: w0, annotations: {hami.io/node-scheduler-policy: spread}, uid: u,", 2)
	answers, fates := explainTrain(t, nodes+train(2, "")+members)
	assert.Equal(t, "b a", fates)
	assert.Equal(t, &PodGroup{answers["w0"].PodGroup.Key, 2, 2, 2, []string{"a", "b"}}, answers["w0"].PodGroup)
}

func TestAPodGroupWithoutMembers(t *testing.T) {
	_, err := Named(load(t, node("a", "", "")+train(2, "")), "podgroup/train", "")
	assert.ErrorContains(t, err, "podgroup default/train has no member")
}

func TestAPodGroupWhoseSearchStopsIsNotJudged(t *testing.T) {
	defer func(usual time.Duration) { searchTime = usual }(searchTime)
	searchTime = 0
	answers, fates := explainTrain(t, racks("a1")+train(1, "")+workers(1, 1, ""))
	assert.Equal(t, "pod-group-search", fates)
	assert.Equal(t, Unjudged, answers["w0"].Outcome)
}
