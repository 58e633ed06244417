package trial

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// mostNodesTried bounds the nodes on which victims are sought for the filters' sake, and not the cards'.
const mostNodesTried = 16

// ErrNoVictims ends a search that no eviction helps.
var ErrNoVictims = errors.New("evicting pods of lower priority would not help")

// Prey is who may be evicted.
type Prey[P any] struct {
	Pods    map[allocator.WorkloadID]P
	Budgets []Budget[P]
	// Minimum is how many members a gang must keep, if it keeps any.
	Minimum func(gang allocator.Key) int
}

// MakeRoom finds victims for a gang's minimum, or for nobody. A pod alone is a gang of one, with no name.
func (t *Trial[P]) MakeRoom(g Gang[P], prey Prey[P]) (*Trial[P], error) {
	if g.Name == "" {
		return t.makeRoomForPod(g.Waiting[0], prey)
	}
	return t.makeRoomForGang(g, prey)
}

// makeRoomForPod places the pod, with the victims that the engine finds cheapest.
// Where a filter still refuses it, as for a port, it takes the pods in the way too, and weighs that against other nodes.
func (t *Trial[P]) makeRoomForPod(m Member[P], prey Prey[P]) (*Trial[P], error) {
	nodes, _, err := t.open(m, prey.Pods)
	if err != nil {
		return nil, err
	}
	var best *Trial[P]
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
func (t *Trial[P]) preempt(m Member[P], prey Prey[P], nodes []allocator.Key) (*Trial[P], allocator.Key, error) {
	var plan allocator.Preemption
	f, err := t.evictFor(prey, func(rules ...allocator.PlanOption) (_ []allocator.Allocation, err error) {
		plan, err = t.Engine.Preempt(m.Request, append(rules, allocator.OnlyNodes(nodes...), allocator.WithContext(t.Context))...)
		return plan.Victims, err
	})
	if err == nil {
		_, err = f.accept([]Member[P]{m}, allocator.GangPlacement{Allocations: []allocator.Allocation{plan.Allocation}})
	}
	return f, plan.Allocation.Node, err
}

// clearWay finds who else must leave the node as kube-scheduler would: it takes all, and puts back each that it can, the dearest first.
// It breaks up no gang, and returns nil if that is what it would take.
func (t *Trial[P]) clearWay(m Member[P], prey Prey[P], node allocator.Key, forCards *Trial[P]) (*Trial[P], error) {
	inTheWay := maps.Clone(prey.Pods)
	maps.DeleteFunc(inTheWay, func(id allocator.WorkloadID, pod P) bool {
		return t.Facts(pod).Node != node.Short() || forCards.evicted[id] || t.Facts(pod).InGang
	})
	if passes, err := forCards.passes(m.Pod, node, inTheWay); !passes {
		return nil, err
	}
	budgets, f := forCards.budgets(prey), t.fork()
	rank := func(pod P) []int { return []int{budgets.breaches(pod), int(t.Facts(pod).Priority)} }
	for _, pod := range slices.SortedFunc(maps.Values(inTheWay), func(a, b P) int {
		return cmp.Or(slices.Compare(rank(b), rank(a)), t.Facts(a).ID.Compare(t.Facts(b).ID))
	}) {
		delete(inTheWay, t.Facts(pod).ID)
		if passes, err := forCards.passes(m.Pod, node, inTheWay); err != nil {
			return nil, err
		} else if !passes {
			inTheWay[t.Facts(pod).ID] = pod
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
func (t *Trial[P]) cost(prey Prey[P]) []int {
	highest := math.MinInt32
	for _, pod := range t.Victims {
		highest = max(highest, int(t.Facts(pod).Priority))
	}
	return []int{t.Breaches(prey), highest, len(t.Victims)}
}

func (t *Trial[P]) evict(pod P) {
	if id := t.Facts(pod).ID; !t.evicted[id] {
		t.Engine.Release(id.Key, id.UID)
		t.Victims, t.evicted[id] = append(t.Victims, pod), true
	}
}

// evictFor runs a search until it overdraws no budget that it could be kept from, and returns a trial without its victims.
func (t *Trial[P]) evictFor(prey Prey[P], search func(rules ...allocator.PlanOption) ([]allocator.Allocation, error)) (*Trial[P], error) {
	isPrey := func(a allocator.Allocation) bool {
		_, is := prey.Pods[a.ID()]
		return is
	}
	for budgets := t.budgets(prey); ; {
		found, err := search(allocator.FreeQuota(), allocator.ShrinkGangs(prey.Minimum),
			allocator.Protect(func(a allocator.Allocation) bool { return !isPrey(a) }),
			allocator.LastResort(func(a allocator.Allocation) bool { return isPrey(a) && budgets.breaches(prey.Pods[a.ID()]) > 0 }))
		if unfit := new(allocator.UnfitError); errors.As(err, &unfit) {
			return nil, ErrNoVictims
		} else if err != nil {
			return nil, err
		}
		f := t.fork()
		for _, a := range found {
			f.evict(prey.Pods[a.ID()])
		}
		if !budgets.tighten(f.Victims[len(t.Victims):]) {
			return f, nil
		}
	}
}

func (t *Trial[P]) makeRoomForGang(g Gang[P], prey Prey[P]) (*Trial[P], error) {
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
	placed := plan.Placement.Allocations // those that stay come first, and their node may be gone
	f.within = t.beside(g, placed[len(placed)-1].Node)
	for _, m := range waiting {
		switch next, err := f.makeRoomForPod(m, prey); {
		case errors.Is(err, ErrNoVictims):
		case err != nil || next.suffices(g):
			return next, err
		default:
			f = next
		}
	}
	return nil, ErrNoVictims
}
