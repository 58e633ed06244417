package allocator

import "slices"

// preferred is where the member would go by its own policy.
func (s *gangSearch) preferred(m *member) (a Allocation, fits bool) {
	const overhead = 64 // of a decision, a hold and a release
	p := s.begin(m)
	d := p.decide()
	if d.node != nil {
		a = p.allocation(d.node, p.best)
	}
	if s.left -= overhead + p.search.spent; s.seen != nil {
		s.left -= int64(len(p.scope.only))
	}
	s.incomplete = s.incomplete || d.node == nil && d.incomplete
	s.engine.end(p)
	return a, d.node != nil
}

// tryElsewhere offers every distinct way to place the member, until one leads to the target.
func (s *gangSearch) tryElsewhere(m *member, then func(Allocation) bool) (reached bool) {
	if s.left <= 0 {
		return false
	}
	p, twins := s.begin(m), idleTwins{}
	p.search.named = s.named
	nodes := p.scope.nodes()
	s.left -= int64(len(nodes))
	for _, n := range nodes {
		// Placing and taking out others may have swapped the node for a copy.
		if n = s.trial.nodes[n.slot]; !s.named && twins.met(n) {
			continue
		}
		if reached = slices.ContainsFunc(s.ways(p, n), then); reached || s.left <= 0 {
			break
		}
	}
	s.engine.end(p)
	return reached
}

func (s *gangSearch) ways(p *planner, n *node) (ways []Allocation) {
	before := p.search.spent
	if p.fit(n) {
		states := map[uint64]bool{}
		p.search.found = func() bool {
			if state := p.state(); !states[state] {
				states[state], ways = true, append(ways, p.allocation(n, p.grants(nil)))
			}
			return false
		}
		p.dropPicks(0)
		p.try(p.steps, int(min(max(s.left, 1), mostNodeSteps/8)))
		p.search.found = nil
	}
	s.left -= p.search.spent - before
	s.incomplete = s.incomplete || p.search.stopped
	return ways
}

func (a *Allocation) hash() uint64 {
	var sum uint64
	for i := range a.Grants {
		g := &a.Grants[i]
		sum += hashOf(hashText(g.DeviceID), hashText(g.Container), uint64(g.Role), bit(g.Exclusive), g.hashShape())
	}
	return hashOf(sum, hashText(a.Node.Namespace), hashText(a.Node.Name), uint64(a.Host.MilliCPU), uint64(a.Host.MemoryBytes))
}
