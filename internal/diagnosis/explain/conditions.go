package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/reason"
)

var (
	// schedulerCauses captures the causes in kube-scheduler's message, without what it adds on claims and preemption.
	schedulerCauses = regexp.MustCompile(`(?s)^(?:0/\d+ nodes are available: )?(.*?)\.*(?: (?:no new claims to deallocate|preemption:).*)?$`)
	// checkedCause matches the words of Kubernetes and of HAMi for what we check ourselves.
	checkedCause = regexp.MustCompile(`Too many pods|untolerated taint|had taint|that the pod didn't tolerate|were unschedulable|free ports|requested node name|` +
		`didn't match (Pod's )?node (affinity|selector)|pod (anti-)?affinity( rules|/anti)|existing pods anti-affinity|plugin\(s\) \[NodeAffinity\]|` +
		`no nodes available|node unregistered|node not fit pod|no available node|do not meet|Device type not found|NodeUnfitPod|has been locked`)
	insufficient  = regexp.MustCompile(`Insufficient (\S+)$`)
	codeWord      = regexp.MustCompile(`\b[A-Z]\w{8,}`)
	exceededQuota = regexp.MustCompile(`exceeded quota: ([^\s,]+)`)
)

// quote gives a message on one line, cut where it could fill a screen.
func quote(r dump.Remark) string {
	return fmt.Sprintf(`"%.1000s"`, strings.Join(strings.Fields(cmp.Or(r.Message, r.Reason)), " "))
}

// unexplained returns the first cause in a pod's PodScheduled condition that we do not check, or nothing.
func (e *explainer) unexplained(p *dump.Pod) string {
	if p.Refusal.Message == "" || p.Refusal.Reason == "SchedulingGated" || p.Finished() {
		return ""
	}
	for cause := range strings.SplitSeq(schedulerCauses.FindStringSubmatch(strings.TrimSpace(p.Refusal.Message))[1], ", ") {
		if !e.checks(cause) {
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
	return checkedCause.MatchString(cause) || slices.ContainsFunc(codeWord.FindAllString(cause, -1), func(word string) bool {
		entry, known := reason.Lookup(reason.Code(word))
		return known && (entry.Scope == reason.CardScope || entry.Scope == reason.NodeScope)
	})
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
	remedy = "That is its PodScheduled condition, from the last attempt to schedule it. Mend what it names, or if you have, wait for the next attempt."
	if parts := insufficient.FindStringSubmatch(cause); parts != nil && slices.Contains(slices.Concat(q.Codec.Resources()), parts[1]) {
		remedy = "No node offers " + parts[1] + ". The pod needs HAMi's scheduler, with that name among its managedResources and ignoredByScheduler set."
	}
	return "Kubernetes refuses it for a cause that accelfit does not check: " + quote(q.pod.Refusal), remedy
}

// cannotCreatePods is a hold rule. It follows the rule of quotas, and trusts it where the quota is in the input and has room again.
func cannotCreatePods(q *inquiry) (clause, remedy string) {
	w := q.subject
	if w.Kind == "Pod" || w.Kind == queueTicket || w.Refusal == (dump.Remark{}) {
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
		if p.Holds() && p.StartFailure.Reason != "" {
			return fmt.Sprintf("%s was bound to %s and did not start: %s", p.Title(), p.NodeName, quote(dump.Remark{Message: p.StartFailure.String()})),
				"That is the kubelet's message. If it names a device, check the device plugin and the container runtime on " + p.NodeName + "."
		}
	}
	return "", ""
}
