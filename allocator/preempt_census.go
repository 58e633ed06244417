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
	members     map[Key][]*holding // of every gang; nil until one is met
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
	gang, r := Key{h.Key.Namespace, h.Gang}, &c.decision.request
	if gang == (Key{r.Key.Namespace, r.Gang}) {
		return nil
	}
	v, known := c.gangs[gang]
	if !known {
		v = c.together(c.membersOf(gang))
		c.gangs[gang] = v
	}
	return v
}

func (c *victimCensus) membersOf(gang Key) []*holding {
	if c.members == nil {
		c.members = map[Key][]*holding{}
		scope := &c.decision.scope
		for h := range scope.ledger.holdings.All() {
			if key := (Key{h.Key.Namespace, h.Gang}); h.Gang != "" && !slices.Contains(scope.gone, h) {
				c.members[key] = append(c.members[key], h)
			}
		}
	}
	return slices.SortedFunc(slices.Values(c.members[gang]), compareHoldings)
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
