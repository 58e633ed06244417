package allocator

import (
	"math"
	"slices"
)

// preemptionSteps bounds one call's search for fewer victims, in cards looked at.
const preemptionSteps = 4_000_000

// Preemption is a plan to make room.
type Preemption struct {
	// Allocation is ready for [Engine.Commit] once the victims have been released.
	Allocation Allocation
	// Victims are sorted by key. None of them could be spared.
	// They are for the scheduler and not for the request's owner: they may be of any namespace, and a gang's on any node.
	Victims []Allocation
	// Incomplete is set when the search ran out of steps, so that fewer victims might do.
	Incomplete bool
}

// Preempt finds a node, and the workloads of lower priority that would have to leave it for the request to fit.
// It evicts and reserves nothing.
//
// It makes the highest priority among the victims as low as it can, and then their number. A gang is taken whole, on whatever
// nodes it runs, and only if all of it may be. A request that fits already has no victims, and one that no victims help
// returns an [*UnfitError]. Workloads on other nodes are not evicted to free a quota. See also [Protect] and [AnyPriority].
func (e *Engine) Preempt(r Request, opts ...PlanOption) (Preemption, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	p, err := e.begin(&r, opts)
	if err != nil {
		return Preemption{}, err
	}
	plan, err := p.preempt(opts)
	e.end(p)
	return plan, err
}

func (p *planner) preempt(opts []PlanOption) (Preemption, error) {
	d := p.decide()
	if d.node != nil {
		return Preemption{Allocation: p.allocation(d.node, p.best)}, nil
	}
	refusal := p.report(d)
	search := eviction{planner: p, census: newVictimCensus(p, opts), level: math.MaxInt32, count: math.MaxInt, incomplete: d.incomplete}
	search.deadline = p.search.spent + preemptionSteps
	for _, n := range p.scope.nodes() {
		search.tryNode(n)
	}
	if search.best == nil {
		refusal.Incomplete = search.incomplete
		return Preemption{}, &UnfitError{refusal}
	}
	return search.plan(), nil
}

// victim is what is evicted as one: a workload, or a gang.
type victim struct {
	members []*holding
	// level is the members' highest priority, or 0 under AnyPriority.
	level int32
}

// victimCensus works out which workloads may be evicted.
type victimCensus struct {
	planner     *planner
	protects    []func(Allocation) bool
	anyPriority bool
	members     map[Key][]*holding // of every gang; nil until one is met
	gangs       map[Key]*victim
}

func newVictimCensus(p *planner, opts []PlanOption) *victimCensus {
	c := &victimCensus{planner: p, gangs: map[Key]*victim{}}
	for _, opt := range opts {
		c.anyPriority = c.anyPriority || opt.anyPriority
		if opt.protects != nil {
			c.protects = append(c.protects, opt.protects)
		}
	}
	return c
}

// on lists the victims that have a member on the node, up to a level, by key.
func (c *victimCensus) on(n *node, level int32) (victims []*victim) {
	for _, h := range slices.SortedFunc(slices.Values(n.holdings), compareHoldings) {
		if v := c.of(h); v != nil && v.level <= level && (h.Gang == "" || !slices.Contains(victims, v)) {
			victims = append(victims, v)
		}
	}
	return victims
}

func (c *victimCensus) of(h *holding) *victim {
	if h.Gang == "" {
		return c.judge([]*holding{h})
	}
	gang, r := Key{h.Key.Namespace, h.Gang}, &c.planner.request
	if gang == (Key{r.Key.Namespace, r.Gang}) {
		return nil
	}
	v, judged := c.gangs[gang]
	if !judged {
		v = c.judge(c.membersOf(gang))
		c.gangs[gang] = v
	}
	return v
}

func (c *victimCensus) membersOf(gang Key) []*holding {
	if c.members == nil {
		c.members = map[Key][]*holding{}
		scope := &c.planner.scope
		for h := range scope.ledger.holdings.All() {
			if key := (Key{h.Key.Namespace, h.Gang}); h.Gang != "" && !slices.Contains(scope.gone, h) {
				c.members[key] = append(c.members[key], h)
			}
		}
	}
	return slices.SortedFunc(slices.Values(c.members[gang]), compareHoldings)
}

// judge is nil if any of the members must stay.
func (c *victimCensus) judge(members []*holding) *victim {
	level := int32(math.MinInt32)
	for _, h := range members {
		if !c.anyPriority && h.Priority >= c.planner.request.Priority ||
			slices.ContainsFunc(c.protects, func(protected func(Allocation) bool) bool { return protected(h.clone()) }) {
			return nil
		}
		level = max(level, h.Priority)
	}
	if c.anyPriority {
		level = 0
	}
	return &victim{members, level}
}
