package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// admits runs the checks of the node as a whole.
func (f *fitter) admits() bool { return f.counts(f.steps) && f.checkHost() == reason.None }

// counts reports whether the node has enough cards for each of the steps, free or not.
func (f *fitter) counts(steps []step) bool {
	for i := range steps {
		if f.checkCount(&steps[i]) != reason.None {
			return false
		}
	}
	return true
}

// serve gives the first step its cards, and then the others. On failure the picks are as they were.
func (f *fitter) serve(steps []step) bool {
	if len(steps) == 0 {
		return f.search.found == nil || f.search.found()
	}
	s, mark := &steps[0], len(f.order)
	if f.seenBefore(s) {
		return false
	}
	passed, served := f.passing(s), false
	for len(passed) > 0 && !served && !f.search.stopped {
		group := passed
		if s.SameNUMA {
			group = f.firstNUMA(passed)
		}
		s.completed = false
		served = f.prefer(s, group) && f.take(steps, group, s.Count)
		passed = passed[len(group):]
	}
	f.order = f.order[:mark]
	return served
}

// take picks the cards that the first step still lacks, from order and in that order, and then serves the others.
func (f *fitter) take(steps []step, order []int, lacking int) bool {
	s := &steps[0]
	if lacking == 0 {
		s.completed = true
		return f.allowed(s) && f.serve(steps[1:])
	}
	mark, picked := len(f.ways), len(f.draft.picks)
	for i, at := range order {
		if !s.quote.instances && len(order)-i < lacking {
			break
		}
		if f.hasTwin(at, order[:i]) {
			continue
		}
		rest := order[i+1:]
		if f.node.cards[at].class.driver.Instances {
			rest = order[i:]
		}
		for _, way := range f.waysFor(s, at) {
			if f.push(s, at, way); !f.canAlign(steps, rest, lacking-1) {
				f.draft.cut(picked)
				continue
			}
			if !f.permutesEarlierTry(s) && f.take(steps, rest, lacking-1) {
				f.ways = f.ways[:mark]
				return true
			}
			f.draft.cut(picked)
			if !f.mayBacktrack(s) {
				f.ways = f.ways[:mark]
				return false
			}
		}
		f.ways = f.ways[:mark]
	}
	return false
}

// waysFor runs every check on the card, and pushes the ways in which it can serve the step on f.ways.
func (f *fitter) waysFor(s *step, at int) []Grant {
	v, mark := f.view(s, at), len(f.ways)
	if f.checkCard(s, at, v) == 0 {
		f.ways, _ = f.checkRule(f.ways, s, at, v)
	}
	if len(f.ways) > mark && f.checkOwn(s, at) != reason.None {
		f.ways = f.ways[:mark]
	}
	return f.ways[mark:]
}

func (f *fitter) passes(s *step, at int) bool {
	if !s.quote.ruled {
		return f.checkCard(s, at, f.view(s, at)) == 0 && f.checkOwn(s, at) == reason.None
	}
	mark := len(f.ways)
	ways := f.waysFor(s, at)
	f.ways = f.ways[:mark]
	return len(ways) > 0
}

// passing pushes the cards that pass every check on f.order, in the policy's order.
func (f *fitter) passing(s *step) []int {
	mark := len(f.order)
	for at := s.section.from; at < s.section.to; at++ {
		if f.passes(s, at) {
			f.order = append(f.order, at)
		}
	}
	f.spend(s.section.size())
	f.sortByPolicy(s, f.order[mark:])
	return f.order[mark:]
}

// firstNUMA moves the cards on the first card's NUMA node to the front, and returns them.
func (f *fitter) firstNUMA(cards []int) []int {
	numa, count := f.node.cards[cards[0]].device.NUMA, 0
	for i, at := range cards {
		if f.node.cards[at].device.NUMA == numa {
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
