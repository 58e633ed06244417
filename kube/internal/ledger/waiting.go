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
	nodes   func() []allocator.Key
	freed   uint64 // the ledger's count when the pod last failed to fit
	since   time.Time
}

// Wait notes a refused pod, for [Ledger.Unblocked] to look at next and whenever room may have been made.
// Then it asks nodes which ones the pod could use, without the ledger's lock.
func (l *Ledger) Wait(r allocator.Request, nodes func() []allocator.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := r.ID()
	if c := l.claims[id]; l.seen[id] == "" && (c == nil || c.stage == held) {
		l.waiting[id] = &waiter{request: r, nodes: nodes, freed: l.freed - 1, since: time.Now()}
	}
}

// Reconsider has the refused pods looked at again, as if room had been made.
func (l *Ledger) Reconsider() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.freed++
}

// Awaited returns the request of a refused pod that has not been woken.
func (l *Ledger) Awaited(id allocator.WorkloadID) (allocator.Request, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.waiting[id]; w != nil {
		return w.request, true
	}
	return allocator.Request{}, false
}

// Unblocked returns up to most of the refused pods that would fit now, the highest priority and the longest wait first.
// It returns a pod once for each refusal.
func (l *Ledger) Unblocked(most int) (ids []allocator.WorkloadID) {
	candidates, freed := l.toRetry()
	for _, w := range candidates {
		if len(ids) == most {
			break
		}
		_, err := l.engine.Plan(w.request) // far cheaper than listing the nodes, and it mostly fails
		if err == nil {
			_, err = l.engine.Plan(w.request, allocator.OnlyNodes(w.nodes()...))
		}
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
