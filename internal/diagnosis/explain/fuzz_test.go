package explain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// FuzzExplain reaches what is parsed only after the dump has been read: conditions, selectors, quotas and misspelt names.
func FuzzExplain(f *testing.F) {
	f.Add(pod("p", 1, "") + unschedulable("0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had volume node affinity conflict. preemption: none"))
	f.Add(pod("p", 9000, "priority: 9, tolerations: [{key: a, operator: Exists}]") + bound("x", "a", 6000, "labels: {app: x}", "") + bound("y", "b", 6000, "", "") +
		"---\nkind: PodDisruptionBudget\nmetadata: {name: b}\nspec: {selector: {matchLabels: {app: x}}, minAvailable: 50%}\n")
	f.Add(workload("Deployment", "", "replicas: 2", 7000) + replica("p-old-1", 6000, "a") + replica("p-old-2", 6000, "b"))
	f.Add(workload("Job", ", uid: j", "parallelism: 3", 1) + failedCreate + ticket + "---\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {pods: 2, limit.gpumem: 1}}\n")
	f.Add(workload("DaemonSet", "", "", 5000) + owned("DaemonSet", "p-x", 6000, "a"))
	f.Add(train(3, "accelfit/required-topology: rack") + workers(1, 1, "") + trainingJob(2, ""))
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, objects string) {
		var d dump.Dump
		if d.Read("input", strings.NewReader(racks("a1", "b2")+objects)) != nil {
			return
		}
		s, err := snapshot.Load(&d, codec)
		require.NoError(t, err)
		result, err := Explain(s, Waiting(s, ""), Options{Scheduler: "hami-scheduler"})
		require.NoError(t, err)
		for _, a := range result.Answers {
			require.Equal(t, a.Outcome.Status() == StatusOK, a.Node.Name != "", "only a pod that would start has a node")
			require.Equal(t, a.Outcome == Malformed, a.Err != nil)
			switch a.Outcome {
			case Fits:
				require.Empty(t, a.Holds)
				require.Equal(t, a.Node, a.Fit[0].Key)
				require.Equal(t, a.Replicas.Wanted, a.Replicas.Room)
			case Held, Unjudged:
				require.NotEmpty(t, a.Holds)
			}
		}
	})
}
