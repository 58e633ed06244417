package advice

import (
	"cmp"
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// offer makes exact advice of levers that work, applies just that advice to a clone, and keeps it if the request then fits.
func (s *search) offer(set levers) bool {
	set = s.tighten(set)
	r, reliefs := set.apply(s.request), set.relief()
	var a Advice
	for _, l := range set {
		if l.edits() {
			a.Changes = append(a.Changes, l.change())
		}
	}
	if reliefs&vacated != 0 {
		var found bool
		if a.Victims, found = s.victims(s.world(reliefs&^vacated), r); !found {
			return false
		}
	}
	a.Allocation.Key = r.Key
	if reliefs&^vacated != 0 {
		s.changeCluster(&a, r, reliefs&^vacated)
	}
	e := s.after(s.engine, a)
	// This fails too if the budget ran out on the way, which leaves the amounts inexact.
	var fits bool
	if a.Allocation, fits = s.plan(e, r); !fits {
		return false
	}
	if len(a.Victims) > 0 {
		s.rehouse(e, &a)
	}
	s.keep(a)
	return true
}

// after returns the engine as it is once the advice is followed, which is a clone if that changes it.
func (s *search) after(e *allocator.Engine, a Advice) *allocator.Engine {
	if !a.requestOnly() {
		e = e.Clone()
		s.check(a.Apply(e))
	}
	return e
}

// changeCluster adds to the advice as little of the reliefs as the request needs.
func (s *search) changeCluster(a *Advice, r allocator.Request, reliefs relief) {
	e := s.world(reliefs).Clone()
	s.check(a.Apply(e))
	if reliefs&uncapped != 0 {
		a.Cluster = s.raiseQuotas(e, r)
	}
	if reliefs&cardReliefs != 0 {
		fixes, node := s.fixCards(e, r, reliefs)
		a.Cluster, a.Allocation.Node = append(a.Cluster, fixes...), node
	}
}

func (s *search) victims(e *allocator.Engine, r allocator.Request) (victims []Victim, found bool) {
	if s.spent() {
		return nil, false
	}
	opts := append(slices.Clone(s.scope), allocator.AnyPriority())
	if s.protected != nil {
		opts = append(opts, allocator.Protect(s.protected))
	}
	p, err := e.Preempt(r, opts...)
	s.plans -= searchCost
	s.incomplete = s.incomplete || p.Incomplete || errors.Is(err, allocator.ErrSearchLimit)
	for _, a := range p.Victims {
		if !sees(r.Key, a.Node) { // a gang is taken whole, wherever it runs
			a.Node, a.Grants = allocator.Key{}, nil
		}
		victims = append(victims, Victim{Allocation: a})
	}
	return victims, err == nil
}

// rehouse finds every victim another node, or none of them. It uses up e, in which they are gone.
func (s *search) rehouse(e *allocator.Engine, a *Advice) {
	// A gang may have to stay within a rack, which the ledger does not record.
	if slices.ContainsFunc(a.Victims, func(v Victim) bool { return v.Request == nil || v.Gang != "" }) {
		return
	}
	s.check(e.Restore(a.Allocation))
	moved := slices.Clone(a.Victims)
	slices.SortStableFunc(moved, func(a, b Victim) int { return cmp.Compare(b.memory(), a.memory()) })
	for i, v := range moved {
		homes := s.allowed
		if s.homes != nil {
			homes = s.homes(v.Allocation)
		}
		homes = slices.DeleteFunc(slices.Clone(homes), func(node allocator.Key) bool {
			return normal(node) == v.Node || !sees(s.request.Key, node)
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

func (v Victim) memory() (mib int64) {
	for _, g := range v.Grants {
		mib += g.Resources.MemoryMiB
	}
	return mib
}
