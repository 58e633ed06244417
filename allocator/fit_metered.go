package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/internal/effort"
)

// meter is nil unless the caller counts the work of its calls.
func (all contexts) meter() *effort.Meter {
	for _, ctx := range all {
		if ctx != nil && effort.Of(ctx) != nil {
			return effort.Of(ctx)
		}
	}
	return nil
}

// backtrack searches the node as far as its allowance goes, and the caller's meter.
func (f *fitter) backtrack() outcome {
	m := f.search.meter
	if m == nil {
		return f.try(f.steps, f.search.allowance)
	}
	if m.Backtracks <= 0 {
		return stopped
	}
	before := f.search.spent
	result := f.try(f.steps, int(min(int64(f.search.allowance), (m.Backtracks+1)/2)))
	m.Backtracks -= f.search.spent - before
	return result
}

// overfull rules a node out by counting memory in units of each step's size, since what is left of a card below one unit is lost.
// It pays for a metered caller, who bisects, and so keeps asking for just more than fits: the case that backtracking is slowest to settle.
func (f *fitter) overfull() bool {
	if f.search.meter == nil || len(f.steps) < 2 {
		return false
	}
	f.spend(len(f.steps) / 4)
	for i := range f.steps {
		s := &f.steps[i]
		unit := s.quote.leastHeld.MemoryMiB
		if unit > 0 && !slices.ContainsFunc(f.steps[:i], func(o step) bool { return o.section == s.section && o.quote.leastHeld.MemoryMiB == unit }) &&
			f.unitsLeft(s.section, unit) < 0 {
			return true
		}
	}
	return false
}

func (f *fitter) unitsLeft(of *section, unit int64) (left int64) {
	for at := of.from; at < of.to; at++ {
		if c := &f.node.cards[at]; c.open() {
			left += max(c.free.MemoryMiB, 0) / unit
		}
	}
	for i := range f.steps {
		if s := &f.steps[i]; s.section == of && s.container.Role != Init {
			left -= int64(s.Count) * (s.quote.leastHeld.MemoryMiB / unit)
		}
	}
	return left
}
