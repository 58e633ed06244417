package ledger

import (
	"errors"
	"fmt"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

// ErrBinding refuses to decide for a pod whose earlier bind may still take effect.
var ErrBinding = errors.New("an earlier bind of this pod has not ended")

// BoundError refuses to decide for a pod that has its cards.
type BoundError struct{ Node string }

func (e *BoundError) Error() string { return "the pod is already bound to node " + e.Node }

type stage int

const (
	reserved stage = iota // expires, and gives way to a new decision
	pinned                // a bind is running, or its outcome is not known
	bound                 // the informer has yet to show it
	held                  // kept for a pod that waits, perhaps while others are still on it
	promised              // a gang's member's, between the decision and its bind
)

// Claim is the room promised to one pod.
type Claim struct {
	ledger     *Ledger
	id         allocator.WorkloadID
	allocation allocator.Allocation
	stage      stage
	due        time.Time
	// unsettled is set when the node has changed in a way that the decision did not foresee.
	unsettled bool
	// lasting is set if the room stays held when a bind fails or never comes.
	lasting bool
}

// unused reports whether no bind has taken the claim up.
func (c *Claim) unused() bool { return c.stage != pinned && c.stage != bound }

// giveUp is for a claim that will not lead to a bind.
func (c *Claim) giveUp() {
	if c.lasting {
		c.stage = held
	} else {
		c.ledger.release(c.id)
	}
}

// whyBound fails for a pod that has its cards, or may be about to.
func (l *Ledger) whyBound(id allocator.WorkloadID) error {
	switch c := l.claims[id]; {
	case l.seen[id] != "":
		return &BoundError{l.seen[id]}
	case c == nil || c.unused():
		return nil
	case c.stage == pinned:
		return ErrBinding
	default:
		return &BoundError{c.allocation.Node.Name}
	}
}

// Reserve decides among the nodes, in place of any earlier reservation. A request that fits nowhere is no error.
func (l *Ledger) Reserve(r allocator.Request, nodes []allocator.Key) (allocator.Report, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reserve(r, nodes)
}

func (l *Ledger) reserve(r allocator.Request, nodes []allocator.Key) (allocator.Report, error) {
	id := r.ID()
	if err := l.whyBound(id); err != nil {
		return allocator.Report{}, err
	}
	if c := l.claims[id]; c != nil {
		c.giveUp()
	}
	report, err := l.decide(r, nodes...)
	if err != nil || !report.Fits() {
		return report, err
	}
	if err := l.hold(report.Allocation); err != nil {
		return report, err
	}
	delete(l.waiting, id)
	l.replace(&Claim{ledger: l, id: id, allocation: report.Allocation, due: time.Now().Add(l.lifetime), lasting: l.claims[id] != nil})
	return report, nil
}

// Pin keeps the pod's reservation on the node from expiring or being replaced, and decides again there if it has none.
// The caller must end the claim with [Claim.Keep] or [Claim.Release].
func (l *Ledger) Pin(r allocator.Request, node allocator.Key) (*Claim, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := r.ID()
	if c := l.claims[id]; c == nil || c.stage != reserved && c.stage != promised || c.allocation.Node != node {
		report, err := l.reserve(r, []allocator.Key{node})
		if err != nil {
			return nil, err
		}
		if !report.Fits() {
			return nil, noRoom(report, node)
		}
	}
	l.claims[id].stage = pinned
	return l.claims[id], nil
}

func noRoom(report allocator.Report, node allocator.Key) error {
	return fmt.Errorf("the pod does not fit node %s now: %s", node.Name, report.Reason(node))
}

// Annotations returns what the pod must carry. If the node has changed under the claim,
// the cards are checked again first, and chosen again if they no longer do.
func (c *Claim) Annotations() (map[string]string, error) {
	l := c.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.claims[c.id] != c {
		return nil, errors.New("the pod has been deleted, or bound by another")
	}
	if err := c.settle(); err != nil {
		return nil, err
	}
	source, _ := l.cluster.Node(c.allocation.Node)
	return l.codec.Annotations(c.allocation, source, time.Now())
}

func (c *Claim) settle() error {
	if c.unsettled && c.ledger.hold(c.allocation) != nil {
		if err := c.chooseAgain(); err != nil {
			return err
		}
	}
	c.unsettled = false
	return nil
}

// chooseAgain takes other cards on the claim's node.
func (c *Claim) chooseAgain() error {
	request, node := *c.allocation.Request, c.allocation.Node
	request.Host = c.allocation.Host
	report, err := c.ledger.decide(request, node)
	if err != nil {
		return err
	}
	if !report.Fits() {
		return noRoom(report, node)
	}
	if err := c.ledger.hold(report.Allocation); err != nil {
		return err
	}
	c.allocation = report.Allocation
	return nil
}

// Keep holds the room of a pod that is bound, until the informer shows the pod or its end.
func (c *Claim) Keep() {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	c.stage, c.due = bound, time.Now().Add(c.ledger.lifetime)
}

// Release frees the room of a pod that this claim's bind has not bound, and never will.
func (c *Claim) Release() {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	if c.ledger.claims[c.id] == c {
		c.giveUp()
	}
}

// Cancel ends the pod's reservation or promise, unless a bind has taken it up. Room that was held for it stays held.
func (l *Ledger) Cancel(id allocator.WorkloadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.claims[id]; c != nil && c.unused() {
		c.giveUp()
	}
}

// CancelAll frees all that no bind has taken up.
func (l *Ledger) CancelAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, c := range l.claims {
		if c.unused() {
			l.release(id)
		}
	}
}

// Expire frees the reservations that are past their time. It also returns the bound pods that the informer is
// late with. The caller must look those up, since an informer that has lost its watch can miss a pod's whole life.
func (l *Ledger) Expire() (expired, overdue []allocator.WorkloadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for id, c := range l.claims {
		switch {
		case now.Before(c.due):
		case c.stage == reserved:
			c.giveUp()
			expired = append(expired, id)
		case c.stage == bound:
			c.due = now.Add(l.lifetime)
			overdue = append(overdue, id)
		}
	}
	return expired, overdue
}

// Claims counts the pods that hold room on a promise.
func (l *Ledger) Claims() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.claims)
}
