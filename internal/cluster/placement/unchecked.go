package placement

import "github.com/accelfit/accelfit/internal/wording"

// Gap is a rule that bears on a pod, and that the snapshot is too little to judge.
type Gap struct {
	// Cause names the rule, and Text is a noun phrase.
	Cause, Text string
}

// The causes of gaps.
const (
	GapVolumes    = "volumes"
	GapSpread     = "topology-spread"
	GapNamespaces = "namespace-labels"
)

// Unchecked lists what Kubernetes may hold against the pod beyond the rules here.
func (c *Candidate) Unchecked() (gaps []Gap) {
	if volumes := c.pod.Facts.Volumes; len(volumes) > 0 {
		gaps = append(gaps, Gap{GapVolumes, "its volumes (" + wording.Some(volumes, 3) + ")"})
	}
	if c.pod.Facts.MustSpread {
		gaps = append(gaps, Gap{GapSpread, "its topology spread constraints"})
	}
	if c.takeCensus().inDoubt() {
		gaps = append(gaps, Gap{GapNamespaces, "pod affinity that selects namespaces by labels, which the input lacks (add kubectl get namespaces -o yaml)"})
	}
	return gaps
}
