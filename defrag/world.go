package defrag

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/relocate"
)

// world is a copy of the engine, as the search sees it.
type world struct {
	options
	engine           *allocator.Engine
	nodes, withCards []allocator.Key
	units            []relocate.Unit
	cordon           []allocator.Key
}

func newWorld(e *allocator.Engine, opts []Option) (*world, error) {
	w := &world{options: options{ctx: context.Background()}}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&w.options)
		}
	}
	switch {
	case e == nil:
		return nil, &allocator.FieldError{Field: "the engine", Got: "nil", Want: "one"}
	case w.ctx == nil:
		return nil, &allocator.FieldError{Field: "the context of WithContext", Got: "nil", Want: "one"}
	}
	w.engine = e.Clone()
	if err := w.engine.Transact(func(*allocator.Engine) error { return nil }); err != nil { // e is a transaction that is over
		return nil, err
	}
	for n := range w.engine.Nodes() {
		if w.nodes = append(w.nodes, n.Key); len(n.Cards) > 0 {
			w.withCards = append(w.withCards, n.Key)
		}
	}
	w.gatherUnits()
	return w, nil
}

func (w *world) gatherUnits() {
	gangs := map[allocator.Key]int{}
	for a := range w.engine.Allocations() {
		u, known := gangs[gangOf(a)]
		if !known {
			u, w.units = len(w.units), append(w.units, relocate.Unit{})
		}
		if a.Gang != "" {
			gangs[gangOf(a)] = u
		}
		unit := &w.units[u]
		unit.Members = append(unit.Members, a)
		switch {
		case unit.Pinned != nil:
		case slices.ContainsFunc(w.protects, func(protected func(allocator.Allocation) bool) bool { return protected(a) }):
			unit.Pinned = fmt.Errorf("workload %s: %w", a.Key, ErrProtected)
		case a.Request == nil:
			unit.Pinned = fmt.Errorf("workload %s: %w", a.Key, ErrNoRequest)
		case slices.ContainsFunc(unit.Members[:len(unit.Members)-1], func(m allocator.Allocation) bool { return m.Key == a.Key }):
			unit.Pinned = fmt.Errorf("workload %s is in its gang under two UIDs, until the old one is released", a.Key)
		}
	}
}

func gangOf(a allocator.Allocation) allocator.Key {
	return allocator.Key{Namespace: a.Key.Namespace, Name: a.Gang}
}

func (w *world) problem() relocate.Problem {
	return relocate.Problem{World: w, Units: w.units, Nodes: len(w.nodes)}
}

func (w *world) plan(found relocate.Plan, err error) (Plan, error) {
	plan := Plan{Met: found.Met, Incomplete: found.Incomplete, Cordon: found.Cordon}
	for _, m := range found.Moves {
		plan.Moves = append(plan.Moves, Move{w.units[m.Unit].Members, m.To})
	}
	for _, s := range found.Stuck {
		plan.Stuck = append(plan.Stuck, Stuck{w.units[s.Unit].Members, s.Err})
	}
	return plan, err
}

var errUndo = errors.New("undo")

func (w *world) Try(fn func() bool) {
	engine, cordon := w.engine, w.cordon
	err := engine.Transact(func(tx *allocator.Engine) error {
		if w.engine = tx; fn() {
			return nil
		}
		return errUndo
	})
	if w.engine = engine; err != nil {
		w.cordon = cordon
	}
}

func (w *world) Cordon(nodes []allocator.Key) { w.cordon = nodes }

func (w *world) Evict(unit int) {
	for _, m := range w.units[unit].Members {
		w.engine.Release(m.Key, m.UID)
	}
}

// gang is the unit as it asks again. What the ledger says of a workload wins over its request.
func (w *world) gang(unit int) allocator.Gang {
	members := w.units[unit].Members
	g := allocator.Gang{Name: members[0].Gang}
	for _, m := range members {
		r := *m.Request
		r.Key, r.UID, r.Host, r.Priority, r.Gang = m.Key, m.UID, m.Host, m.Priority, m.Gang
		g.Members = append(g.Members, r)
	}
	if g.Name != "" && w.levels != nil {
		g.Levels = w.levels(gangOf(members[0]))
	}
	return g
}

func (w *world) Replace(unit int) ([]allocator.Allocation, error) {
	g := w.gang(unit)
	return w.allocate(g, g.Name == "", w.rules(g.Members, allocator.ExceptNodes(w.cordon...)))
}

func (w *world) allocate(g allocator.Gang, single bool, opts []allocator.PlanOption) ([]allocator.Allocation, error) {
	if single {
		a, err := w.engine.Allocate(g.Members[0], opts...)
		return []allocator.Allocation{a}, err
	}
	placement, err := w.engine.AllocateGang(g, opts...)
	return placement.Allocations, err
}

func (w *world) Fits(unit int) (err error) {
	w.Try(func() bool {
		_, err = w.Replace(unit)
		return false
	})
	return err
}

func (w *world) Likeness(unit int) string {
	g := w.gang(unit)
	text := fmt.Sprint(g.Levels)
	for _, r := range g.Members {
		if w.nodesFor != nil {
			text += fmt.Sprint(w.nodesFor(r.Clone()))
		}
		text += fmt.Sprintf("%q %#v %v %v %v", r.Key.Namespace, r.Containers, r.Policy, r.Priority, r.Host)
	}
	return text
}
