package metax

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/internal/group"
)

const (
	// lossless is the points of a node whose table has no loss, and maxFigure the most that a table may state.
	lossless, maxFigure = 2000, 1_000_000
	// rank outweighs any node's score.
	rank = 1000 * allocator.Point
	// linkedPair is the ranks for each link between two of a workload's cards.
	linkedPair = 10
)

// Choose gives online work the quietest card, and unclassed work that takes all the cores the tightest zone.
func (backend) Choose(d allocator.Demand, cards []allocator.Card, passed []int) []int {
	switch q, _ := parse(d.Quality); {
	case q.class == Online:
		return []int{slices.MinFunc(passed, func(a, b int) int { return loadOf(&cards[a]).compare(loadOf(&cards[b])) })}
	case q.class == "" && d.Cores == 100:
		zone := func(at int) int { return specOf(&cards[at]).Zone }
		zones := slices.DeleteFunc(group.By(passed, zone), func(members []int) bool { return zone(members[0]) <= 0 })
		if chosen := group.One(d.Count, zones, group.Tightest); chosen != nil {
			return chosen
		}
		slices.SortStableFunc(zones, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
		unlinked := slices.DeleteFunc(slices.Clone(passed), func(at int) bool { return zone(at) > 0 })
		return append(slices.Concat(zones...), unlinked...)[:d.Count]
	default:
		return passed[:d.Count]
	}
}

// load counts a card's holders by class. Suspended is set where online work would be the first to stop the offline.
type load struct{ suspended, online, offline int }

func loadOf(card *allocator.Card) (l load) {
	for _, g := range card.Grants() {
		switch held, _ := parse(g.Profile); held.class {
		case Online:
			l.online++
		case Offline:
			l.offline++
		}
	}
	if l.online == 0 {
		l.suspended = l.offline
	}
	return l
}

func (l load) compare(other load) int {
	return cmp.Or(cmp.Compare(l.suspended, other.suspended), cmp.Compare(l.online, other.online), cmp.Compare(l.offline, other.offline))
}

func (l load) ranks() int {
	if l.suspended > 0 {
		return -100 * l.suspended
	}
	return -20*l.online - 2*l.offline
}

// NodeBonus rates whole cards by the node's tables, and ranks shared ones by their load or their links.
func (backend) NodeBonus(policy allocator.NodePolicy, cards []allocator.Card, choices []allocator.Choice) allocator.Score {
	taken, online, linked := map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, choice := range choices {
		q, _ := parse(choice.Demand.Quality)
		for _, at := range choice.Cards {
			if taken[at] = true; q.class == Online {
				online[at] = true
			} else if q.linked && choice.Demand.Cores == 100 {
				linked[at] = true
			}
		}
	}
	if first := &cards[choices[0].Cards[0]]; first.Kind == Whole {
		return specOf(first).rating(policy, len(taken))
	}
	ranks := 0
	for at := range online {
		ranks += loadOf(&cards[at]).ranks()
	}
	for at := range linked {
		for other := range cards {
			switch zone := specOf(&cards[at]).Zone; {
			case zone <= 0 || zone != specOf(&cards[other]).Zone:
			case linked[other] && other < at:
				ranks += linkedPair
			case !linked[other] && cards[other].Used.Slots == 0:
				ranks--
			}
		}
	}
	return allocator.Score(ranks) * rank
}

// mostLinked gives each card half of a link to every other that a node could have.
func mostLinked(cards int) allocator.Score { return allocator.Score(cards) * 128 * linkedPair * rank }

func (s Spec) rating(policy allocator.NodePolicy, cards int) allocator.Score {
	if policy == allocator.SpreadNodes {
		return allocator.Score(s.Scores[cards]) * allocator.Point
	}
	if loss, rated := s.Losses[cards]; rated {
		return allocator.Score(lossless-loss) * allocator.Point
	}
	return 0
}

func (s Spec) bestRating() (best allocator.Score) {
	for cards := range s.Losses {
		best = max(best, s.rating(allocator.BinpackNodes, cards))
	}
	for cards := range s.Scores {
		best = max(best, s.rating(allocator.SpreadNodes, cards))
	}
	return best
}
