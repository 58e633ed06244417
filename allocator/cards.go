package allocator

import (
	"iter"
	"maps"
	"slices"
)

// Cards yields each node's key and cards as [Engine.Nodes] does, several times quicker, since it copies nothing else.
// The slice is used again for the next node.
func (e *Engine) Cards() iter.Seq2[Key, []Card] {
	e.mu.RLock()
	defer e.mu.RUnlock()
	e.ledger.share()
	nodes := e.ledger.listed(slices.Sorted(maps.Keys(e.ledger.spaces)))
	return func(yield func(Key, []Card) bool) {
		var cards []Card
		for _, n := range nodes {
			cards = slices.Grow(cards[:0], len(n.cards))[:len(n.cards)]
			for i := range n.cards {
				cards[n.cards[i].position] = n.card(i)
			}
			if !yield(n.Key, cards) {
				return
			}
		}
	}
}
