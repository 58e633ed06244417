package scheduler

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// readOnlyNodes has, by node and kind, why no pod may be placed there: its device plugin wants annotations that are not written here.
type readOnlyNodes struct {
	mu  sync.Mutex
	why map[string]map[string]string
}

func (n *readOnlyNodes) set(node string, whyByKind map[string]string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(whyByKind) == 0 {
		delete(n.why, node)
		return
	}
	if n.why == nil {
		n.why = map[string]map[string]string{}
	}
	n.why[node] = whyByKind
}

// split parts the nodes into those that the request may use, and why it may not use the others.
func (n *readOnlyNodes) split(r allocator.Request, nodes []string) (open []string, closed map[string]string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.why) == 0 {
		return nodes, nil
	}
	closed = map[string]string{}
	for _, node := range nodes {
		if why := noderules.WhyReadOnly(r, n.why[node]); why != "" {
			closed[node] = why
		} else {
			open = append(open, node)
		}
	}
	return open, closed
}

// tellReadOnly names the first node, since a cluster's are all alike.
func (s *Scheduler) tellReadOnly(pod *corev1.Pod, closed map[string]string) {
	if len(closed) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(closed)))
		s.recorder.Warn(pod, filteringFailed, "no pod is placed on nodes such as "+first+": "+closed[first])
	}
}
