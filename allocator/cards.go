package allocator

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// Cards yields each node's key as [Engine.Nodes] does, with its cards by kind and index.
// It copies nothing else, and so is several times quicker, as for a scrape of metrics.
func (e *Engine) Cards() iter.Seq2[Key, iter.Seq[Card]] {
	e.mu.RLock()
	defer e.mu.RUnlock()
	e.ledger.share()
	nodes := e.ledger.listed(slices.Sorted(maps.Keys(e.ledger.spaces)))
	return func(yield func(Key, iter.Seq[Card]) bool) {
		for _, n := range nodes {
			if !yield(n.Key, n.eachCard) {
				return
			}
		}
	}
}

func (n *node) eachCard(yield func(Card) bool) {
	for i := range n.cards {
		if !yield(n.card(i)) {
			return
		}
	}
}

// Charge says what the demand costs on a card of the class, such as the profile that it is rounded up to, or why such a card
// is not wanted or cannot be cut that way. It does not say whether a card has that much. The error matches [ErrInvalid].
func (e *Engine) Charge(c Class, d Demand) (Charge, reason.Code, error) {
	var alone pool
	device := Device{ID: "any", Kind: c.Kind, Mode: c.Mode, Model: c.Model, Capacity: c.Capacity, Spec: c.Spec}
	fault := e.drivers.checkDevice(&device, nil)
	if fault == nil {
		fault = alone.classify(&card{device: &device}, e.drivers.find(c.Kind, c.Mode))
	}
	if err := cmp.Or(fault.in("class"), e.drivers.checkDemand(&d).in("demand")); err != nil {
		return Charge{}, reason.None, err
	}
	if d.Kind != c.Kind {
		return Charge{}, reason.CardTypeMismatch, nil
	}
	charge, verdict := checkClass(&alone.classes[0], &d)
	if verdict.failed != 0 {
		return Charge{}, verdict.code(verdict.failed), nil
	}
	return charge, reason.None, nil
}
