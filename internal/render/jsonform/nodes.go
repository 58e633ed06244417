package jsonform

import (
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/topology"
)

// Capacity is the output of nodes.
type Capacity struct {
	Nodes      []Node      `json:"nodes"`
	Models     []Model     `json:"models"`
	Namespaces []Namespace `json:"namespaces"`
	Warnings   []string    `json:"warnings"`
}

// Model is a [capacity.Model].
type Model struct {
	Kind           string  `json:"kind"`
	Model          string  `json:"model"`
	Cards          int     `json:"cards"`
	IdleCards      int     `json:"idleCards"`
	UnhealthyCards int     `json:"unhealthyCards"`
	Capacity       Amounts `json:"capacity"`
	Allocated      Amounts `json:"allocated"`
	FreeMiB        int64   `json:"freeMiB"`
	StrandedMiB    int64   `json:"strandedMiB"`
	UnhealthyMiB   int64   `json:"unhealthyMiB"`
}

// Namespace is a [capacity.Namespace].
type Namespace struct {
	Namespace  string  `json:"namespace"`
	Kind       string  `json:"kind"`
	Pods       int     `json:"pods"`
	Allocated  Amounts `json:"allocated"`
	QuotaMiB   *int64  `json:"quotaMiB"`
	QuotaCores *int64  `json:"quotaCores"`
	QuotaCards *Cap    `json:"quotaCards"`
}

// Cap is a quota on the number of cards, and its use.
type Cap struct {
	Used int64 `json:"used"`
	Hard int64 `json:"hard"`
}

func model(m capacity.Model) Model {
	return Model{m.Kind, m.Name, m.Cards, m.IdleCards, m.UnhealthyCards, Amounts(m.Capacity), Amounts(m.Used), m.FreeMiB, m.StrandedMiB, m.UnhealthyMiB}
}

func namespace(n capacity.Namespace) Namespace {
	return Namespace{n.Name, n.Kind, n.Pods, Amounts(n.Allocated), n.Quota.MemoryMiB, n.Quota.Cores, (*Cap)(n.Cards)}
}

// Node is a [capacity.Node].
type Node struct {
	Node         string   `json:"node"`
	Cards        []Card   `json:"cards"`
	Restrictions []string `json:"restrictions"`
}

// Card is a [capacity.Card].
type Card struct {
	ID       string         `json:"id"`
	Index    int            `json:"index"`
	Kind     string         `json:"kind"`
	Model    string         `json:"model"`
	State    capacity.State `json:"state"`
	Capacity Amounts        `json:"capacity"`
	Used     Amounts        `json:"used"`
	Largest  Amounts        `json:"largest"`
	Stranded Amounts        `json:"stranded"`
	Holders  []Holder       `json:"holders"`
}

// Holder is a [capacity.Holder].
type Holder struct {
	Pod       string             `json:"pod"`
	Container string             `json:"container"`
	Holds     Amounts            `json:"holds"`
	Profile   string             `json:"profile,omitempty"`
	Placement topology.Placement `json:"placement,omitzero"`
}

// Nodes has every card of every node.
func Nodes(r capacity.Result) Capacity {
	return Capacity{Nodes: each(r.Nodes, node), Models: each(r.ByModel, model), Namespaces: each(r.ByNamespace, namespace), Warnings: list(r.Warnings)}
}

func node(n capacity.Node) Node {
	return Node{Node: n.Key.Short(), Cards: each(n.Cards, card), Restrictions: list(n.Restrictions)}
}

func card(c capacity.Card) Card {
	return Card{ID: c.ID, Index: c.Index, Kind: c.Kind, Model: c.Model, State: c.State,
		Capacity: Amounts(c.Capacity), Used: Amounts(c.Used), Largest: Amounts(c.Largest), Stranded: Amounts(c.Stranded),
		Holders: each(c.Holders, holder)}
}

func holder(h capacity.Holder) Holder {
	return Holder{Pod: h.Pod.String(), Container: h.Container, Holds: Amounts(h.Holds), Profile: h.Profile, Placement: h.Placement}
}
