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
	d.AvoidIDs = append(d.AvoidIDs, list(k.OtherAvoidIDs)...)
	if others := list(k.OtherIDs); len(d.IDs) == 0 {
		d.IDs = others
	} else if len(others) > 0 {
		slices.Sort(others)
		d.AvoidIDs = append(d.AvoidIDs, slices.DeleteFunc(slices.Clone(d.IDs), func(id string) bool {
			_, inBoth := slices.BinarySearch(others, id)
			return inBoth
		})...)
	}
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

func (p *Pod) policy() (policy allocator.Policy, _ *fault) {
	switch node := allocator.NodePolicy(strings.TrimSpace(p.Annotations[NodePolicyKey])); node {
	case "", allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation:
		policy.Node = node
	default:
		return policy, badAnnotation(NodePolicyKey, string(node), "binpack, spread or least-fragmentation")
	}
	var unknown string
	if policy.Card, unknown = cardPolicy(p.list(CardPolicyKey)); unknown != "" {
		return policy, badAnnotation(CardPolicyKey, unknown, cardPolicies)
	}
	return policy, nil
}

const cardPolicies = "binpack, spread, topology-aware or mutex"

// cardPolicy takes the first sort key of a list, unless topology-aware is in it. HAMi's numa key is no policy here.
func cardPolicy(names []string) (policy allocator.CardPolicy, unknown string) {
	for _, name := range names {
		switch card := allocator.CardPolicy(name); card {
		case allocator.TopologyAware:
			policy = card
		case allocator.BinpackCards, allocator.SpreadCards:
			policy = cmp.Or(policy, card)
		case allocator.Mutex, "numa":
		default:
			return "", name
		}
	}
	if policy == "" && slices.Contains(names, string(allocator.Mutex)) {
		policy = allocator.Mutex
	}
	return policy, ""
}

// ParseCardPolicy reads the value of HAMi's --gpu-scheduler-policy flag, a list such as "binpack,numa". Of several policies
// mutex wins, then topology-aware, and then the first. HAMi's numa has no effect, and a list with no policy gives the empty one.
// An unknown name is an error that matches [allocator.ErrInvalid].
func ParseCardPolicy(list string) (allocator.CardPolicy, error) {
	names := splitList(list)
	switch policy, unknown := cardPolicy(names); {
	case unknown != "":
		return "", badValue("the card policy", unknown, cardPolicies)
	case slices.Contains(names, string(allocator.Mutex)):
		return allocator.Mutex, nil
	default:
		return policy, nil
	}
}
