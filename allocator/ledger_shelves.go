package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/shelves"
)

type shelfSet = shelves.Set[*class]

// stocked returns the shelves, which only least-fragmentation reads. They are made at its first decision, and kept from then on.
// Readers may race to make them.
func (l *ledger) stocked() *shelfSet {
	if l.shelves.Load() == nil {
		made := &shelfSet{}
		for _, n := range l.nodes {
			if n != nil {
				n.shelve(made)
			}
		}
		l.shelves.CompareAndSwap(nil, made)
	}
	return l.shelves.Load()
}

func (l *ledger) reshelve(n *node) {
	if all := l.shelves.Load(); all != nil {
		n.shelve(all)
	}
}

func (l *ledger) unshelve(n *node) {
	if all := l.shelves.Load(); all != nil {
		all.Put(n.slot, nil)
	}
}

// shelve puts up one of each set of open cards that are alike.
func (n *node) shelve(all *shelfSet) {
	cards, host := make([]shelves.Card[*class], 0, 8), n.hostFree()
	for i := range n.sections {
		s := &n.sections[i]
		for rank := range s.pool.classes {
			own := n.supply(s, rank)
			for at := s.from; at < s.to; at++ {
				c := &n.cards[at]
				card := shelves.Card[*class]{Class: own.class, Free: shelves.Free{MemoryMiB: c.free.MemoryMiB, Cores: c.free.Cores},
					Node: shelves.Node{Slot: n.slot, Total: int32(own.free), MilliCPU: host.MilliCPU, Bytes: host.MemoryBytes}}
				if c.class == own.class && c.open() && !slices.Contains(cards, card) {
					cards = append(cards, card)
				}
			}
		}
	}
	all.Put(n.slot, cards)
}
