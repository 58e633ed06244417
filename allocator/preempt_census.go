package allocator

import (
	"cmp"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/allocator/internal/victims"
)

// victim is what is evicted as one: a workload, a gang, or one member of a gang that may shrink.
type victim struct {
	victims.Victim
	members []*holding
	// gang has all the members, if this is one of a gang that may shrink.
	gang []*holding
}

// victimCensus works out which workloads may be evicted, and at what cost.
type victimCensus struct {
	evictionRules
	ledger *ledger
	// gone is what the decision leaves out already.
	gone []*holding
	// own is the gang of whoever asks, and priority what victims must be below.
	own      Key
	priority int32
	// level is what every victim's priority counts as, at the least.
	level int32
	// gangs has the victims of each gang that has been met: one for all its members, or one for each, or none.
	gangs map[Key]map[*holding]*victim
}

func newVictimCensus(l *ledger, rules evictionRules, own Key, priority int32) *victimCensus {
	c := &victimCensus{evictionRules: rules, ledger: l, own: own, priority: priority, level: math.MinInt32, gangs: map[Key]map[*holding]*victim{}}
	if rules.anyPriority {
		c.level = math.MaxInt32 - 1
	}
	return c
}

// levelOf is what a priority counts as.
func (c *victimCensus) levelOf(priority int32) int32 {
	if c.anyPriority {
		return c.level
	}
	return max(priority, c.level)
}

// among appends the victims that have one of the holdings, by key, unless they are listed already.
func (c *victimCensus) among(listed []*victim, held []*holding) []*victim {
	var gangs map[*victim]bool
	for _, h := range slices.SortedFunc(slices.Values(held), compareHoldings) {
		v := c.of(h)
		if v == nil || gangs[v] {
			continue
		}
		if listed = append(listed, v); len(v.members) > 1 {
			if gangs == nil {
				gangs = map[*victim]bool{}
			}
			gangs[v] = true
		}
	}
	return listed
}

// withRests adds a victim for the unlisted members of each gang that may shrink, since they free quota if it goes whole.
func (c *victimCensus) withRests(listed []*victim, caps quotas) []*victim {
	if len(caps) == 0 || c.minimum == nil {
		return listed
	}
	met, in := map[*victims.Elastic]bool{nil: true}, map[*holding]bool{}
	for _, v := range listed {
		in[v.members[0]] = true
	}
	for _, v := range listed {
		if met[v.Of] || v.gang[0].Key.Namespace != c.own.Namespace || v.Of.Whole == victims.Forbidden() {
			continue
		}
		met[v.Of] = true
		if rest := slices.DeleteFunc(slices.Clone(v.gang), func(h *holding) bool { return in[h] }); len(rest) > 0 {
			cost := v.Of.Whole
			cost.Count = len(rest)
			listed = append(listed, &victim{victims.Victim{Cost: cost, Of: v.Of, Ends: true}, rest, v.gang})
		}
	}
	return listed
}

// of is nil for a holding that must stay.
func (c *victimCensus) of(h *holding) *victim {
	if h.Gang == "" {
		return c.together([]*holding{h})
	}
	byMember, known := c.gangs[h.gang()]
	if !known {
		byMember = c.ofGang(h.gang())
		c.gangs[h.gang()] = byMember
	}
	return byMember[h]
}

func (c *victimCensus) ofGang(gang Key) map[*holding]*victim {
	members := c.membersOf(gang)
	if gang == c.own || members == nil {
		return nil
	}
	byMember, whole := map[*holding]*victim{}, c.together(members)
	elastic := &victims.Elastic{Whole: victims.Forbidden()}
	if whole != nil {
		elastic.Whole = whole.Cost
	}
	if c.minimum != nil {
		if least := c.minimum(gang); least > 0 {
			elastic.Spare = len(members) - least
		}
	}
	for _, h := range members {
		if byMember[h] = whole; elastic.Spare > 0 {
			if byMember[h] = c.together([]*holding{h}); byMember[h] != nil {
				byMember[h].Of, byMember[h].gang = elastic, members
			}
		}
	}
	return byMember
}

// membersOf is nil for a gang that a copy of some nodes has only in part.
func (c *victimCensus) membersOf(gang Key) (members []*holding) {
	for _, h := range c.ledger.membersOf(gang) {
		if c.ledger.held(h.ID()) != h {
			return nil
		}
		if !slices.Contains(c.gone, h) {
			members = append(members, h)
		}
	}
	slices.SortFunc(members, compareHoldings)
	return members
}

// together makes one victim of the members. It is nil if any of the members must stay.
func (c *victimCensus) together(members []*holding) *victim {
	cost := victims.Nothing()
	for _, h := range members {
		if !c.anyPriority && h.Priority >= c.priority || anyHolds(c.protects, h) {
			return nil
		}
		cost = cost.Plus(victims.Cost{LastResorts: int(hash.Bit(anyHolds(c.lastResorts, h))), Level: c.levelOf(h.Priority), Count: 1})
	}
	v := &victim{Victim: victims.Victim{Cost: cost}, members: members}
	for _, s := range members[0].shares {
		v.Size += s.MemoryMiB
	}
	return v
}

func anyHolds(tests []func(Allocation) bool, h *holding) bool {
	return slices.ContainsFunc(tests, func(test func(Allocation) bool) bool { return test != nil && test(h.clone()) })
}

// spenders lists the victims that count against the quotas, if they may be taken for that.
func (c *victimCensus) spenders(caps quotas) []*victim {
	if !c.freeQuota || len(caps) == 0 {
		return nil
	}
	var held []*holding
	for h := range c.ledger.allHeld() {
		if h.Key.Namespace == c.own.Namespace && !slices.Contains(c.gone, h) &&
			slices.ContainsFunc(h.Grants, func(g Grant) bool { return caps.of(g.Kind) != nil }) {
			held = append(held, h)
		}
	}
	return c.among(nil, held)
}

// heldOf is what the victim holds of a quota.
func (v *victim) heldOf(q *keyedQuota) Resources {
	sum := quotas{{quotaKey: q.quotaKey}}
	for _, h := range v.members {
		sum.count(h, 1)
	}
	return sum[0].used
}

// largest keeps, of each priority, the spenders that hold most of each cap: a few, and enough to make up what it lacks.
func largest(spenders []*victim, caps quotas, lacking func(*keyedQuota) Resources) []*victim {
	const few = 24
	// Members of gangs that may shrink hide nobody else: the node's own victims may use up what a gang can spare,
	// and past that a member frees nothing at its own cost.
	type group struct {
		victims.Cost
		member, spare bool
	}
	kept := map[*victim]bool{}
	for i := range caps {
		for resource, lack := range lacking(&caps[i]).amounts() {
			if lack <= 0 {
				continue
			}
			held := make(map[*victim]int64, len(spenders))
			for _, v := range spenders {
				held[v] = v.heldOf(&caps[i]).amounts()[resource]
			}
			freed, taken, shed := map[group]int64{}, map[group]int{}, map[*victims.Elastic]int{}
			for _, v := range slices.SortedStableFunc(slices.Values(spenders), func(a, b *victim) int { return cmp.Compare(held[b], held[a]) }) {
				g := group{v.Cost, v.Of != nil, v.Of == nil || shed[v.Of] < v.Of.Spare}
				if shed[v.Of]++; taken[g] < few || g.spare && freed[g] < lack {
					kept[v], freed[g] = true, freed[g]+held[v]
					taken[g]++
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(spenders), func(v *victim) bool { return !kept[v] })
}

func numbered(candidates []*victim) []victims.Victim {
	all := make([]victims.Victim, len(candidates))
	for i, v := range candidates {
		all[i] = v.Victim
	}
	return all
}

// takenOf lists the holdings of the evicted candidates, and the rest of each gang that they leave below its minimum.
func takenOf(candidates []*victim, evicted []int) (held []*holding) {
	_, whole := victims.Total(numbered(candidates), evicted)
	listed := map[*victims.Elastic]bool{}
	for _, at := range evicted {
		switch v := candidates[at]; {
		case !whole[v.Of]:
			held = append(held, v.members...)
		case !listed[v.Of]:
			held, listed[v.Of] = append(held, v.gang...), true
		}
	}
	return held
}
