package explain

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// keptScopes bounds the cache of scopes, each of which lists every node.
const keptScopes = 64

// scope divides the nodes that a pod sees into those that Kubernetes allows and those that it refuses.
type scope struct {
	allowed []allocator.Key
	refused []refusal
}

type refusal struct {
	node allocator.Key
	text string
}

func (e *Explanation) within(s *scope) []allocator.PlanOption {
	if len(s.refused) == 0 && e.Options.Node == "" {
		return nil
	}
	return []allocator.PlanOption{allocator.OnlyNodes(s.allowed...)}
}

// candidates are the nodes that the pod sees, or the one of that name.
func (e *Explanation) candidates(p *dump.Pod, name string) []*snapshot.Node {
	nodes := slices.Clone(e.Nodes)
	if name != "" {
		namespace, bare, qualified := strings.Cut(name, "/")
		n := e.Snapshot.Node(allocator.Key{Namespace: namespace, Name: bare})
		if !qualified {
			n = cmp.Or(e.Snapshot.Node(allocator.Key{Namespace: "default", Name: name}), e.Snapshot.Node(allocator.Key{Namespace: p.Key.Namespace, Name: name}))
		}
		nodes = []*snapshot.Node{n}
	}
	return slices.DeleteFunc(nodes, func(n *snapshot.Node) bool { return n == nil || !p.Key.Sees(n.Key) })
}

func (e *Explanation) scope(p *dump.Pod, only string) *scope {
	signature := encode([]string{p.Key.Namespace, p.PinnedTo, only}) + encode(p.Rules)
	if s := e.scopes[signature]; s != nil {
		return s
	}
	s := &scope{}
	for _, n := range e.candidates(p, only) {
		if text := refuse(p, n); text != "" {
			s.refused = append(s.refused, refusal{n.Key, text})
		} else {
			s.allowed = append(s.allowed, n.Key)
		}
	}
	if len(e.scopes) == keptScopes {
		clear(e.scopes)
	}
	e.scopes[signature] = s
	return s
}

// byKubernetes opens the reason of a node that is refused before its cards are looked at.
const byKubernetes = "Kubernetes: "

func refuse(p *dump.Pod, n *snapshot.Node) string {
	switch rule := p.Rules.Refusal(&n.Rules); {
	case n.Unreadable:
		return "unreadable: the node or a pod on it is malformed"
	case p.PinnedTo != "" && p.PinnedTo != n.Key.Name:
		return byKubernetes + "nodeName wants " + p.PinnedTo
	case rule != "":
		return byKubernetes + rule
	case podRoom(n) <= 0:
		return byKubernetes + "too many pods"
	default:
		return ""
	}
}

// podRoom is how many more pods the kubelet takes.
func podRoom(n *snapshot.Node) int {
	most, err := strconv.Atoi(n.Allocatable["pods"])
	if err != nil {
		return math.MaxInt
	}
	return most - n.Pods
}
