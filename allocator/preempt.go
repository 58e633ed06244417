package allocator

import (
	"github.com/accelfit/accelfit/allocator/internal/victims"
)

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
// returns an [*UnfitError]. [Protect], [LastResort], [ShrinkGangs], [FreeQuota] and [AnyPriority] alter who may be taken.
func (e *Engine) Preempt(r Request, opts ...PlanOption) (Preemption, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d, err := e.begin(&r, opts)
	if err != nil {
		return Preemption{}, err
	}
	plan, err := d.preempt(newEvictionRules(opts))
	if err = d.end(err); err != nil {
		return Preemption{}, err
	}
	return plan, nil
}

func (d *decision) preempt(rules evictionRules) (Preemption, error) {
	if d.decide() {
		a, err := d.allocation()
		return Preemption{Allocation: a}, err
	}
	census := newVictimCensus(d.scope.ledger, rules, Key{d.request.Key.Namespace, d.request.Gang}, d.request.Priority)
	census.gone = d.scope.gone
	e, search := newEviction(d, census), victims.New()
	var best struct {
		node       *node
		candidates []*victim
		evicted    []int
	}
	for _, n := range d.scope.nodes() {
		if best.node != nil && d.meter.Overdrawn(e.Spent()) {
			search.Incomplete = true
			break
		}
		if evicted := e.try(search, n); evicted != nil {
			best.node, best.candidates, best.evicted = n, e.candidates, evicted
		}
	}
	if best.node == nil {
		e.enter(nil, nil)
		d.fitter.allow(d.allowance)
		refusal := d.report()
		refusal.Incomplete = d.incomplete || search.Incomplete
		return Preemption{}, &UnfitError{refusal}
	}

	d.fitter.allow(d.allowance)
	e.enter(best.node, best.candidates)
	held := takenOf(best.candidates, victims.Trim(e, best.evicted))
	d.fitter.drawOn(nil) // the search that fitted is repeated, whatever is left
	if d.consider(e.cleared); d.best.node == nil {
		return Preemption{}, d.contexts.err()
	}
	a, err := d.allocation()
	return Preemption{a, allocationsOf(held), d.incomplete || search.Incomplete || e.trimmed && len(held) > 1}, err
}
