package allocator

import (
	"math"
	"slices"
)

// victim is what is evicted as one: a workload, or a gang.
type victim struct {
	members []*holding
	// level is the members' highest priority, or 0 under AnyPriority.
	level int32
}

// victimCensus works out which workloads may be evicted.
type victimCensus struct {
	decision    *decision
	protects    []func(Allocation) bool
	anyPriority bool
	gangs       map[Key]*victim
}

func newVictimCensus(d *decision, opts []PlanOption) *victimCensus {
	c := &victimCensus{decision: d, gangs: map[Key]*victim{}}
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
		return c.together([]*holding{h})
	}
	gang, r := h.gang(), &c.decision.request
	if gang == (Key{r.Key.Namespace, r.Gang}) {
		return nil
	}
	v, known := c.gangs[gang]
	if !known {
		if members := c.membersOf(gang); members != nil {
			v = c.together(members)
		}
		c.gangs[gang] = v
	}
	return v
}

// membersOf is nil for a gang that a copy of some nodes has only in part.
func (c *victimCensus) membersOf(gang Key) (members []*holding) {
	scope := &c.decision.scope
	for _, h := range scope.ledger.membersOf(gang) {
		if scope.ledger.held(h.ID()) != h {
			return nil
		}
		if !slices.Contains(scope.gone, h) {
			members = append(members, h)
		}
	}
	slices.SortFunc(members, compareHoldings)
	return members
}

// together makes one victim of the members. It is nil if any of the members must stay.
func (c *victimCensus) together(members []*holding) *victim {
	level := int32(math.MinInt32)
	for _, h := range members {
		if !c.anyPriority && h.Priority >= c.decision.request.Priority ||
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
