package capacity

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// Cards measures one node's cards on a clone of its engine. It lifts the clone's quotas, since they say nothing of a card.
func Cards(scratch *allocator.Engine, use *allocator.NodeUse, kinds []hami.Names) (cards []Card, _ error) {
	for _, c := range use.Cards {
		if err := scratch.SetQuota(use.Key.Namespace, c.Kind, allocator.Quota{}); err != nil {
			return nil, err
		}
		p := probe{engine: scratch, node: use.Key, card: c}
		if at := slices.IndexFunc(kinds, func(n hami.Names) bool { return n.Kind == c.Kind }); at >= 0 {
			p.names = kinds[at]
		}
		cards = append(cards, measureCard(p))
	}
	return cards, nil
}
