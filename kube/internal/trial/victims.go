package trial

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// mostNodesTried bounds the nodes on which victims are sought for the filters' sake, and not the cards'.
const mostNodesTried = 16

// ErrNoVictims ends a search that no eviction helps.
var ErrNoVictims = errors.New("evicting pods of lower priority would not help")

// Prey is who may be evicted.
type Prey struct {
	Pods    map[types.UID]*corev1.Pod
	Budgets []*policyv1.PodDisruptionBudget
	// Minimum is how many members a gang must keep, if it keeps any.
	Minimum func(gang allocator.Key) int
}

// MakeRoom places the pod, with the victims that the engine finds cheapest.
// Where a filter still refuses it, as for a port, it takes the pods in the way too, and weighs that against other nodes.
func (t *Trial) MakeRoom(m Member, prey Prey) (*Trial, error) {
	nodes, _, err := t.open(m, prey.Pods)
	if err != nil {
		return nil, err
	}
	var best *Trial
	for range mostNodesTried {
		f, node, err := t.preempt(m, prey, nodes)
		if errors.Is(err, ErrNoVictims) {
			break
		} else if err != nil {
			return nil, err
		}
		passed := len(f.Placed) > len(t.Placed)
		if !passed {
			if f, err = t.clearWay(m, prey, node, f); err != nil {
				return nil, err
			}
		}
		if f != nil && (best == nil || slices.Compare(f.cost(prey), best.cost(prey)) < 0) {
			best = f
		}
		if passed { // no later node is cheaper
			break
		}
		nodes = slices.DeleteFunc(nodes, func(key allocator.Key) bool { return key == node })
	}
	if best == nil {
		return nil, ErrNoVictims
	}
	return best, nil
}

// preempt evicts the engine's victims, and places the pod if the filters then pass it.
func (t *Trial) preempt(m Member, prey Prey, nodes []allocator.Key) (*Trial, allocator.Key, error) {
	var plan allocator.Preemption
	f, err := t.evictFor(prey, func(rules ...allocator.PlanOption) (_ []allocator.Allocation, err error) {
		plan, err = t.Engine.Preempt(m.Request, append(rules, allocator.OnlyNodes(nodes...), allocator.WithContext(t.Context))...)
		return plan.Victims, err
	})
	if err == nil {
		_, err = f.accept([]Member{m}, allocator.GangPlacement{Allocations: []allocator.Allocation{plan.Allocation}})
	}
	return f, plan.Allocation.Node, err
}

// clearWay finds who else must leave the node as kube-scheduler would: it takes all, and puts back each that it can, the dearest first.
// It breaks up no gang, and returns nil if that is what it would take.
func (t *Trial) clearWay(m Member, prey Prey, node allocator.Key, forCards *Trial) (*Trial, error) {
	inTheWay := maps.Clone(prey.Pods)
	maps.DeleteFunc(inTheWay, func(uid types.UID, pod *corev1.Pod) bool {
		return pod.Spec.NodeName != node.Name || forCards.evicted[uid] || objects.Gang(pod).Name != ""
	})
	if passes, err := forCards.passes(m.Pod, node, inTheWay); !passes {
		return nil, err
	}
	budgets, f := newBudgets(prey, forCards.Victims), t.fork()
	rank := func(pod *corev1.Pod) []int { return []int{budgets.breaches(pod), int(corehelpers.PodPriority(pod))} }
	for _, pod := range slices.SortedFunc(maps.Values(inTheWay), func(a, b *corev1.Pod) int {
		return cmp.Or(slices.Compare(rank(b), rank(a)), objects.Key(a).Compare(objects.Key(b)))
	}) {
		delete(inTheWay, pod.UID)
		if passes, err := forCards.passes(m.Pod, node, inTheWay); err != nil {
			return nil, err
		} else if !passes {
			inTheWay[pod.UID] = pod
			f.evict(pod)
			forCards.evict(pod)
		}
	}
	// Those in the way may free the cards too.
	if fewer, _, err := f.preempt(m, prey, []allocator.Key{node}); err != nil || len(fewer.Placed) > len(t.Placed) {
		return fewer, err
	}
	a, err := forCards.Engine.Plan(m.Request, allocator.OnlyNodes(node))
	if err != nil {
		return nil, err
	}
	return forCards, forCards.place(m, a)
}

// cost orders plans as the engine does: by budgets broken, then the highest priority, then the number of victims.
func (t *Trial) cost(prey Prey) []int {
	broken, highest := 0, math.MinInt32
	for _, b := range newBudgets(prey, t.Victims).list {
		broken += max(-b.left, 0)
	}
	for _, pod := range t.Victims {
		highest = max(highest, int(corehelpers.PodPriority(pod)))
	}
	return []int{broken, highest, len(t.Victims)}
}

func (t *Trial) evict(pod *corev1.Pod) {
	if !t.evicted[pod.UID] {
		t.Engine.Release(objects.Key(pod), string(pod.UID))
		t.Victims, t.evicted[pod.UID] = append(t.Victims, pod), true
	}
}

// evictFor runs a search until it overdraws no budget that it could be kept from, and returns a trial without its victims.
func (t *Trial) evictFor(prey Prey, search func(rules ...allocator.PlanOption) ([]allocator.Allocation, error)) (*Trial, error) {
	podOf := func(a allocator.Allocation) *corev1.Pod { return prey.Pods[types.UID(a.UID)] }
	for budgets := newBudgets(prey, t.Victims); ; {
		found, err := search(allocator.FreeQuota(), allocator.ShrinkGangs(prey.Minimum),
			allocator.Protect(func(a allocator.Allocation) bool { return podOf(a) == nil }),
			allocator.LastResort(func(a allocator.Allocation) bool { return podOf(a) != nil && budgets.breaches(podOf(a)) > 0 }))
		if unfit := new(allocator.UnfitError); errors.As(err, &unfit) {
			return nil, ErrNoVictims
		} else if err != nil {
			return nil, err
		}
		f := t.fork()
		for _, a := range found {
			f.evict(podOf(a))
		}
		if !budgets.tighten(f.Victims[len(t.Victims):]) {
			return f, nil
		}
	}
}

// MakeRoomForGang finds victims for the gang's minimum, or for nobody.
func (t *Trial) MakeRoomForGang(g Gang, prey Prey) (*Trial, error) {
	waiting := t.unplaced(g)
	scope, _, err := t.scope(waiting, prey.Pods)
	if err != nil {
		return nil, err
	}
	var plan allocator.GangPreemption
	f, err := t.evictFor(prey, func(rules ...allocator.PlanOption) (_ []allocator.Allocation, err error) {
		plan, err = t.Engine.PreemptGang(t.describe(g, waiting), append(rules, scope...)...)
		return plan.Victims, err
	})
	if err != nil {
		return nil, err
	}
	if _, err := f.accept(waiting, plan.Placement); err != nil || f.suffices(g) {
		return f, err
	}
	// The filters refuse that plan, as when members shun each other. So each makes its own room, in the same domain.
	f = t.fork()
	f.within = t.beside(g, plan.Placement.Allocations[0].Node)
	for _, m := range waiting {
		switch next, err := f.MakeRoom(m, prey); {
		case errors.Is(err, ErrNoVictims):
		case err != nil || next.suffices(g):
			return next, err
		default:
			f = next
		}
	}
	return nil, ErrNoVictims
}
