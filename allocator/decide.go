package allocator

import (
	"cmp"
	"iter"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
	"github.com/accelfit/accelfit/internal/effort"
)

// trial is a request that is ready to be tried on nodes, under its policy.
type trial struct {
	terms
	fitter fitter
}

// terms is all that a trial depends on beside the node.
type terms struct {
	config *config
	// The request's containers are a private copy that never changes, so reports and holdings may share them.
	request Request
	quotas  quotas
	sign    Score
	ranker  ranker
	// allowance is the steps that the search of one node may take.
	allowance int
	meter     *effort.Meter
}

func (t *trial) ready() {
	t.fitter.load(t.config, &t.request, t.quotas)
	t.fitter.allow(t.allowance)
	t.fitter.drawOn(t.meter)
}

// weigh fits the request on the node. The merit is the node's score, signed so that more is better, and its bonus.
func (t *trial) weigh(n *node) (merit Score, _ outcome) {
	score, result := t.ranker.score(&t.fitter, &t.request, n)
	if result != fitted {
		return 0, result
	}
	return t.sign*score + t.fitter.bonus(), fitted
}

// decision looks for the best node in a scope. It changes nothing in the ledger.
type decision struct {
	trial
	scope    scope
	need     index.Need
	best     choice
	contexts contexts
	// incomplete is set once the search of some node has run out of steps.
	incomplete bool
}

// choice is the best node so far, or has none.
type choice struct {
	node   *node
	merit  Score
	grants []Grant
}

func (c *choice) losesTo(merit Score, n *node) bool {
	return c.node == nil || merit > c.merit || merit == c.merit && n.Key.Compare(c.node.Key) < 0
}

// begin checks the request and starts its decision. One that panics must not be reused, so never defer its end.
func (e *Engine) begin(r *Request, opts []PlanOption) (*decision, error) {
	d, known := e.decisionFor(r)
	fault := r.checkHeading()
	if fault == nil && !known {
		fault = e.drivers.checkContainers(r)
	}
	if err := cmp.Or(fault.of("request", r.Key), e.ended); err != nil {
		return nil, err
	}
	return d.start(e.ledger, r, known, opts), nil
}

// begin starts the decision of a valid request.
func (c *config) begin(l *ledger, r *Request, opts []PlanOption) *decision {
	d, known := c.decisionFor(r)
	return d.start(l, r, known, opts)
}

// decisionFor reuses one that has ended. Known is set if that was about the same containers, which then need not be
// checked, copied or priced again. It often is: a host asks about each node in turn, and replicas come together.
func (c *config) decisionFor(r *Request) (d *decision, known bool) {
	d, _ = c.decisions.Get().(*decision)
	d.config = c
	return d, identical(d.request.Containers, r.Containers, (*Container).identical)
}

func (d *decision) start(l *ledger, r *Request, known bool, opts []PlanOption) *decision {
	containers := d.request.Containers
	if !known {
		containers = cloneContainers(r.Containers)
	}
	d.request = *r
	d.request.Containers = containers
	d.request.Key = r.Key.Normal()
	if held := d.scope.load(l, d.request.ID(), opts); held != nil && r.Gang == "" {
		d.request.Gang = held.Gang
	}
	d.contexts = appendContexts(d.contexts[:0], opts)
	d.quotas = l.appendQuotas(d.quotas[:0], &d.request)
	for _, h := range d.scope.gone {
		d.quotas.count(h, -1)
	}
	d.allowance, d.meter = nodeAllowance(d.scope.size()), d.contexts.meter()
	d.ready()
	return d
}

// rank readies the node policy, which may look at the whole cluster, unless that has been done.
func (d *decision) rank() {
	rules := d.request.Policy.or(d.config.policy).Node.rules()
	d.sign = rules.sign
	if d.ranker == nil {
		d.ranker = rules.ranker(d)
	}
}

// end gives the error of a context that has ended, if any, since a search may have stopped for it. Else it gives err.
func (d *decision) end(err error) error {
	err = cmp.Or(d.contexts.err(), err)
	if d.meter != nil {
		d.meter.Steps -= d.fitter.spent()
	}
	clear(d.contexts)
	d.scope.reset()
	d.ranker, d.best.node, d.incomplete = nil, nil, false
	d.config.decisions.Put(d)
	return err
}

// decide reports whether a node fits, and leaves the best in d.best.
func (d *decision) decide() bool {
	d.rank()
	d.ranker.search(d)
	return d.best.node != nil
}

func (d *decision) cancelled() bool { return len(d.contexts) > 0 && d.contexts.err() != nil }

func (d *decision) consider(n *node) {
	if d.cancelled() {
		return
	}
	merit, result := d.weigh(n)
	d.incomplete = d.incomplete || result == stopped
	if result == fitted && d.best.losesTo(merit, n) {
		d.best = choice{n, merit, d.fitter.grants(d.best.grants)}
	}
}

func (d *decision) allocation() (Allocation, error) {
	if err := d.checkGrants(d.best.grants); err != nil {
		return Allocation{}, err
	}
	return d.request.granted(d.best.node.Key, d.best.grants), nil
}

// checkGrants refuses what Restore would, since the grants are a backend's.
func (d *decision) checkGrants(grants []Grant) error {
	fault := checkGrants(grants)
	if fault != nil {
		fault.Field = "its backend's " + fault.Field
	}
	return fault.of("request", d.request.Key)
}

// candidates yields the nodes in scope that may fit, each once and in no order that matters.
func (d *decision) candidates() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for n := range d.scope.unindexed() {
			if !yield(n) {
				return
			}
		}
		more, cardless := true, d.request.cards() == 0
		d.eachPool(func(p *pool, need *index.Need, _ Score) {
			d.scope.ledger.trees[p].Falling(need, func(slot int32, _ int64) bool {
				// A request without cards meets a node in the tree of each of its kinds.
				if n := d.scope.indexed(slot); n != nil && more && (!cardless || n.sections[0].pool == p) {
					more = yield(n)
				}
				return more
			})
		})
	}
}

// eachPool visits the pools that may have a node that fits, with what such a node must have free and
// the largest bonus that it can earn. A node is in a pool for each of its kinds, and is reached through the request's first.
func (d *decision) eachPool(visit func(_ *pool, _ *index.Need, bonus Score)) {
	if d.scope.few() {
		return
	}
	kinds := make([]string, 0, 4)
	for _, demand := range d.request.demands() {
		if !slices.Contains(kinds, demand.Kind) {
			kinds = append(kinds, demand.Kind)
		}
	}
	var others Score
	for _, kind := range kinds[min(1, len(kinds)):] {
		bonus, possible := d.bonusInAnyPool(kind)
		if !possible {
			return
		}
		others += bonus
	}
	for pool := range d.scope.pools() {
		if len(kinds) > 0 && pool.kind != kinds[0] {
			continue
		}
		if bonus, possible := d.fitter.need(pool, &d.need); possible {
			visit(pool, &d.need, bonus+others)
		}
	}
}

func (d *decision) bonusInAnyPool(kind string) (most Score, possible bool) {
	for pool := range d.scope.pools() {
		if pool.kind == kind {
			bonus, fits := d.fitter.need(pool, &d.need)
			most, possible = max(most, bonus), possible || fits
		}
	}
	return most, possible
}
