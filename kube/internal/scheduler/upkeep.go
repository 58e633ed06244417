package scheduler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

func (s *Scheduler) upkeep(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		s.expire(ctx)
		if s.Leads() {
			s.wake(ctx)
			s.watchSampling()
		}
	}, tick)
}

func (s *Scheduler) expire(ctx context.Context) {
	expired, overdue := s.ledger.Expire()
	for _, id := range expired {
		klog.InfoS("A reservation expired before its bind came", "pod", id.Key)
		s.Metrics.Expired.Inc()
	}
	for _, id := range overdue {
		if pod, err := s.lookUp(ctx, id); err == nil && pod == nil {
			s.ledger.RemovePod(id)
		}
	}
}

// lookUp reads a pod from the API server. It returns nil for one that is gone or has finished.
func (s *Scheduler) lookUp(ctx context.Context, id allocator.WorkloadID) (*corev1.Pod, error) {
	pod, err := s.Client.Pod(ctx, id.Key.Namespace, id.Key.Name)
	if apierrors.IsNotFound(err) || err == nil && (podID(pod) != id || objects.Pod(pod).Finished()) {
		return nil, nil
	}
	return pod, err
}
