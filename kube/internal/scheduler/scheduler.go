// Package scheduler is the core under every Kubernetes front end. It follows the cluster through informers, decides,
// reserves, binds and takes over as leader. It writes the events, logs and metrics too, so no two front ends differ in them.
//
// It stores nothing. A new leader decides nothing until every bind of the terms before has either been counted or cancelled.
package scheduler

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/binder"
	"github.com/accelfit/accelfit/kube/internal/events"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/metrics"
)

// tick is how often the term is read, reservations expire and refused pods are looked at.
const tick = time.Second

// Config is what the operator sets.
type Config struct {
	// Name is the schedulerName of the pods that are served, if it is known.
	Name         string
	Codec        *hami.Codec
	Policy       allocator.Policy
	NodeSelector labels.Selector
	// ReservationTimeout is how long a reservation waits for its bind, and LockWait how long a bind waits for
	// the node lock. LockTimeout is the age at which a lock is broken.
	ReservationTimeout, LockWait, LockTimeout time.Duration
	// Preemption is read by a [Planner] alone.
	Preemption Preemption
}

// FrontEnd is what the program around the core supplies.
type FrontEnd struct {
	// Component is the source of events when the scheduler has no name.
	Component string
	Client    *api.Client
	Informers Informers
	Metrics   *metrics.Metrics
	Election  Election
	// Wake has kube-scheduler try a refused pod again, since it cannot see room being made on a card.
	Wake func(context.Context, allocator.WorkloadID) error
	// OffersAll is set by a front end that cannot be shown a mere sample of the nodes.
	OffersAll bool
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	Config
	FrontEnd
	ledger   *ledger.Ledger
	binder   *binder.Binder
	recorder *events.Recorder
	queues   *queues
	adviser  *adviser
	roster   roster

	ready     atomic.Bool
	term      atomic.Pointer[term] // the last that has taken over
	checkTerm chan struct{}

	readOnly         readOnlyNodes
	lastOffer        atomic.Pointer[offer]
	warnedOfSampling time.Time // upkeep alone uses it
}

// Start returns at once, with a scheduler that works as long as ctx lasts. The informers may be started before or after.
func Start(ctx context.Context, config Config, front FrontEnd) (*Scheduler, error) {
	l, err := ledger.New(config.Codec, config.Policy, config.ReservationTimeout)
	if err != nil {
		return nil, err
	}
	s := &Scheduler{
		Config: config, FrontEnd: front, ledger: l,
		binder:    binder.New(binder.Config{Client: front.Client, Codec: config.Codec, LockTimeout: config.LockTimeout}),
		recorder:  events.NewRecorder(ctx, front.Client, cmp.Or(config.Name, front.Component), front.Metrics.EventsDropped.Inc),
		checkTerm: make(chan struct{}, 1), queues: newQueues(),
	}
	s.adviser = newAdviser(s.findAdvice, func(o offer, message string) {
		s.recorder.Inform(o.pod, filteringAdvice, func() string { return message })
	})
	front.Metrics.Watch(s, config.Codec.Names())
	go s.run(ctx)
	return s, nil
}

func (s *Scheduler) run(ctx context.Context) {
	if !s.sync(ctx) {
		return
	}
	go s.adviser.run(ctx)
	go s.upkeep(ctx)
	s.follow(ctx)
}

// Ready reports whether the scheduler has caught up with the API server once, as leader or follower.
func (s *Scheduler) Ready() bool { return s.ready.Load() }

// Leads reports whether this replica decides.
func (s *Scheduler) Leads() bool { return s.term.Load().open() }

// Engine returns the engine, to read or clone. It is nil until the scheduler is ready.
func (s *Scheduler) Engine() *allocator.Engine {
	if !s.Ready() {
		return nil
	}
	return s.ledger.Engine()
}

// Claims counts the pods that hold room on a promise.
func (s *Scheduler) Claims() int { return s.ledger.Claims() }

// Flush waits until every event is written, or ctx ends.
func (s *Scheduler) Flush(ctx context.Context) error { return s.recorder.Flush(ctx) }
