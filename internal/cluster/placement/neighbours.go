package placement

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// label is a key and a value. On nodes, it is a domain of the topology.
type label struct{ key, value string }

// namespaceKey makes a pod's namespace one more of its labels. No real key has a space.
const namespaceKey = "its namespace"

// neighbours follows the residents for pod affinity. Equal terms share their counts, and a change visits only the terms that it may match.
type neighbours struct {
	state *State
	// byLabel has the residents under the label keys that a term has asked about, which indexed lists.
	byLabel map[label]map[*resident]bool
	indexed map[string]bool
	// sought has the candidates' terms, and where the residents are that match them.
	// repellers has the residents' anti-affinity terms, and where the residents are that have them.
	sought, repellers tallies
}

// tally counts residents by their domains under the topology keys of some terms.
type tally struct {
	terms []podrules.Term
	key   string
	// sure has those that count for certain, and unsure those for which that hangs on a namespace's unknown labels.
	sure, unsure map[label]int
}

func (t *tally) add(c change, sure bool) {
	counts := t.unsure
	if sure {
		counts = t.sure
	}
	for _, term := range t.terms {
		if value, ok := c.host.Labels[term.TopologyKey]; ok {
			domain := label{term.TopologyKey, value}
			if counts[domain] += c.sign; counts[domain] == 0 {
				delete(counts, domain)
			}
		}
	}
}

// tallies has one for each list of terms, under a label that a pod needs to match them. Those without one are under the zero label.
type tallies struct {
	byKey    map[string]*tally
	byAnchor map[label][]*tally
}

func newTallies() tallies { return tallies{map[string]*tally{}, map[label][]*tally{}} }

func (all tallies) of(terms []podrules.Term) (_ *tally, isNew bool) {
	key := encode(terms)
	if t := all.byKey[key]; t != nil {
		return t, false
	}
	t := &tally{terms, key, map[label]int{}, map[label]int{}}
	all.byKey[key] = t
	anchor, values := terms[0].Pods.Anchor()
	if len(values) == 0 {
		values = []string{""}
	}
	for _, value := range values {
		all.byAnchor[label{anchor, value}] = append(all.byAnchor[label{anchor, value}], t)
	}
	return t, true
}

// near lists, in no order, at least those whose terms match the pod.
func (all tallies) near(p *dump.Pod) []*tally {
	if len(all.byKey) == 0 {
		return nil
	}
	found := slices.Clone(all.byAnchor[label{}])
	for key, value := range p.Facts.Labels {
		found = append(found, all.byAnchor[label{key, value}]...)
	}
	return found
}

func newNeighbours(s *State) neighbours {
	return neighbours{state: s, byLabel: map[label]map[*resident]bool{}, indexed: map[string]bool{}, sought: newTallies(), repellers: newTallies()}
}

func (n *neighbours) apply(c change) {
	for key := range n.indexed {
		n.index(c, key)
	}
	for _, t := range n.sought.near(c.Pod) {
		n.count(t, c)
	}
	for i := range c.Facts.AntiAffinity {
		t, _ := n.repellers.of(c.Facts.AntiAffinity[i : i+1])
		t.add(c, true)
	}
}

func (n *neighbours) count(t *tally, c change) {
	if may, sure := n.matches(t.terms, c.Pod); may {
		t.add(c, sure)
	}
}

// matches wants the one pod to match all the terms, as kube-scheduler does.
func (n *neighbours) matches(terms []podrules.Term, p *dump.Pod) (may, sure bool) {
	sure = true
	for i := range terms {
		reaches, certain := terms[i].Reaches(p.Key.Namespace, n.state.snapshot.Namespaces[p.Key.Namespace].Labels)
		if !reaches && certain || !terms[i].Pods.Matches(p.Facts.Labels) {
			return false, true
		}
		sure = sure && certain
	}
	return len(terms) > 0, sure
}

// seek returns the tally of the residents that match all the terms.
func (n *neighbours) seek(terms []podrules.Term) *tally {
	t, isNew := n.sought.of(terms)
	if isNew {
		for r := range n.among(&terms[0]) {
			n.count(t, change{resident: r, sign: 1})
		}
	}
	return t
}

// repelling lists the residents' terms that match a pod, and reports whether others might if its namespace's labels were known.
func (n *neighbours) repelling(p *dump.Pod) (found []*tally, doubtful bool) {
	for _, t := range n.repellers.near(p) {
		if may, sure := n.matches(t.terms, p); may && sure {
			found = append(found, t)
		} else if may {
			doubtful = true
		}
	}
	slices.SortFunc(found, func(a, b *tally) int { return cmp.Compare(a.key, b.key) })
	return found, doubtful
}

// among yields, in no order, at least the residents that the term matches: those with its label or those of its namespaces, whichever are fewer.
func (n *neighbours) among(t *podrules.Term) iter.Seq[*resident] {
	fewest, size := n.with(t.Pods.Anchor())
	if t.Spaces == nil {
		if residents, count := n.with(namespaceKey, slices.Compact(slices.Sorted(slices.Values(t.Namespaces)))); count < size {
			return residents
		}
	}
	return fewest
}

// with yields the residents that have the label with one of the values, or all of them if there are no values.
func (n *neighbours) with(key string, values []string) (_ iter.Seq[*resident], count int) {
	if len(values) == 0 {
		return n.all, math.MaxInt
	}
	if !n.indexed[key] {
		n.indexed[key] = true
		for r := range n.all {
			n.index(change{resident: r, sign: 1}, key)
		}
	}
	for _, value := range values {
		count += len(n.byLabel[label{key, value}])
	}
	return func(yield func(*resident) bool) {
		for _, value := range values {
			for r := range n.byLabel[label{key, value}] {
				if !yield(r) {
					return
				}
			}
		}
	}, count
}

func (n *neighbours) index(c change, key string) {
	value, ok := c.Facts.Labels[key]
	if key == namespaceKey {
		value, ok = c.Key.Namespace, true
	}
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

func (n *neighbours) all(yield func(*resident) bool) {
	for _, h := range n.state.hosts {
		for _, r := range h.residents {
			if !yield(r) {
				return
			}
		}
	}
}
