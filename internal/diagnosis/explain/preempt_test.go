package explain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// preemptionOf gives the victims and the nodes, or else the note on why there are none.
func preemptionOf(a Answer) (text string) {
	if p := a.Preemption; p != nil {
		for _, v := range p.Victims {
			text += v.Key.Name + " "
		}
		return text + "for " + strings.Join(p.Nodes, " ") + strings.Repeat(", a breach", p.Breaches)
	}
	for _, note := range a.Notes {
		if note.Cause == "no-preemption" {
			return note.Text
		}
	}
	return "nothing"
}

func TestWhomAPodWouldPreempt(t *testing.T) {
	const (
		port   = "hostNetwork: true, initContainers: [{name: s, restartPolicy: Always, ports: [{containerPort: 80}]}], "
		budget = "---\nkind: PodDisruptionBudget\nmetadata: {name: b}\nspec: {selector: {matchLabels: {app: x}}}\nstatus: {disruptionsAllowed: 0}\n"
		class  = "---\nkind: PriorityClass\nmetadata: {name: high}\nvalue: 5\n"
	)
	one, two, urgent := racks("a1"), racks("a1", "b1"), pod("p", 6000, "priority: 5")
	x, y := bound("x", "a", 6000, "labels: {app: x}", "priority: 1"), bound("y", "b", 6000, "", "priority: 2")
	gang := bound("g0", "a", 6000, inTrain, "") + bound("g1", "b", 6000, inTrain, "")
	oldMIG := strings.Replace(one, "GPU-a,10,10000,100,T4,0,true:", `[{"id":"A","count":7,"devmem":40960,"devcore":100,"type":"NVIDIA A100-SXM4-40GB","mode":"mig","health":true}]`, 1)
	manifest := strings.Replace(pod("p", 6000, "priorityClassName: high"), ", uid: u", "", 1)
	for name, tt := range map[string]struct{ input, want string }{
		"the lowest priority":      {two + x + y + urgent, "x for a"},
		"an equal priority":        {one + x + pod("p", 6000, "priority: 1"), "nothing"},
		"it would not help":        {one + x + pod("p", 20000, "priority: 5"), "would not help"},
		"its policy is Never":      {one + x + pod("p", 6000, "priority: 5, preemptionPolicy: Never"), "is Never"},
		"it is gated":              {one + x + pod("p", 6000, "priority: 5, schedulingGates: [{name: g}]"), "nothing"},
		"a budget is spared":       {two + x + y + budget + urgent, "y for b"},
		"a budget must break":      {one + x + budget + urgent, "x for a, a breach"},
		"a pod that is ending":     {two + x + bound("y", "b", 6000, "deletionTimestamp: now", "") + urgent, "for b"},
		"a gang goes whole":        {two + gang + train(2, "") + urgent, "g0 g1 for a"},
		"a gang may shrink":        {two + gang + train(1, "") + urgent, "g0 for a"},
		"a port is in the way":     {one + bound("x", "a", 1, "", port) + bound("y", "a", 1, "", "") + pod("p", 1, port+"priority: 5"), "x for a"},
		"a node that is only read": {oldMIG + pod("x", 0, "nodeName: a") + strings.Replace(pod("p", 4000, "priority: 5"), "cpu: 1", "cpu: 8", 1), "would not help"},
		"a closed node":            {two + x + y + pod("p", 6000, "priority: 5, nodeSelector: {kubernetes.io/hostname: b}"), "y for b"},
		"a manifest's class":       {one + x + class + manifest, "x for a"},
		"the default class":        {one + x + class + "globalDefault: true\n" + workload("Job", "", "", 6000), "x for a"},
		"a class that a pod has":   {one + x + bound("y", "a", 1, "", "priority: 5, priorityClassName: high") + manifest, "x for a"},
		"an unknown class":         {one + x + manifest, "PriorityClass high is not in the input"},
	} {
		t.Run(name, func(t *testing.T) {
			a := answerFor(t, tt.input, Options{})
			assert.Equal(t, Unfit, a.Outcome)
			if got := preemptionOf(a); a.Preemption != nil {
				assert.Equal(t, tt.want, got)
			} else {
				assert.Contains(t, got, tt.want)
			}
		})
	}
}

func TestAGangPreemptsForItsMinimumOrForNobody(t *testing.T) {
	full := racks("a1", "b1", "c1") + bound("x", "a", 6000, "", "") + bound("y", "b", 6000, "", "priority: 1") + bound("z", "c", 6000, "", "priority: 9")
	for want, input := range map[string]string{
		"x y for a b":    train(2, "") + workers(3, 6000, "priority: 5"),
		"x for a":        train(1, "") + trainingJob(3, "priority: 5"),
		"would not help": train(3, "") + workers(3, 6000, "priority: 5"),
		"would not":      train(2, "") + workers(2, 6000, "priority: 5") + workers(1, 6000, "priority: 1"),
		"nothing":        train(1, "") + bound("w", "c", 1, inTrain, "priority: 5") + workers(1, 6000, "priority: 5"),
	} {
		answers, _ := explainTrain(t, full+input)
		for name, a := range answers {
			assert.Contains(t, preemptionOf(a), want, name)
		}
	}
}

const urgentAndApart = "priority: 5, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
	"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {scheduling.x-k8s.io/pod-group: train}}}]}}"

func TestAGangEvictsNobodyFromANodeThatLacksItsLabel(t *testing.T) {
	nodes := strings.NewReplacer("rack: r1", "rack: ''", "rack: r2, ", "").Replace(racks("a1", "b1", "c2"))
	answers, _ := explainTrain(t, nodes+bound("x", "a", 9000, "", "")+bound("y", "b", 9000, "", "priority: 1")+bound("z", "c", 9000, "", "")+
		train(2, "accelfit/required-topology: rack")+workers(2, 4000, urgentAndApart))
	assert.Equal(t, "x y for a b", preemptionOf(answers["w0"]))
}

func TestAGangPreemptsBesideAMemberWhoseNodeIsGone(t *testing.T) {
	answers, _ := explainTrain(t, racks("a1", "b1")+bound("x", "a", 9000, "", "")+bound("y", "b", 9000, "", "")+
		train(3, "accelfit/required-topology: rack")+bound("w", "gone", 1, inTrain, "priority: 5")+workers(2, 4000, urgentAndApart))
	assert.Equal(t, "x y for a b", preemptionOf(answers["w0"]))
}
