package allocator

import (
	"cmp"

	"github.com/accelfit/accelfit/reason"
)

// Commit reserves a plan, in place of any allocation with its key and UID. It runs the checks
// again on the granted cards, and returns a [*StaleError] if one now fails.
func (e *Engine) Commit(a Allocation) error {
	if fault := a.checkPlan(); fault != nil {
		return fault.of("allocation", a.Key)
	}
	r := *a.Request
	r.Key, r.UID, r.Host, r.Priority, r.Gang = a.Key, a.UID, a.Host, a.Priority, a.Gang

	e.mu.Lock()
	defer e.mu.Unlock()
	d, err := e.begin(&r, []PlanOption{OnlyNodes(a.Node)})
	if err != nil {
		return err
	}
	verified, err := d.verify(&a)
	if err = d.end(err); err != nil {
		return err
	}
	return e.ledger.hold(&verified)
}

func (a *Allocation) checkPlan() *FieldError {
	if a.Request == nil {
		return cmp.Or(a.check(), &FieldError{Field: "request", Got: "nil", Want: "that of a plan; Restore takes an allocation without one"})
	}
	return a.check()
}

// verify picks exactly the plan's grants, and returns them as an allocation that shares nothing with the plan.
func (d *decision) verify(a *Allocation) (Allocation, error) {
	asked := d.request.cards()
	if fault := outOfRange("the number of grants", len(a.Grants), asked, asked); fault != nil {
		return Allocation{}, fault.of("allocation", a.Key)
	}
	nodes := d.scope.nodes()
	if len(nodes) == 0 {
		return Allocation{}, a.stale(&objection{code: reason.NodeUnregistered, words: "the node is gone"})
	}
	if objection := d.fitter.repeat(nodes[0], a.Grants); objection != nil {
		return Allocation{}, a.stale(objection)
	}
	return d.request.granted(nodes[0].Key, d.fitter.grants(nil)), nil
}

func (a *Allocation) stale(o *objection) error {
	return &StaleError{a.Key.Normal(), a.Node.Normal(), o.card, o.code, o.words}
}
