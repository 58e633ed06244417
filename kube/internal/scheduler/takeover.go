package scheduler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/binder"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

const (
	takeoverPoll = 100 * time.Millisecond
	// stubbornAfter is how long pods that the API server will not let us write may hold up a takeover.
	stubbornAfter = 30 * time.Second
)

// takeOver ends the binds that earlier terms left open, and waits until every bound pod is counted. It fails only when ctx ends.
// It lists the pods afresh, since an informer may be any way behind.
func (s *Scheduler) takeOver(ctx context.Context) error {
	unsettled, err := s.listUnsettled(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	for _, pod := range unsettled {
		if err := poll(ctx, takeoverPoll, func() bool { return s.undo(ctx, pod, time.Since(start)) }); err != nil {
			return err
		}
	}
	for _, pod := range unsettled {
		if err := poll(ctx, takeoverPoll, func() bool { return s.counted(ctx, pod) }); err != nil {
			return err
		}
	}
	s.clearStaleLocks(ctx)
	return ctx.Err()
}

func poll(ctx context.Context, interval time.Duration, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, interval, true, func(context.Context) (bool, error) { return done(), nil })
}

// listUnsettled returns the pods that are half bound, or bound and not yet counted. It takes up the refused ones on its way.
func (s *Scheduler) listUnsettled(ctx context.Context) (unsettled []*corev1.Pod, err error) {
	err = poll(ctx, tick, func() bool {
		unsettled = nil
		err := s.Client.EachPod(ctx, func(pod *corev1.Pod) {
			s.awaitAgain(pod)
			if binder.HalfBound(pod) && !s.leftToOthers(pod.Annotations[hami.NodeKey]) || s.ledger.Lacks(objects.Pod(pod)) {
				unsettled = append(unsettled, pod)
			}
		})
		if err != nil {
			klog.ErrorS(err, "Cannot list the pods, to take over")
		}
		return err == nil
	})
	return unsettled, err
}

// leftToOthers reports whether the node is outside the selector, so that another scheduler may be binding pods to it.
func (s *Scheduler) leftToOthers(name string) bool {
	node, exists, _ := s.Informers.Nodes.GetStore().GetByKey(name) // an informer's store never fails
	return exists && !s.selects(node.(*corev1.Node))
}

// undo reports whether the pod is beyond the reach of an earlier leader's Binding.
// It gives up on one that cannot be written, or one user's forged annotation could stop all scheduling.
func (s *Scheduler) undo(ctx context.Context, pod *corev1.Pod, waited time.Duration) bool {
	if !binder.HalfBound(pod) {
		return true
	}
	_, err := s.binder.Undo(ctx, pod)
	if err == nil {
		return true
	}
	klog.ErrorS(err, "Cannot undo an earlier leader's bind", "pod", klog.KObj(pod))
	return waited > stubbornAfter && (api.Refused(err) || apierrors.IsInternalError(err))
}

// counted reports whether the ledger has all that the pod holds now.
func (s *Scheduler) counted(ctx context.Context, listed *corev1.Pod) bool {
	if !binder.HalfBound(listed) && !s.ledger.Lacks(objects.Pod(listed)) {
		return true
	}
	pod, err := s.lookUp(ctx, podID(listed))
	return err == nil && (pod == nil || !s.ledger.Lacks(objects.Pod(pod)))
}

func (s *Scheduler) clearStaleLocks(ctx context.Context) {
	for _, item := range s.Informers.Nodes.GetStore().List() {
		node := item.(*corev1.Node)
		if !s.selects(node) {
			continue
		}
		if err := s.binder.ClearStaleLock(ctx, node); err != nil {
			klog.ErrorS(err, "A stale lock stays until a bind meets it", "node", node.Name)
		}
	}
}
