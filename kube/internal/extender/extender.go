// Package extender answers kube-scheduler's filter and bind calls.
//
// It keeps nothing of its own. Each term of leadership starts from a fresh list of the API server's
// objects, and decides nothing until every bind of the terms before has either shown up or been cancelled.
package extender

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/events"
	"github.com/accelfit/accelfit/kube/internal/metrics"
)

const (
	// tick is how often the lease is read, reservations expire and refused pods are looked at.
	tick = time.Second
	// catchUpWait is how long a call waits for a new leader's view, which is cheaper than kube-scheduler's back-off.
	catchUpWait = 10 * time.Second
)

// Config is what the flags set.
type Config struct {
	Codec        *hami.Codec
	Policy       allocator.Policy
	NodeSelector labels.Selector
	// ReservationTimeout is how long a reservation waits for its bind, and LockWait how long a bind waits for
	// the node lock. LockTimeout is the age at which a lock is broken.
	ReservationTimeout, LockWait, LockTimeout time.Duration
	// Election is nil for a replica that always leads.
	Election *Election
	// Self is this replica's own pod, if it is to carry the label by which HAMi's Service finds the leader.
	Self allocator.Key
}

// Extender is safe for concurrent use.
type Extender struct {
	Config
	client   *api.Client
	recorder *events.Recorder
	metrics  *metrics.Metrics

	// latest is the view of the current term, which may still be catching up. synced is the last to have done so.
	latest, synced atomic.Pointer[view]
	checkLease     chan struct{}
	refusals       chan refusal
}

// Start returns an extender that works as long as ctx lasts.
func Start(ctx context.Context, config Config, client *api.Client, recorder *events.Recorder, m *metrics.Metrics) *Extender {
	e := &Extender{Config: config, client: client, recorder: recorder, metrics: m,
		checkLease: make(chan struct{}, 1), refusals: make(chan refusal, adviceQueue)}
	m.Watch(e, config.Codec.Names())
	go e.follow(ctx)
	go e.advise(ctx)
	if e.Self.Name != "" {
		go e.showRole(ctx)
	}
	return e
}

// follow starts a new view whenever the term changes. While the lease cannot be read nothing changes,
// which is safe because each bind reads it too.
func (e *Extender) follow(ctx context.Context) {
	stop := func() {}
	defer func() { stop() }()
	for {
		term, err := e.Election.term(ctx, e.client)
		if old := e.latest.Load(); err == nil && (old == nil || old.term != term) {
			stop()
			stop, err = e.startView(ctx, term)
		}
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Cannot follow the lease")
		}
		select {
		case <-ctx.Done():
			return
		case <-e.checkLease:
		case <-time.After(tick):
		}
	}
}

// Ready reports whether the informers have synced. A follower is ready too, since it serves admission and dry runs.
func (e *Extender) Ready() bool { return e.synced.Load() != nil }

// Leads reports whether this replica decides.
func (e *Extender) Leads() bool { return e.caughtUp() != nil }

// Engine returns the engine of the last view to have synced, or nil.
func (e *Extender) Engine() *allocator.Engine {
	if v := e.synced.Load(); v != nil {
		return v.ledger.Engine()
	}
	return nil
}

// Claims counts the pods that hold room on a promise.
func (e *Extender) Claims() int {
	if v := e.caughtUp(); v != nil {
		return v.ledger.Claims()
	}
	return 0
}

func (e *Extender) caughtUp() *view {
	if v := e.latest.Load(); v != nil && v.term != noTerm && v == e.synced.Load() {
		return v
	}
	return nil
}

var errCatchingUp = errors.New("the extender has not caught up with the API server yet")

// leading returns the view to decide with.
func (e *Extender) leading(ctx context.Context) (v *view, _ error) {
	if v = e.caughtUp(); v != nil {
		return v, nil
	}
	if term, err := e.Election.term(ctx, e.client); err != nil {
		return nil, err
	} else if term == noTerm {
		return nil, fmt.Errorf("%w: %s", errNotLeader, e.Election)
	}
	select {
	case e.checkLease <- struct{}{}:
	default:
	}
	if wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, catchUpWait, false, func(context.Context) (bool, error) {
		v = e.caughtUp()
		return v != nil, nil
	}) != nil {
		return nil, errCatchingUp
	}
	return v, nil
}
