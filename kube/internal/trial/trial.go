// Package trial joins the engine's searches, which know cards, CPU and memory, with Kubernetes' filters, which know the rest.
// The engine proposes and the filters check. It works on a copy, and writes nothing.
package trial

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Filters judges a pod by Kubernetes' own rules, on these nodes or with nil on all, as they would be after the change.
type Filters func(pod *corev1.Pod, nodes []string, after Change) (Verdict, error)

// Change is how the cluster would differ.
type Change struct {
	// Gone, unless nil, tells which of the pods on a node, or nominated to it, to leave out.
	Gone   func(*corev1.Pod) bool
	Placed []Placed
}

// Placed is a pod that is not bound yet, and its room.
type Placed struct {
	Pod *corev1.Pod
	allocator.Allocation
}

// Verdict has the nodes that pass, and counts the others by cause.
type Verdict struct {
	Passed  []string
	Refused map[string]int
}

// Member is a pod that waits for a node.
type Member struct {
	Pod     *corev1.Pod
	Request allocator.Request
	// Only, unless empty, is the one node that it may have.
	Only string
}

// Trial is a cluster in which pods are placed and evicted. A search leaves it as it is, and returns another.
type Trial struct {
	Context context.Context
	Engine  *allocator.Engine
	Filters Filters
	// Usable narrows the nodes that passed the filters to those that the scheduler would use.
	Usable func(allocator.Request, []string) []string
	// Gone tells the pods that the engine no longer counts, and the filters must not either.
	Gone func(*corev1.Pod) bool

	Placed  []Placed
	Victims []*corev1.Pod

	evicted map[types.UID]bool
	// within, unless nil, tells the nodes that are being tried.
	within func(node string) bool
}

// Allocations lists the room of the placed pods.
func (t *Trial) Allocations() []allocator.Allocation {
	allocations := make([]allocator.Allocation, len(t.Placed))
	for i, p := range t.Placed {
		allocations[i] = p.Allocation
	}
	return allocations
}

func (t *Trial) fork() *Trial {
	f := *t
	f.Engine, f.Placed, f.Victims, f.evicted = t.Engine.Clone(), slices.Clone(t.Placed), slices.Clone(t.Victims), map[types.UID]bool{}
	maps.Copy(f.evicted, t.evicted)
	return &f
}

// filter runs the filters on the trial's cluster, with some more pods gone.
func (t *Trial) filter(pod *corev1.Pod, nodes []string, alsoGone map[types.UID]*corev1.Pod) (Verdict, error) {
	if err := t.Context.Err(); err != nil {
		return Verdict{}, err
	}
	gone := func(p *corev1.Pod) bool { return t.evicted[p.UID] || alsoGone[p.UID] != nil || t.Gone(p) }
	return t.Filters(pod, nodes, Change{gone, t.Placed})
}

func (t *Trial) passes(pod *corev1.Pod, node allocator.Key, alsoGone map[types.UID]*corev1.Pod) (bool, error) {
	verdict, err := t.filter(pod, []string{node.Name}, alsoGone)
	return len(verdict.Passed) > 0, err
}

// open returns the nodes that are open to a member, and why the filters refuse the others.
func (t *Trial) open(m Member, alsoGone map[types.UID]*corev1.Pod) (nodes []allocator.Key, refused map[string]int, err error) {
	var among []string
	if m.Only != "" {
		among = []string{m.Only}
	}
	verdict, err := t.filter(m.Pod, among, alsoGone)
	for _, name := range t.Usable(m.Request, verdict.Passed) {
		if t.within == nil || t.within(name) {
			nodes = append(nodes, objects.NodeKey(name))
		}
	}
	return nodes, verdict.Refused, err
}

// likeness is equal for members that share one run of the filters over every node. Each is still checked on the node that it gets.
func likeness(m Member) string {
	spec := &m.Pod.Spec
	alike := corev1.PodSpec{NodeName: m.Only, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, Overhead: spec.Overhead, Resources: spec.Resources, Priority: spec.Priority}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		alike.Containers = append(alike.Containers, corev1.Container{Resources: c.Resources, Ports: c.Ports})
	}
	hasClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	if len(spec.ResourceClaims) > 0 || slices.ContainsFunc(spec.Volumes, hasClaim) {
		alike.Hostname = m.Pod.Name
	}
	labels := maps.Clone(m.Pod.Labels) // without those by which a controller numbers its pods
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasSuffix(key, "index") || strings.HasSuffix(key, "pod-name") })
	specText, _ := json.Marshal(alike) // plain data always encodes
	labelsText, _ := json.Marshal(labels)
	return string(specText) + string(labelsText)
}
