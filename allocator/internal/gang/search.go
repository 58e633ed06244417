package gang

import "slices"

// backtrackingSteps is in cards looked at. The greedy passes have no budget, so that they place whatever a plain loop would.
const backtrackingSteps = 1_000_000

// search looks for an outcome of least to enough members in one of the domains.
type search[W Way] struct {
	*Problem[W]
	domains       []*Domain
	least, enough int
	// usual is the order of the first pass, and of backtracking: the needed members, and then the largest.
	usual []int

	// order is that of the domains. Bounds has what is known of each one's Most, and tried how many of the passes it has had.
	order  []int
	bounds []bound
	tried  []int

	now Outcome[W]
	// seen has the dead ends of this domain and target.
	seen map[uint64]bool

	best  Outcome[W]
	found bool
}

type bound struct {
	most         int
	known, joint bool
}

func newSearch[W Way](p *Problem[W], domains []*Domain, least, enough int) *search[W] {
	s := &search[W]{Problem: p, domains: domains, least: least, enough: enough,
		order: upTo(len(domains)), bounds: make([]bound, len(domains)), tried: make([]int, len(domains))}
	s.usual = s.neededFirst(s.byClass(s.asGiven()))
	return s
}

// run makes each pass in every domain before the next in any.
func (s *search[W]) run(steps int64) {
	s.pass(1, func() { s.greedy(s.usual, false) })
	s.pass(2, s.reorder)
	s.Budget.Left = steps
	s.pass(0, s.backtrack)
}

// pass is made once in a domain if it has a number. The first is cheaper than the bound, unless there are domains to rule out.
func (s *search[W]) pass(number int, try func()) {
	for _, domain := range s.order {
		if known := s.bounds[domain]; s.done() || number > 0 && s.tried[domain] >= number || known.known && known.most < s.target() {
			continue
		}
		s.enter(domain)
		if number == 1 && len(s.domains) == 1 || s.promising() {
			s.tried[domain] = max(s.tried[domain], number)
			try()
		}
	}
}

func (s *search[W]) firstPass() Outcome[W] {
	s.enter(0)
	s.greedy(s.usual, false)
	return s.best
}

func (s *search[W]) enter(domain int) {
	s.now.Domain = domain
	s.Cluster.Enter(s.domains[domain].Nodes)
}

func (s *search[W]) done() bool { return s.best.Reaches(s.enough) }

// target is the number of members that would beat the best outcome.
func (s *search[W]) target() int {
	if !s.best.Whole {
		return s.least
	}
	return max(s.least, len(s.best.Members)+1)
}

// promising reports whether the entered domain might do better. Nothing must be held.
func (s *search[W]) promising() bool { return !s.done() && s.mightHold(s.target()) }

func (s *search[W]) mightHold(members int) bool {
	b := &s.bounds[s.now.Domain]
	if !b.known {
		*b = bound{s.Cluster.Most(false), true, !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Class > 0 })}
	}
	if b.most >= members && !b.joint {
		b.most, b.joint = min(b.most, s.Cluster.Most(true)), true
	}
	return b.most >= members
}

// greedy places each member where it would go by itself, and returns those that found no room.
func (s *search[W]) greedy(order []int, tightest bool) (left []int) {
	full := map[int]bool{}
	for _, m := range order {
		if class := s.Members[m].Class; full[class] || !s.takePreferred(m, tightest) {
			left, full[class] = append(left, m), !s.Distinct
		}
	}
	s.record()
	for range s.now.Members {
		s.drop()
	}
	return left
}

func (s *search[W]) takePreferred(member int, tightest bool) bool {
	way, fits := s.Cluster.Preferred(member, tightest)
	return fits && s.hold(member, way)
}

func (s *search[W]) hold(member int, way W) bool {
	if !s.Cluster.Hold(way) {
		return false
	}
	s.now.Members, s.now.Ways = append(s.now.Members, member), append(s.now.Ways, way)
	return true
}

func (s *search[W]) drop() {
	last := len(s.now.Members) - 1
	s.now.Members, s.now.Ways = s.now.Members[:last], s.now.Ways[:last]
	s.Cluster.Drop()
}

func (s *search[W]) record() {
	missing := 0
	for _, m := range s.Members {
		if m.Needed {
			missing++
		}
	}
	for _, m := range s.now.Members {
		if s.Members[m].Needed {
			missing--
		}
	}
	if whole := missing == 0; !s.found || whole && !s.best.Whole || whole == s.best.Whole && len(s.now.Members) > len(s.best.Members) {
		s.best, s.found = Outcome[W]{Domain: s.now.Domain, Members: slices.Clone(s.now.Members), Ways: slices.Clone(s.now.Ways), Whole: whole}, true
	}
}
