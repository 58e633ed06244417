// Package trial joins the engine's searches, which know cards, CPU and memory, with Kubernetes' filters, which know the rest.
// The engine proposes and the filters check. It works on a copy, and writes nothing.
// The plugin and the command both run it, each with filters and a type of pod, P, of its own. Nodes go by their short names.
package trial

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// Reader reads the caller's pods.
type Reader[P any] interface {
	Facts(P) Facts
	// Likeness is equal for members that share one run of the filters over every node. Each is still checked on the node that it gets.
	Likeness(P) string
}

// Facts are what a search needs to know of a pod.
type Facts struct {
	ID       allocator.WorkloadID
	Node     string
	Priority int32
	// InGang is set for a member of any gang, and Shuns for a pod with anti-affinity.
	InGang, Shuns bool
}

// Filters judges a pod by Kubernetes' own rules, on these nodes or with nil on all, as they would be after the change.
type Filters[P any] func(pod P, nodes []string, after Change[P]) (Verdict, error)

// Change is how the cluster would differ.
type Change[P any] struct {
	// Gone, unless nil, tells which of the pods on a node, or nominated to it, to leave out.
	Gone   func(P) bool
	Placed []Placed[P]
}

// Placed is a pod that is not bound yet, and its room.
type Placed[P any] struct {
	Pod P
	allocator.Allocation
}

// Verdict has the nodes that pass, and counts the others by cause.
type Verdict struct {
	Passed  []string
	Refused map[string]int
}

// Member is a pod that waits for a node.
type Member[P any] struct {
	Pod     P
	Request allocator.Request
	// Only, unless empty, is the one node that it may have.
	Only string
}

// Trial is a cluster in which pods are placed and evicted. A search leaves it as it is, and returns another.
type Trial[P any] struct {
	Reader[P]
	Context context.Context
	Engine  *allocator.Engine
	Filters Filters[P]
	// Usable narrows the nodes that passed the filters to those that the scheduler would use.
	Usable func(allocator.Request, []string) []string
	// Gone tells the pods that the engine no longer counts, and the filters must not either.
	Gone func(P) bool

	Placed  []Placed[P]
	Victims []P

	evicted map[allocator.WorkloadID]bool
	// within, unless nil, tells the nodes that are being tried.
	within func(node string) bool
}

// Allocations lists the room of the placed pods.
func (t *Trial[P]) Allocations() []allocator.Allocation {
	allocations := make([]allocator.Allocation, len(t.Placed))
	for i, p := range t.Placed {
		allocations[i] = p.Allocation
	}
	return allocations
}

func (t *Trial[P]) fork() *Trial[P] {
	f := *t
	f.Engine, f.Placed, f.Victims, f.evicted = t.Engine.Clone(), slices.Clone(t.Placed), slices.Clone(t.Victims), map[allocator.WorkloadID]bool{}
	maps.Copy(f.evicted, t.evicted)
	return &f
}

// filter runs the filters on the trial's cluster, with some more pods gone.
func (t *Trial[P]) filter(pod P, nodes []string, alsoGone map[allocator.WorkloadID]P) (Verdict, error) {
	if err := t.Context.Err(); err != nil {
		return Verdict{}, err
	}
	gone := func(p P) bool {
		id := t.Facts(p).ID
		_, also := alsoGone[id]
		return also || t.evicted[id] || t.Gone(p)
	}
	return t.Filters(pod, nodes, Change[P]{gone, t.Placed})
}

func (t *Trial[P]) passes(pod P, node allocator.Key, alsoGone map[allocator.WorkloadID]P) (bool, error) {
	verdict, err := t.filter(pod, []string{node.Short()}, alsoGone)
	return len(verdict.Passed) > 0, err
}

// open returns the nodes that are open to a member, and why the filters refuse the others.
func (t *Trial[P]) open(m Member[P], alsoGone map[allocator.WorkloadID]P) (nodes []allocator.Key, refused map[string]int, err error) {
	var among []string
	if m.Only != "" {
		among = []string{m.Only}
	}
	verdict, err := t.filter(m.Pod, among, alsoGone)
	for _, name := range t.Usable(m.Request, verdict.Passed) {
		if t.within == nil || t.within(name) {
			nodes = append(nodes, nodeKey(name))
		}
	}
	return nodes, verdict.Refused, err
}

func nodeKey(short string) allocator.Key {
	if namespace, name, qualified := strings.Cut(short, "/"); qualified {
		return allocator.Key{Namespace: namespace, Name: name}
	}
	return allocator.Key{Name: short}.Normal()
}
