// Package capacity measures what is used, what still fits and what is stranded on each node, and draws it.
package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/topology"
)

// Output is the JSON that docs/command.md describes.
type Output struct {
	Nodes    []Node   `json:"nodes"`
	Warnings []string `json:"warnings"`
}

// Node is one node's cards, in the order that it registered them.
type Node struct {
	Node  string `json:"node"`
	Cards []Card `json:"cards"`
	// Restrictions are the cordon and the taints, which may keep a pod off whatever is free.
	Restrictions []string `json:"restrictions"`

	summary string
}

// Card is one card's use.
type Card struct {
	ID       string           `json:"id"`
	Index    int              `json:"index"`
	Kind     string           `json:"kind"`
	Model    string           `json:"model"`
	State    string           `json:"state"`
	Capacity snapshot.Amounts `json:"capacity"`
	Used     snapshot.Amounts `json:"used"`
	// Largest is the most memory that one request could get, and the most cores with it. Its slots are 0 if none fits.
	Largest snapshot.Amounts `json:"largest"`
	// Stranded is free, but no request can have it.
	Stranded snapshot.Amounts `json:"stranded"`
	Holders  []Holder         `json:"holders"`

	// slices counts a MIG card's memory slices.
	slices int
}

// Holder is one grant on a card.
type Holder struct {
	Pod       string             `json:"pod"`
	Container string             `json:"container"`
	Holds     snapshot.Amounts   `json:"holds"`
	Profile   string             `json:"profile,omitempty"`
	Placement topology.Placement `json:"placement,omitzero"`
}

// Measure covers the named nodes, or all.
func Measure(s *snapshot.Snapshot, names []string) (Output, error) {
	for _, name := range names {
		if !slices.ContainsFunc(s.Nodes, func(n *snapshot.Node) bool { return n.Key.Short() == name }) {
			return Output{}, fmt.Errorf("the input has no node %s", name)
		}
	}
	out, scratch := Output{Nodes: []Node{}, Warnings: []string{}}, s.Engine.Clone()
	named := func(node allocator.Key) bool { return len(names) == 0 || slices.Contains(names, node.Short()) }
	for use := range s.Engine.Nodes() {
		if !named(use.Key) {
			continue
		}
		node := Node{Node: use.Key.Short(), Cards: []Card{}, Restrictions: restrictions(s.Node(use.Key)), summary: snapshot.DescribeCards(use.Devices)}
		for _, c := range use.Cards {
			if err := scratch.SetQuota(use.Key.Namespace, c.Kind, allocator.Quota{}); err != nil {
				return Output{}, err
			}
			node.Cards = append(node.Cards, measure(probe{scratch, use.Key, c}))
		}
		out.Nodes = append(out.Nodes, node)
	}
	for _, w := range s.Warnings {
		if named(w.Node) {
			out.Warnings = append(out.Warnings, w.Text)
		}
	}
	return out, nil
}

func restrictions(n *snapshot.Node) []string {
	all := []string{}
	if n.Unreadable {
		all = append(all, "unreadable")
	}
	if n.Rules.Unschedulable {
		all = append(all, "cordoned")
	}
	for _, taint := range n.Rules.Taints {
		if taint.Effect != "PreferNoSchedule" && taint.Key != "node.kubernetes.io/unschedulable" {
			all = append(all, "taint "+taint.String())
		}
	}
	return all
}

// sliced is the spec of a card whose instances lie on numbered memory slices.
type sliced interface {
	Extent() (slices int, largestMiB int64)
}

func measure(p probe) Card {
	c := p.card
	card := Card{ID: c.ID, Index: c.Index, Kind: c.Kind, Model: snapshot.Model(c.Device), State: "ready",
		Capacity: snapshot.Amounts(c.Capacity), Used: snapshot.Amounts(c.Used), Holders: []Holder{}}
	if c.Cordoned {
		card.State = "cordoned"
	}
	if c.Unhealthy {
		card.State = "unhealthy"
	}
	for pod, g := range c.Grants() {
		card.Holders = append(card.Holders, Holder{pod.String(), g.Container, snapshot.Amounts(g.Resources), g.Profile, g.Placement})
	}
	slices.SortFunc(card.Holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(a.Placement.Start, b.Placement.Start), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Container, b.Container))
	})
	card.Largest, card.Stranded = p.fill()
	if spec, ok := c.Spec.(sliced); ok {
		var largestMiB int64
		card.slices, largestMiB = spec.Extent()
		overhead := max(c.Capacity.MemoryMiB-largestMiB, 0) // what even the largest profile leaves
		card.Stranded.MemoryMiB = max(card.Stranded.MemoryMiB-overhead, 0)
	}
	// Cores are no amount of their own where they come with a profile, or where the card counts AI cores and not percent.
	if c.Capacity.Cores < 100 || slices.ContainsFunc(card.Holders, func(h Holder) bool { return h.Profile != "" }) {
		card.Stranded.Cores = 0
	}
	return card
}

// probe asks the engine what one card can still give, so that every vendor's rules hold.
type probe struct {
	engine *allocator.Engine
	node   allocator.Key
	card   allocator.Card
}

func (p probe) plan(uid int, memory, cores int64) (allocator.Allocation, bool) {
	demand := allocator.Demand{Kind: p.card.Kind, Count: 1, MemoryMiB: memory, Cores: cores, IDs: []string{p.card.ID}}
	request := allocator.Request{Key: allocator.Key{Namespace: p.node.Namespace, Name: "probe of " + p.node.Name}, UID: fmt.Sprint(uid),
		Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}}
	a, err := p.engine.Plan(request, allocator.OnlyNodes(p.node))
	return a, err == nil
}

// most returns the largest amount from 1 to limit that fits, or 0.
func most(limit int64, fits func(int64) bool) int64 {
	switch {
	case limit < 1:
		return 0
	case fits(limit):
		return limit
	case !fits(1):
		return 0
	default:
		return int64(sort.Search(int(limit), func(n int) bool { return !fits(int64(n) + 1) }))
	}
}

// fill takes the largest request again and again. What is then left is stranded.
func (p probe) fill() (largest, stranded snapshot.Amounts) {
	free := p.card.Free()
	for uid := 0; ; uid++ {
		memory := most(free.MemoryMiB, func(n int64) bool { _, ok := p.plan(uid, n, 0); return ok })
		a, ok := p.plan(uid, memory, 0)
		if memory == 0 || !ok {
			break
		}
		grant := a.Grants[0]
		if uid == 0 {
			largest = snapshot.Amounts(grant.Resources)
			if grant.Profile == "" {
				largest.Cores = max(largest.Cores, most(min(free.Cores, 100), func(n int64) bool { _, ok := p.plan(uid, memory, n); return ok }))
			}
		}
		// What a whole card keeps back for itself is not stranded.
		if free.MemoryMiB -= grant.Resources.MemoryMiB; p.card.Used.Slots == 0 || p.engine.Commit(a) != nil {
			return largest, stranded
		}
		defer p.engine.Release(a.Key, a.UID)
	}
	stranded.MemoryMiB = max(free.MemoryMiB, 0)
	if largest.Slots == 0 {
		stranded.Slots, stranded.Cores = max(free.Slots, 0), max(free.Cores, 0)
	}
	return largest, stranded
}
