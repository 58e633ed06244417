package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExplainRefusesANodeWhosePluginHasStopped(t *testing.T) {
	stopped := node("a").with(doc{status: "allocatable: {nvidia.com/gpu: 0}"})
	output, status := explainJSON(t, cluster(stopped, running("r", "a", 1), pending("p", 1)), "")
	assert.Equal(t, 1, status)
	assert.Equal(t, "node unregistered", output.Pods[0].Unfit["a"])
	assert.Equal(t, []string{"node a has 0 allocatable nvidia.com/gpu: its device plugin has stopped, so its NVIDIA cards are left out"}, output.Warnings)
}

func TestExplainRefusesWhatAdmissionWould(t *testing.T) {
	const privileged = "initContainers: [{name: root, securityContext: {privileged: true}}], "
	asks := containers("nvidia.com/gpumem: 1")
	for _, tt := range []struct {
		name string
		pod  doc
		want string
	}{
		{"a manifest with a nodeName", doc{kind: "Pod", spec: "nodeName: a, " + asks}, "pod default/p: spec.nodeName is set"},
		{"a live workload with a nodeName", doc{kind: "Deployment", metadata: "uid: d", spec: "template: {spec: {nodeName: a, " + asks + "}}"},
			"deployment default/p: spec.template.spec.nodeName is set"},
		{"a privileged manifest", doc{kind: "Pod", spec: privileged + asks}, "pod default/p: container root is privileged"},
		{"a pod that exists is past admission", doc{kind: "Pod", metadata: "uid: p", spec: privileged + asks}, ""},
		{"a manifest may opt out", doc{kind: "Pod", metadata: "labels: {hami.io/webhook: ignore}", spec: "schedulerName: hami-scheduler, " + privileged + asks}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.pod.name = "p"
			output, status := explainJSON(t, cluster(node("a"), tt.pod), "")
			require.Len(t, output.Pods, 1)
			if tt.want == "" {
				assert.Zero(t, status, output.Pods[0].Error)
			} else {
				assert.Equal(t, 2, status)
				assert.Contains(t, output.Pods[0].Error, tt.want)
			}
		})
	}
}

func TestExplainTellsOfALockOnlyWhereTheBindNeedsIt(t *testing.T) {
	locked := func(lock string) doc {
		return node("a").with(doc{annotations: `hami.io/mutex.lock: "` + lock + `"`, status: "capacity: {enflame.com/gcu: 1}"})
	}
	whole := doc{kind: "Pod", name: "p", spec: containers("enflame.com/gcu: 1")}
	assert.Empty(t, explainOne(t, cluster(locked("2026-01-02T03:04:05Z,team,slow"), whole), "").Notes)
	assert.Contains(t, accelfit(cluster(locked("noon"), pending("p", 1)), "explain -f -").prose(), "The node lock on a cannot be read")
}
