package allocator

import (
	"math"
	"slices"

	"github.com/accelfit/accelfit/internal/waste"
)

// wasteScore makes one card of expected waste 10 points.
const wasteScore = float64(10*Point) / waste.Whole

// packing is a planner's state under least-fragmentation.
type packing struct {
	forecast   *forecast
	estimators map[*class]*waste.Estimator
	twins      idleTwins
	free       []int
	tried      []int
}

func (p *planner) loadForecast(f *forecast) {
	p.packing.forecast, p.packing.estimators, p.packing.twins = f, map[*class]*waste.Estimator{}, idleTwins{}
}

// leastWaste returns the rise in the node's expected waste under the picks.
// For a request of one card, it first moves the pick to the card where that is least.
func (p *planner) leastWaste() Score {
	least := p.expectedWaste(true)
	if len(p.picks) == 1 && p.policy.Card != TopologyAware && p.node.cards[p.picks[0].card].class.driver.chooser == nil {
		s, best, mark := &p.steps[0], p.picks[0], len(p.ways)
		p.dropPicks(0)
		tried := append(p.packing.tried[:0], best.card)
		for at := s.section.from; at < s.section.to; at++ {
			if p.node.cards[at].class.driver.chooser != nil || slices.ContainsFunc(tried, func(other int) bool { return p.node.alike(at, other) }) {
				continue
			}
			if ways := p.waysFor(s, at); len(ways) > 0 {
				p.push(s, at, ways[0])
				if after := p.expectedWaste(true); after < least-1e-6 {
					least, best = after, p.picks[0]
				}
				p.dropPicks(0)
				tried = append(tried, at)
			}
			p.ways = p.ways[:mark]
		}
		p.packing.tried = tried
		p.push(s, best.card, best.Grant)
	}
	return Score(math.Round((least-p.expectedWaste(false))*wasteScore/1e3)) * 1e3 // so that rounding breaks no tie
}

func (n *node) alike(a, b int) bool {
	return n.cards[a].rank == n.cards[b].rank && n.cards[a].free == n.cards[b].free
}

// expectedWaste is the node's, either as it is or with the request on it.
func (p *planner) expectedWaste(placed bool) (sum float64) {
	host := p.node.hostFree()
	if placed {
		host = p.node.hostFreeAfter(p.request.Host)
	}
	for _, s := range p.node.sections {
		for rank := range s.pool.classes {
			class := &s.pool.classes[rank]
			free, used := p.packing.free[:0], 0
			for at := s.from; at < s.to; at++ {
				if c := &p.node.cards[at]; c.class == class && c.open() {
					left := class.thousandths(c.free)
					if placed && p.top[at] != 0 {
						after := p.leftAfterPicks(at)
						used, left = used+left-after, after
					}
					free = append(free, left)
				}
			}
			p.packing.free = free
			e := p.estimator(class)
			sum += e.Node(free, host.MilliCPU, host.MemoryBytes) + e.Toll(used)
		}
	}
	return sum
}

func (p *planner) leftAfterPicks(at int) int {
	c := &p.node.cards[at]
	var sum footprint
	for pick := range p.picksOn(at) {
		if pick.Exclusive {
			return 0
		}
		sum.add(pick.Role, pick.Container, pick.Resources)
	}
	return c.class.thousandths(c.free.Sub(sum.total()))
}

func (p *planner) estimator(c *class) *waste.Estimator {
	e := p.packing.estimators[c]
	if e == nil {
		e = p.packing.forecast.estimator(c)
		p.packing.estimators[c] = e
	}
	return e
}
