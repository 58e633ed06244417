package allocator

// quote is what one step would cost on each class of one pool. It is worked out once in a decision.
type quote struct {
	pool   *pool
	prices []price // by the class's rank
	// instances is set when a card in a mode that the step allows can serve it more than once.
	instances bool
	// ruled is set when the last rule may refuse a card that passes the other checks.
	ruled bool

	// These are bounds over the classes that pass, of which there are some if possible is set.
	possible              bool
	leastAsked, leastHeld Resources
	maxBonus              Score
}

type price struct {
	Charge
	verdict verdict
}

type quoteKey struct {
	pool *pool
	step int
}

// price sets the step's quote to that for the pool.
func (p *planner) price(s *step, pool *pool) {
	if s.quote != nil {
		if s.quote.pool == pool {
			return
		}
		p.setAside[quoteKey{s.quote.pool, s.number}] = s.quote
	}
	if s.quote = p.setAside[quoteKey{pool, s.number}]; s.quote != nil {
		return
	}
	if p.quoted == len(p.quotes) {
		p.quotes = append(p.quotes, &quote{})
	}
	s.quote = p.quotes[p.quoted]
	p.quoted++
	s.quote.fill(pool, s.Demand)
}

func (q *quote) fill(pool *pool, d *Demand) {
	*q = quote{pool: pool, prices: q.prices[:0]}
	for i := range pool.classes {
		c := &pool.classes[i]
		charge, verdict := checkClass(c, d)
		q.prices = append(q.prices, price{charge, verdict})
		q.instances = q.instances || c.driver.Instances && d.allowsMode(c.Mode)
		q.ruled = q.ruled || c.driver.placer != nil || charge.Asked != charge.Resources
		if verdict.failed != 0 {
			continue
		}
		if !q.possible {
			q.possible, q.leastAsked, q.leastHeld = true, charge.Asked, charge.Resources
		}
		q.leastAsked, q.leastHeld = q.leastAsked.least(charge.Asked), q.leastHeld.least(charge.Resources)
		q.maxBonus = max(q.maxBonus, charge.MaxBonus)
	}
}

// leastHeld is a lower bound on what the request would hold of a kind, by the steps' current quotes.
func (p *planner) leastHeld(kind string) Resources {
	var sum footprint
	for i := range p.steps {
		if s := &p.steps[i]; s.Kind == kind {
			sum.add(s.container.Role, s.container.Name, s.quote.leastHeld.times(int64(s.Count)))
		}
	}
	return sum.total()
}
