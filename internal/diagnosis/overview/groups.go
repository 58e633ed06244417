package overview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

// mostValues is the most groups into which a label may part the nodes, and still be offered.
const mostValues = 100

// Group is nodes that share their models of card, or a label's value. Its Name is empty for the nodes that lack the label.
type Group struct {
	capacity.Totals
	Nodes []*capacity.Node
}

// Map is the nodes, as a search leaves them.
type Map struct {
	// Groups has the nodes with cards, and Bare the others.
	Groups []Group
	Bare   []*capacity.Node
	// Nodes counts those of the groups.
	Nodes int
}

// Map groups by a label, or by model if that is empty. The largest model comes first, and a label's values are sorted.
func (c *Cluster) Map(label string, search Search) (m Map) {
	groups := map[string][]*capacity.Node{}
	for i := range c.Use.Nodes {
		n := &c.Use.Nodes[i]
		switch {
		case !search.FindsNode(n.Key) && !slices.ContainsFunc(n.Cards, search.FindsCard):
		case len(n.Cards) == 0:
			m.Bare = append(m.Bare, n)
		default:
			name := c.snapshot.Node(n.Key).Labels[label]
			if label == "" {
				name = models(n)
			}
			groups[name] = append(groups[name], n)
			m.Nodes++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		var cards []capacity.Card
		for _, n := range groups[name] {
			cards = append(cards, n.Cards...)
		}
		m.Groups = append(m.Groups, Group{capacity.Sum(name, cards), groups[name]})
	}
	if label == "" {
		slices.SortStableFunc(m.Groups, func(a, b Group) int { return cmp.Compare(b.Cards, a.Cards) })
	}
	return m
}

func models(n *capacity.Node) string {
	var names []string
	for _, card := range n.Cards {
		names = append(names, card.Model)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " + ")
}

// tellingLabels leaves out those that all nodes with cards agree on, and those that name each one.
func (c *Cluster) tellingLabels() (labels []string) {
	counts, nodes := map[string]map[string]int{}, 0
	for _, n := range c.Use.Nodes {
		if len(n.Cards) == 0 {
			continue
		}
		nodes++
		for key, value := range c.snapshot.Node(n.Key).Labels {
			if counts[key] == nil {
				counts[key] = map[string]int{}
			}
			counts[key][value]++
		}
	}
	for key, values := range counts {
		if key != "kubernetes.io/hostname" && len(values) <= mostValues && slices.Max(slices.Collect(maps.Values(values))) < nodes {
			labels = append(labels, key)
		}
	}
	slices.Sort(labels)
	return labels
}
