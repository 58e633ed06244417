// Package trial runs the searches for a gang's room and for victims, which the command shares, on Kubernetes' own objects.
package trial

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

//nolint:revive // These are the shared types for Kubernetes' pods, and are documented where they are declared.
type (
	Trial     = trial.Trial[*corev1.Pod]
	Gang      = trial.Gang[*corev1.Pod]
	Member    = trial.Member[*corev1.Pod]
	Placed    = trial.Placed[*corev1.Pod]
	Prey      = trial.Prey[*corev1.Pod]
	Filters   = trial.Filters[*corev1.Pod]
	Change    = trial.Change[*corev1.Pod]
	Verdict   = trial.Verdict
	Shortfall = trial.Shortfall
)

// ErrNoVictims is [trial.ErrNoVictims].
var ErrNoVictims = trial.ErrNoVictims

// Budgets reads disruption budgets as kube-scheduler does.
func Budgets(given []*policyv1.PodDisruptionBudget) (budgets []trial.Budget[*corev1.Pod]) {
	for _, b := range given {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil && !selector.Empty() {
			budgets = append(budgets, trial.Budget[*corev1.Pod]{Allows: int(b.Status.DisruptionsAllowed), Covers: func(pod *corev1.Pod) bool {
				_, counted := b.Status.DisruptedPods[pod.Name]
				return pod.Namespace == b.Namespace && !counted && len(pod.Labels) > 0 && selector.Matches(labels.Set(pod.Labels))
			}})
		}
	}
	return budgets
}

// Pods is a [trial.Reader].
type Pods struct{}

// Facts is part of [trial.Reader].
func (Pods) Facts(pod *corev1.Pod) trial.Facts {
	return trial.Facts{ID: allocator.WorkloadID{Key: objects.Key(pod), UID: string(pod.UID)}, Node: pod.Spec.NodeName, Priority: corehelpers.PodPriority(pod),
		InGang: objects.Gang(pod).Name != "", Shuns: pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil}
}

// Likeness is part of [trial.Reader].
func (Pods) Likeness(pod *corev1.Pod) string {
	spec := &pod.Spec
	alike := corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, Overhead: spec.Overhead, Resources: spec.Resources, Priority: spec.Priority}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		alike.Containers = append(alike.Containers, corev1.Container{Resources: c.Resources, Ports: c.Ports})
	}
	hasClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	if len(spec.ResourceClaims) > 0 || slices.ContainsFunc(spec.Volumes, hasClaim) {
		alike.Hostname = pod.Name
	}
	labels := maps.Clone(pod.Labels) // without those by which a controller numbers its pods
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasSuffix(key, "index") || strings.HasSuffix(key, "pod-name") })
	specText, _ := json.Marshal(alike) // plain data always encodes
	labelsText, _ := json.Marshal(labels)
	return string(specText) + string(labelsText)
}
