package advice

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// shares is how finely several amounts are raised together, before each is raised alone.
const shares = 64

// highest bisects between a level that holds and one that does not, and returns one that holds while the next does not.
func highest(holds, fails int64, test func(int64) bool) int64 {
	for fails-holds > 1 {
		if middle := holds + (fails-holds)/2; test(middle) {
			holds = middle
		} else {
			fails = middle
		}
	}
	return holds
}

// tighten gives back to the request all that it can keep. The levers must make it fit.
func (s *search) tighten(set levers) levers {
	set = slices.Clone(set)
	if len(set.dials()) > 1 {
		// Raised one by one, the first amount would take all the room and leave the next a sliver.
		set = set.atShare(highest(0, shares, func(share int64) bool { return s.fits(set.atShare(share)) }))
	}
	// Backends are not monotonic, so a raised amount may let an earlier one rise again.
	for at, settled := 0, 0; settled < len(set); at = (at + 1) % len(set) {
		if settled++; set[at].dial != nil && s.raise(set, &set[at]) {
			settled = 1
		}
	}
	for i := range set {
		if set[i].Field == AvoidIDs || set[i].Field == AvoidModels {
			s.keepAvoiding(set, &set[i])
		}
	}
	return set
}

func (set levers) atShare(share int64) levers {
	set = slices.Clone(set)
	for i := range set {
		if l := &set[i]; l.dial != nil {
			l.level = max(l.level, l.dial.asked*share/shares)
		}
	}
	return set
}

// raise turns one of the set's dials up as far as fits, and reports whether it moved.
func (s *search) raise(set levers, l *lever) bool {
	start, fails := l.level, l.dial.asked+1
	fitsAt := func(level int64) bool {
		l.level = level
		return s.fits(set)
	}
	holds := start
	for _, mark := range slices.Concat([]int64{l.dial.asked}, l.dial.marks) {
		if mark <= holds || mark >= fails {
			continue
		}
		if fitsAt(mark) {
			holds = mark
		} else {
			fails = mark
		}
	}
	if holds+1 < fails && fitsAt(holds+1) {
		holds = highest(holds+1, fails, fitsAt)
	}
	l.level = holds
	return holds > start
}

// keepAvoiding puts back each entry of a list of what to avoid that is not in the way.
func (s *search) keepAvoiding(set levers, l *lever) {
	if a, fits := s.plan(s.world(set.relief()), set.apply(s.request)); fits && l.Field == AvoidIDs {
		l.Dropped = slices.DeleteFunc(slices.Clone(l.Dropped), func(id string) bool {
			return !slices.ContainsFunc(a.Grants, func(g allocator.Grant) bool { return g.DeviceID == id })
		})
	}
	for i := len(l.Dropped) - 1; i >= 0; i-- {
		all := l.Dropped
		if l.Dropped = slices.Concat(all[:i], all[i+1:]); !s.fits(set) {
			l.Dropped = all
		}
	}
}
