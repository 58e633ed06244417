package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/podgroup"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

// Pods are bound one by one, so a crash or a refused write can leave a gang part bound. It is completed first, or failing that undone.

func (m muster) partBound() bool { return len(m.Staying) > 0 && len(m.Staying) < m.Min }

// resume runs before a term's first decision. It holds the preemptors' room again, and then reserves for the gangs that are part bound.
// The last term had room for both, but only a preemptor's is on record, and a gang that chose first might choose that.
func (p *Planner) resume(c cycle) {
	if p.resumed == c.term {
		return
	}
	p.resumed = c.term
	_ = wait.PollUntilContextTimeout(c.ctx, takeoverPoll, catchUpWait, true, func(context.Context) (bool, error) { // past the limit it goes ahead
		_, err := p.host.Group(allocator.Key{})
		return !errors.Is(err, podgroup.ErrUnknown), nil
	})
	for _, g := range p.gangs {
		if g.round != nil {
			_ = p.abort(c.ctx, g.round, errors.New("a new term has begun"))
		}
	}
	owed := p.owed()
	for _, step := range []func(cycle, *corev1.Pod) error{p.resumeHold, p.resumeGang} {
		for _, pod := range owed {
			if err := step(c, pod); err != nil {
				klog.ErrorS(err, "A pod's room is not held until its own turn comes", "pod", klog.KObj(pod))
			}
		}
	}
}

// owed lists the lone preemptors and one waiting member of each gang, by rank. It notes the nominations.
func (p *Planner) owed() (pods []*corev1.Pod) {
	listed := sets.New[allocator.Key]()
	for _, pod := range slices.SortedFunc(slices.Values(p.roster.where(p.isToSchedule)), byRank) {
		key := objects.Gang(pod)
		nominated := pod.Status.NominatedNodeName != "" && (key.Name != "" || p.asksForCards(pod))
		if nominated {
			p.nominated[podID(pod)] = pod.Status.NominatedNodeName
		}
		if key.Name == "" && nominated || key.Name != "" && !listed.Has(key) {
			listed.Insert(key)
			pods = append(pods, pod)
		}
	}
	return pods
}

func (p *Planner) resumeHold(c cycle, pod *corev1.Pod) (err error) {
	if key := objects.Gang(pod); key.Name != "" {
		group, _ := p.host.Group(key) // without one its minimum is 0
		_, err = p.holdAgain(c, p.muster(p.gangOf(key), group, p.roster.members(key), p.ledger.Copy()).Gang)
	} else if m, malformed := p.member(pod); malformed == nil {
		_, err = p.holdAgain(c, trial.Gang{Min: 1, Waiting: []trial.Member{m}})
	}
	return err
}

func (p *Planner) resumeGang(c cycle, pod *corev1.Pod) error {
	key := objects.Gang(pod)
	group, _ := p.host.Group(key) // without one its minimum is 0
	members := p.roster.members(key)
	if bound := p.countBound(members); bound == 0 || bound >= group.Min {
		return nil
	}
	return p.attempt(c, p.gangOf(key), members)
}

func (p *Planner) countBound(members []*corev1.Pod) (count int) {
	for _, pod := range members {
		if pod.Spec.NodeName != "" && !p.leaving(pod) {
			count++
		}
	}
	return count
}

// stall is for how long, and through how many rounds, a gang has been part bound with the same number of members.
type stall struct {
	since         time.Time
	bound, rounds int
	// whole is set once the gang is known to have run. One that has only lost a member is never undone.
	whole bool
}

func (s *stall) note(m muster) {
	if !m.partBound() || !m.cutShort() {
		s.since = time.Time{}
	} else if s.since.IsZero() || s.bound != len(m.bound) {
		*s = stall{since: time.Now(), bound: len(m.bound), whole: s.whole}
	}
}

func (s *stall) over(timeout time.Duration) bool {
	return !s.whole && !s.since.IsZero() && time.Since(s.since) > timeout
}

// cutShort reports whether the members that are lacking existed when the first was bound, and so replace none that ran.
func (m muster) cutShort() bool {
	var first time.Time
	for _, pod := range m.bound {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && (first.IsZero() || condition.LastTransitionTime.Time.Before(first)) {
				first = condition.LastTransitionTime.Time
			}
		}
	}
	present := len(m.Staying)
	for _, member := range m.Waiting {
		if !first.IsZero() && !member.Pod.CreationTimestamp.After(first) {
			present++
		}
	}
	return present >= m.Min
}

// disband evicts the bound members of a gang that has never started, so that it holds no cards while it waits.
// Another scheduler's are left, since it would only bind their replacements.
func (p *Planner) disband(c cycle, g *gang, m muster) (disbanded bool, _ error) {
	own := slices.DeleteFunc(slices.Clone(m.bound), func(pod *corev1.Pod) bool { return pod.Spec.SchedulerName != p.Name })
	if p.Preemption != PreemptionOn || len(own) == 0 || len(m.bound) < len(m.Staying) {
		return false, nil
	}
	all, err := p.Client.Labelled(c.ctx, g.key.Namespace, labels.Set{podrules.GroupLabel: g.key.Name})
	if err != nil {
		return false, fmt.Errorf("listing the gang's pods: %w", err)
	}
	if slices.ContainsFunc(all, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }) {
		g.stall.whole = true
		return false, nil
	}
	message := fmt.Sprintf("gang %s has had only %d of the %d members that it needs for %s, so those are evicted", g.key.Name, len(m.bound), m.Min, m.group.Timeout)
	if err := p.evict(c, own, "its gang could not be completed", gangTimedOut, message); err != nil {
		return false, err
	}
	p.unholdAll(c.ctx, m.Gang)
	p.recorder.WarnAbout(m.group.Reference, gangTimedOut, message)
	g.stall, g.refusal, g.restUntil = stall{}, Outcome{Waits: message}, time.Now().Add(longRest)
	return true, nil
}
