package podrules

import (
	"slices"
	"strings"
)

// Owner is a workload in its pod's namespace.
type Owner struct{ Kind, Name string }

// Above returns the Deployment or CronJob that, going by the name, may have made this owner.
func (o Owner) Above() (_ Owner, ok bool) {
	kind, dash := map[string]string{"ReplicaSet": "Deployment", "Job": "CronJob"}[o.Kind], strings.LastIndexByte(o.Name, '-')
	return Owner{kind, o.Name[:max(dash, 0)]}, kind != "" && dash > 0
}

// groupKeys are the labels and annotations that name a pod's gang.
var groupKeys = []string{"scheduling.k8s.io/group-name", GroupLabel, "pod-group.scheduling.sigs.k8s.io/name", "pod-group-name", "kueue.x-k8s.io/pod-group-name"}

// jobKeys are those that join pods of different owners in one job.
var jobKeys = slices.Concat(groupKeys, []string{
	"jobset.sigs.k8s.io/jobset-name", "leaderworkerset.sigs.k8s.io/name",
	"training.kubeflow.org/job-name", "volcano.sh/job-name", "ray.io/cluster", "spark-app-selector",
})

// Ties are what a pod belongs to, which decides whether its eviction may be advised.
type Ties struct {
	// Jobs has its owners, and each of jobKeys that it carries in place of a kind.
	Jobs []Owner
	// Group names its gang, if it has one.
	Group string
}

// TiesOf reads a pod's metadata. A template's owner is its workload.
func TiesOf(owners []Owner, labels, annotations map[string]string) (t Ties) {
	for _, owner := range owners {
		t.Jobs = append(t.Jobs, owner)
		// A CronJob's runs are jobs of their own.
		if above, ok := owner.Above(); ok && above.Kind == "Deployment" {
			t.Jobs = append(t.Jobs, above)
		}
	}
	for _, key := range jobKeys {
		for _, name := range []string{labels[key], annotations[key]} {
			if name != "" {
				t.Jobs = append(t.Jobs, Owner{key, name})
			}
			if t.Group == "" && slices.Contains(groupKeys, key) {
				t.Group = name
			}
		}
	}
	return t
}

// OfNode marks the pod of a DaemonSet or of a kubelet, which would come straight back if it were evicted.
func (t Ties) OfNode() bool {
	return slices.ContainsFunc(t.Jobs, func(o Owner) bool { return o.Kind == "DaemonSet" || o.Kind == "Node" })
}

// SameJob reports whether two pods of one namespace work together.
func (t Ties) SameJob(other Ties) bool {
	return slices.ContainsFunc(t.Jobs, func(o Owner) bool { return slices.Contains(other.Jobs, o) })
}
