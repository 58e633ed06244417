package allocator

import "github.com/accelfit/accelfit/allocator/internal/index"

// The bounds in this file let searches across nodes prune. None decides whether a request fits.

func (s *step) require(need *index.Need) {
	cards, asked := s.Count, s.quote.leastAsked
	if s.quote.instances {
		cards = 1
	}
	need.Require(s.quote.pool.scale, cards, asked.MemoryMiB, asked.Cores, s.exclusive)
}

func (f *fitter) copiesWithinQuota(copies int) int {
	for i := range f.steps {
		if s := &f.steps[i]; s.quota != nil {
			each := f.leastHeld(s.Kind)
			copies = timesWithin(copies, s.quota.memory.left(s.quota.used.MemoryMiB), each.MemoryMiB)
			copies = timesWithin(copies, s.quota.cores.left(s.quota.used.Cores), each.Cores)
		}
	}
	return copies
}

// timesWithin is how often each goes into room, up to most.
func timesWithin(most int, room, each int64) int {
	if each == 0 {
		return most
	}
	return int(max(min(int64(most), room/each), 0))
}

func (f *fitter) mostCopiesHere(wanted int) int {
	if !f.admits() {
		return 0
	}
	host, each := f.node.hostFree(), f.request.Host
	most := timesWithin(timesWithin(wanted, host.MilliCPU, each.MilliCPU), host.MemoryBytes, each.MemoryBytes)
	for i := range f.steps {
		s := &f.steps[i]
		room := make([]int, 0, 16)
		for at := s.section.from; at < s.section.to; at++ {
			room = append(room, f.timesOnCard(s, at, most*s.Count))
		}
		for most > 0 && !s.spreadsOver(room, most) {
			most--
		}
	}
	return most
}

// timesOnCard is how often the card alone can serve the step, up to most.
func (f *fitter) timesOnCard(s *step, at, most int) (times int) {
	if s.exclusive && !f.node.cards[at].class.driver.Instances {
		most = min(most, 1)
	}
	for ; times < most; times++ {
		f.spend(1 + times/4)
		ways, v := f.examineBuiltIn(s, at)
		if v.failed != 0 {
			break
		}
		f.push(s, at, ways[0])
	}
	f.draft.cut(0)
	return times
}

// spreadsOver reports whether the cards have room for the copies, each of which takes a card only once.
func (s *step) spreadsOver(room []int, copies int) bool {
	usable := 0
	for _, times := range room {
		if !s.quote.instances {
			times = min(times, copies)
		}
		usable += times
	}
	return usable >= copies*s.Count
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
	short := shortage{needed: s.Count}
	if s.quote.instances {
		short.needed = 1
	}
	for at := s.section.from; at < s.section.to; at++ {
		if f.checkCard(s, at, f.view(s, at)) != 0 {
			continue
		}
		c, asked := &crowded.cards[at], f.priceOf(s, at).Asked
		if s.exclusive || asked.Cores == 100 {
			asked = c.class.Capacity
		}
		short.cards = append(short.cards, lack{at, asked.Sub(c.free)})
	}
	return short
}
