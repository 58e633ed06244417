package allocator

// quote is what one step would cost on each class of one pool. It is worked out once in a decision.
type quote struct {
	pool   *pool
	prices []price // by the class's rank
	// instances is set when a card in a mode that the step allows can serve it more than once.
	instances bool
	// ruled is set when the last rule may refuse a card that passes the other checks.
	ruled bool
	// grouped is set when a backend has a say in which cards go together.
	grouped bool
	// worded is set when a backend has refused a class with a code of its choosing.
	worded bool

	// These are bounds over the classes that pass, of which there are some if possible is set.
	possible              bool
	leastAsked, leastHeld Resources
	mostHeld              Resources
	maxBonus              Score
}

type price struct {
	Charge
	verdict verdict
}

// mostKeptQuotes keeps the book from growing with every pool that one request has ever met.
const mostKeptQuotes = 256

// quoteBook keeps a request's quotes, and their memory for the next request.
type quoteBook struct {
	// The first used of all are in use. Those that are no step's current one are set aside.
	all      []*quote
	used     int
	setAside map[quoteKey]*quote
}

type quoteKey struct {
	pool *pool
	step int
}

func (b *quoteBook) reset() {
	b.used = 0
	clear(b.setAside)
}

// price sets the step's quote to that for the pool.
func (b *quoteBook) price(s *step, p *pool) *quote {
	if s.quote == nil || s.quote.pool != p {
		s.quote = b.swap(s, p)
	}
	return s.quote
}

func (b *quoteBook) swap(s *step, p *pool) *quote {
	if s.quote != nil {
		if b.setAside == nil {
			b.setAside = map[quoteKey]*quote{}
		}
		b.setAside[quoteKey{s.quote.pool, s.number}] = s.quote
	}
	if known := b.setAside[quoteKey{p, s.number}]; known != nil {
		return known
	}
	if b.used == len(b.all) {
		b.all = append(b.all, &quote{})
	}
	q := b.all[b.used]
	b.used++
	q.fill(p, s.Demand)
	return q
}

func (f *fitter) priceOf(s *step, at int) *price { return &s.quote.prices[f.node.cards[at].rank] }

func (q *quote) fill(pool *pool, d *Demand) {
	*q = quote{pool: pool, prices: q.prices[:0]}
	for i := range pool.classes {
		c := &pool.classes[i]
		charge, verdict := checkClass(c, d)
		charge.MaxBonus = min(charge.MaxBonus, mostBonusPerCard*Score(d.Count))
		q.prices = append(q.prices, price{charge, verdict})
		q.instances = q.instances || c.driver.Instances && d.allowsMode(c.Mode)
		q.ruled = q.ruled || c.driver.placer != nil || c.driver.pairer != nil || charge.Asked != charge.Resources
		q.grouped = q.grouped || c.driver.chooser != nil
		if q.worded = q.worded || verdict.failed&failsClass != 0; verdict.failed != 0 {
			continue
		}
		if q.mostHeld = q.mostHeld.most(charge.Resources); c.driver.placer != nil { // a way may be larger than the charge
			q.mostHeld = q.mostHeld.most(c.Capacity)
		}
		if !q.possible {
			q.possible, q.leastAsked, q.leastHeld = true, charge.Asked, charge.Resources
		}
		q.leastAsked, q.leastHeld = q.leastAsked.least(charge.Asked), q.leastHeld.least(charge.Resources)
		q.maxBonus = max(q.maxBonus, charge.MaxBonus)
	}
}

// leastHeld is a lower bound on what the request would hold of a kind, by the steps' current quotes.
func (f *fitter) leastHeld(kind string) Resources {
	var sum footprint
	for i := range f.steps {
		if s := &f.steps[i]; s.Kind == kind {
			sum.add(s.container.Role, s.container.Name, s.quote.leastHeld.times(int64(s.Count)))
		}
	}
	return sum.total()
}
