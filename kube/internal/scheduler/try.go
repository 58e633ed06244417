package scheduler

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/reason"
)

// Try is a dry run on nodes that need not exist. It leaves no trace but in the metrics, and a follower answers it too.
func (s *Scheduler) Try(ctx context.Context, pod *corev1.Pod, nodes []corev1.Node) (Decision, error) {
	return s.count(s.try(ctx, objects.Pod(pod), nodes))
}

func (s *Scheduler) try(ctx context.Context, pod hami.Pod, nodes []corev1.Node) (Decision, error) {
	names := make([]string, len(nodes))
	for i := range nodes {
		names[i] = nodes[i].Name
	}
	if !s.Codec.AsksForCards(pod) {
		return Decision{Nodes: names, result: "no_cards"}, nil
	}
	if !s.Ready() {
		return Decision{}, errCatchingUp
	}
	request, err := s.Codec.Request(pod)
	if err != nil {
		return Decision{Refused: refuseAll(names, err), result: "dry_run"}, nil
	}
	d, trial := Decision{Refused: map[string]string{}, result: "dry_run"}, s.ledger.Trial()
	for i, name := range names {
		if ctx.Err() != nil {
			return Decision{}, context.Cause(ctx)
		}
		if !s.selects(&nodes[i]) {
			d.Refused[name] = reason.Tally{Node: reason.NodeUnregistered}.String()
			continue
		}
		node := objects.Node(s.Codec, &nodes[i])
		if why := noderules.WhyReadOnly(request, s.Codec.ReadOnly(node)); why != "" {
			d.Refused[name] = why
			continue
		}
		switch result, err := trial.On(node, request); {
		case err != nil:
			return Decision{Refused: refuseAll(names, err), result: "dry_run"}, nil
		case result.Fits:
			d.Nodes = append(d.Nodes, name)
		default:
			d.Refused[name] = result.Tally.String()
		}
	}
	return d, nil
}
