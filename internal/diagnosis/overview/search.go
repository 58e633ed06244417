package overview

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

// Search is a part of a node's name, or of a pod's NAMESPACE/NAME, in any case. An empty one finds all.
type Search string

func (s Search) finds(name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(string(s)))
}

// FindsNode goes by the node's own name.
func (s Search) FindsNode(node allocator.Key) bool { return s.finds(node.Short()) }

// FindsPod takes NAMESPACE/ to mean that namespace, and no other that ends like it.
func (s Search) FindsPod(pod allocator.Key) bool {
	if namespace, ok := strings.CutSuffix(string(s), "/"); ok {
		return strings.EqualFold(namespace, pod.Namespace)
	}
	return s.finds(pod.String())
}

// FindsCard goes by its holders, or by its state.
func (s Search) FindsCard(c capacity.Card) bool {
	switch s {
	case "is:idle":
		return c.Idle()
	case "is:stranded":
		return c.State != capacity.Unhealthy && c.Stranded.MemoryMiB > 0
	case "is:unhealthy":
		return c.State == capacity.Unhealthy
	}
	return slices.ContainsFunc(c.Holders, func(h capacity.Holder) bool { return s.FindsPod(h.Pod) })
}

// Found is a pod that holds cards, or a pod or workload that waits for them.
type Found struct {
	Key allocator.Key
	// Kind is "Pod", or the workload's.
	Kind string
	// Node is zero for one that waits.
	Node  allocator.Key
	Cards int
}

// Pods lists what a search finds, those that wait first.
func (c *Cluster) Pods(search Search, waiting Queue) (found []Found) {
	for _, p := range waiting.Pods() {
		if search.FindsPod(p.Key) {
			found = append(found, Found{Key: p.Key, Kind: p.Kind})
		}
	}
	first := len(found)
	for a := range c.snapshot.Engine.Allocations() {
		if len(a.Grants) == 0 || !search.FindsPod(a.Key) {
			continue
		}
		f, cards := Found{Key: a.Key, Kind: "Pod", Node: a.Node}, map[string]bool{}
		for _, g := range a.Grants {
			cards[g.DeviceID] = true
		}
		f.Cards = len(cards)
		found = append(found, f)
	}
	slices.SortFunc(found[first:], func(a, b Found) int { return a.Key.Compare(b.Key) })
	return found
}
