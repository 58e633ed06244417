package cli

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/render/jsonform"
)

func evictionIn(t *testing.T, docs ...doc) jsonform.Advice {
	t.Helper()
	all := explainOne(t, cluster(docs...), "p").Advice
	at := slices.IndexFunc(all, func(a jsonform.Advice) bool { return a.Evict != nil })
	require.GreaterOrEqual(t, at, 0)
	return all[at]
}

func TestAdviceSparesThePodsOwnJob(t *testing.T) {
	owned := func(kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{kind: %s, name: %s}], ", kind, name)
	}
	const grouped = "labels: {jobset.sigs.k8s.io/jobset-name: set}, "
	for _, tt := range []struct {
		name, own, holder, holders string
		spared                     bool
	}{
		{"one Job", owned("Job", "train"), "big", owned("Job", "train"), true},
		{"one Deployment", owned("ReplicaSet", "web-new"), "big", owned("ReplicaSet", "web-old"), true},
		{"one JobSet", owned("Job", "a") + grouped, "big", owned("Job", "b") + grouped, true},
		{"a DaemonSet", "", "big", owned("DaemonSet", "agent"), true},
		{"Jobs of like names", owned("Job", "train-a"), "big", owned("Job", "train-b"), false},
		{"another namespace's Job", owned("Job", "train"), "team/big", owned("Job", "train"), false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := evictionIn(t, node("a"), node("b"), running(tt.holder, "a", 10000).with(doc{metadata: tt.holders}),
				running("x", "b", 5000), running("y", "b", 5000), pending("p", 10000).with(doc{metadata: tt.own}))
			assert.Equal(t, tt.spared, slices.Equal([]string{"default/x", "default/y"}, got.Evict), got.Text)
		})
	}
}

func TestAdviceTakesLowerPrioritiesAndShowsThem(t *testing.T) {
	got := evictionIn(t, node("a"), node("b"), running("big", "a", 10000).with(doc{spec: "priority: 1000"}),
		running("x", "b", 5000), running("y", "b", 5000), pending("p", 10000).with(doc{spec: "priority: 100"}))
	assert.Equal(t, "wait for or evict default/x (priority 0), default/y (priority 0), to fit on b", got.Text)
}

func TestAMoveSaysWhatToCordon(t *testing.T) {
	got := evictionIn(t, node("a"), node("b"), running("x", "a", 4000), running("y", "b", 5000).with(doc{spec: "priority: 1"}), pending("p", 10000))
	assert.Equal(t, map[string]string{"default/x": "b"}, got.Move)
	assert.Equal(t, []string{"a"}, got.Cordon)
	assert.Contains(t, got.Text, "cordon a first")
}

func TestEqualPodsOfDifferentJobsGetTheirOwnAdvice(t *testing.T) {
	member := doc{metadata: "ownerReferences: [{kind: Job, name: train}], "}
	output, _ := explainJSON(t, cluster(node("a"), running("peer", "a", 1).with(member), pending("other", 10000), pending("own", 10000).with(member)), "")
	require.Len(t, output.Pods, 2)
	for _, answer := range output.Pods {
		evicts := slices.ContainsFunc(answer.Advice, func(a jsonform.Advice) bool { return a.Evict != nil })
		assert.Equal(t, answer.Pod == "default/other", evicts, answer.Pod)
	}
}

func TestAPodThatIgnoresACordonIsNotMoved(t *testing.T) {
	got := evictionIn(t, node("a"), node("b"), running("x", "a", 4000).with(doc{spec: "tolerations: [{operator: Exists}]"}),
		running("y", "b", 5000).with(doc{spec: "priority: 1"}), pending("p", 10000))
	assert.Equal(t, jsonform.Advice{Text: "wait for or evict default/x, to fit on a", Node: "a", Steps: jsonform.Steps{Evict: []string{"default/x"}}}, got)
}
