package hami

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// constraints reads what the pod's annotations ask of every card of the kind.
func (k *cardKind) constraints(p *Pod) (d allocator.Demand, f *fault) {
	list := func(key string) []string {
		items := p.list(key)
		f = cmp.Or(f, within("the number of items in "+annotationField(key), int64(len(items)), 0, maxListItems))
		return items
	}
	d.Models, d.AvoidModels, d.IDs, d.AvoidIDs = list(k.Models), list(k.AvoidModels), list(k.IDs), list(k.AvoidIDs)
	// Beside another card policy, mutex is only a constraint.
	d.Exclusive = p.exclusive() && len(p.list(CardPolicyKey)) > 1
	f = cmp.Or(f, k.format.modes(k, p, &d))
	return d, f
}

func (p *Pod) list(key string) []string {
	if key == "" {
		return nil
	}
	return splitList(p.Annotations[key])
}

func (p *Pod) exclusive() bool {
	return slices.Contains(p.list(CardPolicyKey), string(allocator.Mutex))
}

// policy takes the first sort key of a list of card policies, unless topology-aware is among them. HAMi's numa key is no policy here.
func (p *Pod) policy() (policy allocator.Policy, _ *fault) {
	switch node := allocator.NodePolicy(strings.TrimSpace(p.Annotations[NodePolicyKey])); node {
	case "", allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation:
		policy.Node = node
	default:
		return policy, badAnnotation(NodePolicyKey, string(node), "binpack, spread or least-fragmentation")
	}
	for _, name := range p.list(CardPolicyKey) {
		switch card := allocator.CardPolicy(name); card {
		case allocator.TopologyAware:
			policy.Card = card
		case allocator.BinpackCards, allocator.SpreadCards:
			policy.Card = cmp.Or(policy.Card, card)
		case allocator.Mutex, "numa":
		default:
			return policy, badAnnotation(CardPolicyKey, name, "binpack, spread, topology-aware or mutex")
		}
	}
	if policy.Card == "" && p.exclusive() {
		policy.Card = allocator.Mutex
	}
	return policy, nil
}
