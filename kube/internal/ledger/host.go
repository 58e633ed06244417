package ledger

import "github.com/accelfit/accelfit/allocator"

// A node's CPU and memory guide a decision, and never refuse a pod. kube-scheduler has checked them already, and
// knows better: the ledger may still count a pod that has gone, or a reservation that kube-scheduler has given up.

// decide prefers the nodes on which the ledger finds the pod's CPU and memory. A refusal speaks of cards alone.
func (l *Ledger) decide(r allocator.Request, nodes ...allocator.Key) (allocator.Report, error) {
	among := allocator.OnlyNodes(nodes...)
	report, err := l.engine.Explain(r, among)
	if err != nil || report.Fits() || r.Host == (allocator.Host{}) {
		return report, err
	}
	report, err = l.engine.Explain(cardsOnly(r), among)
	if err == nil && report.Fits() {
		report.Allocation.Host = r.Host
	}
	return report, err
}

// hold records the allocation if its cards are free. Its CPU and memory count, whether they are free or not.
func (l *Ledger) hold(a allocator.Allocation) error {
	cards := a
	cards.Host = allocator.Host{}
	if err := l.engine.Commit(cards); err != nil {
		return err
	}
	l.shaken++ // a bind may decide again while a gang is planned on a copy
	return l.engine.Restore(a)
}

func cardsOnly(r allocator.Request) allocator.Request {
	r.Host = allocator.Host{}
	return r
}
