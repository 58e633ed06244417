package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

func (s *Scheduler) jam(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jammed[node] = time.Now()
}

// avoidJams leaves out the nodes whose lock a bind has waited out, if the request fits without them.
// Otherwise binpack would send every pod to one stuck device plugin, until its lock expired.
func (s *Scheduler) avoidJams(r allocator.Request, nodes []allocator.Key) []allocator.Key {
	s.mu.Lock()
	maps.DeleteFunc(s.jammed, func(_ string, since time.Time) bool { return time.Since(since) > s.LockTimeout })
	jammed := maps.Clone(s.jammed)
	s.mu.Unlock()
	if len(jammed) == 0 {
		return nodes
	}
	others := slices.DeleteFunc(slices.Clone(nodes), func(node allocator.Key) bool { return !jammed[node.Name].IsZero() })
	if _, err := s.ledger.Engine().Plan(r, allocator.OnlyNodes(others...)); err != nil {
		return nodes
	}
	return others
}
