package trial

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/accelfit/accelfit/kube/internal/objects"
)

// budgets reads disruption budgets as kube-scheduler does: one is broken only when nothing else makes room.
// The engine takes a mark on each pod and no count, so a budget that allows a few marks none until a plan overdraws it.
type budgets struct {
	prey Prey
	list []*budget
}

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	left     int
	// allowed has the pods that may go within the budget, once it has been tightened: first on each node, then in all.
	allowed     map[types.UID]bool
	tightenings int
}

func newBudgets(prey Prey, evicted []*corev1.Pod) *budgets {
	all := &budgets{prey: prey}
	for _, given := range prey.Budgets {
		if selector, err := metav1.LabelSelectorAsSelector(given.Spec.Selector); err == nil && !selector.Empty() {
			b := &budget{PodDisruptionBudget: given, selector: selector}
			b.left = int(given.Status.DisruptionsAllowed) - len(b.among(evicted))
			all.list = append(all.list, b)
		}
	}
	return all
}

func (b *budget) covers(pod *corev1.Pod) bool {
	_, counted := b.Status.DisruptedPods[pod.Name]
	return pod.Namespace == b.Namespace && !counted && len(pod.Labels) > 0 && b.selector.Matches(labels.Set(pod.Labels))
}

func (b *budget) among(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !b.covers(pod) })
}

// breaches counts the budgets that the pod's eviction is taken to break.
func (all *budgets) breaches(pod *corev1.Pod) (count int) {
	for _, b := range all.list {
		if (b.left <= 0 || b.tightenings > 0 && !b.allowed[pod.UID]) && b.covers(pod) {
			count++
		}
	}
	return count
}

// tighten marks more pods of each budget that the victims overdraw, and reports whether there was any.
func (all *budgets) tighten(victims []*corev1.Pod) (tightened bool) {
	for _, b := range all.list {
		taken := b.among(victims)
		if b.left <= 0 || len(taken) <= b.left || b.tightenings == 2 {
			continue
		}
		perNode := b.tightenings == 0
		if perNode {
			taken = append(taken, slices.SortedFunc(slices.Values(b.among(slices.Collect(maps.Values(all.prey.Pods)))), lowestFirst)...)
		}
		b.allow(taken, perNode)
		b.tightenings, tightened = b.tightenings+1, true
	}
	return tightened
}

// allow lets the first of the pods go, as many as the budget has left.
func (b *budget) allow(pods []*corev1.Pod, perNode bool) {
	b.allowed = map[types.UID]bool{}
	counts := map[string]int{}
	for _, pod := range pods {
		node := ""
		if perNode {
			node = pod.Spec.NodeName
		}
		if !b.allowed[pod.UID] && counts[node] < b.left {
			b.allowed[pod.UID] = true
			counts[node]++
		}
	}
}

func lowestFirst(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(a), corehelpers.PodPriority(b)), objects.Key(a).Compare(objects.Key(b)))
}
