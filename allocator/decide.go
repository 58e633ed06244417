package allocator

import "github.com/accelfit/accelfit/allocator/internal/index"

// decision is the best node so far. Its grants are in planner.best.
type decision struct {
	node *node
	// merit is the node's score, signed so that more is better under every policy.
	merit      Score
	incomplete bool
}

// begin checks the request and readies a planner for it. A planner that panics is never reused, so end is not deferred.
func (e *Engine) begin(r *Request, opts []PlanOption) (*planner, error) {
	if fault := e.drivers.checkRequest(r); fault != nil {
		return nil, fault.of("request", r.Key)
	}
	return e.beginChecked(e.ledger, r, opts), nil
}

func (e *Engine) beginChecked(l *ledger, r *Request, opts []PlanOption) *planner {
	p, _ := e.planners.Get().(*planner)
	p.load(e.config, r)
	p.scope.load(l, WorkloadID{p.request.Key, r.UID}, opts)
	p.loadQuotas(l, p.scope.gone)
	p.search.allowance = nodeAllowance(p.scope.size())
	return p
}

func (e *Engine) end(p *planner) {
	p.scope.reset()
	p.packing = packing{}
	e.planners.Put(p)
}

// plan also returns the slot of the chosen node.
func (e *Engine) plan(r *Request, opts []PlanOption) (a Allocation, slot int32, err error) {
	p, err := e.begin(r, opts)
	if err != nil {
		return a, 0, err
	}
	if d := p.decide(); d.node != nil {
		a, slot = p.allocation(d.node, p.best), d.node.slot
	} else {
		err = &UnfitError{p.report(d)}
	}
	e.end(p)
	return a, slot, err
}

func (p *planner) decide() (d decision) {
	if p.policy.Node == LeastFragmentation {
		if p.packing.forecast == nil {
			p.packing = newPacking(p.newForecast())
		}
		p.packing.twins = idleTwins{}
	}
	scope := &p.scope
	if scope.few() {
		for _, slot := range scope.only {
			p.consider(&d, scope.node(slot))
		}
		return d
	}
	// The index does not know of the room on the freed nodes.
	for slot, n := range scope.freed {
		if p.request.Key.Sees(n.Key) && scope.allows(slot) {
			p.consider(&d, n)
		}
	}
	for _, namespace := range p.request.Key.namespaces() {
		for _, pool := range scope.ledger.spaces[namespace].pools {
			p.walk(&d, pool)
		}
	}
	return d
}

// walk tries a pool's nodes from the best end, until no later one can win.
func (p *planner) walk(d *decision, pool *pool) {
	bonus, possible := p.needOf(pool)
	if !possible {
		return
	}
	scope := &p.scope
	visit := func(slot int32, score int64) bool {
		if !scope.allows(slot) || scope.freed[slot] != nil {
			return true
		}
		n := scope.ledger.nodes[slot]
		if p.policy.Node == LeastFragmentation { // its merit has nothing to do with the order
			if p.search.named || !p.packing.twins.met(n) {
				p.consider(d, n)
			}
			return true
		}
		most := p.signed(Score(score)) + bonus
		if d.losesTo(most, n) {
			p.consider(d, n)
		}
		return d.losesTo(most, n)
	}
	if tree := scope.ledger.trees[pool]; p.policy.Node == SpreadNodes {
		tree.Rising(&p.need, visit)
	} else {
		tree.Falling(&p.need, visit)
	}
}

// needOf sets p.need to what a node of the pool must have free, and returns the largest bonus that one can earn.
// A node is in one pool for each of its kinds, and is reached through that of the request's first.
func (p *planner) needOf(pool *pool) (bonus Score, possible bool) {
	p.need.Reset(p.request.Host.MilliCPU, p.request.Host.MemoryBytes)
	if len(p.steps) == 0 {
		return 0, true
	}
	if p.steps[0].Kind != pool.kind {
		return 0, false
	}
	for i := range p.steps {
		s := &p.steps[i]
		if s.Kind != pool.kind {
			most, ok := p.bonusInAnyPool(s)
			if !ok {
				return 0, false
			}
			bonus += most
			continue
		}
		p.price(s, pool)
		if !s.quote.possible {
			return 0, false
		}
		s.require(&p.need)
		bonus += s.quote.maxBonus
	}
	first := &p.steps[0]
	return bonus, !first.quota.capped() || first.quota.allows(p.leastHeld(pool.kind))
}

func (s *step) require(need *index.Need) {
	cards, asked := s.Count, s.quote.leastAsked
	if s.quote.instances {
		cards = 1
	}
	need.Require(s.quote.pool.scale, cards, asked.MemoryMiB, asked.Cores, s.exclusive)
}

func (p *planner) bonusInAnyPool(s *step) (most Score, possible bool) {
	for _, namespace := range p.request.Key.namespaces() {
		for _, pool := range p.scope.ledger.spaces[namespace].pools {
			if pool.kind == s.Kind {
				p.price(s, pool)
				most, possible = max(most, s.quote.maxBonus), possible || s.quote.possible
			}
		}
	}
	return most, possible
}

func (p *planner) consider(d *decision, n *node) {
	if !n.present() {
		return
	}
	merit, fits := p.weigh(n)
	d.incomplete = d.incomplete || !fits && p.search.stopped
	if fits && d.losesTo(merit, n) {
		d.node, d.merit, p.best = n, merit, p.grants(p.best)
	}
}

// weigh places the request on the node, and returns the node's merit if it fits.
func (p *planner) weigh(n *node) (Score, bool) {
	score, fits := n.score, false
	if p.policy.Node == LeastFragmentation {
		score, fits = p.leastWaste(n)
	} else {
		fits = p.fit(n)
	}
	if !fits {
		return 0, false
	}
	return p.signed(score) + p.bonus(), true
}

// signed turns a score into a merit, and back.
func (p *planner) signed(score Score) Score {
	if p.policy.Node == BinpackNodes {
		return score
	}
	return -score
}

func (d *decision) losesTo(merit Score, n *node) bool {
	return d.node == nil || merit > d.merit || merit == d.merit && n.Key.Compare(d.node.Key) < 0
}
