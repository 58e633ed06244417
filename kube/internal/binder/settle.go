package binder

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

const (
	settleInterval = time.Second
	// tidyFor is how long the remains of a bind that surely failed are worth trying to remove.
	tidyFor = time.Minute
)

// HalfBound reports whether a bind has annotated the pod and not bound it, so that a Binding may be on its way.
func HalfBound(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Annotations[hami.BindPhaseKey] != ""
}

// Undo takes the placement off a pod that is not bound, which cancels any Binding on its way.
// It returns the node of one that is. A pod that is gone, or whose name another has taken, has none.
func (b *Binder) Undo(ctx context.Context, pod *corev1.Pod) (node string, err error) {
	for range mostConflicts {
		var now *corev1.Pod
		if now, err = b.Client.Pod(ctx, pod.Namespace, pod.Name); err == nil {
			if now.UID != pod.UID {
				return "", nil
			}
			if now.Spec.NodeName != "" {
				return now.Spec.NodeName, nil
			}
			_, err = b.place(ctx, now, nil)
		}
		if apierrors.IsNotFound(err) {
			return "", nil
		}
		if !apierrors.IsConflict(err) {
			break
		}
	}
	return "", err
}

// settle finds out whether a job that met an error has bound its pod after all, and undoes it if not.
// After an error the room is still held, and settle must be called again.
func (b *Binder) settle(ctx context.Context, job *Job) (bound bool, err error) {
	var node string
	if job.touched {
		if node, err = b.Undo(ctx, job.Pod); err != nil {
			return false, err
		}
	}
	if node == job.Node {
		job.Room.Keep()
		return true, nil
	}
	job.touched, job.inDoubt = false, false
	b.RemovePod(job.Node, objects.ID(objects.Pod(job.Pod)))
	if job.lock != "" {
		if err := b.unlock(ctx, job.Node, hami.LockKey, job.lock); err != nil {
			return false, err
		}
	}
	for key, lock := range job.otherLocks {
		if err := b.unlock(ctx, job.Node, key, lock); err != nil {
			return false, err
		}
	}
	job.Room.Release()
	return false, nil
}

// keepSettling holds the room of a pod that may be bound for as long as the term lasts. The next settles it before it decides.
func (b *Binder) keepSettling(ctx context.Context, job *Job) {
	for start := time.Now(); ; {
		select {
		case <-ctx.Done():
			job.Room.Release()
			return
		case <-time.After(settleInterval):
		}
		_, err := b.settle(ctx, job)
		if err == nil {
			return
		}
		klog.ErrorS(err, "A failed bind is not undone yet", "pod", klog.KObj(job.Pod), "node", job.Node)
		if !job.inDoubt && time.Since(start) > tidyFor {
			job.Room.Release()
			return
		}
	}
}
