package advice

import "github.com/accelfit/accelfit/allocator"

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
		if a.Victims, found = s.victims(reliefs&^vacated, r); !found {
			return false
		}
	}
	a.Allocation.Key = r.Key
	if reliefs&^vacated != 0 {
		s.changeCluster(&a, r, reliefs&^vacated)
	}
	e := s.after(s.engine, a)
	var fits bool
	if a.Allocation, fits = s.confirm(e, r); !fits {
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
	if reliefs&cardReliefs == 0 {
		return
	}
	// The victims may have left room on sound cards too.
	if _, fits := s.plan(s.after(s.engine, *a), r); !fits {
		fixes, node := s.fixCards(e, r, reliefs)
		a.Cluster, a.Allocation.Node = append(a.Cluster, fixes...), node
	}
}
