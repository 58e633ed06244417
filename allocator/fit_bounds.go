package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/allocator/internal/index"
)

// The bounds in this file let searches across nodes prune. None decides whether a request fits.

// fewestCards is how many cards must pass for the step to be served.
func (s *step) fewestCards() int {
	if s.quote.instances {
		return 1
	}
	return s.Count
}

func (s *step) require(need *index.Need) {
	scale, asked := s.quote.pool.scale, s.quote.leastAsked
	need.Require(scale, s.fewestCards(), asked.MemoryMiB, asked.Cores, s.exclusive)
	if s.quote.instances && s.Count > 1 {
		// A card's later instances find what its earlier ones hold gone, which may be less than they asked.
		need.Require(scale, s.Count, min(asked.MemoryMiB, s.quote.leastHeld.MemoryMiB), asked.Cores, s.exclusive)
	}
}

func (f *fitter) copiesWithinQuota(copies int) int {
	for i := range f.steps {
		if s := &f.steps[i]; s.quota != nil {
			copies = s.quota.times(copies, f.leastHeld(s.Kind))
		}
	}
	return copies
}

// timesWithin is how often each goes into room, up to most.
func timesWithin(most int, room, each int64) int {
	if each <= 0 {
		return most
	}
	return int(max(min(int64(most), room/each), 0))
}

func (f *fitter) mostCopiesHere(wanted int) int {
	if !f.admits() {
		return 0
	}
	most := f.node.timesOnHost(wanted, f.request.Host)
	for i := range f.steps {
		s := &f.steps[i]
		room := make([]int, 0, 16)
		for at := s.section.from; at < s.section.to; at++ {
			room = append(room, f.timesOnCard(s, at, most*s.Count))
		}
		most = mostSpread(room, most, s.Count, s.quote.instances)
	}
	return most
}

// timesOnCard is how often the card alone can serve the step, up to most.
func (f *fitter) timesOnCard(s *step, at, most int) (times int) {
	c, asked := &f.node.cards[at], f.priceOf(s, at).Asked
	if (s.exclusive || asked.Cores == c.class.allCores) && !c.class.driver.Instances {
		most = min(most, 1)
	}
	if !s.quote.ruled {
		if f.checkCard(s, at, f.view(s, at)) != 0 {
			return 0
		}
		return c.free.timesOver(most, asked)
	}
	for ; times < most; times++ {
		f.spend(1 + times/4)
		var v verdict
		ways := f.examineBuiltIn(s, at, &v)
		if v.failed != 0 {
			break
		}
		f.push(s, at, ways[0])
	}
	f.draft.cut(0)
	return times
}

// mostSpread is how many copies, up to most, the cards have room for. Each takes count cards, and a card only once unless it gives instances.
func mostSpread(room []int, most, count int, instances bool) int {
	for {
		usable := 0
		for _, times := range room {
			if !instances {
				times = min(times, most)
			}
			usable += times
		}
		if usable >= most*count {
			return most
		}
		most = usable / count
	}
}

func (r Resources) timesOver(most int, each Resources) int {
	return timesWithin(timesWithin(timesWithin(most, r.Slots, each.Slots), r.MemoryMiB, each.MemoryMiB), r.Cores, each.Cores)
}

func (n *node) timesOnHost(most int, each Host) int {
	free := n.hostFree()
	return timesWithin(timesWithin(most, free.MilliCPU, each.MilliCPU), free.MemoryBytes, each.MemoryBytes)
}

// floor is the least that each of several requests takes of one node: so much of the host, and of so many cards of one kind.
type floor struct {
	host      Host
	section   *section // nil if they have no kind in common
	cards     int
	each      Resources
	instances bool
}

func (a floor) lowered(b floor) floor {
	host := Host{min(a.host.MilliCPU, b.host.MilliCPU), min(a.host.MemoryBytes, b.host.MemoryBytes)}
	if a.section == nil || b.section == nil || a.section.pool != b.section.pool {
		return floor{host: host}
	}
	return floor{host, a.section, min(a.cards, b.cards), a.each.least(b.each), a.instances || b.instances}
}

// times is an upper bound, up to most, on how many of the requests the node can hold together.
func (a floor) times(n *node, most int) int {
	if most = n.timesOnHost(most, a.host); a.section == nil {
		return most
	}
	room := make([]int, 0, 16)
	for at := a.section.from; at < a.section.to; at++ {
		if c := &n.cards[at]; c.open() {
			room = append(room, c.free.timesOver(most*a.cards, a.each))
		}
	}
	return mostSpread(room, most, a.cards, a.instances)
}

// floorOf is that of the step alone.
func (f *fitter) floorOf(s *step) floor {
	each := s.quote.leastHeld.least(s.quote.leastAsked)
	return floor{f.request.Host, s.section, s.Count, each, s.quote.instances}
}

// cardsToClear is how many cards must lose a holder before the step can be served. It is false if that would not do.
func (f *fitter) cardsToClear(s *step) (int, bool) {
	const lasting = failsHealth | failsCordon | failsType | failsID | failsClass
	needed, possible, passing := s.fewestCards(), 0, 0
	for at := s.section.from; at < s.section.to; at++ {
		failed := f.checkCard(s, at, f.view(s, at))
		possible, passing = possible+int(hash.Bit(failed&lasting == 0)), passing+int(hash.Bit(failed&^failsQuota == 0))
	}
	if f.claimsBoards(s) { // one eviction may free every card of a board
		return min(needed-passing, 1), possible >= needed
	}
	return needed - passing, possible >= needed
}

// shortage is what must be freed for one demand: all that is lacking on so many of the cards.
type shortage struct {
	needed int
	cards  []lack
}

type lack struct {
	at int
	Resources
}

// shortageOf covers the cards that pass the step's checks on the node being tried.
func (f *fitter) shortageOf(s *step, crowded *node) shortage {
	short := shortage{needed: s.fewestCards()}
	for at := s.section.from; at < s.section.to; at++ {
		if f.checkCard(s, at, f.view(s, at)) != 0 {
			continue
		}
		c, asked := &crowded.cards[at], f.priceOf(s, at).Asked
		if s.exclusive || asked.Cores == c.class.allCores {
			asked = c.class.Capacity
		} else if asked.Cores == 0 && c.class.driver.YieldsCores {
			asked.Cores = min(c.free.Cores, 0)
		}
		short.cards = append(short.cards, lack{at, asked.Sub(c.free)})
	}
	return short
}

// claimsBoards reports whether the step wants the other cards of a board idle too.
func (f *fitter) claimsBoards(s *step) bool {
	return s.exclusive && slices.ContainsFunc(f.node.cards[s.section.from:s.section.to], func(c card) bool { return c.device.Board != "" })
}
