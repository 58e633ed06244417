package trial

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Budget is a disruption budget, which allows so many evictions among the pods that it covers.
type Budget[P any] struct {
	Allows int
	Covers func(P) bool
}

// budgets treats them as kube-scheduler does: one is broken only when nothing else makes room.
// The engine takes a mark on each pod and no count, so a budget that allows a few marks none until a plan overdraws it.
type budgets[P any] struct {
	Reader[P]
	prey Prey[P]
	list []*budget[P]
}

type budget[P any] struct {
	covers func(P) bool
	left   int
	// allowed has the pods that may go within the budget, once it has been tightened: first on each node, then in all.
	allowed     map[allocator.WorkloadID]bool
	tightenings int
}

// budgets has what the trial's victims leave of each.
func (t *Trial[P]) budgets(prey Prey[P]) *budgets[P] {
	all := &budgets[P]{Reader: t.Reader, prey: prey}
	for _, given := range prey.Budgets {
		b := &budget[P]{covers: given.Covers}
		b.left = given.Allows - len(b.among(t.Victims))
		all.list = append(all.list, b)
	}
	return all
}

// Breaches counts the evictions that the budgets do not allow.
func (t *Trial[P]) Breaches(prey Prey[P]) (count int) {
	for _, b := range t.budgets(prey).list {
		count += max(-b.left, 0)
	}
	return count
}

func (b *budget[P]) among(pods []P) []P {
	return slices.DeleteFunc(slices.Clone(pods), func(pod P) bool { return !b.covers(pod) })
}

// breaches counts the budgets that the pod's eviction is taken to break.
func (all *budgets[P]) breaches(pod P) (count int) {
	for _, b := range all.list {
		if (b.left <= 0 || b.tightenings > 0 && !b.allowed[all.Facts(pod).ID]) && b.covers(pod) {
			count++
		}
	}
	return count
}

// tighten marks more pods of each budget that the victims overdraw, and reports whether there was any.
func (all *budgets[P]) tighten(victims []P) (tightened bool) {
	for _, b := range all.list {
		taken := b.among(victims)
		if b.left <= 0 || len(taken) <= b.left || b.tightenings == 2 {
			continue
		}
		perNode := b.tightenings == 0
		if perNode {
			taken = append(taken, slices.SortedFunc(slices.Values(b.among(slices.Collect(maps.Values(all.prey.Pods)))), all.lowestFirst)...)
		}
		all.allow(b, taken, perNode)
		b.tightenings, tightened = b.tightenings+1, true
	}
	return tightened
}

// allow lets the first of the pods go, as many as the budget has left.
func (all *budgets[P]) allow(b *budget[P], pods []P, perNode bool) {
	b.allowed = map[allocator.WorkloadID]bool{}
	counts := map[string]int{}
	for _, pod := range pods {
		node, facts := "", all.Facts(pod)
		if perNode {
			node = facts.Node
		}
		if !b.allowed[facts.ID] && counts[node] < b.left {
			b.allowed[facts.ID] = true
			counts[node]++
		}
	}
}

func (all *budgets[P]) lowestFirst(a, b P) int {
	x, y := all.Facts(a), all.Facts(b)
	return cmp.Or(cmp.Compare(x.Priority, y.Priority), x.ID.Compare(y.ID))
}
