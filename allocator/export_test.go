package allocator

// NewCard lets the reference model show a backend a card with these workloads' grants on it.
func NewCard(device Device, used Resources, workloads [][]Grant) Card {
	n := &node{cards: []card{{device: &device}}}
	for _, grants := range workloads {
		n.holdings = append(n.holdings, &holding{Allocation: Allocation{Grants: grants}, shares: []share{{}}})
	}
	return Card{Device: device, Used: used, node: n}
}
