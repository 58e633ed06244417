package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

// A gang rests after a round that has failed, and for longer after one that has timed out.
const shortRest, longRest = tick, 10 * time.Second

// round is a gang whose room is reserved. Its members go through kube-scheduler one by one, and wait until the last arrives.
type round struct {
	gang     *gang
	muster   muster
	deadline time.Time
	members  map[types.UID]trial.Placed
	// putOff has those that the filters refused since the last arrival. Members that spread, or need each other, pass only in some orders.
	arrived, putOff sets.Set[types.UID]
	failure         error
}

func (r *round) has(pod *corev1.Pod) bool { return r != nil && r.members[pod.UID].Pod != nil }

func (p *Planner) beginRound(ctx context.Context, g *gang, m muster, copied ledger.Copy, plan *trial.Trial) error {
	if err := p.ledger.Promise(copied, plan.Allocations()); err != nil {
		return err
	}
	r := &round{gang: g, muster: m, deadline: time.Now().Add(m.group.Timeout),
		members: map[types.UID]trial.Placed{}, arrived: sets.New[types.UID](), putOff: sets.New[types.UID]()}
	for _, placed := range plan.Placed {
		r.members[placed.Pod.UID] = placed
		p.host.Nominate(placed.Pod, placed.Node.Name)
		p.retry(ctx, placed.ID())
	}
	for _, member := range m.Waiting {
		if !r.has(member.Pod) {
			p.unhold(ctx, member.Pod)
		}
	}
	g.round, g.announced = r, -1
	g.stall.rounds++
	g.refusal = Outcome{Waits: fmt.Sprintf("gang %s starts with %d members, and this one waits for room", g.key.Name, len(m.Staying)+len(r.members))}
	return nil
}

// admit gives a member its node. Those still to come are not counted there meanwhile, or it would seem to crowd them.
func (p *Planner) admit(ctx context.Context, r *round, pod *corev1.Pod) Outcome {
	node := r.members[pod.UID].Node.Name
	p.keepPace(ctx, node)
	p.nominateAbsent(r, node, "")
	return Outcome{Node: node, round: r}
}

func (p *Planner) nominateAbsent(r *round, of, to string) {
	for uid, member := range r.members {
		if member.Node.Name == of && !r.arrived.Has(uid) {
			p.host.Nominate(member.Pod, to)
		}
	}
}

// Arrive is for a pod that has passed all but its bind. It returns how long to wait for [Host.Permit], or 0 to go on.
func (p *Planner) Arrive(ctx context.Context, pod *corev1.Pod, o Outcome) (time.Duration, error) {
	r := o.round
	if r == nil {
		return 0, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.failure != nil {
		return 0, r.failure
	}
	if r.arrived.Insert(pod.UID); r.arrived.Len() == len(r.members) {
		return 0, p.launch(ctx, r)
	}
	p.nominateAbsent(r, o.Node, o.Node)
	p.retryPutOff(ctx, r)
	return max(time.Until(r.deadline), 0) + 2*tick, nil // the planner's own time-out comes first
}

func (p *Planner) retryPutOff(ctx context.Context, r *round) {
	for uid := range r.putOff {
		p.retry(ctx, r.members[uid].ID())
	}
	r.putOff.Clear()
}

func (p *Planner) launch(ctx context.Context, r *round) error {
	for _, member := range r.members {
		if !p.ledger.Confirm(member.ID()) {
			return p.abort(ctx, r, fmt.Errorf("%s has lost its room", member.Key.Name))
		}
	}
	r.gang.round, r.gang.judged, r.gang.woken = nil, 0, 0
	total := len(r.muster.Staying) + len(r.members)
	for _, member := range r.members {
		delete(p.nominated, member.ID())
		p.recorder.Inform(member.Pod, gangPlaced, func() string {
			return fmt.Sprintf("gang %s has room for %d members, and this one goes to node %s", r.gang.key.Name, total, member.Node.Name)
		})
		p.host.Permit(member.Pod, nil)
	}
	return nil
}

// putOff returns the member's node, unless the round has ended because no member that is left passes.
func (p *Planner) putOff(ctx context.Context, r *round, pod *corev1.Pod) string {
	node := r.members[pod.UID].Node.Name
	p.nominateAbsent(r, node, node)
	if r.putOff.Insert(pod.UID); r.putOff.Len()+r.arrived.Len() < len(r.members) {
		return node
	}
	_ = p.abort(ctx, r, fmt.Errorf("Kubernetes' filters now refuse %s on node %s", pod.Name, node)) //nolint:staticcheck // a proper noun
	return p.nominated[podID(pod)]
}

// leave ends a round that still gathers. Once binds have begun, the member keeps its room to try again.
func (p *Planner) leave(ctx context.Context, r *round, pod *corev1.Pod) {
	g := p.gangOf(objects.Gang(pod))
	switch {
	case r.gang.round == r:
		_ = p.abort(ctx, r, fmt.Errorf("%s was stopped before its bind", pod.Name))
	case !g.round.has(pod):
		p.ledger.Cancel(podID(pod))
		g.judged = 0
	}
}

func (p *Planner) watchRound(ctx context.Context, r *round) {
	for _, member := range r.members {
		if !waits(p.latest(member.ID())) {
			_ = p.abort(ctx, r, fmt.Errorf("%s has gone", member.Key.Name))
			return
		}
	}
	if time.Now().After(r.deadline) {
		_ = p.abort(ctx, r, errors.New("it has timed out"))
	}
}

// abort frees every member's room, and returns the failure as they are told it.
// Room that was made by evicting, or that completes a gang, stays held unless the time is up.
func (p *Planner) abort(ctx context.Context, r *round, cause error) error {
	g, rest, event := r.gang, shortRest, gangWaiting
	timedOut := time.Now().After(r.deadline)
	if timedOut {
		rest, event = longRest, gangTimedOut
	}
	r.failure = fmt.Errorf("gang %s starts over, with %d of %d members ready: %w", g.key.Name, r.arrived.Len(), len(r.members), cause)
	g.round, g.restUntil, g.refusal, g.judged, g.woken = nil, time.Now().Add(rest), Outcome{Waits: r.failure.Error()}, 0, 0
	p.recorder.WarnAbout(r.muster.group.Reference, event, r.failure.Error())
	for _, member := range r.members {
		if !timedOut && (p.nominated[member.ID()] != "" || r.muster.partBound()) {
			p.ledger.Cancel(member.ID())
		} else {
			p.unhold(ctx, member.Pod)
		}
		p.host.Permit(member.Pod, r.failure)
	}
	p.retryPutOff(ctx, r) // only that takes the node out of their status, where it would hold their CPU
	return r.failure
}
