// Package snapshot loads a dump into an engine, and notices what is odd in it.
package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Snapshot is a cluster at the moment of a dump.
type Snapshot struct {
	Codec   *hami.Codec
	Engine  *allocator.Engine
	Pods    []dump.Pod
	Budgets []dump.Budget
	Groups  []dump.Group
	// Nodes are sorted by key.
	Nodes    []*Node
	Warnings []Warning
	// Namespaces has those that the dump says anything of beyond their pods.
	Namespaces map[string]Namespace
	// Renamed has the resources under which nodes seem to count their cards, each with the name that the configuration has.
	Renamed map[string]string
	// DeviceConfig says where the codec's configuration came from. It is empty for the defaults.
	DeviceConfig string

	byKey map[allocator.Key]*Node
	names map[string]hami.Names
	// missing has the nodes on which pods hold cards, and that the dump lacks.
	missing map[allocator.Key]bool
}

// Node is a node of the dump, and what the engine does not know of it.
type Node struct {
	*dump.Node
	// Pods are those that are bound to it and have not finished.
	Pods []*dump.Pod
	// Unreadable is set when a field of the node, or of a pod on it, has the wrong type.
	Unreadable bool
}

// Warning is something wrong in the dump that does not stop an answer.
type Warning struct {
	Text string
	// Node and Pod are what it is about. Either may be zero.
	Node, Pod allocator.Key
}

// Load builds the engine. A broken object becomes a warning.
func Load(d *dump.Dump, codec *hami.Codec, opts ...allocator.Option) (*Snapshot, error) {
	cluster, err := hami.NewCluster(codec, opts...)
	if err != nil {
		return nil, err
	}
	d.GivePriorities()
	s := &Snapshot{Codec: codec, Engine: cluster.Engine(), Pods: d.Pods, Budgets: d.Budgets, Groups: d.Groups,
		Renamed: map[string]string{}, byKey: map[allocator.Key]*Node{}, missing: map[allocator.Key]bool{}, names: map[string]hami.Names{}}
	for _, names := range slices.Backward(codec.Names()) {
		s.names[names.Kind] = names
	}
	for i := range d.Nodes {
		n := &Node{Node: &d.Nodes[i], Unreadable: d.Nodes[i].Fault != nil}
		s.Nodes, s.byKey[n.Key] = append(s.Nodes, n), n
		s.broken(Warning{Node: n.Key}, n.Origin, cmp.Or(n.Fault, cluster.SetNode(n.Node.Node)))
	}
	slices.SortFunc(s.Nodes, func(a, b *Node) int { return a.Key.Compare(b.Key) })
	for _, q := range d.Quotas {
		s.broken(Warning{}, q.Origin, cmp.Or(q.Fault, cluster.SetQuota(q.Quota)))
	}
	s.gatherNamespaces(d)
	for _, class := range d.PriorityClasses {
		s.broken(Warning{}, class.Origin, class.Fault)
	}
	for i := range d.Pods {
		if p := &d.Pods[i]; p.Holds() {
			s.hold(cluster, p)
		}
	}
	s.inspect(d)
	return s, nil
}

func (s *Snapshot) hold(cluster *hami.Cluster, p *dump.Pod) {
	err, unreadable := cmp.Or(p.Fault, cluster.SetPod(p.Pod)), p.Fault != nil
	if fault := podrules.CheckHeld(&p.Pod); fault != nil && err == nil {
		fault.Object = p.Title()
		err, unreadable = fault, true
	}
	held, _ := s.Engine.Allocation(p.Key, p.UID)
	if n := s.byKey[held.Node]; n != nil {
		n.Pods = append(n.Pods, p)
		n.Unreadable = n.Unreadable || unreadable
	} else if len(held.Grants) > 0 {
		s.missing[held.Node] = true
	}
	about := Warning{Node: held.Node, Pod: p.Key}
	if s.broken(about, p.Origin, err); err == nil {
		s.inspectHolder(about, p, &held)
	}
}

func (s *Snapshot) broken(about Warning, origin dump.Origin, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			s.broken(about, origin, err)
		}
	} else if err != nil {
		s.warn(about, "%v", origin.Blame(err))
	}
}

func (s *Snapshot) warn(about Warning, format string, args ...any) {
	about.Text = fmt.Sprintf(format, args...)
	s.Warnings = append(s.Warnings, about)
}

// Node returns a node, or nil.
func (s *Snapshot) Node(key allocator.Key) *Node { return s.byKey[key] }

// Names returns how a kind of card is spelt in a pod, and whether it is supported.
func (s *Snapshot) Names(kind string) (hami.Names, bool) {
	names, supported := s.names[kind]
	return names, supported
}
