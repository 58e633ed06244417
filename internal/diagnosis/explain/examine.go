package explain

import (
	"fmt"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// MaxCopies is where the count of further copies stops.
const MaxCopies = 1000

// examine fills in the details of a pod that has been surveyed.
func (q *inquiry) examine(planned allocator.Allocation) error {
	a := &q.answer
	a.Incomplete = a.Outcome == Undecided
	if a.Outcome == Held {
		a.Verdict = VerdictHeld
		q.applyNoteRules()
		return nil
	}
	if a.Outcome != Fits {
		q.applyNoteRules()
		err := q.advise()
		q.weighCrowdedNodes()
		q.weighPreemption()
		return err
	}
	annotations, err := q.annotations(planned)
	if err != nil {
		q.reject(err)
		return nil
	}
	a.Node, a.Annotations = planned.Node, annotations
	q.setGrants(planned.Grants)
	a.Verdict = advice.Fits
	if q.podGroup == nil {
		a.MoreCopies = max(q.countCopies()-1, 0)
	}
	q.applyNoteRules()
	return nil
}

// countCopies counts the pod itself too.
func (q *inquiry) countCopies() int {
	nodes := make([]allocator.Key, len(q.answer.Fit))
	for i, n := range q.answer.Fit {
		nodes[i] = n.Key
	}
	return q.candidate.Count(MaxCopies+1, nodes)
}

func (q *inquiry) setGrants(grants []allocator.Grant) {
	q.answer.Grants, q.answer.CountsCores = grants, map[string]bool{}
	for _, g := range grants {
		names, _ := q.Names(g.Kind)
		q.answer.CountsCores[g.Kind] = names.HoldsCoreCount
	}
}

// annotations is empty on a node whose device plugin wants another form.
func (q *inquiry) annotations(planned allocator.Allocation) (map[string]string, error) {
	node := q.Node(planned.Node).Node.Node
	if why := noderules.WhyReadOnly(q.request, q.Codec.ReadOnly(node)); why != "" {
		q.note("read-only-format", fmt.Sprintf("On %s, %s. So no annotations are shown, and the scheduler that runs there may choose other cards.", planned.Node.Short(), why))
		return map[string]string{}, nil
	}
	return q.Codec.Annotations(planned, node, q.options.Now)
}

// showPlacement gives the details of a pod that has its node.
func (q *inquiry) showPlacement() {
	a := &q.answer
	if a.Outcome == Held {
		return
	}
	for _, text := range takenAsUnchanged(q) {
		q.note("unchanged", text)
	}
	a.Node = allocator.Key{Name: q.pod.NodeName}.Normal()
	if held, ok := q.Engine.Allocation(q.pod.Key, q.pod.UID); ok {
		a.Node = held.Node
		q.setGrants(held.Grants)
	}
	a.Annotations = map[string]string{}
	for _, key := range q.Codec.PlacementKeys() {
		if value, ok := q.pod.Annotations[key]; ok {
			a.Annotations[key] = value
		}
	}
}
