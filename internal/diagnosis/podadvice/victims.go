package podadvice

import (
	"slices"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
)

// systemCritical is the priority of system-cluster-critical.
const systemCritical = 2_000_000_000

// protects tells the pods whose eviction is never advised.
func (q *Query) protects(a allocator.Allocation) bool {
	if a.Priority >= systemCritical || q.Protect != nil && q.Protect(a) {
		return true
	}
	if q.TiesOf == nil {
		return false
	}
	ties, running := q.TiesOf(a.ID())
	return !running || ties.OfNode() || a.Key.Namespace == q.Pod.Key.Normal().Namespace && ties.SameJob(q.Ties)
}

func evictions(a advice.Advice) (pods []string, moves map[string]string) {
	if a.Moves() {
		moves = map[string]string{}
	}
	for _, v := range a.Victims {
		pods = append(pods, v.Key.String())
		if a.Moves() {
			moves[v.Key.String()] = v.MoveTo.Short()
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pods))), moves
}

// cordons lists the nodes to close during a move, since the scheduler would otherwise give a moved pod the room that it left.
func cordons(a advice.Advice) []string {
	if !a.Moves() {
		return nil
	}
	nodes := []string{a.Allocation.Node.Short()}
	for _, v := range a.Victims {
		nodes = append(nodes, v.Node.Short())
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes)))
}
