package advice

import (
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/effort"
)

// The work of one search, in the engine's steps. Each kind has a base, and more for each allowed node.
const (
	baseSteps, nodeSteps           = 8_000_000, 4000
	baseBacktracks, nodeBacktracks = 2_000_000, 400
	// slicedStep is how many times dearer a step is where a backend has to find the place on the card.
	slicedStep = 6
	// A step also goes through what the earlier demands took, so it counts once for every so many.
	demandsToAStep = 3
	// demandSteps is what a plan costs for each demand before it looks at a card.
	demandSteps = 64
	// preemptPlans is how many plans a look for victims counts as.
	preemptPlans = 100
)

// budget is the work that a search has left, beside the plans of its settings.
type budget struct {
	meter effort.Meter
	// stepCost is how many of the cheapest steps one of this request's is worth, and planSteps the least that a plan costs.
	stepCost, planSteps int64
	// narrowed is set once the search is held to a few nodes.
	narrowed bool
	// last is the latest plan that fitted.
	last allocator.Allocation
}

// fill sets the meter for the cluster that was surveyed. More plans than the default bring more steps.
func (s *search) fill() {
	nodes, times := int64(len(s.allowed)), int64(min(max(s.plans/defaultPlans, 1), 1<<20))
	var demands int64
	for range demandsOf(&s.request) {
		demands++
	}
	if s.stepCost = max(demands/demandsToAStep, 1); s.sliced() {
		s.stepCost *= min(max(demands/2, 1), slicedStep) // a request of few is let off, so that its answer stays exact
	}
	s.planSteps = demands * demandSteps / s.stepCost
	s.meter = effort.Meter{Steps: times * (baseSteps + nodeSteps*nodes) / s.stepCost, Backtracks: times * (baseBacktracks + nodeBacktracks*nodes) / s.stepCost}
}

// spend reports whether there was any budget left to take the plans from.
func (s *search) spend(plans int) bool {
	if s.meter.Steps <= 0 && !s.narrowed {
		s.narrow()
	}
	if s.plans <= 0 || s.meter.Steps <= 0 || s.ctx.Err() != nil {
		s.incomplete = true
		return false
	}
	s.plans -= plans
	s.meter.Steps -= int64(plans) * s.planSteps
	return true
}

// narrow lets a search that has run out of steps go on where plans are cheap: greedily, and on two nodes.
// They are that of the latest fit, and the emptiest that takes the least that the request could ask for.
func (s *search) narrow() {
	s.narrowed, s.incomplete = true, true
	s.meter = effort.Meter{Steps: baseSteps / s.stepCost}
	nodes := []allocator.Key{s.last.Node}
	own, _ := s.requestLevers()
	least := s.accepted(own).apply(s.request)
	least.Policy.Node = allocator.SpreadNodes
	if a, err := s.engine.Plan(least, s.scope...); err == nil {
		nodes = append(nodes, a.Node)
	}
	s.meter.Steps = baseSteps / s.stepCost
	s.scope = append(slices.Clip(s.scope), allocator.OnlyNodes(slices.DeleteFunc(nodes, func(n allocator.Key) bool { return n.Name == "" })...))
}

// plan asks the engine, within the budget. Once that is spent, nothing fits.
func (s *search) plan(e *allocator.Engine, r allocator.Request, opts ...allocator.PlanOption) (allocator.Allocation, bool) {
	if !s.spend(1) {
		return allocator.Allocation{}, false
	}
	a, err := e.Plan(r, append(opts, s.scope...)...)
	if err == nil {
		s.last = a
	}
	s.incomplete = s.incomplete || errors.Is(err, allocator.ErrSearchLimit)
	return a, err == nil
}

// confirm plans finished advice. Without the steps to find its cards again, it has the engine check those that fitted last.
// Amounts that were cut short are offered only in place of none, and never once the plans or the context have ended.
func (s *search) confirm(e *allocator.Engine, r allocator.Request) (allocator.Allocation, bool) {
	if a, fits := s.plan(e, r); fits || !s.incomplete || s.plans <= 0 || s.ctx.Err() != nil {
		return a, fits
	}
	if s.meter.Steps <= 0 && slices.ContainsFunc(s.found, func(c candidate) bool { return c.requestOnly() }) {
		return allocator.Allocation{}, false
	}
	a := s.last
	a.Request, a.Host, a.Priority = &r, r.Host, r.Priority
	return a, e.Clone().Commit(a) == nil
}
