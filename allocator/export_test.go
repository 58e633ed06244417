package allocator

// NewCard lets the reference model show a backend a card with these workloads' grants on it.
func NewCard(device Device, t Type, used Resources, workloads map[WorkloadID][]Grant) Card {
	n := &node{cards: []card{{device: &device, class: &class{driver: &driver{Type: t}}}}}
	for id, grants := range workloads {
		n.holdings = append(n.holdings, &holding{Allocation: Allocation{Key: id.Key, Grants: grants}, shares: []share{{}}})
	}
	return Card{Device: device, Used: used, node: n}
}
