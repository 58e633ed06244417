package extender

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

const (
	// retryKey is written on a refused pod that would now fit. kube-scheduler cannot
	// see room being made on a card, but it tries a pod again when the pod changes.
	retryKey       = "accelfit/room-found"
	retriesPerTick = 20

	// stubbornAfter is how long a pod that the API server will not let us write may hold up a takeover.
	stubbornAfter = 30 * time.Second
)

// takeOver ends the binds that earlier terms left open. It waits for the informer to show a later
// version of each pod: that one is either bound, and now counted, or beyond the reach of the old Binding.
func (v *view) takeOver() bool {
	start := time.Now()
	if wait.PollUntilContextCancel(v.ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		v.mu.Lock()
		open := slices.Collect(maps.Values(v.halfBound))
		v.mu.Unlock()
		for _, pod := range open {
			v.undo(ctx, pod, time.Since(start))
		}
		return len(open) == 0, nil
	}) != nil {
		return false
	}
	v.mu.Lock()
	locked := v.locked
	v.mu.Unlock()
	for _, node := range locked {
		if err := v.binder.ClearStaleLock(v.ctx, node); err != nil {
			klog.ErrorS(err, "A stale lock stays until a bind meets it", "node", node.Name)
		}
	}
	return true
}

// undo gives up on a pod that cannot be written, or one user's forged annotation could stop all scheduling.
func (v *view) undo(ctx context.Context, pod *corev1.Pod, waited time.Duration) {
	_, err := v.binder.Undo(ctx, pod)
	if err == nil {
		return
	}
	klog.ErrorS(err, "Cannot undo an earlier leader's bind", "pod", klog.KObj(pod))
	if waited > stubbornAfter && (api.Refused(err) || apierrors.IsInternalError(err)) {
		v.forget(pod)
	}
}

func (v *view) upkeep(ctx context.Context) {
	expired, overdue := v.ledger.Expire()
	for _, id := range expired {
		klog.InfoS("A reservation expired before its bind came", "pod", id.Key)
		v.metrics.Expired.Inc()
	}
	for _, id := range overdue {
		pod, err := v.client.Pod(ctx, id.Namespace, id.Name)
		if apierrors.IsNotFound(err) || err == nil && (string(pod.UID) != id.UID || objects.Pod(pod).Finished()) {
			v.ledger.RemovePod(id)
		}
	}
	for _, id := range v.ledger.Unblocked(retriesPerTick) {
		change := api.Change{UID: types.UID(id.UID), Annotations: map[string]*string{retryKey: ptr.To(time.Now().UTC().Format(time.RFC3339Nano))}}
		if _, err := v.client.ChangePod(ctx, id.Namespace, id.Name, change); err != nil && !apierrors.IsNotFound(err) {
			klog.ErrorS(err, "A pod that would now fit waits for kube-scheduler's own retry", "pod", id.Key)
		}
	}
}
