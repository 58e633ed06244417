package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/internal/effort"
)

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

	meter *effort.Meter
	// spent never starts again from zero.
	spent int64
	// found, if set, is shown each complete assignment, and says whether to stop at it.
	found func() bool
	// named is set when cards that look alike may differ to someone: a demand that selects by ID, or a caller's check.
	named bool
	// unaligned is set while a tally looks for a cause other than alignment.
	unaligned bool

	seen   map[uint64]struct{}
	serial []uint64 // for each step, which call of serve is under way
}

func nodeAllowance(nodes int) int {
	return min(max(decisionSteps/max(nodes, 1), leastNodeSteps), mostNodeSteps)
}

// try serves the steps within a budget, on top of what is picked. With no budget it is greedy.
func (f *fitter) try(steps []step, budget int) outcome {
	s := &f.search
	s.left, s.deep, s.stopped = budget, budget > 0, false
	if s.deep {
		s.seen, s.serial = map[uint64]struct{}{}, make([]uint64, len(f.steps))
	}
	switch {
	case f.serve(steps):
		return fitted
	case s.stopped:
		return stopped
	default:
		return refused
	}
}

func (f *fitter) spend(steps int) {
	f.search.left -= steps
	f.search.spent += int64(steps)
}

// tangled reports whether one of the step's picks can cost it a later one that another pick would have left.
func (f *fitter) tangled(s *step) bool {
	return s.quota != nil || f.aligns(s) || len(f.ownChecks) > 0 && s.quote.instances
}

// mayBacktrack reports whether to try another card for the step.
func (f *fitter) mayBacktrack(s *step) bool {
	if f.search.stopped || !s.completed && !f.tangled(s) {
		return false
	}
	f.spend(1 + len(f.draft.picks)/8)
	f.search.stopped = f.search.left < 0
	return !f.search.stopped
}

// hopeless rules the node out without a search: the sums do not fit, or some step does not fit even alone.
func (f *fitter) hopeless() bool {
	for i := range f.steps {
		s := &f.steps[i]
		var free Resources
		for at := s.section.from; at < s.section.to; at++ {
			if c := &f.node.cards[at]; c.open() {
				free = free.Add(c.free)
			}
		}
		least := f.leastHeld(s.Kind)
		if s.quota != nil && !s.quota.allows(least) || least.Slots > free.Slots || least.MemoryMiB > free.MemoryMiB {
			return true
		}
		alone := f.try(f.steps[i:i+1], 0)
		f.draft.cut(0)
		if alone == refused {
			return true
		}
	}
	return false
}

// seenBefore reports whether the step has been tried, and so has failed, with the cards in a state like this one.
func (f *fitter) seenBefore(s *step) bool {
	if !f.search.deep {
		return false
	}
	f.search.serial[s.number] = uint64(len(f.search.seen))
	return !f.search.visit(uint64(s.number) + f.state())
}

// state is equal for picks that leave the node's cards alike.
func (f *fitter) state() (sum uint64) {
	for at := range f.node.cards {
		sum += hash.Scramble(f.signature(at))
	}
	return sum
}

// permutesEarlierTry reports whether the step has had these same instances before, picked in another order.
func (f *fitter) permutesEarlierTry(s *step) bool {
	if !f.search.deep || !s.quote.instances {
		return false
	}
	state := hash.Scramble(f.search.serial[s.number])
	for i := len(f.draft.picks) - 1; i >= 0 && f.draft.picks[i].step == s; i-- {
		state += hash.Of(uint64(f.draft.picks[i].card), f.draft.picks[i].hash())
	}
	return !f.search.visit(state)
}

func (s *search) visit(state uint64) (first bool) {
	_, seen := s.seen[state]
	s.seen[state] = struct{}{}
	return !seen
}

// hasTwin reports whether one of the cards that have been tried is as good as this one in every way.
func (f *fitter) hasTwin(at int, tried []int) bool {
	if !f.search.deep || len(tried) == 0 {
		return false
	}
	f.spend(len(tried) / 4)
	own := f.signature(at)
	return slices.ContainsFunc(tried, func(other int) bool { return f.signature(other) == own })
}

// signature is equal for cards that no step can tell apart.
func (f *fitter) signature(at int) uint64 {
	c := &f.node.cards[at]
	driver := c.class.driver
	sum := hash.Of(uint64(at))
	if c.open() && driver.chooser == nil && (driver.placer == nil || c.idle()) && c.device.Board == "" && !f.search.named {
		sum = hash.Of(hash.Text(c.class.Kind), uint64(c.rank), c.device.place(), c.free.hash())
	}
	for pick := range f.draft.on(at) {
		sum += pick.hash()
	}
	return sum
}

// hash leaves out which step made the pick, wherever later steps cannot tell.
func (p *pick) hash() uint64 {
	origin := uint64(p.Role)
	if p.step.distinct {
		origin = uint64(Sidecar) + 1 + uint64(p.step.number)
	}
	return hash.Of(origin, p.hashShape())
}

func (g *Grant) hashShape() uint64 {
	return hash.Of(g.Resources.hash(), uint64(g.Placement.Mask()), hash.Text(g.Profile))
}

func (r Resources) hash() uint64 {
	return hash.Of(uint64(r.Slots), uint64(r.MemoryMiB), uint64(r.Cores))
}
