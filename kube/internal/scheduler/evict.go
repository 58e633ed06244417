package scheduler

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

// hold keeps the plan's room in the ledger, and its nodes in the pods' status. That outlasts a restart, and a pod's owner cannot write it.
func (p *Planner) hold(ctx context.Context, g trial.Gang, copied ledger.Copy, plan *trial.Trial) error {
	if err := p.ledger.Hold(copied, plan.Allocations()); err != nil {
		return err
	}
	placed := sets.New[types.UID]()
	var unwritten []*corev1.Pod
	for _, member := range plan.Placed {
		id, node := member.ID(), member.Node.Name
		if p.nominated[id] != node || member.Pod.Status.NominatedNodeName != node {
			unwritten = append(unwritten, member.Pod)
		}
		p.nominated[id] = node
		placed.Insert(member.Pod.UID)
	}
	for _, m := range g.Waiting {
		if !placed.Has(m.Pod.UID) {
			p.unhold(ctx, m.Pod)
		}
	}
	err := errors.Join(forEach(unwritten, func(pod *corev1.Pod) error {
		node := p.nominated[podID(pod)]
		return p.Client.ChangeStatus(ctx, pod, api.StatusChange{NominatedNodeName: &node})
	})...)
	if err != nil {
		return fmt.Errorf("nominating a node: %w", err)
	}
	return nil
}

// nominateHeld has the filters count the room that is held. kube-scheduler forgets a nomination whenever its pod's cycle or bind fails.
func (p *Planner) nominateHeld() {
	for id, a := range p.ledger.Held() {
		if pod := p.latest(id); waits(pod) {
			p.host.Nominate(pod, a.Node.Name)
		}
	}
}

// unhold frees any room that is held for the pod.
func (p *Planner) unhold(ctx context.Context, pod *corev1.Pod) {
	id := podID(pod)
	p.ledger.Drop(id)
	p.host.Nominate(pod, "")
	if p.nominated[id] == "" {
		return
	}
	delete(p.nominated, id)
	if err := p.Client.ChangeStatus(ctx, pod, api.StatusChange{NominatedNodeName: new(string)}); err != nil && !apierrors.IsNotFound(err) {
		klog.ErrorS(err, "A pod keeps its nominated node until it is next tried", "pod", klog.KObj(pod))
	}
}

// The cause goes to the log alone, since it may name another namespace's pod.
var errEviction = errors.New("a pod could not be evicted: see the scheduler's log")

// evict deletes the pods as kube-scheduler does its victims. It deletes none if one is out of reach, as under an admission policy.
// Otherwise the rest would go in vain, and so would their replacements at each retry.
func (p *Planner) evict(c cycle, victims []*corev1.Pod, why, eventReason, message string) error {
	if len(victims) == 0 {
		return nil
	}
	if err := p.lasts(c.term); err != nil {
		return err
	}
	condition := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: corev1.PodReasonPreemptionByScheduler, Message: p.Name + ": " + why}
	errs := forEach(victims, func(pod *corev1.Pod) error { return unlessGone(p.Client.DeletePod(c.ctx, pod, metav1.DryRunAll)) })
	if errors.Join(errs...) == nil {
		errs = forEach(victims, func(pod *corev1.Pod) error {
			return unlessGone(p.Client.ChangeStatus(c.ctx, pod, api.StatusChange{Conditions: []corev1.PodCondition{condition}}))
		})
	}
	if errors.Join(errs...) == nil {
		errs = forEach(victims, func(pod *corev1.Pod) error { return unlessGone(p.Client.DeletePod(c.ctx, pod)) })
		for i, pod := range victims {
			if errs[i] == nil {
				p.evicted.Insert(podID(pod))
				p.Metrics.Evictions.Inc()
				p.recorder.Inform(pod, eventReason, func() string { return message })
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		klog.ErrorS(err, "Cannot evict", "pods", klog.KObjSlice(victims))
		return errEviction
	}
	return nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// forEach returns each pod's error.
func forEach(pods []*corev1.Pod, write func(*corev1.Pod) error) []error {
	errs := make([]error, len(pods))
	var group errgroup.Group
	group.SetLimit(mostWriting)
	for i, pod := range pods {
		group.Go(func() error {
			errs[i] = write(pod)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return errs
}
