package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// findAdvice suggests only what would work on a node that was offered, but says "never" only of all that the pod may use.
func (s *Scheduler) findAdvice(ctx context.Context, o offer) string {
	query := podadvice.Query{Codec: s.Codec, Engine: s.ledger.Engine(), Pod: objects.Pod(o.pod), Nodes: nodeKeys(o.nodes), Private: true,
		Ties: objects.Ties(o.pod), TiesOf: s.tiesOf}
	usable := mayUse(o.pod)
	if len(s.nodesFor(o.request, func(node *corev1.Node) bool { return !usable(node) })) > 0 {
		query.Where = "the nodes that Kubernetes allows it"
	}
	result, err := podadvice.Find(ctx, query)
	if err != nil {
		klog.ErrorS(err, "No advice", "pod", klog.KObj(o.pod))
		return ""
	}
	if result.Verdict == advice.Fits {
		return ""
	}
	if result.Verdict == advice.Never {
		if names := s.heldBackLargeEnough(o); len(names) > 0 {
			result.Notes = nil // they speak of the offered nodes as if those were all
			result.Summary = fmt.Sprintf("it does not fit now, but could on %s, which kube-scheduler held back (see its FailedScheduling event)", wording.Some(names, 3))
		}
	}
	return adviceMessage(result)
}

func (s *Scheduler) heldBackLargeEnough(o offer) (names []string) {
	heldBack := s.nodesFor(o.request, o.heldBack())
	report, _ := s.ledger.Engine().Explain(o.request, allocator.OnlyNodes(heldBack...)) // the request has been decided before
	for _, node := range heldBack {
		if report.FitsIfEmpty(node) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Scheduler) tiesOf(id allocator.WorkloadID) (_ podrules.Ties, running bool) {
	if pod := s.latest(id); pod != nil {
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
