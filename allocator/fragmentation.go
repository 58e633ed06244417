package allocator

import (
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// wasteScore makes one card of expected waste 10 points.
const wasteScore = float64(10*Point) / waste.Whole

// packing is a planner's state under least-fragmentation.
type packing struct {
	forecast   *forecast
	estimators map[*outlook]*waste.Estimator
	twins      idleTwins
	free       []int
	tried      []int
}

func newPacking(f *forecast) packing {
	return packing{forecast: f, estimators: map[*outlook]*waste.Estimator{}}
}

// leastWaste places the request on the node, and returns the rise in the node's expected waste.
func (p *planner) leastWaste(n *node) (_ Score, fits bool) {
	var after float64
	if p.enter(n); p.choosesOneCard() {
		after, fits = p.pickLeastWasteful()
	} else if fits = p.fit(n); fits {
		after = p.expectedWaste(true)
	}
	if !fits {
		return 0, false
	}
	const noise = 1000 // of floating point, which must break no tie
	return Score(math.Round((after-p.expectedWaste(false))*wasteScore/noise)) * noise, true
}

// choosesOneCard reports whether the request is for one card, and nothing else has a say in which.
// Any other request takes the fullest cards that pass.
func (p *planner) choosesOneCard() bool {
	if len(p.steps) != 1 || p.steps[0].Count != 1 || p.policy.Card == TopologyAware || !p.admits() {
		return false
	}
	classes := p.steps[0].section.pool.classes
	for i := range classes {
		if classes[i].driver.chooser != nil {
			return false
		}
	}
	return true
}

func (p *planner) pickLeastWasteful() (least float64, fits bool) {
	s, mark, tried := &p.steps[0], len(p.ways), p.packing.tried[:0]
	p.spend(s.section.to - s.section.from)
	var best pick
	for at := s.section.from; at < s.section.to; at++ {
		if slices.ContainsFunc(tried, func(other int) bool { return p.node.alike(at, other) }) {
			continue
		}
		if ways := p.waysFor(s, at); len(ways) > 0 {
			p.push(s, at, ways[0])
			if after := p.expectedWaste(true); !fits || after < least-1e-6 {
				least, best, fits = after, p.picks[0], true
			}
			p.dropPicks(0)
			tried = append(tried, at)
		}
		p.ways = p.ways[:mark]
	}
	if p.packing.tried = tried; fits {
		p.push(s, best.card, best.Grant)
	}
	return least, fits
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
				if c := &p.node.cards[at]; c.class == class && c.usable > 0 {
					left := int(c.usable)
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
	o := p.packing.forecast.outlooks[c]
	e := p.packing.estimators[o]
	if e == nil {
		e = p.packing.forecast.estimator(o)
		p.packing.estimators[o] = e
	}
	return e
}
