package placement

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// These serve a search that plans on an engine of its own, and asks the state only about Kubernetes' rules.

// Suppose has the rules, and not the engine, leave out those of the pods that are on a node.
// That, and each later [Candidate.Lodge], lasts until undo is called.
func (s *State) Suppose(gone []*dump.Pod) (undo func()) {
	length := len(s.journal)
	for _, p := range gone {
		if r := s.resident(allocator.WorkloadID{Key: p.Key, UID: p.UID}); r != nil {
			s.record(change{resident: r, sign: -1})
		}
	}
	return func() { s.unwind(length) }
}

// resident is nil for a pod that is on no node of the snapshot.
func (s *State) resident(id allocator.WorkloadID) *resident {
	held, _ := s.engine.Allocation(id.Key, id.UID)
	if h := s.hosts[s.snapshot.Node(held.Node)]; h != nil {
		for _, r := range h.residents {
			if r.id == id {
				return r
			}
		}
	}
	return nil
}

// Lodge has the rules count a pod like the candidate where the allocation has it.
func (c *Candidate) Lodge(a allocator.Allocation) {
	s := c.state
	s.record(change{resident: &resident{c.pod, a.ID(), s.hosts[s.snapshot.Node(a.Node)]}, sign: 1})
}

// Take is [Candidate.Place] for room that has been planned already.
func (c *Candidate) Take(room []allocator.Allocation) (placed []allocator.Allocation, _ error) {
	for i, a := range room {
		if refusal := c.quotaAfter(i); refusal != nil {
			return room[:i], refusal
		}
		if err := c.commit(a, i); err != nil {
			return room[:i], err
		}
	}
	return room, nil
}
