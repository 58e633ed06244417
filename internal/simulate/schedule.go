package simulate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Schedule is the order of arrivals and departures, which is the same for every policy.
type Schedule struct {
	pods   []Pod
	events []event
	// warmUp is the events before the mean starts to count.
	warmUp int
}

type event struct {
	pod    int
	leaves bool
	at     int64
}

// InOrder has the pods arrive in the order given, and none leave.
func InOrder(pods []Pod) Schedule {
	s := Schedule{pods: pods}
	for i := range pods {
		s.events = append(s.events, event{pod: i})
	}
	return s
}

// ByTimes has each pod arrive and leave at its own times. At one moment,
// pods leave before others arrive, except one that has only just come.
func ByTimes(pods []Pod) Schedule {
	s := Schedule{pods: pods}
	for i, p := range pods {
		s.events = append(s.events, event{i, false, p.Created})
		if p.Deleted != unknown {
			s.events = append(s.events, event{i, true, p.Deleted})
		}
	}
	turn := func(e event) int {
		if e.leaves && pods[e.pod].Created < e.at {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(s.events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(turn(a), turn(b))) })
	return s
}

// WithLifetimes goes through the pods the given number of times, and holds their demand at load percent of the capacity:
// before an arrival would pass that, pods chosen at random leave. A pod that was refused stays in the demand until its turn
// comes, so every policy meets the same events. Pods of later passes are named as in "name#2".
func WithLifetimes(t Trace, passes int, load int64, seed uint64) (Schedule, error) {
	if passes < 1 || passes > maxRows/len(t.Pods) {
		return Schedule{}, fmt.Errorf("%d passes, want 1 to %d", passes, maxRows/len(t.Pods))
	}
	var s Schedule
	var live []int
	random, demand, most := rand.New(rand.NewPCG(seed, 0)), int64(0), t.capacity()*load/100
	for i := range passes * len(t.Pods) {
		p := t.Pods[i%len(t.Pods)]
		if pass := i/len(t.Pods) + 1; pass > 1 {
			p.Name = fmt.Sprintf("%s#%d", p.Name, pass)
		}
		for demand += p.demand(); demand > most && len(live) > 0; {
			s.warmUp = cmp.Or(s.warmUp, len(s.events))
			at := random.IntN(len(live))
			s.events, demand = append(s.events, event{pod: live[at], leaves: true}), demand-s.pods[live[at]].demand()
			live[at], live = live[len(live)-1], live[:len(live)-1]
		}
		s.pods, s.events, live = append(s.pods, p), append(s.events, event{pod: i}), append(live, i)
	}
	if s.warmUp == 0 {
		return Schedule{}, fmt.Errorf("%d passes ask for less than %d%% of the cards, so no pod would leave", passes, load)
	}
	return s, nil
}

// Arrivals is the number of pods that arrive.
func (s Schedule) Arrivals() int { return len(s.pods) }
