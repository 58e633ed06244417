package placement

import (
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

var errUndo = errors.New("undo")

// Try keeps what fn does to the state only if it returns true. Unlike a checkpoint, it costs no more than the changes do.
func (s *State) Try(fn func() bool) {
	engine, length, cordoned := s.engine, len(s.journal), s.cordoned
	err := engine.Transact(func(tx *allocator.Engine) error {
		if s.engine = tx; fn() {
			return nil
		}
		return errUndo
	})
	if s.engine = engine; err != nil {
		s.cordoned = cordoned
		s.unwind(length)
	}
}

// Cordon makes [Candidate.Place] pass over these nodes, in place of the last such list, unless the pod tolerates that.
func (s *State) Cordon(nodes []allocator.Key) { s.cordoned = nodes }

// Cordoned is that list.
func (s *State) Cordoned() []allocator.Key { return s.cordoned }

// closed is the engine's options for the nodes that are cordoned to the pod.
func (c *Candidate) closed() []allocator.PlanOption {
	if len(c.state.cordoned) == 0 || c.pod.Rules.IgnoresCordon() {
		return nil
	}
	return []allocator.PlanOption{allocator.ExceptNodes(c.state.cordoned...)}
}

// RemoveNodes takes nodes of the snapshot away, with their pods.
func (s *State) RemoveNodes(nodes []allocator.Key) {
	for _, node := range nodes {
		for _, r := range slices.Clone(s.hosts[s.snapshot.Node(node)].residents) {
			s.Remove(r.id)
		}
		s.engine.RemoveNode(node)
	}
}
