package scheduler

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

// catchUpWait is how long a call waits for a new leader to take over, which is cheaper than kube-scheduler's back-off.
const catchUpWait = 10 * time.Second

var errCatchingUp = errors.New("the scheduler has not caught up with the API server yet")

// term is one unbroken spell of leadership.
type term struct {
	name string
	ctx  context.Context // ends with the term
}

func (t *term) open() bool { return t != nil && t.ctx.Err() == nil }

// follow begins and ends terms as the election says. While that cannot be read nothing changes,
// which is safe because each bind reads it too.
func (s *Scheduler) follow(ctx context.Context) {
	current, end := "", func() {}
	defer func() { end() }()
	for ctx.Err() == nil {
		name, err := s.Election.Term(ctx, s.Client)
		switch {
		case errors.Is(err, ErrNotLeader):
			end()
			current = ""
			s.ready.Store(true)
		case err != nil:
			klog.ErrorS(err, "Cannot tell who leads")
		case name != current:
			end()
			current, end = name, s.begin(ctx, name)
		}
		select {
		case <-ctx.Done():
		case <-s.checkTerm:
		case <-time.After(tick):
		}
	}
}

// begin takes over in the background. The function that it returns ends the term, and what was reserved in it.
func (s *Scheduler) begin(ctx context.Context, name string) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var takeover wait.Group
	takeover.Start(func() {
		if s.takeOver(ctx) == nil {
			s.term.Store(&term{name, ctx})
			s.ready.Store(true)
			klog.InfoS("Caught up with the API server, and leading", "term", name)
		}
	})
	return func() {
		cancel()
		takeover.Wait()
		s.ledger.CancelAll()
	}
}

// leading returns the term to decide in.
func (s *Scheduler) leading(ctx context.Context) (*term, error) {
	if t := s.term.Load(); t.open() {
		return t, nil
	}
	if _, err := s.Election.Term(ctx, s.Client); err != nil {
		return nil, err
	}
	select {
	case s.checkTerm <- struct{}{}:
	default:
	}
	leads := func(context.Context) (bool, error) { return s.Leads(), nil }
	if wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, catchUpWait, false, leads) != nil {
		return nil, errCatchingUp
	}
	return s.term.Load(), nil
}

// lasts fails unless the term is still the current one.
func (s *Scheduler) lasts(t *term) error {
	name, err := s.Election.Term(t.ctx, s.Client)
	if err == nil && name != t.name {
		return ErrNotLeader
	}
	return err
}
