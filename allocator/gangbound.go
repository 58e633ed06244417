package allocator

import (
	"reflect"

	"github.com/accelfit/accelfit/reason"
)

// asksAs reports whether two requests differ in nothing that decides whether they fit.
func (r *Request) asksAs(other *Request) bool {
	return r.Host == other.Host && r.Policy == other.Policy && reflect.DeepEqual(r.Containers, other.Containers)
}

// mostThatFit is an upper bound on the members that fit the domain together, exact for the usual gang of like members.
func (s *gangSearch) mostThatFit() (most int) {
	for rest := s.members; len(rest) > 0; {
		alike := 1
		for alike < len(rest) && rest[alike].repeats {
			alike++
		}
		if s.left <= 0 {
			return most + len(rest)
		}
		p := s.begin(&rest[0])
		most, rest = most+p.mostCopies(alike), rest[alike:]
		s.left -= int64(p.scope.size()) + p.search.spent/4
		s.engine.end(p)
	}
	return most
}

// mostCopies is an upper bound, up to wanted, on the copies of the request that fit the nodes in scope together.
func (p *planner) mostCopies(wanted int) int {
	copies, byQuota := 0, int64(0)
	for _, n := range p.scope.nodes() {
		if here := p.mostCopiesOn(n, wanted); here > 0 {
			copies, byQuota = copies+here, max(byQuota, p.copiesWithinQuota(int64(wanted)))
		}
		if copies >= wanted && byQuota == int64(wanted) {
			break
		}
	}
	return min(copies, int(byQuota))
}

func (p *planner) copiesWithinQuota(copies int64) int64 {
	for i := range p.steps {
		s := &p.steps[i]
		each := p.leastHeld(s.Kind)
		copies = timesWithin(copies, s.quota.memory.left(s.quota.used.MemoryMiB), each.MemoryMiB)
		copies = timesWithin(copies, s.quota.cores.left(s.quota.used.Cores), each.Cores)
	}
	return copies
}

// timesWithin is how often each goes into room, up to most.
func timesWithin(most, room, each int64) int64 {
	if each == 0 {
		return most
	}
	return max(min(most, room/each), 0)
}

func (p *planner) mostCopiesOn(n *node, wanted int) int {
	p.enter(n)
	host, each := n.hostFree(), p.request.Host
	most := int(timesWithin(timesWithin(int64(wanted), host.MilliCPU, each.MilliCPU), host.MemoryBytes, each.MemoryBytes))
	for i := range p.steps {
		s := &p.steps[i]
		if p.checkCount(s) != reason.None {
			return 0
		}
		var room []int
		for at := s.section.from; at < s.section.to; at++ {
			room = append(room, p.timesOnCard(s, at, most*s.Count))
		}
		for most > 0 && !s.spreadsOver(room, most) {
			most--
		}
	}
	return most
}

// timesOnCard is how often the card alone can serve the step, up to most.
func (p *planner) timesOnCard(s *step, at, most int) (times int) {
	if s.exclusive && !p.node.cards[at].class.driver.Instances {
		most = min(most, 1)
	}
	for ; times < most; times++ {
		ways, v := p.judge(s, at)
		if p.spend(1 + times/4); v.failed != 0 {
			break
		}
		p.push(s, at, ways[0])
	}
	p.dropPicks(0)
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
