package scheduler

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// mostWriting binds keep an API server busy. More would only make each call, and each start, take longer.
	mostWriting = 16
	// longestPause is well within kube-scheduler's httpTimeout, and a reservation's life.
	longestPause = 10 * time.Second
	pacePoll     = 5 * time.Millisecond
)

// keepPace holds a decision back while binds are behind, since a bind has a time limit and a pod in kube-scheduler's queue has none.
func (s *Scheduler) keepPace(ctx context.Context, node string) {
	_ = wait.PollUntilContextTimeout(ctx, pacePoll, longestPause, true, func(context.Context) (bool, error) { // past the limit it goes ahead
		return s.queues.binds()-s.binder.Idle() < mostWriting && !s.queues.crowded(node, s.LockWait/2), nil
	})
}

func (q *queues) binds() (count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range q.lines {
		count += l.binds
	}
	return count
}

// awaitStandstill returns once no bind to the node has succeeded for so long, or ctx ends.
func (q *queues) awaitStandstill(ctx context.Context, node string, limit time.Duration) {
	for left := limit; left > 0; left = limit - time.Since(q.lastMove(node)) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

func (q *queues) lastMove(node string) time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	return cmp.Or(q.lines[node], &line{}).moved
}

// crowded reports whether one more bind would wait over the limit, in a line that is worth waiting for. One that is stuck is not.
func (q *queues) crowded(node string, limit time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[node]
	_, jammed := q.jammed[node]
	return l != nil && !jammed && time.Since(l.moved) < limit && q.waitIn(l) > limit
}
