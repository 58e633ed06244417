package hami

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// everyCard stands for all of a node's cards in a list of IDs.
const everyCard = ""

// usageFault is a fault in what a running pod holds, and the cards whose use it leaves in doubt.
type usageFault struct {
	*fault
	cards []string
}

func doubtsAll(f *fault) *usageFault { return &usageFault{f, []string{everyCard}} }

// and keeps the first cause, and the doubts of both. Either may be nil.
func (f *usageFault) and(other *usageFault) *usageFault {
	if f == nil {
		return other
	}
	if other != nil {
		f.cards = append(f.cards, other.cards...)
	}
	return f
}

// doubts counts, for each card, the running pods whose use of it cannot be read.
type doubts map[doubtedCard]int

type doubtedCard struct {
	node allocator.Key
	id   string
}

// add reports whether a card has come into doubt, or out of it.
func (d doubts) add(node allocator.Key, cards []string, sign int) (changed bool) {
	for _, id := range cards {
		card := doubtedCard{node, id}
		before := d[card]
		if d[card] += sign; d[card] == 0 {
			delete(d, card)
		}
		changed = changed || before == 0 || d[card] == 0
	}
	return changed
}

// apply marks the node's doubted cards unhealthy.
func (d doubts) apply(n allocator.Node) allocator.Node {
	n.Devices = slices.Clone(n.Devices)
	for i := range n.Devices {
		card := &n.Devices[i]
		card.Unhealthy = card.Unhealthy || d[doubtedCard{n.Key, everyCard}]+d[doubtedCard{n.Key, card.ID}] > 0
	}
	return n
}
