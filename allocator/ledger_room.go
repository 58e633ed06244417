package allocator

import (
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// room summarizes a section for the index, without the cards that refuse every demand.
func (n *node) room(s *section) index.Room {
	cards := make([]index.Card, 0, 16)
	for i := s.from; i < s.to; i++ {
		c := &n.cards[i]
		if !c.open() {
			continue
		}
		cores, idle := max(c.free.Cores, 0), c.idle()
		cards = append(cards, s.pool.scale.Card(c.limit, cores, idle))
		// A card that gives instances counts again for each: n of them have at most an nth of its memory each.
		for instances := int64(2); c.class.driver.Instances && instances <= index.MostRanked; instances++ {
			cards = append(cards, s.pool.scale.Card(min(c.limit, c.free.MemoryMiB/instances), cores, idle))
		}
	}
	host := n.hostFree()
	return index.NewRoom(cards, host.MilliCPU, host.MemoryBytes)
}

// setLimit is what a [SetLimiter] says of one count.
type setLimit struct {
	bonus    Score
	possible bool
}

// A SetLimiter is asked at each change, so only about the usual counts: powers of two, up to mostLimited.
const mostLimited = 16

// limitSets asks the backend what the section's open cards are good for. The old list may be shared, so it makes a new one.
func (n *node) limitSets(s *section) {
	if s.sets = nil; s.size() == 0 {
		return
	}
	driver := n.cards[s.from].class.driver
	if driver.setLimiter == nil || slices.ContainsFunc(s.pool.classes, func(c class) bool { return c.driver != driver }) {
		return
	}
	cards, open := make([]Card, s.size()), make([]int, 0, s.size())
	for i := range cards {
		if cards[i] = n.card(s.from + i); n.cards[s.from+i].open() {
			open = append(open, i)
		}
	}
	s.sets = slices.Repeat([]setLimit{{math.MaxInt64, true}}, min(len(open), mostLimited)+1)
	for count := 2; count < len(s.sets); count *= 2 {
		limit := &s.sets[count]
		if limit.bonus, limit.possible = driver.setLimiter.LimitSet(count, cards, open); driver.nodeBonuser != nil {
			limit.bonus = math.MaxInt64
		}
	}
}
