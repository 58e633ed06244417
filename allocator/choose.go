package allocator

import (
	"cmp"
	"slices"
)

type rankedCard struct {
	score Score
	at    int
}

// sortByPolicy orders cards by how full each would be with the demand added.
func (p *planner) sortByPolicy(s *step, cards []int) {
	if len(cards) < 2 {
		return
	}
	sign := Score(1)
	if p.policy.Card == BinpackCards || p.policy.Node == LeastFragmentation {
		sign = -1
	}
	p.ranked = p.ranked[:0]
	for _, at := range cards {
		c := &p.node.cards[at]
		used := c.class.Capacity.Sub(p.view(s, at).free).Add(s.quote.prices[c.rank].Asked)
		p.ranked = append(p.ranked, rankedCard{sign * fullness(used, c.class.Capacity), at})
	}
	slices.SortFunc(p.ranked, func(a, b rankedCard) int {
		if a.score != b.score {
			return cmp.Compare(a.score, b.score)
		}
		return a.at - b.at
	})
	for i, r := range p.ranked {
		cards[i] = r.at
	}
}

// prefer moves the set that the backend or the links favour to the front. It is false if no set will do.
func (p *planner) prefer(s *step, cards []int) bool {
	if len(cards) < s.Count {
		return s.quote.instances
	}
	var favoured []int
	if chooser := p.chooserOf(cards); chooser != nil {
		if favoured = p.choose(chooser, s, cards); len(favoured) != s.Count {
			return false
		}
	} else if p.policy.Card == TopologyAware && p.node.Links.Len() > 0 {
		favoured = p.bestLinked(cards, s.Count)
	}
	front := 0
	for _, at := range favoured {
		if i := slices.Index(cards[front:], at); i >= 0 {
			moveBack(cards, front+i, front)
			front++
		}
	}
	return true
}

// chooserOf returns the Chooser that serves all the cards, if there is one.
func (p *planner) chooserOf(cards []int) Chooser {
	driver := p.node.cards[cards[0]].class.driver
	if driver.chooser == nil || driver.Instances ||
		slices.ContainsFunc(cards, func(at int) bool { return p.node.cards[at].class.driver != driver }) {
		return nil
	}
	return driver.chooser
}

func (p *planner) choose(chooser Chooser, s *step, cards []int) []int {
	p.cards = p.cards[:0]
	for at := s.section.from; at < s.section.to; at++ {
		p.cards = append(p.cards, p.card(s, at))
	}
	p.spend(len(p.cards))
	return shifted(chooser.Choose(*s.Demand, p.cards, shifted(cards, -s.section.from)), s.section.from)
}

func shifted(cards []int, by int) []int {
	moved := make([]int, len(cards))
	for i, at := range cards {
		moved[i] = at + by
	}
	return moved
}

func (p *planner) bestLinked(cards []int, count int) []int {
	positions := make([]int, len(cards))
	for i, at := range cards {
		positions[i] = int(p.node.cards[at].position)
	}
	p.spend(len(cards) * len(cards) * count)
	best := p.node.Links.Best(positions, count)
	for i, position := range best {
		best[i] = cards[slices.Index(positions, position)]
	}
	return best
}

// allowed asks the backend whether the step's cards, which are the last picks, go together.
func (p *planner) allowed(s *step) bool {
	picks := p.picks[len(p.picks)-s.Count:]
	if p.node.cards[picks[0].card].class.driver.chooser == nil {
		return true
	}
	cards := make([]int, len(picks))
	for i := range picks {
		cards[i] = picks[i].card
	}
	chooser := p.chooserOf(cards)
	if chooser == nil {
		return true
	}
	// The backend is shown the cards as they were before the step took them.
	for i := range picks {
		p.top[picks[i].card] = picks[i].below
	}
	chosen := p.choose(chooser, s, cards)
	for i := range picks {
		p.top[picks[i].card] = int32(len(p.picks) - len(picks) + i + 1)
	}
	return len(chosen) == s.Count
}

// bonus is what the backends give the node for the picks, which must be complete.
func (p *planner) bonus() (total Score) {
	picks := p.picks
	for i := range p.steps {
		s := &p.steps[i]
		own := picks[:s.Count]
		picks = picks[s.Count:]
		driver := p.node.cards[own[0].card].class.driver
		if driver.bonuser == nil {
			continue
		}
		var most Score
		p.cards = p.cards[:0]
		for j := range own {
			if c := &p.node.cards[own[j].card]; c.class.driver == driver {
				most, p.cards = max(most, s.quote.prices[c.rank].MaxBonus), append(p.cards, p.node.card(own[j].card))
			}
		}
		if most > 0 && len(p.cards) == s.Count {
			total += min(max(driver.bonuser.Bonus(*s.Demand, p.cards), 0), most)
		}
	}
	return total
}
