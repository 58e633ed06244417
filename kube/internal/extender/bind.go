package extender

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/kube/internal/binder"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Bind binds the pod to the node, with the cards reserved for it there, or else with any that fit there now.
// When ctx ends it stops waiting for the node lock, but a write that has begun is finished or undone.
func (e *Extender) Bind(ctx context.Context, args *extenderv1.ExtenderBindingArgs) *extenderv1.ExtenderBindingResult {
	patience, cancel := context.WithTimeout(ctx, e.LockWait)
	defer cancel()
	if err := e.bind(patience, args); err != nil {
		klog.ErrorS(err, "A bind failed", "pod", klog.KRef(args.PodNamespace, args.PodName), "node", args.Node)
		e.metrics.Binds.WithLabelValues("failed").Inc()
		return &extenderv1.ExtenderBindingResult{Error: err.Error()}
	}
	e.metrics.Binds.WithLabelValues("bound").Inc()
	return &extenderv1.ExtenderBindingResult{}
}

func (e *Extender) bind(patience context.Context, args *extenderv1.ExtenderBindingArgs) error {
	if args.PodNamespace == "" || args.PodName == "" || args.PodUID == "" || args.Node == "" {
		return errors.New("the call needs PodNamespace, PodName, PodUID and Node")
	}
	v, err := e.leading(patience)
	if err != nil {
		return err
	}
	subject := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: args.PodNamespace, Name: args.PodName, UID: args.PodUID}}
	err = v.place(patience, subject, args.Node)
	var bound *ledger.BoundError
	if errors.As(err, &bound) && bound.Node == args.Node {
		v.ledger.Cancel(podID(subject))
		return nil
	}
	if err != nil {
		v.ledger.Cancel(podID(subject))
		e.recorder.Warn(subject, bindingFailed, err.Error())
	}
	return err
}

func (v *view) place(patience context.Context, subject *corev1.Pod, node string) error {
	pod, err := v.client.Pod(v.ctx, subject.Namespace, subject.Name)
	switch {
	case err != nil:
		return fmt.Errorf("reading the pod: %w", err)
	case pod.UID != subject.UID:
		return errors.New("the pod is gone, and another has its name")
	case pod.Spec.NodeName != "":
		return &ledger.BoundError{Node: pod.Spec.NodeName}
	}
	job, plain := &binder.Job{Pod: pod, Node: node, Room: noCards{}}, objects.Pod(pod)
	if !v.Codec.AsksForCards(plain) {
		return v.binder.Bind(v.ctx, patience, job)
	}
	request, err := v.Codec.Request(plain)
	if err != nil {
		return err
	}
	if job.Room, err = v.ledger.Pin(request, objects.NodeKey(node)); err != nil {
		return err
	}
	job.NeedsLock = v.Codec.NeedsLock(request)
	if err := v.binder.Bind(v.ctx, patience, job); err != nil {
		if errors.Is(err, binder.ErrLocked) {
			v.jam(node)
		}
		return err
	}
	v.recorder.Inform(subject, bindingSucceed, func() string {
		return fmt.Sprintf("Successfully binding node [%s] to %s", node, plain.Key)
	})
	return nil
}

// noCards is the room of a pod that asks for none.
type noCards struct{}

func (noCards) Annotations() (map[string]string, error) { return nil, nil }
func (noCards) Keep()                                   {}
func (noCards) Release()                                {}
