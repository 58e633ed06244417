package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

// forgetAfter is twice the time after which kube-scheduler tries a refused pod again unprompted.
const forgetAfter = 10 * time.Minute

// waiter is a pod that was refused.
type waiter struct {
	request allocator.Request
	freed   uint64 // the ledger's count when the pod last failed to fit
	since   time.Time
}

// Unblocked returns up to most of the refused pods that would fit now, the highest priority and the longest wait first.
// It returns a pod once for each refusal.
func (l *Ledger) Unblocked(most int) (ids []allocator.WorkloadID) {
	candidates, freed := l.toRetry()
	for _, w := range candidates {
		if len(ids) == most {
			break
		}
		_, err := l.engine.Plan(w.request)
		id := w.request.ID()
		l.mu.Lock()
		if w.freed = freed; err == nil && l.waiting[id] == w {
			delete(l.waiting, id)
			ids = append(ids, id)
		}
		l.mu.Unlock()
	}
	return ids
}

// toRetry lists the waiters since whose refusal some room may have been made.
func (l *Ledger) toRetry() (candidates []*waiter, freed uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, w := range l.waiting {
		if time.Since(w.since) > forgetAfter {
			delete(l.waiting, id)
		} else if w.freed != l.freed {
			candidates = append(candidates, w)
		}
	}
	slices.SortFunc(candidates, func(a, b *waiter) int {
		return cmp.Or(cmp.Compare(b.request.Priority, a.request.Priority), a.since.Compare(b.since))
	})
	return candidates, l.freed
}
