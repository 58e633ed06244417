package ledger

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Copy is the ledger at one moment, to decide on.
type Copy struct {
	Engine *allocator.Engine
	// Held has the room that is kept for pods which still wait. All else in the engine is bound, or about to be.
	Held map[allocator.WorkloadID]allocator.Allocation

	shaken uint64
}

// Copy costs little, whatever the size of the cluster.
func (l *Ledger) Copy() Copy {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Copy{Engine: l.engine.Clone(), Held: l.allHeld(), shaken: l.shaken}
}

// Held returns the room that is kept for pods which still wait.
func (l *Ledger) Held() map[allocator.WorkloadID]allocator.Allocation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.allHeld()
}

func (l *Ledger) allHeld() map[allocator.WorkloadID]allocator.Allocation {
	all := map[allocator.WorkloadID]allocator.Allocation{}
	for id, c := range l.claims {
		if c.stage == held {
			all[id] = c.allocation
		}
	}
	return all
}

// Hold keeps room for pods that wait, even while others are still on it. It lasts until the pod is bound or gone, or [Ledger.Drop].
func (l *Ledger) Hold(from Copy, allocations []allocator.Allocation) error {
	return l.claimAll(from, allocations, held)
}

// Promise reserves room for the members of a gang. It does not expire, and is still held after a bind that fails.
func (l *Ledger) Promise(from Copy, allocations []allocator.Allocation) error {
	return l.claimAll(from, allocations, promised)
}

func (l *Ledger) claimAll(from Copy, allocations []allocator.Allocation, s stage) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.engine.Transact(func(tx *allocator.Engine) error {
		for _, a := range allocations {
			if err := l.whyBound(a.ID()); err != nil {
				return err
			}
			if err := tx.Restore(a); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	for _, a := range allocations {
		l.replace(&Claim{ledger: l, id: a.ID(), allocation: a, stage: s, lasting: true, unsettled: from.shaken != l.shaken})
	}
	return nil
}

// replace records a claim whose room the engine has, in place of the pod's earlier one.
func (l *Ledger) replace(c *Claim) {
	if old := l.claims[c.id]; old != nil && (old.allocation.Node != c.allocation.Node || !slices.Equal(old.allocation.Grants, c.allocation.Grants)) {
		l.freed++
	}
	l.claims[c.id] = c
}

// Confirm reports whether the pod's promise stands, on cards that can still serve it.
func (l *Ledger) Confirm(id allocator.WorkloadID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.claims[id]
	return c != nil && c.stage == promised && c.settle() == nil
}

// Unbound fails for a pod that has its cards, or whose bind has begun.
func (l *Ledger) Unbound(id allocator.WorkloadID) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.whyBound(id)
}

// Drop frees what is held for the pod or promised to it, unless a bind has taken that up.
func (l *Ledger) Drop(id allocator.WorkloadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.claims[id]; c != nil && c.unused() {
		l.release(id)
	}
}

// Lasting lists the pods whose claims never expire.
func (l *Ledger) Lasting() (ids []allocator.WorkloadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, c := range l.claims {
		if c.lasting {
			ids = append(ids, id)
		}
	}
	return ids
}

// Enlist notes the gang of a bound pod, or that it has none, which its placement does not record.
func (l *Ledger) Enlist(id allocator.WorkloadID, gang string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, holds := l.engine.Allocation(id.Key, id.UID)
	if !holds || a.Gang == gang {
		return nil
	}
	a.Gang = gang
	return l.engine.Restore(a)
}

// Freed changes whenever room may have been made.
func (l *Ledger) Freed() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.freed
}
