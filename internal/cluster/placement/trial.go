package placement

import (
	"errors"

	"github.com/accelfit/accelfit/allocator"
)

var errUndo = errors.New("undo")

// Try keeps what fn does to the state only if it returns true. Unlike a checkpoint, it costs no more than the changes do.
func (s *State) Try(fn func() bool) {
	engine, length, closed := s.engine, len(s.journal), s.closed
	err := engine.Transact(func(tx *allocator.Engine) error {
		if s.engine = tx; fn() {
			return nil
		}
		return errUndo
	})
	if s.engine = engine; err != nil {
		s.closed = closed
		s.unwind(length)
	}
}

// closure has the nodes that [Candidate.Place] passes over.
type closure struct{ cordoned, absent []allocator.Key }

// Cordon keeps pods off these nodes, in place of the last such list, unless they tolerate that.
func (s *State) Cordon(nodes []allocator.Key) { s.closed.cordoned = nodes }

// Cordoned is that list.
func (s *State) Cordoned() []allocator.Key { return s.closed.cordoned }

// Withhold keeps every pod off these nodes, as if they were not there.
func (s *State) Withhold(nodes []allocator.Key) { s.closed.absent = nodes }

// Closed is the engine's options for the nodes that are cordoned or withheld.
func (c *Candidate) Closed() (opts []allocator.PlanOption) {
	closed := c.state.closed
	if len(closed.absent) > 0 {
		opts = append(opts, allocator.ExceptNodes(closed.absent...))
	}
	if len(closed.cordoned) > 0 && !c.pod.Rules.IgnoresCordon() {
		opts = append(opts, allocator.ExceptNodes(closed.cordoned...))
	}
	return opts
}
