package why

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/reason"
)

// The events that tell of a failure before or after the choice of a node.
const (
	bindingFailed   reason.Code = "BindingFailed"
	admissionError  reason.Code = "UnexpectedAdmissionError"
	schedulingGated reason.Code = "SchedulingGated"
)

// EventScope is the scope of [Troubles].
const EventScope reason.Scope = "event"

// troubleRules each know one such event, by its reason or by a phrase of its message. The first that matches holds.
var troubleRules = []struct {
	code            reason.Code
	phrases         []string
	meaning, remedy string
}{
	{
		code:    bindingFailed,
		phrases: []string{"binding rejected", "has been locked"},
		meaning: "A node was chosen, but the pod could not be bound to it. Most often another pod holds the node lock, which lets a node start one pod at a time.",
		remedy:  "In a burst of pods the scheduler retries by itself. If the lock stays, check the node's device plugin, which frees it, and remove the node's hami.io/mutex.lock annotation.",
	},
	{
		code:    admissionError,
		phrases: []string{string(admissionError), "Allocate failed"},
		meaning: "The pod reached its node, and the device plugin could not give it cards. Kubernetes does not retry such a pod.",
		remedy:  "Delete the pod. If it set nodeName or another schedulerName, it bypassed HAMi: use a nodeSelector. Otherwise read the device plugin's log on that node.",
	},
	{
		code:    schedulingGated,
		phrases: []string{"scheduling gates"},
		meaning: "The pod has scheduling gates, so no scheduler has looked at it.",
		remedy:  "Ask whatever set the gates, such as a queue, or remove them from spec.schedulingGates.",
	},
}

// troubleIn returns the code of the rule that the remark matches, or [reason.None].
func troubleIn(r remark) reason.Code {
	for _, rule := range troubleRules {
		if r.event == string(rule.code) || containsAny(r.message, rule.phrases) {
			return rule.code
		}
	}
	return reason.None
}

// Troubles explains the events that are no reason code, for the catalogue.
func Troubles() (entries []reason.Entry) {
	for _, rule := range troubleRules {
		entries = append(entries, reason.Entry{Code: rule.code, Scope: EventScope, Meaning: rule.meaning, Remedy: rule.remedy})
	}
	return entries
}

var unknownCode = reason.Entry{
	Meaning: "accelfit does not know this code. It may come from a newer HAMi.",
	Remedy:  "Run accelfit explain on the cluster for the figures behind the refusal.",
}

func explainTrouble(code reason.Code, message string) Reason {
	r := Reason{Code: code, Meaning: "The scheduler reported an error, and no reason about cards.",
		Remedy: "Read the scheduler's log from that moment."}
	if message != string(code) {
		r.Detail = message
	}
	for _, entry := range Troubles() {
		if entry.Code == code {
			r.Meaning, r.Remedy = entry.Meaning, entry.Remedy
		}
	}
	return r
}

// chart has the resource names of HAMi's chart, since pasted text comes with no configuration.
var chart, _ = hami.NewCodec(hami.DefaultConfig()) // the defaults are sound

// kubernetesRule explains one of kube-scheduler's own reasons, known by a part of its text.
type kubernetesRule struct{ part, meaning, remedy string }

// Of kubernetesRules, the first that matches holds.
var kubernetesRules = append(unmanagedRules(), []kubernetesRule{
	{"Insufficient cpu", "The node has too little CPU unreserved.", "Lower the pod's CPU request, or wait for a pod to end."},
	{"Insufficient memory", "The node has too little host memory unreserved.", "Lower the pod's memory request, or wait for a pod to end."},
	{"Insufficient ", "The node does not offer this resource, or all of it is taken.", "Check the resource's spelling, and that the device plugin runs on the node."},
	{"taint", "The node has a taint that the pod does not tolerate.", "If the pod belongs there, add a toleration."},
	{"node affinity/selector", "The node's labels do not match the pod's nodeSelector or required affinity.", "Widen the selector, or label the node."},
	{"unschedulable", "The node is cordoned.", "Run kubectl uncordon when its maintenance is over."},
	{"Too many pods", "The node runs as many pods as its kubelet allows.", "Wait for a pod to end, or raise the kubelet's maxPods."},
}...)

func unmanagedRules() (rules []kubernetesRule) {
	for _, names := range chart.Names() {
		for _, resource := range []string{names.Memory, names.Cores} {
			if resource != "" {
				rules = append(rules, kubernetesRule{"Insufficient " + resource,
					"Only HAMi's scheduler knows this resource, so another scheduler has taken the pod.",
					"Create the pod again with schedulerName: hami-scheduler, or with HAMi's webhook running."})
			}
		}
	}
	return rules
}

func commonestResources() string {
	served, _ := chart.Resources()
	return served[0] + " and " + served[1]
}

func kubernetesReasons(groups []Group) (reasons []Reason) {
	for _, g := range groups {
		for _, rule := range kubernetesRules {
			if !strings.Contains(g.Reason, rule.part) {
				continue
			}
			if !slices.ContainsFunc(reasons, func(r Reason) bool { return r.Meaning == rule.meaning }) {
				reasons = append(reasons, Reason{Code: reason.Code("Kubernetes: " + g.Reason), Meaning: rule.meaning, Remedy: rule.remedy})
			}
			break
		}
	}
	return reasons
}

var neverFiltered = Checklist{"There is no FilteringFailed event, so HAMi may never have seen the pod.", []string{
	"That the pod's schedulerName is hami-scheduler. HAMi's webhook sets it, unless it was down or the namespace is labelled hami.io/webhook=ignore.",
	"That the resources are spelt as HAMi's, such as " + commonestResources() + ", under limits.",
	"That Kubernetes' own rules leave a node. HAMi only sees those that pass taints, selectors, CPU and memory.",
	"That the scheduler is running, and that the events have not expired, as they do after an hour.",
}}

var noCodes = Checklist{"The text names no code.", []string{
	"The number of cards that one container asks for. HAMi makes no event for a node with too few.",
	"The scheduler's log at -v=4, which from HAMi v2.6 has a tally for each node.",
}}
