package placement

import (
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// census is where the pods are that bear on a candidate's affinity.
// Where a match hangs on a namespace's unknown labels, the candidate gets the benefit of the doubt.
type census struct {
	taken   bool
	version int
	// company has the domains with a pod that matches every affinity term, and shunned, for each anti-affinity term, those with a pod that matches it.
	company map[label]bool
	shunned []map[string]bool
	// first is set while no pod is sure company, and the candidate matches its own terms. It may then go to any domain.
	first bool
	// repellers are the other pods' terms that match the candidate.
	repellers []*repeller
	doubtful  bool
}

// takeCensus counts again if the state has changed.
func (c *Candidate) takeCensus() {
	if c.census.taken && c.census.version == c.state.version {
		return
	}
	t, n := &c.pod.Facts, &c.state.neighbours
	c.census = census{taken: true, version: c.state.version, company: map[label]bool{}, shunned: make([]map[string]bool, len(t.AntiAffinity))}
	if len(t.Affinity) > 0 {
		c.census.first, _ = c.isCompany(c.pod)
		for r := range n.among(&t.Affinity[0]) {
			c.countCompany(r)
		}
	}
	for i := range t.AntiAffinity {
		c.census.shunned[i] = map[string]bool{}
		for r := range n.among(&t.AntiAffinity[i]) {
			c.countShunned(i, r)
		}
	}
	c.findRepellers()
}

// countCopy keeps a census that was current true for one more resident, the candidate's own copy.
func (c *Candidate) countCopy(r *resident) {
	c.countCompany(r)
	for i := range c.census.shunned {
		c.countShunned(i, r)
	}
	c.findRepellers()
	c.census.version = c.state.version
}

func (c *Candidate) findRepellers() {
	c.census.repellers = nil
	for _, r := range c.state.neighbours.repelling(c.pod) {
		if matches, _ := c.matches(r.Term, c.pod); matches {
			c.census.repellers = append(c.census.repellers, r)
		}
	}
}

func (c *Candidate) matches(t *podrules.Term, p *dump.Pod) (matches, sure bool) {
	matches, sure = c.state.neighbours.matches(t, p)
	c.census.doubtful = c.census.doubtful || !sure
	return matches, sure
}

// isCompany wants one pod to match all the terms, as kube-scheduler does.
func (c *Candidate) isCompany(p *dump.Pod) (may, sure bool) {
	sure = true
	for i := range c.pod.Facts.Affinity {
		matches, certain := c.matches(&c.pod.Facts.Affinity[i], p)
		if !matches && certain {
			return false, true
		}
		sure = sure && certain
	}
	return len(c.pod.Facts.Affinity) > 0, sure
}

func (c *Candidate) countCompany(r *resident) {
	may, sure := c.isCompany(r.Pod)
	for _, term := range c.pod.Facts.Affinity {
		if value, ok := r.host.Labels[term.TopologyKey]; ok && may {
			c.census.company[label{term.TopologyKey, value}] = true
			c.census.first = c.census.first && !sure
		}
	}
}

func (c *Candidate) countShunned(at int, r *resident) {
	term := &c.pod.Facts.AntiAffinity[at]
	if value, ok := r.host.Labels[term.TopologyKey]; ok {
		if matches, _ := c.matches(term, r.Pod); matches {
			c.census.shunned[at][value] = true
		}
	}
}

// Needs reports whether the pod's required affinity may rest on another pod.
func (c *Candidate) Needs(other *dump.Pod) bool {
	may, _ := c.isCompany(other)
	return may
}

func lacksCompany(c *Candidate, h *host) string {
	for i := range c.pod.Facts.Affinity {
		term := &c.pod.Facts.Affinity[i]
		value, ok := h.Labels[term.TopologyKey]
		switch {
		case !ok:
			return "pod affinity wants the node label " + term.TopologyKey
		case c.census.first || c.census.company[label{term.TopologyKey, value}]:
		case len(c.pod.Facts.Affinity) > 1:
			return "pod affinity wants " + term.String() + " that meets its other terms too"
		default:
			return "pod affinity wants " + term.String()
		}
	}
	return ""
}

func shunsAPod(c *Candidate, h *host) string {
	for i, domains := range c.census.shunned {
		term := &c.pod.Facts.AntiAffinity[i]
		if value, ok := h.Labels[term.TopologyKey]; ok && domains[value] {
			return "pod anti-affinity forbids " + term.String()
		}
	}
	return ""
}

func isShunned(c *Candidate, h *host) string {
	for _, r := range c.census.repellers {
		if value, ok := h.Labels[r.TopologyKey]; ok && r.holders[value] > 0 {
			return "another pod's anti-affinity forbids " + r.String()
		}
	}
	return ""
}
