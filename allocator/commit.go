package allocator

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// Commit reserves a plan, in place of any allocation with its key and UID. It runs the checks
// again on the granted cards, and returns an error that matches [ErrStale] if one now fails.
func (e *Engine) Commit(a Allocation) error {
	if fault := a.check(); fault != nil {
		return fault.of("allocation", a.Key)
	}
	if a.Request == nil {
		return (&FieldError{Field: "request", Got: "nil", Want: "that of a plan; Restore takes an allocation without one"}).of("allocation", a.Key)
	}
	r := *a.Request
	r.Key, r.UID, r.Host, r.Priority, r.Gang = a.Key, a.UID, a.Host, a.Priority, a.Gang

	e.mu.Lock()
	defer e.mu.Unlock()
	p, err := e.begin(&r, []PlanOption{OnlyNodes(a.Node)})
	if err != nil {
		return err
	}
	verified, err := p.verify(&a)
	e.end(p)
	if err != nil {
		return err
	}
	return e.ledger.hold(&verified)
}

// verify picks exactly the plan's grants, and returns them as an allocation that shares nothing with the plan.
func (p *planner) verify(a *Allocation) (Allocation, error) {
	stale := func(cause string) (Allocation, error) {
		return Allocation{}, fmt.Errorf("allocation %s on node %s: %w: %s", a.Key, a.Node.Short(), ErrStale, cause)
	}
	asked := 0
	for i := range p.steps {
		asked += p.steps[i].Count
	}
	if fault := outOfRange("the number of grants", int64(len(a.Grants)), int64(asked), int64(asked)); fault != nil {
		return Allocation{}, fault.of("allocation", a.Key)
	}
	nodes := p.scope.nodes()
	if len(nodes) == 0 {
		return stale("the node is gone")
	}
	p.enter(nodes[0])
	if code := p.checkHost(); code != reason.None {
		return stale(string(code))
	}
	for i := range p.steps {
		s := &p.steps[i]
		if code := p.checkCount(s); code != reason.None {
			return stale(string(code))
		}
		for _, g := range a.Grants[s.first:][:s.Count] {
			if cause := p.repick(s, g); cause != "" {
				return stale(fmt.Sprintf("card %s: %s", g.DeviceID, cause))
			}
		}
		if !p.allowed(s) {
			return stale(string(reason.CardNotFoundCustomFilterRule))
		}
	}
	return p.allocation(p.node, p.grants(nil)), nil
}

// repick picks one grant again, or says why it cannot.
func (p *planner) repick(s *step, g Grant) string {
	at := p.node.find(g.DeviceID)
	if at < s.section.from || at >= s.section.to {
		return "the node has no such card"
	}
	card := &p.node.cards[at]
	for i := range p.picks {
		switch earlier := &p.picks[i]; {
		case earlier.step != s:
		case earlier.card == at && !card.class.driver.Instances:
			return "it is granted twice to one demand"
		case s.SameNUMA && p.node.cards[earlier.card].device.NUMA != card.device.NUMA:
			return string(reason.NumaNotFit)
		}
	}
	ways, v := p.judge(s, at)
	if v.failed != 0 {
		return string(v.code(v.failed))
	}
	if !slices.ContainsFunc(ways, func(way Grant) bool {
		return way.Resources == g.Resources && way.Profile == g.Profile && way.Placement == g.Placement
	}) {
		return "it does not offer that grant now"
	}
	p.push(s, at, g)
	return ""
}
