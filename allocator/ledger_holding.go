package allocator

import (
	"cmp"
	"slices"
)

// holding is an allocation in the ledger. It never changes once a node has adopted it, so clones share it.
type holding struct {
	// slot is where its node is likely to be. It is only a hint, since copies of a ledger number their nodes anew.
	slot int32
	// hash is of the key and UID, and form of what was asked.
	hash   halfHash
	form   uint64
	shares []share
	Allocation
}

// share is what a workload holds of one card.
type share struct {
	Resources
	card      int16 // -1 while the node has no such card
	grant     int16 // the first on the card, which has the kind
	exclusive bool
}

// newHolding copies all of the allocation but its request.
func newHolding(a *Allocation) (h *holding) {
	if len(a.Grants) == 1 {
		// The usual holding lies in one piece, since fetching it is most of the cost of a release.
		usual := &struct {
			shares [1]share
			holding
			grants [1]Grant
		}{holding: holding{Allocation: *a}, grants: [1]Grant(a.Grants)}
		h = &usual.holding
		h.shares, h.Grants = usual.shares[:0], usual.grants[:]
	} else {
		h = &holding{Allocation: *a, shares: make([]share, 0, len(a.Grants))}
		h.Grants = slices.Clone(a.Grants)
	}
	h.Key, h.Node, h.hash = a.Key.Normal(), a.Node.Normal(), a.ID().hash()
	return h
}

func (h *holding) holds(card int) bool {
	return slices.ContainsFunc(h.shares, func(s share) bool { return int(s.card) == card })
}

// adopt works out a new holding's shares of the node's cards, and adds it.
func (n *node) adopt(h *holding) {
	h.slot = n.slot
	for i := range h.Grants {
		id := h.Grants[i].DeviceID
		if slices.ContainsFunc(h.shares, func(s share) bool { return h.Grants[s.grant].DeviceID == id }) {
			continue
		}
		s := share{card: int16(n.find(id)), grant: int16(i)}
		var sum footprint
		for j := i; j < len(h.Grants); j++ {
			g := &h.Grants[j]
			if g.DeviceID != id {
				continue
			}
			role := g.Role
			if s.card >= 0 {
				class := n.cards[s.card].class
				g.Kind, role = cmp.Or(g.Kind, class.Kind), class.driver.counted(role)
			}
			sum.add(role, g.Container, g.Resources)
			s.exclusive = s.exclusive || g.Exclusive
		}
		s.Resources = sum.total()
		h.shares = append(h.shares, s)
	}
	h.form = h.hashForm()
	n.add(h)
}

// without takes a holding out of a list whose order does not matter.
func without(list []*holding, h *holding) []*holding {
	at, last := slices.Index(list, h), len(list)-1
	list[at], list[last] = list[last], nil
	return list[:last]
}
