package scheduler

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/lru"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Advice costs up to thousands of decisions, so one goroutine gives it, and not at every retry.
const (
	adviceQueue    = 1024
	adviceInterval = time.Minute // for one pod
	advisedPods    = 16 * adviceQueue
	// adviceRest times as long as a search took passes before the next, so advice takes at most a quarter of a core from the filter.
	adviceRest = 3
)

type refusal struct {
	pod   *corev1.Pod
	nodes []allocator.Key
}

// askAdvice never waits. A pod that finds the queue full is advised at a later retry.
func (s *Scheduler) askAdvice(r refusal) {
	select {
	case s.refusals <- r:
	default:
	}
}

func (s *Scheduler) advise(ctx context.Context) {
	advised := lru.New(advisedPods)
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-s.refusals:
			last, _ := advised.Get(r.pod.UID)
			if at, ok := last.(time.Time); ok && time.Since(at) < adviceInterval {
				continue
			}
			start := time.Now()
			result, err := podadvice.Find(podadvice.Query{Codec: s.Codec, Engine: s.ledger.Engine(), Pod: objects.Pod(r.pod), Nodes: r.nodes, Private: true,
				Ties: objects.Ties(r.pod), TiesOf: s.tiesOf})
			if err != nil {
				klog.ErrorS(err, "No advice", "pod", klog.KObj(r.pod))
			} else if result.Verdict != advice.Fits {
				advised.Add(r.pod.UID, time.Now())
				s.recorder.Inform(r.pod, filteringAdvice, func() string { return adviceMessage(result) })
			}
			time.Sleep(adviceRest * time.Since(start))
		}
	}
}

func (s *Scheduler) tiesOf(id allocator.WorkloadID) (_ podrules.Ties, running bool) {
	item, _, _ := s.Informers.Pods.GetStore().GetByKey(id.Key.String()) // a store in memory does not fail
	if pod, ok := item.(*corev1.Pod); ok {
		return objects.Ties(pod), true
	}
	return podrules.Ties{}, false
}

// adviceMessage puts the advice before the notes, which a cut takes first.
func adviceMessage(result podadvice.Result) string {
	parts := []string{result.Summary}
	if len(result.Advice) > 0 {
		parts[0] += ": " + result.Advice[0].Text
	}
	return strings.Join(append(parts, result.Notes...), "; ")
}
