package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/events"
	"github.com/accelfit/accelfit/reason"
)

// The reasons of events. The first four are HAMi's.
const (
	filteringFailed   = "FilteringFailed"
	filteringSucceed  = "FilteringSucceed"
	bindingFailed     = "BindingFailed"
	bindingSucceed    = "BindingSucceed"
	filteringAdvice   = "FilteringAdvice"
	annotationIgnored = "AnnotationIgnored"
	gangWaiting       = "GangWaiting"
	gangPlaced        = "GangPlaced"
	gangTimedOut      = "GangTimedOut"
	preempting        = "Preempting"
	preempted         = "Preempted"
	preemptionDryRun  = "PreemptionDryRun"
)

// talliesOf says why each refused node was refused. One that is not in view is unregistered.
func talliesOf(report allocator.Report, names []string) map[string]reason.Tally {
	tallies := make(map[string]reason.Tally, len(names))
	for _, name := range names {
		tallies[name] = reason.Tally{Node: reason.NodeUnregistered}
	}
	for result := range report.Nodes() {
		if tallies[result.Node.Name] = result.Tally; result.Fits {
			delete(tallies, result.Node.Name)
		}
	}
	return tallies
}

// tellRefusal does not use the report's own events, which leave out the nodes that the engine lacks.
func (s *Scheduler) tellRefusal(pod *corev1.Pod, tallies map[string]reason.Tally) {
	for _, event := range reason.Events(tallies, reason.WithNodeCodes) {
		s.Metrics.Refusals.WithLabelValues(string(event.Code)).Inc()
		s.recorder.Warn(pod, filteringFailed, event.Shorten(events.MaxMessage).String())
	}
	s.recorder.Warn(pod, filteringFailed, reason.NoneAvailable(len(tallies)))
}

func successMessage(report allocator.Report, offered int) string {
	success := reason.Success{Node: report.Allocation.Node.Name}
	for result := range report.Nodes() {
		if result.Fits {
			success.Fit = append(success.Fit, reason.Scored{Node: result.Node.Name, Score: result.Score.Points()})
		}
	}
	success.Unfit = offered - len(success.Fit)
	return success.Shorten(events.MaxMessage).String()
}

// logDecision writes a line for each node at level 4, and for each card of a refused node at level 5.
func logDecision(pod allocator.Key, report allocator.Report, nodes []allocator.Key) {
	if !klog.V(4).Enabled() {
		return
	}
	for _, node := range nodes {
		result := report.Node(node)
		if result.Fits {
			klog.Info(reason.Line{Code: reason.NodeFitPod, Pod: pod.String(), Node: node.Name, Score: result.Score.Points()})
			continue
		}
		if klog.V(5).Enabled() {
			for _, card := range report.Cards(node) {
				klog.Info(reason.Line{Code: card.Code, Pod: pod.String(), Node: node.Name, Device: card.ID, Figures: card.Figures(card.Code)})
			}
		}
		klog.Info(reason.Line{Code: reason.NodeUnfitPod, Pod: pod.String(), Node: node.Name, Reason: result.Tally.String()})
	}
}
