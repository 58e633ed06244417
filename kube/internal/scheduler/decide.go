package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/events"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Decision is where a pod may go, among the nodes that were offered.
type Decision struct {
	// Nodes has every node for a pod without cards, and otherwise the one that was chosen, or all that fit in a dry run.
	Nodes []string
	// Refused says why not, by node. It is empty once a node is chosen.
	Refused map[string]string

	result string // its label in the metrics
}

// Decide chooses one of the nodes that passed Kubernetes' own filters, and reserves the pod's cards
// there in place of any earlier reservation. A pod that is malformed, or fits nowhere, is no error.
func (s *Scheduler) Decide(ctx context.Context, pod *corev1.Pod, offered []string) (Decision, error) {
	return s.count(s.decide(ctx, pod, offered))
}

func (s *Scheduler) count(d Decision, err error) (Decision, error) {
	if err != nil {
		d = Decision{result: "error"}
	}
	s.Metrics.Decisions.WithLabelValues(d.result).Inc()
	return d, err
}

func (s *Scheduler) decide(ctx context.Context, pod *corev1.Pod, offered []string) (Decision, error) {
	plain := objects.Pod(pod)
	if !s.Codec.AsksForCards(plain) {
		return Decision{Nodes: offered, result: "no_cards"}, nil
	}
	if _, err := s.leading(ctx); err != nil {
		return Decision{}, err
	}
	request, err := s.Codec.Request(plain)
	if err != nil {
		return s.decline(pod, offered, err)
	}
	if _, weighs := pod.Annotations[hami.WeightsKey]; weighs {
		s.recorder.Warn(pod, annotationIgnored, hami.WeightsKey+" is not honoured: slots, cores and memory weigh the same in the choice of a card")
	}
	open, closed := s.readOnly.split(request, offered)
	o := offer{pod, request, open}
	s.lastOffer.Store(&o)
	nodes := s.soonest(request, nodeKeys(open))
	report, err := s.ledger.Reserve(request, nodes)
	if err != nil {
		return s.decline(pod, offered, err)
	}
	logDecision(plain.Key, report, nodes)
	if report.Fits() {
		s.recorder.Inform(pod, filteringSucceed, func() string { return successMessage(report, len(nodes)) })
		s.keepPace(ctx, report.Allocation.Node.Name)
		return Decision{Nodes: []string{report.Allocation.Node.Name}, result: "fit"}, nil
	}
	tallies := talliesOf(report, open)
	s.tellReadOnly(pod, closed)
	s.tellRefusal(pod, tallies)
	s.await(o)
	s.adviser.ask(o)
	refused := make(map[string]string, len(tallies))
	for name, tally := range tallies {
		refused[name] = tally.String()
	}
	maps.Copy(refused, closed)
	return Decision{Refused: refused, result: "unfit"}, nil
}

// decline answers for a pod whose cards could not be looked for.
func (s *Scheduler) decline(pod *corev1.Pod, offered []string, err error) (Decision, error) {
	var bound *ledger.BoundError
	switch isBound := errors.As(err, &bound); {
	case isBound && slices.Contains(offered, bound.Node): // kube-scheduler missed the bind's reply, and its next bind succeeds
		return Decision{Nodes: []string{bound.Node}, result: "already_bound"}, nil
	case isBound:
		return Decision{Refused: refuseAll(offered, err), result: "already_bound"}, nil
	case errors.Is(err, allocator.ErrInvalid):
		s.ledger.Cancel(podID(pod))
		s.recorder.Warn(pod, filteringFailed, err.Error())
		return Decision{Refused: refuseAll(offered, err), result: "invalid"}, nil
	default:
		return Decision{}, err
	}
}

func refuseAll(names []string, cause error) map[string]string {
	refused, text := make(map[string]string, len(names)), events.Cut(cause.Error())
	for _, name := range names {
		refused[name] = text
	}
	return refused
}

func nodeKeys(names []string) []allocator.Key {
	keys := make([]allocator.Key, len(names))
	for i, name := range names {
		keys[i] = objects.NodeKey(name)
	}
	return keys
}
