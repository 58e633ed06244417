package allocator

import (
	"slices"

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
// returns an [*UnfitError]. Workloads on other nodes are not evicted to free a quota. See also [Protect] and [AnyPriority].
func (e *Engine) Preempt(r Request, opts ...PlanOption) (Preemption, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d, err := e.begin(&r, opts)
	if err != nil {
		return Preemption{}, err
	}
	plan, err := d.preempt(opts)
	d.end()
	return plan, err
}

func (d *decision) preempt(opts []PlanOption) (Preemption, error) {
	if d.decide() {
		a, err := d.allocation()
		return Preemption{Allocation: a}, err
	}
	refusal, census, search := d.report(), newVictimCensus(d, opts), victims.New()
	e := &eviction{decision: d, overhead: -d.fitter.spent()}
	var best struct {
		node       *node
		candidates []*victim
		evicted    []int
	}
	for _, n := range refusal.nodes {
		candidates := census.on(n, search.Level())
		if len(candidates) == 0 {
			continue
		}
		if victims.Exhausted(e.Spent()) {
			d.fitter.allow(0)
		}
		if evicted := search.Try(e, e.enter(n, candidates)); evicted != nil {
			best.node, best.candidates, best.evicted = n, candidates, evicted
		}
	}
	if best.node == nil {
		refusal.Incomplete = d.incomplete
		return Preemption{}, &UnfitError{refusal}
	}

	d.fitter.allow(d.allowance)
	e.enter(best.node, best.candidates)
	var held []*holding
	for _, v := range victims.Trim(e, best.evicted) {
		held = append(held, best.candidates[v].members...)
	}
	slices.SortFunc(held, compareHoldings)
	d.consider(e.cleared)
	a, err := d.allocation()
	if err != nil {
		return Preemption{}, err
	}
	return Preemption{a, slices.Collect(copies(held, (*holding).clone)), d.incomplete || search.Incomplete}, nil
}
