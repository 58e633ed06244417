package scheduler

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/podgroup"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

// gang is a PodGroup with members that wait. It has room for its minimum or for nobody, so no two can hold each other up.
type gang struct {
	key   allocator.Key
	round *round
	// restUntil keeps a gang whose round or search has failed from taking the room, or the time, straight back.
	restUntil time.Time
	stall     stall

	// refusal is the last attempt's, for the members that have not been told it. judged and woken are the states at that attempt, and at the last wake.
	refusal       Outcome
	told          sets.Set[types.UID]
	judged, woken uint64
	// announced is how many members fitted when all were last sent an event.
	announced int
}

func (p *Planner) gangOf(key allocator.Key) *gang {
	if p.gangs[key] == nil {
		p.gangs[key] = &gang{key: key, told: sets.New[types.UID](), announced: -1}
	}
	return p.gangs[key]
}

// state changes whenever an attempt might end differently, as far as the planner can see.
func (p *Planner) state(g *gang, members []*corev1.Pod) uint64 {
	sum := fnv.New64a()
	group, err := p.host.Group(g.key)
	fmt.Fprint(sum, p.ledger.Freed(), group, err, g.stall.over(group.Timeout), time.Now().Before(g.restUntil))
	for _, pod := range members {
		fmt.Fprint(sum, pod.UID, pod.Generation, waits(pod), p.nominated[podID(pod)])
	}
	return sum.Sum64()
}

func (p *Planner) scheduleMember(c cycle, pod *corev1.Pod) (Outcome, error) {
	g := p.gangOf(objects.Gang(pod))
	if g.round == nil {
		members := slices.DeleteFunc(p.roster.members(g.key), func(other *corev1.Pod) bool { return other.Name == pod.Name })
		at, _ := slices.BinarySearchFunc(members, pod, byName)
		members = slices.Insert(members, at, pod) // the roster may be behind
		if state := p.state(g, members); state != g.judged || g.told.Has(pod.UID) {
			p.speakers.Store(g.key, pod.UID)
			if err := p.attempt(c, g, members); err != nil {
				g.judged = 0
				return Outcome{}, err
			}
			g.judged, g.woken, g.told = state, state, sets.New[types.UID]()
		}
	}
	if g.round.has(pod) {
		p.Metrics.Decisions.WithLabelValues("fit").Inc()
		return p.admit(c.ctx, g.round, pod), nil
	}
	if err := p.ledger.Unbound(podID(pod)); err != nil {
		return Outcome{}, err
	}
	p.Metrics.Decisions.WithLabelValues("unfit").Inc()
	g.told.Insert(pod.UID)
	return g.refusal, nil
}

// muster is a gang's members, sorted by what they are doing.
type muster struct {
	trial.Gang
	group podgroup.Group
	bound []*corev1.Pod
	// malformed is the fault of a member that is left out.
	malformed error
}

func (p *Planner) muster(g *gang, group podgroup.Group, members []*corev1.Pod, copied ledger.Copy) muster {
	m := muster{Gang: trial.Gang{Name: g.key.Name, Min: group.Min, Levels: group.Levels}, group: group}
	for _, pod := range members {
		id := podID(pod)
		a, holds := copied.Engine.Allocation(id.Key, id.UID)
		switch _, onlyHeld := copied.Held[id]; {
		case p.leaving(pod):
		case holds && !onlyHeld:
			if pod.Spec.NodeName != "" {
				m.bound = append(m.bound, pod)
			}
			m.Keep(a)
		case p.isToSchedule(pod):
			if member, err := p.member(pod); err != nil {
				m.malformed = err
			} else {
				m.Waiting = append(m.Waiting, member)
			}
		}
	}
	return m
}

func (p *Planner) isToSchedule(pod *corev1.Pod) bool {
	return waits(pod) && pod.Spec.SchedulerName == p.Name && len(pod.Spec.SchedulingGates) == 0
}

// attempt begins a round if the gang fits, and otherwise makes room or notes why it waits.
func (p *Planner) attempt(c cycle, g *gang, members []*corev1.Pod) error {
	if time.Now().Before(g.restUntil) {
		return nil
	}
	group, err := p.host.Group(g.key)
	copied := p.ledger.Copy()
	m := p.muster(g, group, members, copied)
	switch absentees := m.Absentees(); {
	case err != nil:
	case m.malformed != nil && (absentees != nil || len(m.Waiting) == 0):
		err = fmt.Errorf("a member is malformed: %w", m.malformed)
	case absentees != nil:
		err = absentees
	case len(m.Waiting) == 0:
		return nil
	default:
		g.stall.note(m)
		return p.placeOrRest(c, g, m, copied)
	}
	p.unholdAll(c.ctx, m.Gang)
	g.stall.since = time.Time{}
	p.refuse(g, m, err)
	return nil
}

// placeOrRest makes a refusal of a search that runs out of time. As an error, it would be repeated for each member, and without end.
func (p *Planner) placeOrRest(c cycle, g *gang, m muster, copied ledger.Copy) error {
	start := time.Now()
	if err := p.placeGang(c, g, m, copied); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) < searchTime {
		return err
	}
	g.restUntil = time.Now().Add(searchRest)
	p.refuse(g, m, fmt.Errorf("the search for its room took over %s, and is not repeated for %s", searchTime, searchRest))
	return nil
}

func (p *Planner) placeGang(c cycle, g *gang, m muster, copied ledger.Copy) error {
	if g.stall.rounds > 1 && g.stall.over(m.group.Timeout) { // its binds keep failing
		if disbanded, err := p.disband(c, g, m); disbanded || err != nil {
			return err
		}
	}
	placed, err := p.arrange(c, m.Gang, copied)
	var short *trial.Shortfall
	switch {
	case err == nil:
		return p.beginRound(c.ctx, g, m, copied, placed)
	case !errors.As(err, &short) && !errors.Is(err, allocator.ErrInvalid):
		return err
	}
	p.refuse(g, m, err)
	if short == nil || len(m.Staying) >= m.Min { // a gang evicts for its minimum alone
		p.unholdAll(c.ctx, m.Gang)
		return nil
	}
	if g.refusal.Preemption, err = p.preempt(c, m.Gang); err != nil {
		return err
	}
	if _, preempts := p.pinned(m.Gang); !preempts && g.stall.over(m.group.Timeout) {
		_, err = p.disband(c, g, m)
	}
	return err
}

// arrange tries the nodes on which room was made for the gang, then those that can start it soon, then all.
func (p *Planner) arrange(c cycle, g trial.Gang, copied ledger.Copy) (*trial.Trial, error) {
	t, cancel := p.newTrial(c, copied, waitingIDs(g))
	defer cancel()
	if pinned, ok := p.pinned(g); ok {
		if placed, err := t.Arrange(pinned); err == nil {
			return placed, nil
		}
	}
	soon, narrowed := *t, false
	soon.Usable = func(r allocator.Request, nodes []string) (names []string) {
		usable := t.Usable(r, nodes)
		for _, node := range p.soonest(r, nodeKeys(usable)) {
			names = append(names, node.Name)
		}
		narrowed = narrowed || len(names) < len(usable)
		return names
	}
	placed, err := soon.Arrange(g)
	if err != nil && narrowed {
		return t.Arrange(g)
	}
	return placed, err
}

// refuse tells the PodGroup each time, and every member when the count changes, since only one of them is retried.
func (p *Planner) refuse(g *gang, m muster, cause error) {
	g.refusal = Outcome{Waits: fmt.Sprintf("gang %s waits: %v", g.key.Name, cause)}
	if m.group.Reference.Name != "" {
		p.recorder.WarnAbout(m.group.Reference, gangWaiting, g.refusal.Waits)
	}
	if short := new(trial.Shortfall); errors.As(cause, &short) && short.Fit != g.announced {
		g.announced = short.Fit
		for _, member := range m.Waiting {
			p.recorder.Warn(member.Pod, gangWaiting, g.refusal.Waits)
		}
	}
}

// tendGang ends a round that cannot be finished, and returns the member to retry if something has changed.
func (p *Planner) tendGang(ctx context.Context, g *gang) (speaker *corev1.Pod) {
	if g.round != nil {
		p.watchRound(ctx, g.round)
		return nil
	}
	members := p.roster.members(g.key)
	if group, err := p.host.Group(g.key); err == nil && p.countBound(members) >= group.Min {
		g.stall = stall{whole: true}
	}
	if !slices.ContainsFunc(members, waits) && time.Now().After(g.restUntil) {
		delete(p.gangs, g.key)
		p.speakers.Delete(g.key)
		return nil
	}
	idle := slices.DeleteFunc(slices.Clone(members), func(pod *corev1.Pod) bool {
		return !p.isToSchedule(pod) || p.ledger.Unbound(podID(pod)) != nil
	})
	if state := p.state(g, members); state != g.woken && len(idle) > 0 && time.Now().After(g.restUntil) {
		speaker = idle[max(slices.IndexFunc(idle, p.Speaks), 0)]
		g.woken, g.judged = state, 0
		p.speakers.Store(g.key, speaker.UID)
	}
	return speaker
}
