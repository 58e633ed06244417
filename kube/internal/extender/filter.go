package extender

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/events"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Every refusal is "unresolvable". Otherwise kube-scheduler tries to preempt, finds no victim whose
// removal changes its own view, and retries the pod at once and without end.
type filterResult = extenderv1.ExtenderFilterResult

// Filter chooses one of the named nodes and reserves the pod's cards there.
// Given whole nodes, it is a dry run: it returns all that fit, and leaves no trace.
func (e *Extender) Filter(ctx context.Context, args *extenderv1.ExtenderArgs) *filterResult {
	result, outcome, err := e.filter(ctx, args)
	if err != nil {
		result, outcome = &filterResult{Error: err.Error()}, "error"
	}
	e.metrics.Decisions.WithLabelValues(outcome).Inc()
	return result
}

func (e *Extender) filter(ctx context.Context, args *extenderv1.ExtenderArgs) (_ *filterResult, outcome string, _ error) {
	if args.Pod == nil || args.NodeNames == nil && args.Nodes == nil {
		return nil, "", errors.New("the call needs Pod, and NodeNames or Nodes")
	}
	pod := objects.Pod(args.Pod)
	if !e.Codec.AsksForCards(pod) {
		return &filterResult{Nodes: args.Nodes, NodeNames: args.NodeNames}, "no_cards", nil
	}
	if args.NodeNames == nil {
		result, err := e.dryRun(pod, args.Nodes.Items)
		return result, "dry_run", err
	}
	v, err := e.leading(ctx)
	if err != nil {
		return nil, "", err
	}
	return v.decide(args.Pod, pod, *args.NodeNames)
}

func (v *view) decide(subject *corev1.Pod, pod hami.Pod, names []string) (_ *filterResult, outcome string, _ error) {
	nodes := make([]allocator.Key, len(names))
	for i, name := range names {
		nodes[i] = objects.NodeKey(name)
	}
	var report allocator.Report
	request, err := v.Codec.Request(pod)
	if err == nil {
		nodes = v.avoidJams(request, nodes)
		report, err = v.ledger.Reserve(request, nodes)
	}
	var bound *ledger.BoundError
	switch isBound := errors.As(err, &bound); {
	case isBound && slices.Contains(names, bound.Node): // kube-scheduler missed the bind's reply, and its next bind succeeds
		return &filterResult{NodeNames: &[]string{bound.Node}}, "already_bound", nil
	case isBound:
		return refuseAll(names, err), "already_bound", nil
	case errors.Is(err, allocator.ErrInvalid):
		v.ledger.Cancel(podID(subject))
		v.recorder.Warn(subject, filteringFailed, err.Error())
		return refuseAll(names, err), "invalid", nil
	case err != nil:
		return nil, "", err
	}
	logDecision(pod.Key, report, nodes)
	if report.Fits() {
		v.recorder.Inform(subject, filteringSucceed, func() string { return successMessage(report, len(nodes)) })
		return &filterResult{NodeNames: &[]string{report.Allocation.Node.Name}}, "fit", nil
	}
	tallies := talliesOf(report, names)
	v.tellRefusal(subject, tallies)
	v.askAdvice(refusal{subject, nodes, v.ledger.Engine()})
	failed := make(extenderv1.FailedNodesMap, len(tallies))
	for name, tally := range tallies {
		failed[name] = tally.String()
	}
	return &filterResult{FailedAndUnresolvableNodes: failed}, "unfit", nil
}

func refuseAll(names []string, cause error) *filterResult {
	failed, text := make(extenderv1.FailedNodesMap, len(names)), events.Cut(cause.Error())
	for _, name := range names {
		failed[name] = text
	}
	return &filterResult{FailedAndUnresolvableNodes: failed}
}

func (e *Extender) dryRun(pod hami.Pod, nodes []corev1.Node) (*filterResult, error) {
	v := e.synced.Load()
	if v == nil {
		return nil, errCatchingUp
	}
	var names []string
	var selected []hami.Node
	for i := range nodes {
		names = append(names, nodes[i].Name)
		if e.NodeSelector.Matches(labels.Set(nodes[i].Labels)) {
			selected = append(selected, objects.Node(e.Codec, &nodes[i]))
		}
	}
	var report allocator.Report
	request, err := e.Codec.Request(pod)
	if err == nil {
		report, err = v.ledger.Try(request, selected)
	}
	if err != nil {
		return refuseAll(names, err), nil
	}
	result := &filterResult{Nodes: &corev1.NodeList{}, FailedAndUnresolvableNodes: extenderv1.FailedNodesMap{}}
	tallies := talliesOf(report, names)
	for i, name := range names {
		if tally, refused := tallies[name]; refused {
			result.FailedAndUnresolvableNodes[name] = tally.String()
		} else {
			result.Nodes.Items = append(result.Nodes.Items, nodes[i])
		}
	}
	return result, nil
}
