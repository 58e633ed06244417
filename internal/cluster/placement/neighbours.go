package placement

import (
	"cmp"
	"iter"
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// label is a key and a value. On nodes, it is a domain of the topology.
type label struct{ key, value string }

// neighbours indexes the residents for pod affinity, so that no candidate has to look at them all.
type neighbours struct {
	state *State
	// byLabel has the residents under the label keys that a term has asked about, which indexed lists.
	byLabel map[label]map[*resident]bool
	indexed map[string]bool
	// repellers has the residents' anti-affinity terms, each once, and byAnchor has them under a label that a pod needs to match.
	// Those without one are under the zero label.
	repellers map[string]*repeller
	byAnchor  map[label][]*repeller
}

// repeller is an anti-affinity term, and how many residents have it for each value of its topology key.
type repeller struct {
	*podrules.Term
	key     string
	holders map[string]int
}

func newNeighbours(s *State) neighbours {
	return neighbours{state: s, byLabel: map[label]map[*resident]bool{}, indexed: map[string]bool{},
		repellers: map[string]*repeller{}, byAnchor: map[label][]*repeller{}}
}

func (n *neighbours) apply(c change) {
	for key := range n.indexed {
		n.index(c, key)
	}
	for i := range c.Facts.AntiAffinity {
		term := &c.Facts.AntiAffinity[i]
		if value, ok := c.host.Labels[term.TopologyKey]; ok {
			n.repeller(term).holders[value] += c.sign
		}
	}
}

func (n *neighbours) index(c change, key string) {
	value, ok := c.Facts.Labels[key]
	switch l := (label{key, value}); {
	case !ok:
	case c.sign < 0:
		delete(n.byLabel[l], c.resident)
	case n.byLabel[l] == nil:
		n.byLabel[l] = map[*resident]bool{c.resident: true}
	default:
		n.byLabel[l][c.resident] = true
	}
}

func (n *neighbours) repeller(term *podrules.Term) *repeller {
	key := encode(term)
	if r := n.repellers[key]; r != nil {
		return r
	}
	r := &repeller{term, key, map[string]int{}}
	n.repellers[key] = r
	anchor, values := term.Pods.Anchor()
	if len(values) == 0 {
		n.byAnchor[label{}] = append(n.byAnchor[label{}], r)
	}
	for _, value := range values {
		n.byAnchor[label{anchor, value}] = append(n.byAnchor[label{anchor, value}], r)
	}
	return r
}

// repelling lists the terms that match a pod, or might if its namespace's labels were known.
func (n *neighbours) repelling(p *dump.Pod) []*repeller {
	found := slices.Clone(n.byAnchor[label{}])
	for key, value := range p.Facts.Labels {
		found = append(found, n.byAnchor[label{key, value}]...)
	}
	found = slices.DeleteFunc(found, func(r *repeller) bool {
		matches, sure := n.matches(r.Term, p)
		return !matches && sure
	})
	slices.SortFunc(found, func(a, b *repeller) int { return cmp.Compare(a.key, b.key) })
	return found
}

func (n *neighbours) matches(t *podrules.Term, p *dump.Pod) (matches, sure bool) {
	if !t.Pods.Matches(p.Facts.Labels) {
		return false, true
	}
	return t.Reaches(p.Key.Namespace, n.state.snapshot.Namespaces[p.Key.Namespace].Labels)
}

// among yields, in no order, at least the residents that the term matches.
func (n *neighbours) among(t *podrules.Term) iter.Seq[*resident] {
	key, values := t.Pods.Anchor()
	if len(values) == 0 {
		return n.all
	}
	if !n.indexed[key] {
		n.indexed[key] = true
		for r := range n.all {
			n.index(change{resident: r, sign: 1}, key)
		}
	}
	return func(yield func(*resident) bool) {
		for _, value := range values {
			for r := range n.byLabel[label{key, value}] {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (n *neighbours) all(yield func(*resident) bool) {
	for _, h := range n.state.hosts {
		for _, r := range h.residents {
			if !yield(r) {
				return
			}
		}
	}
}
