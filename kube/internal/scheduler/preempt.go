package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

// Preemption is whether pods are evicted.
type Preemption string

// A dry run records whom it would evict, and holds no room.
const (
	PreemptionOn     Preemption = "on"
	PreemptionOff    Preemption = "off"
	PreemptionDryRun Preemption = "dry-run"
)

func (p *Planner) whyNoPreemption(pod *corev1.Pod) string {
	switch {
	case p.Preemption == PreemptionOff:
		return "it is turned off"
	case ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever:
		return "not eligible due to preemptionPolicy=Never"
	}
	return ""
}

// preempt makes and holds room for a gang's minimum, and says what it did. A pod alone is a gang of one, with no name.
func (p *Planner) preempt(c cycle, g trial.Gang) (note string, err error) {
	for _, m := range g.Waiting {
		if why := p.whyNoPreemption(m.Pod); why != "" {
			p.unholdAll(c.ctx, g)
			return why, nil
		}
	}
	if held, err := p.holdAgain(c, g); held || err != nil {
		return "its room is held, while the pods on it end", err
	}
	priority := g.Priority()
	prey, leaving := p.preyBelow(priority)
	leaving = append(leaving, waitingIDs(g)...)
	copied := p.ledger.Copy()
	var outranked []allocator.Allocation
	for id, a := range copied.Held {
		if a.Priority < priority {
			outranked, leaving = append(outranked, a), append(leaving, id)
		}
	}
	if len(prey.Pods) == 0 && len(leaving) == len(g.Waiting) {
		p.unholdAll(c.ctx, g)
		return "no pod has a lower priority", nil
	}
	t, cancel := p.newTrial(c, copied, leaving)
	defer cancel()
	plan, err := t.MakeRoom(g, prey)
	switch {
	case errors.Is(err, trial.ErrNoVictims):
		p.unholdAll(c.ctx, g)
		return err.Error(), nil
	case err != nil:
		return "", err
	case p.Preemption == PreemptionDryRun:
		p.unholdAll(c.ctx, g)
		return p.tellPlan(plan, preemptionDryRun, "a dry run: it would evict"), nil
	}
	return p.carryOut(c, g, copied, plan, outranked)
}

// preyBelow sorts the bound pods of lower priority into those that could be evicted, and those whose room is coming free anyway.
// So is that of any pod which has just been evicted, whatever its priority.
func (p *Planner) preyBelow(priority int32) (prey trial.Prey, leaving []allocator.WorkloadID) {
	prey = trial.Prey{Pods: map[allocator.WorkloadID]*corev1.Pod{}, Budgets: trial.Budgets(p.host.Budgets()), Minimum: func(gang allocator.Key) int {
		if group, err := p.host.Group(gang); err == nil {
			return group.Min
		}
		return 0
	}}
	for _, pod := range p.roster.where(func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && (corehelpers.PodPriority(pod) < priority || p.evicted.Has(podID(pod)))
	}) {
		if p.leaving(pod) {
			leaving = append(leaving, podID(pod))
		} else if !p.leftToOthers(pod.Spec.NodeName) {
			prey.Pods[podID(pod)] = pod
		}
	}
	return prey, leaving
}

func (p *Planner) leaving(pod *corev1.Pod) bool {
	now := p.latest(podID(pod))
	return now == nil || now.DeletionTimestamp != nil || p.evicted.Has(podID(pod))
}

// pinned is the gang with the nominated members alone, each kept to its node, if they are enough.
func (p *Planner) pinned(g trial.Gang) (_ trial.Gang, enough bool) {
	all := g.Waiting
	g.Waiting = nil
	for _, m := range all {
		if m.Only = p.nominated[m.Request.ID()]; m.Only != "" {
			g.Waiting = append(g.Waiting, m)
		}
	}
	return g, len(g.Waiting) > 0 && len(g.Staying)+len(g.Waiting) >= g.Min
}

// holdAgain keeps a preemptor on the nodes where room has been made for it, as long as that takes no more victims.
func (p *Planner) holdAgain(c cycle, g trial.Gang) (held bool, _ error) {
	pinned, ok := p.pinned(g)
	if !ok || p.Preemption != PreemptionOn {
		return false, nil
	}
	_, leaving := p.preyBelow(g.Priority())
	copied := p.ledger.Copy()
	t, cancel := p.newTrial(c, copied, append(leaving, waitingIDs(g)...))
	defer cancel()
	plan, err := t.MakeRoom(pinned, trial.Prey{})
	if errors.Is(err, trial.ErrNoVictims) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, p.hold(c.ctx, g, copied, plan)
}

// carryOut records the nominations before it evicts anyone, so that a new leader knows whose the room is.
func (p *Planner) carryOut(c cycle, g trial.Gang, copied ledger.Copy, plan *trial.Trial, outranked []allocator.Allocation) (string, error) {
	if err := p.hold(c.ctx, g, copied, plan); err != nil {
		return "", err
	}
	for _, a := range outranked {
		if pod := p.latest(a.ID()); pod != nil && slices.ContainsFunc(plan.Placed, func(placed trial.Placed) bool { return placed.Node == a.Node }) {
			p.unhold(c.ctx, pod)
			p.retry(c.ctx, a.ID())
		}
	}
	first := plan.Placed[0]
	message := fmt.Sprintf("Preempted by pod %s on node %s", first.UID, first.Node.Name)
	if err := p.evict(c, plan.Victims, "preempting to accommodate a higher priority pod", preempted, message); err != nil {
		if !slices.ContainsFunc(plan.Victims, p.leaving) {
			p.unholdAll(c.ctx, g)
		}
		return "", err
	}
	if len(plan.Victims) > 0 {
		p.Metrics.Preemptions.Inc()
	}
	return p.tellPlan(plan, preempting, "it evicts"), nil
}

// tellPlan names only the victims of the preemptor's own namespace. The log has them all.
func (p *Planner) tellPlan(plan *trial.Trial, eventReason, verb string) string {
	if len(plan.Victims) == 0 {
		return "it needs no victims, and waits for the pods that are ending"
	}
	first := plan.Placed[0].Pod
	var own, nodes []string
	for _, victim := range plan.Victims {
		if victim.Namespace == first.Namespace {
			own = append(own, victim.Name)
		}
	}
	for _, placed := range plan.Placed {
		nodes = append(nodes, placed.Node.Name)
	}
	message := fmt.Sprintf("%s %s of lower priority, to run on %s", verb, wording.Count(len(plan.Victims), "pod"), wording.Some(slices.Compact(slices.Sorted(slices.Values(nodes))), 5))
	if len(own) > 0 {
		message += "; in this namespace: " + wording.Some(own, 5)
	}
	for _, placed := range plan.Placed {
		p.recorder.Inform(placed.Pod, eventReason, func() string { return message })
	}
	klog.InfoS(eventReason, "pod", klog.KObj(first), "gang", objects.Gang(first).Name, "victims", klog.KObjSlice(plan.Victims))
	return message
}

func (p *Planner) unholdAll(ctx context.Context, g trial.Gang) {
	for _, m := range g.Waiting {
		p.unhold(ctx, m.Pod)
	}
}
