package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// fit gives every step its cards on the node, and leaves them in p.picks.
// The greedy answer is the first branch of the search, so a pod that greedy can place costs no more than that.
func (p *planner) fit(n *node) bool {
	if p.enter(n); !p.admits() {
		return false
	}
	if p.try(p.steps, 0) {
		return true
	}
	if !p.search.stopped {
		return false // there was no other branch
	}
	if p.hopeless() {
		p.search.stopped = false
		return false
	}
	return p.try(p.steps, p.search.allowance)
}

// admits runs the checks of the node as a whole.
func (p *planner) admits() bool {
	for i := range p.steps {
		if p.checkCount(&p.steps[i]) != reason.None {
			return false
		}
	}
	return p.checkHost() == reason.None
}

// serve gives the first step its cards, and then the others. On failure the picks are as they were.
func (p *planner) serve(steps []step) bool {
	if len(steps) == 0 {
		return p.search.found == nil || p.search.found()
	}
	s, mark := &steps[0], len(p.order)
	if p.seenBefore(s) {
		return false
	}
	passed, served := p.passing(s), false
	for len(passed) > 0 && !served && !p.search.stopped {
		group := passed
		if s.SameNUMA {
			group = p.firstNUMA(passed)
		}
		s.completed = false
		served = p.prefer(s, group) && p.take(steps, group, s.Count)
		passed = passed[len(group):]
	}
	p.order = p.order[:mark]
	return served
}

// take picks the cards that the first step still lacks, from order and in that order, and then serves the others.
func (p *planner) take(steps []step, order []int, lacking int) bool {
	s := &steps[0]
	if lacking == 0 {
		s.completed = true
		return p.allowed(s) && p.serve(steps[1:])
	}
	mark, picked := len(p.ways), len(p.picks)
	for i, at := range order {
		if !s.quote.instances && len(order)-i < lacking {
			break
		}
		if p.hasTwin(at, order[:i]) {
			continue
		}
		rest := order[i+1:]
		if p.node.cards[at].class.driver.Instances {
			rest = order[i:]
		}
		for _, way := range p.waysFor(s, at) {
			p.push(s, at, way)
			if !p.permutesEarlierTry(s) && p.take(steps, rest, lacking-1) {
				p.ways = p.ways[:mark]
				return true
			}
			p.dropPicks(picked)
			if !p.mayBacktrack(s) {
				p.ways = p.ways[:mark]
				return false
			}
		}
		p.ways = p.ways[:mark]
	}
	return false
}

// waysFor runs every check on the card, and pushes the ways in which it can serve the step on p.ways.
func (p *planner) waysFor(s *step, at int) []Grant {
	v, mark := p.view(s, at), len(p.ways)
	if p.checkCard(s, at, v) == 0 {
		p.ways, _ = p.checkRule(p.ways, s, at, v)
	}
	return p.ways[mark:]
}

func (p *planner) passes(s *step, at int) bool {
	if !s.quote.ruled {
		return p.checkCard(s, at, p.view(s, at)) == 0
	}
	mark := len(p.ways)
	ways := p.waysFor(s, at)
	p.ways = p.ways[:mark]
	return len(ways) > 0
}

// passing pushes the cards that pass every check on p.order, in the policy's order.
func (p *planner) passing(s *step) []int {
	mark := len(p.order)
	for at := s.section.from; at < s.section.to; at++ {
		if p.passes(s, at) {
			p.order = append(p.order, at)
		}
	}
	p.spend(s.section.to - s.section.from)
	p.sortByPolicy(s, p.order[mark:])
	return p.order[mark:]
}

// firstNUMA moves the cards on the first card's NUMA node to the front, and returns them.
func (p *planner) firstNUMA(cards []int) []int {
	numa, count := p.node.cards[cards[0]].device.NUMA, 0
	for i, at := range cards {
		if p.node.cards[at].device.NUMA == numa {
			moveBack(cards, i, count)
			count++
		}
	}
	return slices.Clip(cards[:count])
}

// moveBack moves an item to an earlier place, and keeps the others in order.
func moveBack(items []int, from, to int) {
	item := items[from]
	copy(items[to+1:from+1], items[to:from])
	items[to] = item
}
