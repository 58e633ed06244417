package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Try is a dry run on nodes that need not exist. It leaves no trace but in the metrics, and a follower answers it too.
func (s *Scheduler) Try(pod *corev1.Pod, nodes []corev1.Node) (Decision, error) {
	return s.count(s.try(objects.Pod(pod), nodes))
}

func (s *Scheduler) try(pod hami.Pod, nodes []corev1.Node) (Decision, error) {
	var names []string
	var selected []hami.Node
	for i := range nodes {
		names = append(names, nodes[i].Name)
		if s.selects(&nodes[i]) {
			selected = append(selected, objects.Node(s.Codec, &nodes[i]))
		}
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
	report, err := s.ledger.Try(request, selected)
	if err != nil {
		return Decision{Refused: refuseAll(names, err), result: "dry_run"}, nil
	}
	d, tallies := Decision{Refused: map[string]string{}, result: "dry_run"}, talliesOf(report, names)
	for _, name := range names {
		if tally, refused := tallies[name]; refused {
			d.Refused[name] = tally.String()
		} else {
			d.Nodes = append(d.Nodes, name)
		}
	}
	return d, nil
}
