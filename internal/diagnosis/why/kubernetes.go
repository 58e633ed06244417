package why

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/reason"
)

// chart has the resource names of HAMi's chart, since pasted text comes with no configuration.
var chart, _ = hami.NewCodec(hami.DefaultConfig()) // the defaults are sound

// kubernetesRule explains one of kube-scheduler's own reasons, known by any of some parts of its text.
type kubernetesRule struct {
	// checked is set if explain judges the same rule from a dump.
	checked         bool
	parts           []string
	meaning, remedy string
}

const (
	insufficient       = "Insufficient "
	checked, unchecked = true, false
)

// Of kubernetesRules, the first that matches holds. Each has a line in docs/troubleshooting.md.
var kubernetesRules = []kubernetesRule{
	{unchecked, unmanagedResources(),
		"Only HAMi's scheduler knows this resource, so another scheduler has taken the pod, or this one is not set to leave the resource to HAMi.",
		"Create the pod again with schedulerName: hami-scheduler, or with HAMi's webhook running. If it has that name, add the resource to the extender's managedResources."},
	{checked, []string{insufficient + "cpu"}, "The node has too little CPU unreserved.", "Lower the pod's CPU request, or wait for a pod to end."},
	{checked, []string{insufficient + "memory"}, "The node has too little host memory unreserved.", "Lower the pod's memory request, or wait for a pod to end."},
	{checked, []string{insufficient + "ephemeral-storage", insufficient + "hugepages"},
		"The node has too little local storage, or too few huge pages, unreserved.", "Lower the pod's request, or wait for a pod to end."},
	{checked, []string{"Too many pods", insufficient + "pods"}, "The node runs as many pods as its kubelet allows.", "Wait for a pod to end, or raise the kubelet's maxPods."},
	{checked, []string{insufficient}, "The node does not offer this resource, or all of it is taken.", "Check the resource's spelling, and that the device plugin runs on the node."},
	{checked, []string{"were unschedulable", "taint {node.kubernetes.io/unschedulable"}, "The node is cordoned.", "Run kubectl uncordon when its maintenance is over."},
	{checked, []string{"taint {node.kubernetes.io/", "were not ready"},
		"The node is not ready, or is short of disk, memory or process IDs.", "Read its conditions with kubectl describe node, and mend the node."},
	{checked, []string{"taint"}, "The node has a taint that the pod does not tolerate.", "If the pod belongs there, add a toleration."},
	{unchecked, []string{"unbound immediate PersistentVolumeClaims", "unbound PersistentVolumeClaims", "persistentvolumeclaim ", "available persistent volumes", "non-existent pv"},
		"A volume claim of the pod's is missing, or has no volume. The cards have not been looked at.",
		"Look at the volume claim with kubectl describe pvc, and at its StorageClass and provisioner."},
	{unchecked, []string{"volume", "Volume", "free storage", "available disk"},
		"A volume of the pod's cannot be used on the node: it lies elsewhere, is in use, or would be one too many.",
		"Look at the volume claim with kubectl describe pvc, and compare its volume's zone or node with the nodes that have cards."},
	{checked, []string{"node affinity", "node selector", "[NodeAffinity]", "requested node name", "affinity terms conflict"},
		"The node's labels do not match the pod's nodeSelector or required affinity.", "Widen the selector, or label the node."},
	{checked, []string{"anti-affinity"}, "A pod on or near the node may not run beside this one.", "Make the anti-affinity preferred, end that pod, or add a node."},
	{checked, []string{"pod affinity"}, "No pod that this one must run beside is on or near the node.", "Start that pod first, or make the affinity preferred."},
	{unchecked, []string{"topology spread"}, "On this node the pod would break its topology spread, or the node lacks the label.",
		"Raise maxSkew, set whenUnsatisfiable to ScheduleAnyway, or label the node."},
	{checked, []string{"free ports"}, "Another pod on the node has a host port that this one asks for.", "Drop hostPort or hostNetwork, or use another port."},
	{unchecked, []string{"all claims", "resourceclaim", "ResourceClaim", "resource claim", "device class"},
		"The pod asks for devices through a DRA claim, which is missing or cannot be met on the node.", "Read kubectl describe resourceclaim, and the DRA driver's log."},
	{checked, []string{"no nodes available to schedule"}, "The scheduler sees no node at all.", "Check kubectl get nodes, and the scheduler's permission to list them."},
}

var unknownReason = kubernetesRule{meaning: "accelfit does not know this reason. It is none of HAMi's.", remedy: "Act on its words, or read the scheduler's log."}

func unmanagedResources() (parts []string) {
	for _, names := range chart.Names() {
		for _, resource := range []string{names.Memory, names.Cores} {
			if resource != "" {
				parts = append(parts, insufficient+resource)
			}
		}
	}
	return parts
}

func kubernetesRuleFor(text string) (rule kubernetesRule, known bool) {
	if at := slices.IndexFunc(kubernetesRules, func(rule kubernetesRule) bool { return containsAny(text, rule.parts) }); at >= 0 {
		return kubernetesRules[at], true
	}
	return unknownReason, false
}

// Weigh says whether explain checks one of the reasons in kube-scheduler's message for itself, and what mends it, if that is known.
func Weigh(text string) (isChecked bool, remedy string) {
	if rule, known := kubernetesRuleFor(text); known {
		return rule.checked, rule.remedy
	}
	if t := troubleIn(remark{message: text}); t != nil {
		remedy = t.remedy
	}
	return isHAMis(text), remedy
}

func kubernetesReasons(groups []Group) (reasons []Reason) {
	for _, g := range groups {
		rule, _ := kubernetesRuleFor(g.Reason)
		if !isHAMis(g.Reason) && !slices.ContainsFunc(reasons, func(r Reason) bool { return r.Meaning == rule.meaning }) {
			reasons = append(reasons, Reason{Code: reason.Code("Kubernetes: " + g.Reason), Meaning: rule.meaning, Remedy: rule.remedy})
		}
	}
	return reasons
}

// lacksDevice reports whether kube-scheduler counted an extended resource itself, which it does not for one that it leaves to HAMi.
func lacksDevice(g Group) bool {
	return strings.HasPrefix(g.Reason, insufficient) && strings.Contains(g.Reason, "/")
}
