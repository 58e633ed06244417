package gang

import (
	"cmp"
	"slices"
)

// The steps of narrowing, and those of the backtracking in each set of parts that it tries.
const (
	narrowingSteps = 8_000_000
	attemptSteps   = 40_000
)

// patientAttempts is how many sets of parts are tried before the search hurries. The first is usually the answer.
const patientAttempts = 8

// spread counts the parts that an outcome adds to at each preferred level, the widest first. Lower is better.
type spread []int

// narrowing looks for the set of parts that holds as many members as the best outcome has, with the least spread.
type narrowing[W Way] struct {
	*Problem[W]
	leaves   map[int32]*Domain
	levels   int
	left     int64
	attempts int
	loose    bool

	// domain is the one being searched, whose parts must have needed room between them.
	domain, needed int

	best       Outcome[W]
	bestSpread spread
}

func narrow[W Way](p *Problem[W], s *search[W]) Outcome[W] {
	members := len(s.best.Members)
	if members == 0 || len(p.Domains[s.best.Domain].Parts) == 0 {
		return s.best
	}
	n := &narrowing[W]{Problem: p, leaves: map[int32]*Domain{}, left: narrowingSteps, best: s.best}
	for _, domain := range p.Domains {
		n.link(domain, 0)
	}
	n.bestSpread = n.spreadOf(n.best)
	incomplete := p.Budget.Incomplete
	for i, domain := range p.Domains {
		if s.enter(i); s.mightHold(members) {
			var rooms map[int32]int
			rooms, n.needed = p.Cluster.Rooms(members)
			n.domain = i
			domain.measure(rooms)
			n.choose([]*Domain{domain}, nil)
		}
	}
	p.Budget.Incomplete, n.best.Loose = incomplete, n.loose
	return n.best
}

func (n *narrowing[W]) link(d *Domain, level int) {
	for _, part := range d.Parts {
		part.parent = d
		n.link(part, level+1)
	}
	for i := 0; len(d.Parts) == 0 && i < len(d.Nodes); i++ {
		n.leaves[d.Nodes[i]], n.levels = d, level
	}
}

func (d *Domain) measure(rooms map[int32]int) int {
	d.room = 0
	for _, part := range d.Parts {
		d.room += part.measure(rooms)
	}
	for i := 0; len(d.Parts) == 0 && i < len(d.Nodes); i++ {
		d.room += rooms[d.Nodes[i]]
	}
	return d.room
}

func (n *narrowing[W]) spreadOf(o Outcome[W]) spread {
	counts, seen := make(spread, n.levels), map[*Domain]bool{}
	for _, way := range o.Ways {
		for d, level := n.leaves[way.Slot()], n.levels-1; level >= 0 && !d.Occupied && !seen[d]; d, level = d.parent, level-1 {
			seen[d] = true
			counts[level]++
		}
	}
	return counts
}

// offer is the parts of some domains.
type offer struct {
	occupied []*Domain
	// free has the most room first, and rank says where the node policy puts each. The first i have sums[i] of room.
	free []*Domain
	rank map[*Domain]int
	sums []int
	// lacking is the room that the occupied parts do not have, and fewest how many others it takes.
	lacking, fewest int
}

func (n *narrowing[W]) offerOf(domains []*Domain) *offer {
	o := &offer{rank: map[*Domain]int{}, sums: []int{0}, lacking: n.needed}
	for _, d := range domains {
		for _, part := range d.Parts {
			if part.Occupied {
				o.occupied, o.lacking = append(o.occupied, part), o.lacking-part.room
			} else {
				o.free, o.rank[part] = append(o.free, part), len(o.free)
			}
		}
	}
	slices.SortStableFunc(o.free, func(a, b *Domain) int { return cmp.Compare(b.room, a.room) })
	for i, part := range o.free {
		o.sums = append(o.sums, o.sums[i]+part.room)
	}
	o.fewest, _ = slices.BinarySearch(o.sums, o.lacking)
	n.left -= int64(8 * (len(o.free) + len(domains)))
	return o
}

// floor is a lower bound on the spread within the domains, at each level below theirs.
func (n *narrowing[W]) floor(domains []*Domain, level int) (least spread) {
	for ; level < n.levels; level++ {
		o := n.offerOf(domains)
		least, domains = append(least, o.fewest), slices.Concat(o.occupied, o.free)
	}
	return least
}

func (n *narrowing[W]) mightBeat(parts ...spread) bool {
	return slices.Compare(slices.Concat(parts...), n.bestSpread) < 0
}

// choose tries ever larger sets of the domains' parts. Above has the sizes of the sets that were chosen at the wider levels.
func (n *narrowing[W]) choose(domains []*Domain, above spread) {
	o, below := n.offerOf(domains), n.floor(domains, len(above))[1:]
	for size := o.fewest; size <= len(o.free) && n.mightBeat(above, spread{size}, below); size++ {
		counts, deadline := slices.Concat(above, spread{size}), max(n.left/2, 0)
		o.eachSet(o.occupied, 0, size, o.lacking, func(set []*Domain) bool {
			if n.mightBeat(counts, n.floor(set, len(counts))) && n.attempt(set) && len(counts) < n.levels {
				n.choose(set, counts)
			}
			n.loose = n.loose || n.left < deadline && n.mightBeat(counts, below)
			return n.left >= deadline && n.mightBeat(counts, below)
		})
		if n.left <= 0 { // from here on each size has one try, so take longer strides
			size += size / 4
		}
	}
}

// eachSet adds more of the free parts to the set, in each way that has the room, until visit returns false.
// The roomiest go first, and the last place goes by the node policy among those that suffice.
func (o *offer) eachSet(set []*Domain, from, more, lacking int, visit func([]*Domain) bool) bool {
	if more == 0 {
		return visit(set)
	}
	to := from
	for to+more <= len(o.free) && o.sums[to+more]-o.sums[to] >= lacking {
		to++
	}
	if more == 1 {
		last := slices.SortedFunc(slices.Values(o.free[from:to]), func(a, b *Domain) int { return cmp.Compare(o.rank[a], o.rank[b]) })
		return !slices.ContainsFunc(last, func(part *Domain) bool { return !visit(append(slices.Clip(set), part)) })
	}
	for i := from; i < to; i++ {
		if !o.eachSet(append(slices.Clip(set), o.free[i]), i+1, more-1, lacking-o.free[i].room, visit) {
			return false
		}
	}
	return true
}

// attempt reports whether the members fit the parts, and keeps the outcome if it is the best.
func (n *narrowing[W]) attempt(parts []*Domain) bool {
	within, members := &Domain{Nodes: []int32{}}, len(n.best.Members)
	for _, part := range parts {
		within.Nodes = append(within.Nodes, part.Nodes...)
	}
	if n.attempts++; n.attempts > patientAttempts {
		defer n.hurry()()
	}
	s := newSearch(n.Problem, []*Domain{within}, members, members)
	n.Budget.Incomplete = false
	s.run(attemptSteps)
	n.left -= attemptSteps - n.Budget.Left + int64(len(within.Nodes)+128*members)
	if !s.best.Reaches(members) {
		n.loose = n.loose || n.Budget.Incomplete
		return false
	}
	if spread := n.spreadOf(s.best); n.mightBeat(spread) {
		n.best, n.bestSpread = s.best, spread
		n.best.Domain = n.domain
	}
	return true
}
