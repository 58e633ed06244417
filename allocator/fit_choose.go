package allocator

import (
	"slices"
)

type rankedCard struct {
	own   int64 // the caller's score
	score Score
	at    int
}

func (a *rankedCard) before(b *rankedCard) bool {
	if a.own != b.own {
		return a.own > b.own
	}
	return a.score < b.score || a.score == b.score && a.at < b.at
}

// sortRanked sorts by insertion, which for a node's few cards takes a third of the time of slices.SortFunc.
func sortRanked(cards []rankedCard) {
	for i := 1; i < len(cards); i++ {
		next, to := cards[i], i
		for ; to > 0 && next.before(&cards[to-1]); to-- {
			cards[to] = cards[to-1]
		}
		cards[to] = next
	}
}

// sortByPolicy orders cards by the caller's score, and then by how full each would be with the demand added.
func (f *fitter) sortByPolicy(s *step, cards []int) {
	if len(cards) < 2 {
		return
	}
	sign := Score(1)
	if f.fullestFirst {
		sign = -1
	}
	f.ranked = f.ranked[:0]
	for _, at := range cards {
		c := &f.node.cards[at]
		used := c.class.Capacity.Sub(f.view(s, at).free).Add(f.priceOf(s, at).Asked)
		f.ranked = append(f.ranked, rankedCard{f.ownScore(s, at), sign * fullness(used, c.class.Capacity), at})
	}
	sortRanked(f.ranked)
	for i, r := range f.ranked {
		cards[i] = r.at
	}
}

func (f *fitter) ownScore(s *step, at int) (sum int64) {
	for _, score := range f.ownScores {
		sum += score(*f.request, f.card(s, at))
	}
	return sum
}

// prefer moves the set that the backend or the links favour to the front. It is false if no set will do.
func (f *fitter) prefer(s *step, cards []int) bool {
	if len(cards) < s.Count {
		return s.quote.instances
	}
	var favoured []int
	if chooser := f.chooserOf(cards); chooser != nil {
		favoured = f.choose(chooser, s, cards)
		if len(favoured) != s.Count {
			return false
		}
	} else if f.byLinks && f.node.Links.Len() > 0 {
		favoured = f.bestLinked(cards, s.Count)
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
func (f *fitter) chooserOf(cards []int) Chooser {
	driver := f.node.cards[cards[0]].class.driver
	if driver.chooser == nil || driver.Instances ||
		slices.ContainsFunc(cards, func(at int) bool { return f.node.cards[at].class.driver != driver }) {
		return nil
	}
	return driver.chooser
}

func (f *fitter) choose(chooser Chooser, s *step, cards []int) []int {
	f.cards = f.cards[:0]
	for at := s.section.from; at < s.section.to; at++ {
		f.cards = append(f.cards, f.card(s, at))
	}
	f.spend(len(f.cards))
	return shifted(chooser.Choose(*s.Demand, f.cards, shifted(cards, -s.section.from)), s.section.from)
}

func shifted(cards []int, by int) []int {
	moved := make([]int, len(cards))
	for i, at := range cards {
		moved[i] = at + by
	}
	return moved
}

func (f *fitter) bestLinked(cards []int, count int) []int {
	positions := make([]int, len(cards))
	for i, at := range cards {
		positions[i] = int(f.node.cards[at].position)
	}
	f.spend(len(cards) * len(cards) * count)
	best := f.node.Links.Best(positions, count)
	for i, position := range best {
		best[i] = cards[slices.Index(positions, position)]
	}
	return best
}

// allowed asks the backend whether the step's cards, which are the last picks, go together.
func (f *fitter) allowed(s *step) bool {
	picks := f.draft.picks[len(f.draft.picks)-s.Count:]
	if f.node.cards[picks[0].card].class.driver.chooser == nil {
		return true
	}
	cards := make([]int, len(picks))
	for i := range picks {
		cards[i] = picks[i].card
	}
	chooser := f.chooserOf(cards)
	if chooser == nil {
		return true
	}
	// The backend is shown the cards as they were before the step took them.
	var chosen []int
	f.draft.hiding(len(picks), func() { chosen = f.choose(chooser, s, cards) })
	return len(chosen) == s.Count
}

// choosesOneCard reports whether the request is for one card, and nothing else has a say in which.
func (f *fitter) choosesOneCard() bool {
	if len(f.steps) != 1 || f.byLinks || len(f.ownScores) > 0 || !f.admits() {
		return false
	}
	s := &f.steps[0]
	return s.Count == 1 && !s.quote.grouped && !f.aligns(s)
}

// pickCheapest tries one of each set of cards that are alike.
func (f *fitter) pickCheapest(cost func() float64) (least float64, result outcome) {
	const noise = 1e-6 // of floating point, which must break no tie
	s, mark, tried := &f.steps[0], len(f.ways), make([]int, 0, 16)
	f.spend(s.section.size())
	var best pick
	for at := s.section.from; at < s.section.to; at++ {
		if slices.ContainsFunc(tried, func(other int) bool { return f.node.alike(at, other) }) {
			continue
		}
		if ways := f.waysFor(s, at); len(ways) > 0 {
			f.push(s, at, ways[0])
			if own := cost(); result != fitted || own < least-noise {
				least, best, result = own, f.draft.picks[0], fitted
			}
			f.draft.cut(0)
			tried = append(tried, at)
		}
		f.ways = f.ways[:mark]
	}
	if result == fitted {
		f.draft.add(best)
	}
	return least, result
}
