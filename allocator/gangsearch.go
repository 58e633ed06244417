package allocator

import (
	"cmp"
	"slices"
)

// The steps of a gang's passes, in cards looked at.
const (
	greedyGangSteps = 8_000_000
	gangSteps       = 1_000_000
)

// gangSearch places members one after another in a private ledger, and takes them out again to try other places.
type gangSearch struct {
	engine  *Engine
	trial   *ledger
	members []member // those that are held first, since they must be placed, and then the largest
	min     int
	named   bool // some member selects cards by ID
	// packing is made once, since a forecast looks at the whole cluster.
	packing packing

	domain domain
	placed []Allocation
	// seen has the dead ends of this domain and target. It is nil in a pass that does not backtrack.
	seen map[uint64]bool
	left int64

	best       gangOutcome
	incomplete bool
	err        error
}

type member struct {
	Request
	held bool
	// repeats is set when it asks for just what the member before it does.
	repeats bool
	size    [4]int64
}

type gangOutcome struct {
	domain      domain
	allocations []Allocation
	// keepsHeld is set when every member that was held is placed.
	keepsHeld bool
	found     bool
}

func newGangSearch(e *Engine, trial *ledger, g *Gang, opts []PlanOption) *gangSearch {
	s := &gangSearch{engine: e, trial: trial, min: cmp.Or(g.Min, len(g.Members))}
	for _, opt := range opts {
		for i := range opt.without {
			s.release(opt.without[i].ID())
		}
	}
	for _, r := range g.Members {
		m := member{Request: r, size: sizeOf(&r)}
		m.Gang, m.held = g.Name, s.release(m.ID())
		s.members, s.named = append(s.members, m), s.named || r.selectsCards()
	}
	slices.SortStableFunc(s.members, func(a, b member) int {
		return cmp.Or(cmp.Compare(bit(b.held), bit(a.held)), slices.Compare(b.size[:], a.size[:]))
	})
	for i := 1; i < len(s.members); i++ {
		s.members[i].repeats = s.members[i].asksAs(&s.members[i-1].Request)
	}
	return s
}

// sizeOf orders members by cards, then memory, cores and host CPU. Memory is reckoned on a nominal card.
func sizeOf(r *Request) [4]int64 {
	const nominalMiB = 80 << 10
	size := [4]int64{3: r.Host.MilliCPU}
	for _, c := range r.Containers {
		for _, d := range c.Demands {
			count := int64(d.Count)
			size[0], size[1], size[2] = size[0]+count, size[1]+count*d.Memory(nominalMiB), size[2]+count*d.Cores
		}
	}
	return size
}

func (s *gangSearch) release(id WorkloadID) bool {
	h := s.trial.held(id)
	if h != nil {
		s.trial.release(h)
	}
	return h != nil
}

func (s *gangSearch) begin(m *member) *planner {
	p := s.engine.beginChecked(s.trial, &m.Request, s.domain.opts)
	p.search.allowance = max(p.search.allowance/4, leastNodeSteps/4) // a gang makes many decisions
	if p.policy.Node == LeastFragmentation {
		if s.packing.forecast == nil {
			s.packing = newPacking(p.newForecast())
		}
		p.packing = s.packing
	}
	return p
}

// run is greedy in every domain before it backtracks in any.
func (s *gangSearch) run(domains []domain) {
	s.left = greedyGangSteps
	for _, s.domain = range domains {
		if s.place(0, max(s.target(), s.min), 0); s.target() > len(s.members) {
			return
		}
	}
	if !s.best.found { // then see how near the gang comes, for the error to say
		s.left = gangSteps
		for _, s.domain = range domains {
			s.place(0, 0, 0)
		}
	}
	s.left = gangSteps
	for _, s.domain = range domains {
		most := s.mostThatFit()
		for s.target() <= most && s.left > 0 {
			if s.seen = map[uint64]bool{}; !s.place(0, s.target(), 0) {
				break
			}
		}
		s.incomplete = s.incomplete || s.left <= 0 && most >= s.min
	}
}

// target is the number of members that would beat the best outcome.
func (s *gangSearch) target() int {
	if !s.best.keepsHeld {
		return s.min
	}
	return len(s.best.allocations) + 1
}

// place decides the members from the given one on, and reports whether it reached the target.
// State sums up what is placed, in whatever order.
func (s *gangSearch) place(next, target int, state uint64) bool {
	switch {
	case len(s.placed)+len(s.members)-next < target || s.err != nil:
		return false
	case next == len(s.members) || s.left <= 0 && target == 0:
		s.record()
		return true
	case s.left <= 0:
		return false
	}
	if s.seen != nil {
		key := hashOf(state, uint64(next), uint64(len(s.placed)))
		if s.seen[key] {
			return false
		}
		s.seen[key] = true
	}
	m := &s.members[next]
	then := func(a Allocation) bool {
		if s.err = s.trial.hold(&a); s.err != nil {
			return false
		}
		s.placed = append(s.placed, a)
		reached := s.place(next+1, target, state+a.hash())
		s.placed = s.placed[:len(s.placed)-1]
		s.release(a.ID())
		return reached
	}
	if a, fits := s.preferred(m); fits {
		if reached := then(a); reached || s.seen == nil {
			return reached
		}
		if s.tryElsewhere(m, then) {
			return true
		}
	}
	if m.held && target > 0 {
		return false
	}
	// If this member is left out, so may be those just like it: placing one of them would come to the same.
	next++
	for next < len(s.members) && s.members[next].repeats && !s.members[next].held {
		next++
	}
	return s.place(next, target, state)
}

func (s *gangSearch) record() {
	keepsHeld, next := true, 0
	for i := range s.members {
		if next < len(s.placed) && s.placed[next].ID() == s.members[i].ID() {
			next++
		} else if s.members[i].held {
			keepsHeld = false
		}
	}
	best := &s.best
	if !best.found || keepsHeld && !best.keepsHeld || keepsHeld == best.keepsHeld && len(s.placed) > len(best.allocations) {
		*best = gangOutcome{s.domain, slices.Clone(s.placed), keepsHeld, true}
	}
}
