package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
)

// HostFull is the cause of a node that lacks CPU or memory. The engine finds it, since advice can free both.
const HostFull Cause = "host-full"

// keptScopes bounds the cache of scopes, each of which lists every node.
const keptScopes = 64

// scope divides the nodes that a pod sees by the rules that keep it off a node whatever the cards. No advice leads to an excluded one.
type scope struct {
	allowed  []allocator.Key
	excluded []ExcludedNode
	// crowded are those of the excluded that only other pods keep it off.
	crowded []allocator.Key
	// planOptions hold the engine to the allowed nodes. There are none if those are all, so that it can use its index.
	planOptions []allocator.PlanOption
}

// scopeOf covers every node that the pod sees, or only the one of that name.
func (e *explainer) scopeOf(c *placement.Candidate, only string) *scope {
	signature := c.Signature() + only
	if s := e.scopes[signature]; s != nil {
		return s
	}
	s := &scope{}
	for _, n := range e.visible(c.Request.Key, only) {
		refusal, refused := c.Refusal(n)
		if !refused {
			s.allowed = append(s.allowed, n.Key)
			continue
		}
		s.excluded = append(s.excluded, ExcludedNode{e.describe(n.Key), Exclusion{Cause(refusal.Cause), refusal.ByKubernetes, refusal.Text}})
		if refusal.Passing {
			s.crowded = append(s.crowded, n.Key)
		}
	}
	if len(s.excluded) > 0 || only != "" {
		s.planOptions = []allocator.PlanOption{allocator.OnlyNodes(s.allowed...)}
	}
	if len(e.scopes) == keptScopes {
		clear(e.scopes)
	}
	e.scopes[signature] = s
	return s
}

func (e *explainer) visible(pod allocator.Key, only string) []*snapshot.Node {
	nodes := e.Nodes
	if only != "" {
		nodes = []*snapshot.Node{e.named(only, pod.Namespace)}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *snapshot.Node) bool { return n == nil || !pod.Sees(n.Key) })
}

// named finds NAMESPACE/NODE, or a bare name in default and then in the pod's namespace. It may return nil.
func (e *explainer) named(name, podNamespace string) *snapshot.Node {
	if namespace, bare, qualified := strings.Cut(name, "/"); qualified {
		return e.Node(allocator.Key{Namespace: namespace, Name: bare})
	}
	return cmp.Or(e.Node(allocator.Key{Name: name}.Normal()), e.Node(allocator.Key{Namespace: podNamespace, Name: name}))
}

func (e *explainer) describe(key allocator.Key) Node {
	if e.hardware[key] == "" {
		use, _ := e.Engine.Node(key) // one that the engine refused has no cards
		e.hardware[key] = snapshot.DescribeCards(use.Devices)
	}
	return Node{Key: key, Hardware: e.hardware[key]}
}

// closedByKubernetes is false if there is no node, or if some node is left out for another cause, such as that it cannot be read.
func (s *scope) closedByKubernetes() bool {
	return len(s.excluded) > 0 && !slices.ContainsFunc(s.excluded, func(n ExcludedNode) bool { return !n.ByKubernetes })
}
