package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
)

// domainKey tells one value of a level from the others within one of the wider level.
type domainKey struct {
	namespace, value string
	// alone is the name of a node that lacks the label.
	alone string
}

func (level Level) keyOf(n *node) (_ domainKey, usable bool) {
	value, labelled := n.Labels[level.Label]
	if !labelled {
		return domainKey{namespace: n.Key.Namespace, alone: n.Key.Name}, !level.Required
	}
	return domainKey{namespace: n.Key.Namespace, value: value}, true
}

// domain is the nodes with one value of a level.
type domain struct {
	domainKey
	slots []int32
	sum   Score
	// occupants are the nodes of the members that stay, whether or not they are allowed.
	occupants []*node
}

// divide sets the domains that the gang may go to. It is false if the members that stay are in none.
func (t *gangTrial) divide() bool {
	required, preferred := t.gang.levels()
	t.Domains, t.values = []*gang.Domain{{}}, []string{""}
	if len(required)+len(preferred) == 0 {
		return true
	}
	all := &domain{}
	for _, n := range t.allowed.appendNodes(nil, t.ledger, t.gang.key()) {
		all.slots = append(all.slots, n.slot)
	}
	for i := range t.staying {
		if n := t.ledger.find(t.staying[i].Node); n.present() {
			all.occupants = append(all.occupants, n)
		}
	}
	domains := t.sharing(all, required)
	if len(domains) == 0 {
		t.Domains[0].Nodes = []int32{}
		return len(all.occupants) == 0
	}
	t.sortByPolicy(domains)
	t.Domains, t.values = nil, nil
	for _, d := range domains {
		t.Domains, t.values = append(t.Domains, t.tree(d, preferred)), append(t.values, d.value)
	}
	return true
}

// sharing lists the parts of a domain that have one value of each of the levels, and all its occupants.
// A preferred level above a required one has one value too.
func (t *gangTrial) sharing(whole *domain, levels []Level) (all []*domain) {
	if len(levels) == 0 {
		return []*domain{whole}
	}
	for _, part := range t.split(whole, levels[0], len(levels) > 1) {
		if len(part.occupants) == len(whole.occupants) {
			all = append(all, t.sharing(part, levels[1:])...)
		}
	}
	return all
}

// split divides a domain by a level. With lump, the nodes that lack the label stay together, for a narrower level to divide.
func (t *gangTrial) split(whole *domain, level Level, lump bool) (parts []*domain) {
	byKey, last := map[domainKey]*domain{}, &domain{}
	partOf := func(n *node) *domain {
		key, usable := level.keyOf(n)
		if lump && key.alone != "" {
			key.alone = "/" // no node's name
		}
		switch {
		case !usable:
			return &domain{}
		case last.domainKey == key: // neighbours by name usually are by label
		case byKey[key] == nil:
			last = &domain{domainKey: key, slots: []int32{}}
			byKey[key], parts = last, append(parts, last)
		default:
			last = byKey[key]
		}
		return last
	}
	for _, slot := range whole.slots {
		n := t.ledger.nodes[slot]
		part := partOf(n)
		part.slots, part.sum = append(part.slots, slot), part.sum+n.score
	}
	for _, n := range whole.occupants {
		part := partOf(n)
		part.occupants = append(part.occupants, n)
	}
	return parts
}

func (t *gangTrial) tree(d *domain, levels []Level) *gang.Domain {
	tree := &gang.Domain{Nodes: append([]int32{}, d.slots...), Occupied: len(d.occupants) > 0}
	if len(levels) > 0 {
		parts := t.split(d, levels[0], false)
		t.sortByPolicy(parts)
		for _, part := range parts {
			tree.Parts = append(tree.Parts, t.tree(part, levels[1:]))
		}
	}
	return tree
}

// sortByPolicy goes by the nodes' mean score: the emptiest first under spread, and else the fullest.
func (t *gangTrial) sortByPolicy(domains []*domain) {
	sign := Score(-1)
	if len(t.classes) > 0 && t.requests[t.classes[0].members[0]].Policy.or(t.config.policy).Node == SpreadNodes {
		sign = 1
	}
	mean := func(d *domain) Score { return sign * d.sum / Score(max(len(d.slots), 1)) }
	slices.SortStableFunc(domains, func(a, b *domain) int {
		if order := cmp.Compare(mean(a), mean(b)); order != 0 {
			return order
		}
		return cmp.Compare(a.value, b.value)
	})
}
