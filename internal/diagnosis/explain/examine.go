package explain

import (
	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
)

// MaxCopies is where the count of further copies stops.
const MaxCopies = 1000

// examine fills in the details of a pod that has been surveyed.
func (q *inquiry) examine(planned allocator.Allocation) error {
	a := &q.answer
	a.Asks = q.asks()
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
		return err
	}
	annotations, err := q.Codec.Annotations(planned, q.Node(planned.Node).Node.Node, q.options.Now)
	if err != nil {
		q.reject(err)
		return nil
	}
	a.Node, a.Grants, a.Annotations = planned.Node, planned.Grants, annotations
	a.Verdict = advice.Fits
	a.MoreCopies = max(q.countCopies()-1, 0)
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
		a.Node, a.Grants = held.Node, held.Grants
	}
	a.Annotations = map[string]string{}
	for _, key := range q.Codec.PlacementKeys() {
		if value, ok := q.pod.Annotations[key]; ok {
			a.Annotations[key] = value
		}
	}
}
