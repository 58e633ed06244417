package scheduler

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/hami"
)

const foreignPlacement = "ForeignPlacement"

// noticeForeign warns of a pod that has been given cards on one of this leader's nodes, and not by it. It must be called before the ledger has the pod.
// The pod's schedulerName tells nothing, since two schedulers may share one. A takeover counts all earlier pods before its term opens.
func (s *Scheduler) noticeForeign(pod *corev1.Pod, plain hami.Pod) {
	t := s.term.Load()
	if !t.open() || !s.ledger.Unforeseen(plain) || s.leftToOthers(plain.NodeName) ||
		!slices.ContainsFunc(s.Codec.Names(), func(kind hami.Names) bool { return plain.Annotations[kind.Allocated] != "" }) {
		return
	}
	go func() {
		if s.lasts(t) != nil { // the next leader may have placed it
			return
		}
		message := fmt.Sprintf("another scheduler gave this pod cards on node %s, which is accelfit's: two that decide for one node can give the same card away twice", plain.NodeName)
		klog.ErrorS(errors.New(message), "Two schedulers decide for one node", "pod", klog.KObj(pod), "schedulerName", plain.SchedulerName)
		s.recorder.Warn(pod, foreignPlacement, message)
		s.Metrics.ForeignPlacements.Inc()
	}()
}
