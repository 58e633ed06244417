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
	if !s.spend(preemptPlans) {
		return nil, false
	}
	r.Priority = math.MaxInt32 // it may wait for anyone, and the engine still takes the lowest first
	room, err := s.world(under).Preempt(r, append(slices.Clip(s.scope), allocator.FreeQuota(), allocator.Protect(s.protected))...)
	s.incomplete = s.incomplete || room.Incomplete || errors.Is(err, allocator.ErrSearchLimit)
	if err == nil {
		s.last = room.Allocation
	}
	for _, a := range room.Victims {
		if !r.Key.Sees(a.Node) { // a gang is taken whole, wherever it runs
			a.Node, a.Grants = allocator.Key{}, nil
		}
		victims = append(victims, Victim{Allocation: a})
	}
	return victims, err == nil
}

// vacate releases all that victims could name. It must release no more, or amounts would be tuned to room that no victims give.
func (s *search) vacate(e *allocator.Engine) {
	gangOf := func(a allocator.Allocation) allocator.Key {
		return allocator.Key{Namespace: a.Key.Namespace, Name: a.Gang}
	}
	// A request that is held already gives up its own room, and stays in its gang unless it names another.
	held, _ := e.Allocation(s.request.Key, s.request.UID)
	e.Release(s.request.Key, s.request.UID)
	spared := map[allocator.Key]bool{{Namespace: s.request.Key.Namespace, Name: cmp.Or(s.request.Gang, held.Gang)}: true}
	var members []allocator.Allocation
	for a := range e.Allocations() {
		switch {
		case a.Priority == math.MaxInt32 || s.protected != nil && s.protected(a):
			spared[gangOf(a)] = true
		case a.Gang == "":
			e.Release(a.Key, a.UID)
		default:
			members = append(members, a)
		}
	}
	for _, a := range members {
		if !spared[gangOf(a)] {
			e.Release(a.Key, a.UID)
		}
	}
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
