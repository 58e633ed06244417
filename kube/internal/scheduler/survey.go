package scheduler

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/reason"
)

// Why a pod waits, where no node was refused for its cards.
const (
	waitsGated   = "SchedulingGated"
	waitsUntried = "Untried"
	waitsForGang = "GangNotReady"
	waitsOther   = "Other"
)

// Survey reads the informers alone, so that its figures outlast a restart and agree with kubectl.
func (s *Scheduler) Survey() metrics.Survey {
	var survey metrics.Survey
	survey.Pods, survey.Gangs = s.surveyPods()
	locks := objects.LockKeys(s.Codec)
	for _, item := range s.Informers.Nodes.GetStore().List() {
		node := item.(*corev1.Node)
		if !s.selects(node) {
			continue
		}
		for _, kind := range s.Codec.Stopped(objects.Node(s.Codec, node)) {
			survey.Stopped = append(survey.Stopped, metrics.StoppedPlugin{Node: node.Name, Kind: kind.Kind})
		}
		for _, key := range locks {
			if lock, held := hami.ParseLock(node.Annotations[key]); held {
				survey.Locks = append(survey.Locks, metrics.Lock{Node: node.Name, Key: key, Age: max(time.Since(lock.Taken), 0)})
			}
		}
	}
	return survey
}

func (s *Scheduler) surveyPods() (pods map[string]metrics.Queue, gangs metrics.Queue) {
	pods = map[string]metrics.Queue{waitsOther: {}} // so that none waiting reads as 0
	gangAges, catalogue := map[allocator.Key]time.Duration{}, reason.Catalogue()
	for _, pod := range s.roster.where(waits) {
		gang := objects.Gang(pod)
		if s.Name != "" && pod.Spec.SchedulerName != s.Name || gang.Name == "" && !s.Codec.AsksForCards(objects.Pod(pod)) {
			continue
		}
		why, age := whyWaiting(pod, catalogue), time.Since(pod.CreationTimestamp.Time)
		pods[why] = pods[why].Joined(age)
		if gang.Name != "" && why != waitsGated {
			gangAges[gang] = max(gangAges[gang], age)
		}
	}
	for _, age := range gangAges {
		gangs = gangs.Joined(age)
	}
	return pods, gangs
}

// whyWaiting takes, of the codes in the pod's condition, that of the card which passed the most checks, and failing that a node's.
func whyWaiting(pod *corev1.Pod, catalogue []reason.Entry) string {
	at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	switch {
	case len(pod.Spec.SchedulingGates) > 0:
		return waitsGated
	case at < 0 || pod.Status.Conditions[at].Reason == corev1.PodReasonSchedulingGated:
		return waitsUntried
	}
	for _, scope := range []reason.Scope{reason.CardScope, reason.NodeScope} {
		for _, entry := range slices.Backward(catalogue) {
			if entry.Scope == scope && strings.Contains(pod.Status.Conditions[at].Message, string(entry.Code)) {
				return string(entry.Code)
			}
		}
	}
	if objects.Gang(pod).Name != "" {
		return waitsForGang
	}
	return waitsOther
}
