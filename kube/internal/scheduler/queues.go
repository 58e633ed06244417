package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

const (
	// firstPace is what a pod's start is taken to last until one has been timed.
	firstPace = time.Second
	// A wait of up to this fraction of LockWait is accepted for the sake of the node policy.
	toleratedPart = 5
)

// queues knows how long a bind would wait on each node, since a node starts one pod at a time.
type queues struct {
	mu    sync.Mutex
	lines map[string]*line
	// pace is the last that was timed on any node.
	pace time.Duration
	// jammed has when a bind last gave up on each node that has been busy since.
	jammed map[string]time.Time
}

// line is the binds in progress on one node.
type line struct {
	binds int
	// moved is when the line formed, or when a bind last succeeded, which sets timed.
	moved time.Time
	timed bool
	pace  time.Duration
}

func newQueues() *queues {
	return &queues{lines: map[string]*line{}, pace: firstPace, jammed: map[string]time.Time{}}
}

// join returns the function to call when the bind ends.
func (q *queues) join(node string) (leave func(bound bool)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := cmp.Or(q.lines[node], &line{moved: time.Now()})
	q.lines[node] = l
	l.binds++
	return func(bound bool) {
		q.mu.Lock()
		defer q.mu.Unlock()
		if bound {
			if l.timed { // it has waited for the whole of the last pod's start
				l.pace = time.Since(l.moved)
				q.pace = l.pace
			}
			l.moved, l.timed = time.Now(), true
			delete(q.jammed, node)
		}
		if l.binds--; l.binds == 0 {
			delete(q.lines, node)
		}
	}
}

func (q *queues) jam(node string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jammed[node] = time.Now()
}

func (q *queues) waitIn(l *line) time.Duration {
	return time.Duration(l.binds) * max(cmp.Or(l.pace, q.pace), time.Since(l.moved))
}

// waits leaves out the nodes that have none. A jam lasts while the node is busy, and at most until its lock can be broken.
func (q *queues) waits(busy func(node string) bool, lockTimeout time.Duration) map[string]time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	waits := make(map[string]time.Duration, len(q.lines))
	for node, l := range q.lines {
		waits[node] = q.waitIn(l)
	}
	for node, since := range q.jammed {
		if time.Since(since) > lockTimeout || !busy(node) {
			delete(q.jammed, node)
		} else {
			waits[node] += lockTimeout
		}
	}
	return waits
}

// soonest leaves out the nodes with a long wait, as far as the request fits without them.
// Otherwise binpack would line up a whole burst behind one device plugin, or behind one that is stuck.
func (s *Scheduler) soonest(r allocator.Request, nodes []allocator.Key) []allocator.Key {
	waits, tolerated := s.queues.waits(s.binder.Busy, s.LockTimeout), max(s.LockWait, 0)/toleratedPart
	maps.DeleteFunc(waits, func(_ string, wait time.Duration) bool { return wait <= tolerated })
	if len(waits) == 0 || !s.Codec.NeedsLock(r) && len(s.Codec.OtherLocks(r)) == 0 {
		return nodes
	}
	limits := slices.Compact(append([]time.Duration{tolerated}, slices.Sorted(maps.Values(waits))...))
	within := func(i int) []allocator.Key {
		return slices.DeleteFunc(slices.Clone(nodes), func(node allocator.Key) bool { return waits[node.Name] > limits[i] })
	}
	return within(sort.Search(len(limits)-1, func(i int) bool {
		_, err := s.ledger.Engine().Plan(r, allocator.OnlyNodes(within(i)...))
		return err == nil
	}))
}
