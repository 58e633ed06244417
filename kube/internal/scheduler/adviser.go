package scheduler

import (
	"context"
	"time"

	"k8s.io/utils/lru"
)

const (
	quickQueue, quickSearch = 1024, 100 * time.Millisecond
	slowQueue, slowSearch   = 8, 2 * time.Second
	adviceInterval          = time.Minute // for one pod
	advisedPods             = 16 * quickQueue
	// adviceRest times as long as a search took passes before its lane's next, so that a lane takes about a quarter of a core.
	adviceRest = 3
)

// adviser decides when advice is sought, which costs up to thousands of decisions.
// Each pod first gets a short search. One that needs more goes to a second lane, where it holds up only its like.
type adviser struct {
	// search ends early with its context. Its message is empty if there is nothing to say.
	search      func(context.Context, offer) string
	tell        func(offer, string)
	quick, slow chan offer
	advised     *lru.Cache
}

func newAdviser(search func(context.Context, offer) string, tell func(offer, string)) *adviser {
	return &adviser{search, tell, make(chan offer, quickQueue), make(chan offer, slowQueue), lru.New(advisedPods)}
}

// ask never waits. A pod that finds the queue full is advised at a later retry.
func (a *adviser) ask(o offer) { enqueue(a.quick, o) }

func enqueue(queue chan<- offer, o offer) bool {
	select {
	case queue <- o:
		return true
	default:
		return false
	}
}

func (a *adviser) run(ctx context.Context) {
	go drain(ctx, a.slow, func(o offer) { a.advise(ctx, o, slowSearch, nil) })
	drain(ctx, a.quick, func(o offer) {
		last, _ := a.advised.Get(o.pod.UID)
		if at, _ := last.(time.Time); time.Since(at) >= adviceInterval {
			a.advise(ctx, o, quickSearch, a.slow)
		}
	})
}

func drain(ctx context.Context, queue <-chan offer, do func(offer)) {
	for {
		select {
		case <-ctx.Done():
			return
		case o := <-queue:
			do(o)
		}
	}
}

// advise tells what it has found by the limit, unless the search was cut short and can go to the next lane.
func (a *adviser) advise(ctx context.Context, o offer, limit time.Duration, next chan<- offer) {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	switch message := a.search(limited, o); {
	case limited.Err() != nil && enqueue(next, o):
		a.advised.Add(o.pod.UID, start)
	case message != "":
		a.advised.Add(o.pod.UID, start)
		a.tell(o, message)
	}
	select {
	case <-ctx.Done():
	case <-time.After(adviceRest * min(time.Since(start), limit)):
	}
}
