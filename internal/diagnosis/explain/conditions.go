package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/input/dump"
)

var (
	// schedulerCauses captures the causes in kube-scheduler's message, without what it adds on claims and preemption.
	schedulerCauses = regexp.MustCompile(`(?s)^(?:0/\d+ nodes are available: )?(.*?)\.*(?: (?:no new claims to deallocate|preemption:).*)?$`)
	nodeCount       = regexp.MustCompile(`^\d+ `)
	// passingTrouble matches the errors of HAMi's scheduler and ours that say only that no node had room, or that a node was locked.
	passingTrouble = regexp.MustCompile(`no available node|has been locked|locking node`)
	// gangWaits matches the plugin's word on a gang, and captures why its next member does not fit. cardEvent is one of those causes, less its count.
	gangWaits     = regexp.MustCompile(`^gang \S+ waits: (?:.* does not: (.*)|.* are not gated|its PodGroup does not exist)$`)
	cardEvent     = regexp.MustCompile(`^$|^nodes [\w ]+\(|^no node is open to it$`)
	insufficient  = regexp.MustCompile(`Insufficient (\S+)$`)
	exceededQuota = regexp.MustCompile(`exceeded quota: ([^\s,]+)`)
)

// quote gives a message on one line, cut where it could fill a screen.
func quote(r dump.Remark) string {
	return fmt.Sprintf(`"%.1000s"`, strings.Join(strings.Fields(cmp.Or(r.Message, r.Reason)), " "))
}

// unexplained returns the first cause in a pod's PodScheduled condition that we do not check, or nothing.
func (e *explainer) unexplained(p *dump.Pod) string {
	if p.Refusal.Message == "" || p.Refusal.Reason == "SchedulingGated" || passingTrouble.MatchString(p.Refusal.Message) || p.Finished() {
		return ""
	}
	causes := schedulerCauses.FindStringSubmatch(strings.TrimSpace(p.Refusal.Message))[1]
	if parts := gangWaits.FindStringSubmatch(causes); parts != nil && e.groups[groupKey(p)] != nil {
		causes = parts[1]
	}
	for cause := range strings.SplitSeq(causes, ", ") {
		if cause = nodeCount.ReplaceAllString(cause, ""); !cardEvent.MatchString(cause) && !e.checks(cause) || e.affinityInDoubt(p, cause) {
			return cause
		}
	}
	return ""
}

// quotedCondition is the pod's condition if the answer will quote it.
func (e *explainer) quotedCondition(p *dump.Pod) string {
	if e.unexplained(p) == "" {
		return ""
	}
	return quote(p.Refusal)
}

func (e *explainer) checks(cause string) bool {
	if parts := insufficient.FindStringSubmatch(cause); parts != nil {
		// If kube-scheduler counts what only HAMi knows of, it has not been told to leave that to HAMi.
		return slices.ContainsFunc(e.Nodes, func(n *snapshot.Node) bool {
			return n.Allocatable[parts[1]] != "" || len(n.Allocatable) > 0 && !slices.Contains(slices.Concat(e.Codec.Resources()), parts[1])
		})
	}
	checked, _ := why.Weigh(cause)
	return checked
}

// refusedByKubernetes is a hold rule.
func refusedByKubernetes(q *inquiry) (clause, remedy string) {
	if q.pod.Kind != "Pod" {
		return "", ""
	}
	cause := q.unexplained(q.pod)
	if cause == "" || q.candidate.Outside && insufficient.MatchString(cause) {
		return "", ""
	}
	_, remedy = why.Weigh(cause)
	remedy = cmp.Or(remedy, "Mend what it names.") + " The quote is its PodScheduled condition, which changes only at the next attempt to schedule it."
	return "Kubernetes refuses it for a cause that accelfit does not check: " + quote(q.pod.Refusal), remedy
}

// cannotCreatePods is a hold rule. It follows the rule of quotas, and trusts it where the quota is in the input and has room again.
func cannotCreatePods(q *inquiry) (clause, remedy string) {
	w := q.subject
	if w.Kind == "Pod" || isTicket(w) || w.Refusal == (dump.Remark{}) {
		return "", ""
	}
	if parts := exceededQuota.FindStringSubmatch(w.Refusal.Message); parts != nil && q.candidate.Quota() == nil && q.rehearsed.stuck == nil &&
		slices.ContainsFunc(q.Namespaces[w.Key.Namespace].Quotas, func(quota *dump.Quota) bool { return quota.Key.Name == parts[1] }) {
		return "", ""
	}
	return "its controller cannot create its pods: " + quote(w.Refusal), "That is its own condition. Mend what it names, and the controller tries again."
}

// neverStarted is a hold rule, and the only one for a pod that has its node.
func neverStarted(q *inquiry) (clause, remedy string) {
	pods := []*dump.Pod{q.pod}
	if q.crew != nil && q.subject.Kind != "Pod" {
		pods = q.crew.bound()
	}
	for _, p := range pods {
		if p.NodeName != "" && p.StartFailure.Reason != "" {
			return fmt.Sprintf("%s was bound to %s and did not start: %s", p.Title(), p.NodeName, quote(dump.Remark{Message: p.StartFailure.String()})),
				"That is the kubelet's message. If it names a device, check the device plugin and the container runtime on " + p.NodeName + "."
		}
	}
	return "", ""
}
