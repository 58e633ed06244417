package ledger

import (
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Unforeseen reports whether the pod is newly bound, and no bind of this ledger's took it to that node.
func (l *Ledger) Unforeseen(p hami.Pod) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := objects.ID(p)
	c := l.claims[id]
	return p.Holds() && l.seen[id] == "" && (c == nil || c.unused() || c.allocation.Node.Name != p.NodeName)
}
