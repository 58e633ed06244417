package allocator

import (
	"cmp"
	"maps"
	"slices"
)

// domain is the nodes that a gang may be spread over.
type domain struct {
	value string
	opts  []PlanOption
	score Score // the nodes' mean
}

// domains lists the label's values in the order of the node policy. With no label, or no node that has it, there is one.
func (s *gangSearch) domains(label string, opts []PlanOption) []domain {
	restrictions := slices.DeleteFunc(slices.Clone(opts), func(o PlanOption) bool { return !o.restricts })
	if label == "" {
		return []domain{{opts: restrictions}}
	}
	s.domain = domain{opts: restrictions}
	p := s.begin(&s.members[0])
	keys, sums := map[string][]Key{}, map[string]Score{}
	for _, n := range p.scope.nodes() {
		if value, ok := n.Labels[label]; ok {
			keys[value], sums[value] = append(keys[value], n.Key), sums[value]+n.score
		}
	}
	spread := p.policy.Node == SpreadNodes
	s.engine.end(p)
	if len(keys) == 0 {
		return []domain{{opts: []PlanOption{OnlyNodes()}}}
	}
	var domains []domain
	for _, value := range slices.Sorted(maps.Keys(keys)) {
		domains = append(domains, domain{value, []PlanOption{OnlyNodes(keys[value]...)}, sums[value] / Score(len(keys[value]))})
	}
	slices.SortStableFunc(domains, func(a, b domain) int {
		if spread {
			return cmp.Compare(a.score, b.score)
		}
		return cmp.Compare(b.score, a.score)
	})
	return domains
}
