package placement

import (
	"slices"

	"github.com/accelfit/accelfit/internal/input/dump"
)

// census has the tallies that bear on a candidate's affinity.
// Where a match hangs on a namespace's unknown labels, the candidate gets the benefit of the doubt.
type census struct {
	// company is for the affinity terms together, or nil. shunned has one for each anti-affinity term.
	company *tally
	shunned []*tally
	// ownKind is set if the candidate matches its affinity terms itself. The first such pod may go to any domain.
	ownKind bool
	// repellers are the other pods' terms that match the candidate, out of the first known.
	repellers []*tally
	known     int
	doubtful  bool
}

// takeCensus is put off until a node is asked about, and needed again only when a new anti-affinity term has come.
func (c *Candidate) takeCensus() *census {
	facts, n := &c.pod.Facts, &c.state.neighbours
	if c.census != nil && c.census.known == len(n.repellers.byKey) {
		return c.census
	}
	c.census = &census{known: len(n.repellers.byKey)}
	c.census.repellers, c.census.doubtful = n.repelling(c.pod)
	if len(facts.Affinity) > 0 {
		may, sure := n.matches(facts.Affinity, c.pod)
		c.census.company, c.census.ownKind, c.census.doubtful = n.seek(facts.Affinity), may, c.census.doubtful || !sure
	}
	for i := range facts.AntiAffinity {
		c.census.shunned = append(c.census.shunned, n.seek(facts.AntiAffinity[i:i+1]))
	}
	return c.census
}

// inDoubt reports whether a namespace's unknown labels could close a node.
func (c *census) inDoubt() bool {
	unsure := func(t *tally) bool { return t != nil && len(t.unsure) > 0 }
	return c.doubtful || unsure(c.company) || slices.ContainsFunc(c.shunned, unsure)
}

// Needs reports whether the pod's required affinity may rest on another pod.
func (c *Candidate) Needs(other *dump.Pod) bool {
	may, _ := c.state.neighbours.matches(c.pod.Facts.Affinity, other)
	return may
}

func lacksCompany(c *Candidate, h *host) string {
	company := c.census.company
	for i := range c.pod.Facts.Affinity {
		term := &c.pod.Facts.Affinity[i]
		value, ok := h.Labels[term.TopologyKey]
		switch domain := (label{term.TopologyKey, value}); {
		case !ok:
			return "pod affinity wants the node label " + term.TopologyKey
		case company.sure[domain] > 0 || company.unsure[domain] > 0 || c.census.ownKind && len(company.sure) == 0:
		case len(c.pod.Facts.Affinity) > 1:
			return "pod affinity wants " + term.String() + " that meets its other terms too"
		default:
			return "pod affinity wants " + term.String()
		}
	}
	return ""
}

func shunsAPod(c *Candidate, h *host) string {
	return forbids("pod anti-affinity", c.census.shunned, h)
}

func isShunned(c *Candidate, h *host) string {
	return forbids("another pod's anti-affinity", c.census.repellers, h)
}

func forbids(whose string, terms []*tally, h *host) string {
	for _, t := range terms {
		term := &t.terms[0]
		if value, ok := h.Labels[term.TopologyKey]; ok && t.sure[label{term.TopologyKey, value}] > 0 {
			return whose + " forbids " + term.String()
		}
	}
	return ""
}
