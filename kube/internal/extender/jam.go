package extender

import (
	"maps"
	"slices"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

func (v *view) jam(node string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.jammed[node] = time.Now()
}

// avoidJams leaves out the nodes whose lock a bind has waited out, if the request fits without them.
// Otherwise binpack would send every pod to one stuck device plugin, until its lock expired.
func (v *view) avoidJams(r allocator.Request, nodes []allocator.Key) []allocator.Key {
	v.mu.Lock()
	maps.DeleteFunc(v.jammed, func(_ string, since time.Time) bool { return time.Since(since) > v.LockTimeout })
	jammed := maps.Clone(v.jammed)
	v.mu.Unlock()
	if len(jammed) == 0 {
		return nodes
	}
	others := slices.DeleteFunc(slices.Clone(nodes), func(node allocator.Key) bool { return !jammed[node.Name].IsZero() })
	if _, err := v.ledger.Engine().Plan(r, allocator.OnlyNodes(others...)); err != nil {
		return nodes
	}
	return others
}
