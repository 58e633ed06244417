package why

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

var neverFiltered = Checklist{"There is no FilteringFailed event, so HAMi may never have seen the pod.", []string{
	"That the pod's schedulerName is hami-scheduler. HAMi's webhook sets it, unless it was down or the namespace is labelled hami.io/webhook=ignore.",
	"That the resources are spelt as HAMi's, such as " + commonestResources() + ", under limits.",
	"That Kubernetes' own rules leave a node. HAMi only sees those that pass taints, selectors, CPU and memory.",
	"That the scheduler is running, and that the events have not expired, as they do after an hour.",
}}

var noCodes = Checklist{"The cause is not in the text: up to v2.6, HAMi writes no codes in its events.", []string{
	"The scheduler's log, which has a tally for each node at -v=4 from HAMi v2.6, and before that each card's cause at -v=5.",
	"From HAMi v2.7, the pod's other FilteringFailed events. Only a node with fewer cards than one container asks for gets none.",
}}

func commonestResources() string {
	served, _ := chart.Resources()
	return served[0] + " and " + served[1]
}

// checklist is for a text that states no cause, or one that suggests that the pod went to the wrong scheduler.
func (s *story) checklist(outcome Outcome) Checklist {
	switch {
	case len(s.troubles) > 0 && !s.filtered || outcome != Refused && outcome != Waiting:
	case s.filtered || s.reached:
		if outcome == Refused && !slices.ContainsFunc(slices.Collect(maps.Keys(s.codes)), isFailure) && !s.groupsExplainAll() {
			return noCodes
		}
	case len(s.groups) == 0 || slices.ContainsFunc(s.groups, lacksDevice) && mayBeDefault(s.by):
		return neverFiltered
	}
	return Checklist{}
}

// groupsExplainAll reports whether kube-scheduler has given a cause for every node.
func (s *story) groupsExplainAll() bool {
	return s.offered > 0 && countNodes(s.groups) >= s.offered && !slices.ContainsFunc(s.groups, func(g Group) bool { return isCodeless(g.Reason) })
}

// isCodeless tells the words with which HAMi before v2.10 answers kube-scheduler, whatever the cause.
func isCodeless(text string) bool {
	return text == string(reason.NodeUnfitPod) || text == "node not fit pod"
}
