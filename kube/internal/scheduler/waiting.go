package scheduler

import (
	"context"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

const (
	wakesPerTick = 20
	// newFor is how long kube-scheduler may not have heard of a node.
	newFor = 2 * time.Second
)

// await has a refused pod woken once there is room on a node that it can use. A node that has room already, and was held back,
// does not count: the cause is kube-scheduler's own, and it tries the pod again by itself when that goes.
func (s *Scheduler) await(o offer) {
	usable, heldBack, inVain := mayUse(o.pod), o.heldBack(), sets.New[string]()
	others := s.nodesFor(o.request, func(node *corev1.Node) bool {
		return heldBack(node) && time.Since(node.CreationTimestamp.Time).Abs() > newFor
	})
	if report, err := s.ledger.Engine().Explain(o.request, allocator.OnlyNodes(others...)); err == nil && report.Fits() {
		for result := range report.Nodes() {
			if result.Fits {
				inVain.Insert(result.Node.Name)
			}
		}
	}
	s.awaitOn(o.request, func(node *corev1.Node) bool { return usable(node) && !inVain.Has(node.Name) })
}

func (s *Scheduler) awaitOn(r allocator.Request, wanted func(*corev1.Node) bool) {
	s.ledger.Wait(r, func() []allocator.Key { return s.nodesFor(r, wanted) })
}

// awaitAgain is for a new leader. It takes up a pod that was refused in an earlier term, and passes over any other.
func (s *Scheduler) awaitAgain(pod *corev1.Pod) {
	refused := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
	if !refused || pod.Spec.NodeName != "" || s.Name != "" && pod.Spec.SchedulerName != s.Name {
		return
	}
	plain := objects.Pod(pod)
	if request, err := s.Codec.Request(plain); err == nil && s.Codec.AsksForCards(plain) {
		s.awaitOn(request, mayUse(pod))
	}
}

// noticeTaints is for a node that may have opened to refused pods, with no change that the ledger sees.
func (s *Scheduler) noticeTaints(old, now any) {
	if !reflect.DeepEqual(old.(*corev1.Node).Spec, now.(*corev1.Node).Spec) {
		s.ledger.Reconsider()
	}
}

func (s *Scheduler) wake(ctx context.Context) {
	for _, id := range s.ledger.Unblocked(wakesPerTick) {
		s.retry(ctx, id)
	}
}

func (s *Scheduler) retry(ctx context.Context, id allocator.WorkloadID) {
	if err := s.Wake(ctx, id); err != nil {
		klog.ErrorS(err, "A pod that would now fit waits for kube-scheduler's own retry", "pod", id.Key)
	}
}
