package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
)

// Refusal is what keeps a pod off a node whatever the node's cards.
type Refusal struct {
	// Cause names the rule, and Text is a clause that is the same for every node that fails it the same way.
	Cause, Text  string
	ByKubernetes bool
	// Passing is set if other pods are the cause, so that it would end with them.
	Passing bool
}

// rules keep a pod off a node. The first that gives a clause holds, so those that last come first.
// Host CPU and memory are the engine's to check, since advice can free them.
var rules = []struct {
	Refusal
	check func(*Candidate, *host) string
}{
	{Refusal{Cause: "unreadable"}, unreadable},
	{Refusal{Cause: "node-name", ByKubernetes: true}, pinnedElsewhere},
	{Refusal{Cause: "node-rules", ByKubernetes: true}, breaksNodeRules},
	{Refusal{Cause: "resource-absent", ByKubernetes: true}, lacksResource},
	{Refusal{Cause: "needs-hami"}, servedByHAMi},
	{Refusal{Cause: "pod-affinity", ByKubernetes: true}, lacksCompany},
	{Refusal{Cause: "too-many-pods", ByKubernetes: true, Passing: true}, tooManyPods},
	{Refusal{Cause: "host-port", ByKubernetes: true, Passing: true}, portTaken},
	{Refusal{Cause: "resource-taken", ByKubernetes: true, Passing: true}, resourceTaken},
	{Refusal{Cause: "kubelet-count", ByKubernetes: true, Passing: true}, kubeletHasFewer},
	{Refusal{Cause: "pod-anti-affinity", ByKubernetes: true, Passing: true}, shunsAPod},
	{Refusal{Cause: "others-anti-affinity", ByKubernetes: true, Passing: true}, isShunned},
}

// Refusal says why the pod may not join a node of the snapshot now.
func (c *Candidate) Refusal(n *snapshot.Node) (_ Refusal, refused bool) {
	h := c.state.hosts[n]
	c.takeCensus()
	for i := range rules {
		if text := rules[i].check(c, h); text != "" {
			refusal := rules[i].Refusal
			refusal.Text = text
			return refusal, true
		}
	}
	return Refusal{}, false
}

// Allows reports whether the pod may join the node now, if the cards fit.
func (c *Candidate) Allows(node allocator.Key) bool {
	n := c.state.snapshot.Node(node)
	if n == nil || !c.pod.Key.Sees(node) {
		return false
	}
	_, refused := c.Refusal(n)
	return !refused
}

func unreadable(_ *Candidate, h *host) string {
	if h.Unreadable {
		return "unreadable: the node or a pod on it is malformed"
	}
	return ""
}

func pinnedElsewhere(c *Candidate, h *host) string {
	if c.pod.PinnedTo != "" && c.pod.PinnedTo != h.Key.Name {
		return "nodeName wants " + c.pod.PinnedTo
	}
	return ""
}

func breaksNodeRules(c *Candidate, h *host) string { return c.pod.Rules.Refusal(&h.Rules) }

func lacksResource(c *Candidate, h *host) string {
	if len(h.Allocatable) == 0 { // a node that states nothing is not judged
		return ""
	}
	for _, n := range c.counted {
		switch offered := h.stock(n.resource).offered; {
		case offered == 0:
			return "the node offers no " + n.resource
		case offered < n.amount:
			return fmt.Sprintf("the node offers less than %s of %s", amount.Format(n.resource, n.amount), n.resource)
		}
	}
	return ""
}

// servedByHAMi knows that HAMi's device plugin fails a container for which no scheduler has chosen cards.
func servedByHAMi(c *Candidate, h *host) string {
	if c.Outside && slices.ContainsFunc(c.cards, func(n need) bool { return c.state.registers(h, n.kind) }) {
		return "HAMi's device plugin starts only pods that HAMi placed"
	}
	return ""
}

func tooManyPods(_ *Candidate, h *host) string {
	if most := h.Allocatable["pods"]; most != "" && int64(len(h.residents)) >= amount.Of("pods", most) {
		return "too many pods"
	}
	return ""
}

func portTaken(c *Candidate, h *host) string {
	for _, port := range c.pod.Facts.Ports {
		if slices.ContainsFunc(h.withPorts, func(r *resident) bool { return slices.ContainsFunc(r.Facts.Ports, port.Clashes) }) {
			return "host port " + port.String() + " is taken"
		}
	}
	return ""
}

func resourceTaken(c *Candidate, h *host) string {
	var short []string
	for _, n := range c.counted {
		if len(h.Allocatable) > 0 && n.amount > h.stock(n.resource).left {
			short = append(short, n.resource)
		}
	}
	if len(short) == 0 {
		return ""
	}
	return "other pods leave too little " + strings.Join(short, " and ")
}

// kubeletHasFewer finds a node whose kubelet counts fewer devices than HAMi has slots, and would fail the pod once it is bound.
// Elsewhere the slots run out first, and the engine says more about them.
func kubeletHasFewer(c *Candidate, h *host) string {
	for _, n := range c.cards {
		if s := h.stock(n.resource); s.offered > 0 && n.amount > s.left && s.offered < c.state.slots(h, n.kind) {
			return "the kubelet has too few " + n.resource + " left, since it offers fewer than HAMi registers"
		}
	}
	return ""
}

// slots sums those of the node's cards of a kind.
func (s *State) slots(h *host, kind string) int64 {
	if h.slots == nil {
		h.slots = map[string]int64{}
		use, _ := s.snapshot.Engine.Node(h.Key) // one that the engine refused has no cards
		for _, card := range use.Cards {
			h.slots[card.Kind] += card.Capacity.Slots
		}
	}
	return h.slots[kind]
}

// registers reports whether HAMi's own device plugin announced the node's cards of a kind.
func (s *State) registers(h *host, kind string) bool {
	names, _ := s.snapshot.Names(kind)
	return h.Annotations[names.Register] != ""
}
