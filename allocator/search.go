package allocator

import "slices"

// The steps of the search, counted in cards looked at. A decision shares
// decisionSteps among the nodes in view, within the bounds for one node.
const (
	decisionSteps  = 8_000_000
	leastNodeSteps = 1_600
	mostNodeSteps  = 400_000
)

// search bounds the backtracking on one node, and spares it branches that it has in effect seen.
type search struct {
	allowance int  // steps for each node
	left      int  // in this try
	deep      bool // this try may backtrack
	stopped   bool // it ran out of steps

	// spent never starts again from zero, so that a search across nodes can keep its own budget.
	spent int64
	// found, if set, is shown each complete assignment, and says whether to stop at it.
	found func() bool
	// named is set when cards that look alike may differ to someone, who selects them by ID.
	named bool

	seen   map[uint64]struct{}
	serial []uint64 // for each step, which call of serve is under way
}

func nodeAllowance(nodes int) int {
	return min(max(decisionSteps/max(nodes, 1), leastNodeSteps), mostNodeSteps)
}

// try serves the steps within a budget, on top of what is picked. With no budget it is greedy.
func (p *planner) try(steps []step, budget int) bool {
	s := &p.search
	s.left, s.deep, s.stopped = budget, budget > 0, false
	if s.deep {
		s.seen, s.serial = map[uint64]struct{}{}, make([]uint64, len(p.steps))
	}
	return p.serve(steps)
}

func (p *planner) spend(steps int) {
	p.search.left -= steps
	p.search.spent += int64(steps)
}

// mayBacktrack reports whether to try another card for the step. If the step never got all
// its cards, only a quota could make another choice do better.
func (p *planner) mayBacktrack(s *step) bool {
	if p.search.stopped || !s.completed && !s.quota.capped() {
		return false
	}
	p.spend(1 + len(p.picks)/8)
	p.search.stopped = p.search.left < 0
	return !p.search.stopped
}

// hopeless rules the node out without a search: the sums do not fit, or some step does not fit even alone.
func (p *planner) hopeless() bool {
	for i := range p.steps {
		s := &p.steps[i]
		var free Resources
		for at := s.section.from; at < s.section.to; at++ {
			if c := &p.node.cards[at]; c.open() {
				free = free.Add(c.free)
			}
		}
		least := p.leastHeld(s.Kind)
		if !s.quota.allows(least) || least.Slots > free.Slots || least.MemoryMiB > free.MemoryMiB {
			return true
		}
		fits := p.try(p.steps[i:i+1], 0)
		p.dropPicks(0)
		if !fits && !p.search.stopped {
			return true
		}
	}
	return false
}

// seenBefore reports whether the step has been tried, and so has failed, with the cards in a state like this one.
func (p *planner) seenBefore(s *step) bool {
	if !p.search.deep {
		return false
	}
	p.search.serial[s.number] = uint64(len(p.search.seen))
	return !p.search.visit(uint64(s.number) + p.state())
}

// state is equal for picks that leave the node's cards alike.
func (p *planner) state() (sum uint64) {
	for at := range p.node.cards {
		sum += scramble(p.signature(at))
	}
	return sum
}

// permutesEarlierTry reports whether the step has had these same instances before, picked in another order.
func (p *planner) permutesEarlierTry(s *step) bool {
	if !p.search.deep || !s.quote.instances {
		return false
	}
	state := scramble(p.search.serial[s.number])
	for i := len(p.picks) - 1; i >= 0 && p.picks[i].step == s; i-- {
		state += hashOf(uint64(p.picks[i].card), p.picks[i].hash())
	}
	return !p.search.visit(state)
}

func (s *search) visit(state uint64) (first bool) {
	_, seen := s.seen[state]
	s.seen[state] = struct{}{}
	return !seen
}

// hasTwin reports whether one of the cards that have been tried is as good as this one in every way.
func (p *planner) hasTwin(at int, tried []int) bool {
	if !p.search.deep || len(tried) == 0 {
		return false
	}
	p.spend(len(tried) / 4)
	own := p.signature(at)
	return slices.ContainsFunc(tried, func(other int) bool { return p.signature(other) == own })
}

// signature is equal for cards that no step can tell apart.
func (p *planner) signature(at int) uint64 {
	c := &p.node.cards[at]
	driver := c.class.driver
	sum := hashOf(uint64(at))
	if c.open() && driver.chooser == nil && (driver.placer == nil || c.idle()) && !p.search.named {
		sum = hashOf(hashText(c.class.Kind), uint64(c.rank), uint64(c.device.NUMA), c.free.hash())
	}
	for pick := range p.picksOn(at) {
		sum += pick.hash()
	}
	return sum
}

func (r *Request) selectsCards() bool {
	return slices.ContainsFunc(r.Containers, func(c Container) bool {
		for i := range c.Demands {
			if len(c.Demands[i].IDs)+len(c.Demands[i].AvoidIDs) > 0 {
				return true
			}
		}
		return false
	})
}

// hash leaves out which step made the pick, wherever later steps cannot tell.
func (p *pick) hash() uint64 {
	origin := uint64(p.Role)
	if p.Role == Init || p.Exclusive {
		origin = uint64(Sidecar) + 1 + uint64(p.step.number)
	}
	return hashOf(origin, p.hashShape())
}

func (g *Grant) hashShape() uint64 {
	return hashOf(g.Resources.hash(), uint64(g.Placement.Mask()), hashText(g.Profile))
}

func (r Resources) hash() uint64 {
	return hashOf(uint64(r.Slots), uint64(r.MemoryMiB), uint64(r.Cores))
}
