// Package capacity measures what is used, what still fits and what is stranded on each node.
package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/topology"
)

// Result is the use of some nodes. It is plain data, and holds no engine.
type Result struct {
	// Nodes are sorted by key.
	Nodes []Node
	// ByKind has its largest requests from the nodes that are not closed.
	ByKind  []Totals
	ByModel []Model
	// Total sums every card, and Closed those of the closed nodes, which the other totals count too.
	Total, Closed Totals
	// ByNamespace is sorted, and has each kind apart. It is empty where nodes are named, since a quota counts them all.
	ByNamespace []Namespace
	Warnings    []string
}

// Node is one node's cards, in the order that it registered them.
type Node struct {
	Key allocator.Key
	// Hardware is such as "8 × A100-SXM4-40GB".
	Hardware string
	Cards    []Card
	// Restrictions are the cordon and the taints, which may keep a pod off whatever is free.
	Restrictions []string
	// Closed is what [IsClosed] says.
	Closed bool
	Total  Totals
	ByKind []Totals
}

// State says whether a card takes new pods.
type State string

// The states.
const (
	Ready     State = "ready"
	Cordoned  State = "cordoned"
	Unhealthy State = "unhealthy"
)

// Card is one card's use.
type Card struct {
	ID             string
	Index          int
	Kind, Model    string
	State          State
	Capacity, Used allocator.Resources
	// Largest is the most memory that one request could get, and the most cores with it. Its slots are 0 if none fits.
	Largest allocator.Resources
	// Stranded is free, but no request can have it. [Totals] keep that of an unhealthy card apart.
	Stranded allocator.Resources
	Holders  []Holder
	// Slices counts a MIG card's memory slices.
	Slices int
	// AsksCoreCount is set where the cores of Largest are no percentage, and HoldsCoreCount where the others are none.
	AsksCoreCount, HoldsCoreCount bool
}

// Holder is one grant on a card.
type Holder struct {
	Pod       allocator.Key
	Container string
	Holds     allocator.Resources
	Profile   string
	Placement topology.Placement
}

// Stretch is a MIG instance over its memory slices, or one free slice, which has no holder.
type Stretch struct {
	Slices int
	Holder *Holder
}

// Stretches covers a MIG card from its first slice to its last.
func (c *Card) Stretches() (all []Stretch) {
	for at := 0; at < c.Slices; at += all[len(all)-1].Slices {
		next := Stretch{Slices: 1}
		if i := slices.IndexFunc(c.Holders, func(h Holder) bool { return h.Placement.Size > 0 && int(h.Placement.Start) == at }); i >= 0 {
			next = Stretch{int(c.Holders[i].Placement.Size), &c.Holders[i]}
		}
		all = append(all, next)
	}
	return all
}

// Measure covers the named nodes, or all.
func Measure(s *snapshot.Snapshot, names []string) (Result, error) {
	for _, name := range names {
		if !slices.ContainsFunc(s.Nodes, func(n *snapshot.Node) bool { return n.Key.Short() == name }) {
			return Result{}, fmt.Errorf("the input has no node %s", name)
		}
	}
	named := func(node allocator.Key) bool { return len(names) == 0 || slices.Contains(names, node.Short()) }
	var result Result
	var cards, open, closed []Card
	scratch, kinds := s.Engine.Clone(), s.Codec.Names()
	for use := range s.Engine.Nodes() {
		if !named(use.Key) {
			continue
		}
		own, err := Cards(scratch, &use, kinds)
		if err != nil {
			return Result{}, err
		}
		n := Node{Key: use.Key, Hardware: snapshot.DescribeCards(use.Devices), Cards: own, Total: Sum(use.Key.Short(), own), ByKind: sumByKind(own)}
		if n.Restrictions, n.Closed = restrictions(s.Node(use.Key)), IsClosed(s.Node(use.Key)); n.Closed {
			closed = append(closed, own...)
		} else {
			open = append(open, own...)
		}
		result.Nodes, cards = append(result.Nodes, n), append(cards, own...)
	}
	result.ByKind, result.ByModel = sumByKind(cards), sumByModel(cards)
	result.Total, result.Closed = Sum("", cards), Sum("", closed)
	for i := range result.ByKind {
		t := &result.ByKind[i]
		t.Largest = Sum("", slices.DeleteFunc(slices.Clone(open), func(c Card) bool { return c.Kind != t.Name })).Largest
	}
	if len(names) == 0 {
		result.ByNamespace = sumByNamespace(s)
	}
	for _, w := range s.Warnings {
		if named(w.Node) {
			result.Warnings = append(result.Warnings, w.Text)
		}
	}
	return result, nil
}

// IsClosed reports whether a node is cordoned, cannot be read or has a taint of Kubernetes' own. Most nodes with cards have one of the operator's.
func IsClosed(n *snapshot.Node) bool {
	return n.Unreadable || n.Rules.Unschedulable || slices.ContainsFunc(n.Rules.Taints, func(t noderules.Taint) bool {
		return restricts(t) && strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
}

// restricts leaves out the taint that only repeats the cordon.
func restricts(t noderules.Taint) bool {
	return t.Effect != "PreferNoSchedule" && t.Key != "node.kubernetes.io/unschedulable"
}

func restrictions(n *snapshot.Node) (all []string) {
	if n.Unreadable {
		all = append(all, "unreadable")
	}
	if n.Rules.Unschedulable {
		all = append(all, "cordoned")
	}
	for _, taint := range n.Rules.Taints {
		if restricts(taint) {
			all = append(all, "taint "+taint.String())
		}
	}
	return all
}

// sliced is the spec of a card whose instances lie on numbered memory slices.
type sliced interface {
	Extent() (slices int, largestMiB int64)
}

func measureCard(p probe) Card {
	c := p.card
	card := Card{ID: c.ID, Index: c.Index, Kind: c.Kind, Model: snapshot.Model(c.Device), State: Ready, Capacity: c.Capacity, Used: p.withMemory(c.Used),
		AsksCoreCount: p.names.AsksCoreCount, HoldsCoreCount: p.names.HoldsCoreCount}
	if c.Cordoned {
		card.State = Cordoned
	}
	if c.Unhealthy {
		card.State = Unhealthy
	}
	for pod, g := range c.Grants() {
		card.Holders = append(card.Holders, Holder{pod, g.Container, p.withMemory(g.Resources), g.Profile, g.Placement})
	}
	slices.SortFunc(card.Holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(a.Placement.Start, b.Placement.Start),
			cmp.Compare(a.Pod.String(), b.Pod.String()), cmp.Compare(a.Container, b.Container))
	})
	card.Largest, card.Stranded = p.fill()
	if spec, ok := c.Spec.(sliced); ok {
		var largestMiB int64
		card.Slices, largestMiB = spec.Extent()
		overhead := max(c.Capacity.MemoryMiB-largestMiB, 0) // what even the largest profile leaves
		card.Stranded.MemoryMiB = max(card.Stranded.MemoryMiB-overhead, 0)
	}
	// Cores are no amount of their own where they come with a profile, or where the card counts AI cores and not percent.
	if c.Capacity.Cores < 100 || slices.ContainsFunc(card.Holders, func(h Holder) bool { return h.Profile != "" }) {
		card.Stranded.Cores = 0
	}
	return card
}
