package scheduler

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/binder"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Bind binds the pod to the node, with the cards reserved for it there, or else with any that fit there now.
// When ctx ends it stops waiting for the node lock, but a write that has begun is finished or undone.
func (s *Scheduler) Bind(ctx context.Context, pod allocator.WorkloadID, node string) error {
	patience, cancel := context.WithTimeout(ctx, s.LockWait)
	defer cancel()
	return s.bindWithin(patience, pod, node)
}

func (s *Scheduler) bindWithin(patience context.Context, pod allocator.WorkloadID, node string) error {
	leave := s.queues.join(node)
	err := s.bind(patience, pod, node)
	if leave(err == nil); err != nil {
		klog.ErrorS(err, "A bind failed", "pod", pod.Key, "node", node)
		s.Metrics.Binds.WithLabelValues("failed").Inc()
		return err
	}
	s.Metrics.Binds.WithLabelValues("bound").Inc()
	return nil
}

func (s *Scheduler) bind(patience context.Context, id allocator.WorkloadID, node string) error {
	t, err := s.leading(patience)
	if err != nil {
		return err
	}
	subject := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: id.Key.Namespace, Name: id.Key.Name, UID: types.UID(id.UID)}}
	if err = s.place(patience, t, subject, node); err == nil {
		return nil
	}
	s.ledger.Cancel(id)
	var bound *ledger.BoundError
	if errors.As(err, &bound) && bound.Node == node {
		return nil
	}
	s.recorder.Warn(subject, bindingFailed, err.Error())
	return err
}

func (s *Scheduler) place(patience context.Context, t *term, subject *corev1.Pod, node string) error {
	pod, err := s.Client.Pod(t.ctx, subject.Namespace, subject.Name)
	switch {
	case err != nil:
		return fmt.Errorf("reading the pod: %w", err)
	case pod.UID != subject.UID:
		return errors.New("the pod is gone, and another has its name")
	case pod.Spec.NodeName != "":
		return &ledger.BoundError{Node: pod.Spec.NodeName}
	}
	job := &binder.Job{Pod: pod, Node: node, Room: noCards{}, Leading: func() error { return s.lasts(t) }}
	plain := objects.Pod(pod)
	if !s.Codec.AsksForCards(plain) {
		return s.binder.Bind(t.ctx, patience, job)
	}
	request, err := s.Codec.Request(plain)
	if err != nil {
		return err
	}
	if _, closed := s.readOnly.split(request, []string{node}); len(closed) > 0 {
		return fmt.Errorf("node %s: %s", node, closed[node])
	}
	if job.Room, err = s.ledger.Pin(request, objects.NodeKey(node)); err != nil {
		return err
	}
	job.NeedsLock, job.OtherLocks = s.Codec.NeedsLock(request), s.Codec.OtherLocks(request)
	if err := s.binder.Bind(t.ctx, patience, job); err != nil {
		if errors.Is(err, binder.ErrLocked) {
			s.queues.jam(node)
		}
		return err
	}
	s.recorder.Inform(subject, bindingSucceed, func() string {
		return fmt.Sprintf("Successfully binding node [%s] to %s", node, plain.Key)
	})
	return nil
}

// noCards is the room of a pod that asks for none.
type noCards struct{}

func (noCards) Annotations() (map[string]string, error) { return nil, nil }
func (noCards) Keep()                                   {}
func (noCards) Release()                                {}
