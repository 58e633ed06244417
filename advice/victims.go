package advice

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// victims finds the workloads that keep the request out of the cluster under a relief: those of the lowest priority, and then the fewest.
func (s *search) victims(under relief, r allocator.Request) (victims []Victim, found bool) {
	room, found := s.preempt(s.world(under), r)
	gone := room.Victims
	if len(s.caps) > 0 && under&uncapped == 0 && (!found || len(gone) > 1 || s.lowerSpenderThan(gone)) {
		if other, ok := s.freeQuota(under, r); ok && (!found || compareVictims(other, gone) < 0) {
			gone, found = other, true
		}
	}
	for _, a := range gone {
		if !r.Key.Sees(a.Node) { // a gang is taken whole, wherever it runs
			a.Node, a.Grants = allocator.Key{}, nil
		}
		victims = append(victims, Victim{Allocation: a})
	}
	return victims, found
}

func compareVictims(a, b []allocator.Allocation) int {
	return cmp.Or(cmp.Compare(topPriority(a), topPriority(b)), cmp.Compare(len(a), len(b)))
}

func topPriority(all []allocator.Allocation) int32 {
	top := int32(math.MinInt32)
	for _, a := range all {
		top = max(top, a.Priority)
	}
	return top
}

func (s *search) lowerSpenderThan(gone []allocator.Allocation) bool {
	spenders := s.spenders()
	return len(spenders) > 0 && spenders[0].Priority < topPriority(gone)
}

func (s *search) preempt(e *allocator.Engine, r allocator.Request) (allocator.Preemption, bool) {
	if !s.spend(preemptCost) {
		return allocator.Preemption{}, false
	}
	r.Priority = math.MaxInt32 // it may wait for anyone, and the engine still takes the lowest first
	opts := slices.Clone(s.scope)
	if s.protected != nil {
		opts = append(opts, allocator.Protect(s.protected))
	}
	p, err := e.Preempt(r, opts...)
	s.noteStop(p.Incomplete || errors.Is(err, allocator.ErrSearchLimit))
	return p, err == nil
}

// freeQuota makes room as if there were no quota, and then frees the quota, on whatever nodes it is spent.
func (s *search) freeQuota(under relief, r allocator.Request) ([]allocator.Allocation, bool) {
	room, found := s.preempt(s.world(under|uncapped), r)
	if !found {
		return nil, false
	}
	spenders := s.spenders()
	if gone, ok := s.addFewest(s.world(under), r, room.Victims, spenders); ok {
		return gone, true
	}
	// That room is on cards that cost more than the whole quota, so look again with the quota in force.
	e := s.world(under).Clone()
	for _, a := range spenders {
		e.Release(a.Key, a.UID)
	}
	if room, found = s.preempt(e, r); !found {
		return nil, false
	}
	there := slices.DeleteFunc(slices.Clone(spenders), func(a allocator.Allocation) bool { return a.Node != room.Allocation.Node })
	return s.addFewest(s.world(under), r, append(room.Victims, there...), spenders)
}

// addFewest takes from more, in order, until the request fits, and then spares whom it can.
func (s *search) addFewest(e *allocator.Engine, r allocator.Request, gone, more []allocator.Allocation) ([]allocator.Allocation, bool) {
	enough := func(gone []allocator.Allocation) bool {
		_, fits := s.plan(e, r, allocator.Without(gone...))
		return fits
	}
	more = slices.DeleteFunc(slices.Clone(more), func(a allocator.Allocation) bool {
		return slices.ContainsFunc(gone, func(g allocator.Allocation) bool { return g.ID() == a.ID() })
	})
	if gone = slices.Concat(gone, more); !enough(gone) {
		return nil, false
	}
	gone = gone[:1+highest(int64(len(gone)-len(more)-1), int64(len(gone)), func(n int64) bool { return !enough(gone[:n]) })]
	for i := len(gone) - 1; i >= 0; i-- {
		if fewer := slices.Concat(gone[:i], gone[i+1:]); gone[i].Gang == "" && enough(fewer) {
			gone = fewer
		}
	}
	slices.SortFunc(gone, func(a, b allocator.Allocation) int { return a.ID().Compare(b.ID()) })
	return gone, true
}

// spenders lists the namespace's workloads that count against its caps, by priority and then with the largest part of a cap first.
func (s *search) spenders() (spenders []allocator.Allocation) {
	for a := range s.engine.Allocations() {
		if a.Key.Namespace == s.request.Key.Namespace && a.Gang == "" && s.partOfQuota(a) > 0 && (s.protected == nil || !s.protected(a)) {
			spenders = append(spenders, a)
		}
	}
	slices.SortStableFunc(spenders, func(a, b allocator.Allocation) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(s.partOfQuota(b), s.partOfQuota(a)))
	})
	return spenders
}

func (s *search) partOfQuota(a allocator.Allocation) (part float64) {
	for _, q := range s.caps {
		for _, g := range a.Grants {
			if g.Kind == q.Kind {
				part += partOf(g.Resources.MemoryMiB, q.Quota.MemoryMiB) + partOf(g.Resources.Cores, q.Quota.Cores)
			}
		}
	}
	return part
}

func partOf(amount int64, limit *int64) float64 {
	if limit == nil {
		return 0
	}
	return float64(amount) / float64(max(*limit, 1))
}

// rehouse finds every victim another node, or none of them. It uses up e, in which they are gone.
func (s *search) rehouse(e *allocator.Engine, a *Advice) {
	// A gang may have to stay within a rack, which the ledger does not record.
	if a.outranked() || slices.ContainsFunc(a.Victims, func(v Victim) bool { return v.Request == nil || v.Gang != "" }) {
		return
	}
	s.check(e.Restore(a.Allocation))
	// Whoever follows the advice closes these nodes meanwhile, or the victims would come straight back.
	closed := map[allocator.Key]bool{a.Allocation.Node: true}
	for _, v := range a.Victims {
		closed[v.Node] = true
	}
	moved := slices.Clone(a.Victims)
	slices.SortStableFunc(moved, func(a, b Victim) int { return cmp.Compare(b.memory(), a.memory()) })
	for i, v := range moved {
		homes := s.allowed
		if s.homes != nil {
			homes = s.homes(v.Allocation)
		}
		homes = slices.DeleteFunc(slices.Clone(homes), func(node allocator.Key) bool {
			return closed[node.Normal()] || !s.request.Key.Sees(node)
		})
		r := *v.Request
		r.Key, r.UID, r.Host = v.Key, v.UID, v.Host
		placed, err := e.Allocate(r, allocator.OnlyNodes(homes...))
		if err != nil {
			return
		}
		moved[i].MoveTo = placed.Node
	}
	a.Victims = moved
}

// outranked reports whether a victim has a higher priority than the request, which can then only wait for it.
func (a Advice) outranked() bool {
	return slices.ContainsFunc(a.Victims, func(v Victim) bool { return v.Priority > a.Allocation.Priority })
}

func (v Victim) memory() (mib int64) {
	for _, g := range v.Grants {
		mib += g.Resources.MemoryMiB
	}
	return mib
}
