package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// forecast is what least-fragmentation expects of later requests. It is immutable, so that a report can keep it.
type forecast struct {
	mix mix
	// outlooks is shared among classes that the mix cannot tell apart.
	outlooks map[*class]*outlook
	// pressure has each shape's [waste.Pressure].
	pressure        []float64
	perCPU, perByte float64
}

// outlook is what the mix asks of one class.
type outlook struct {
	// sizes has the thousandths of a card that each shape would take, or unserved.
	sizes     []int
	instances bool
}

const unserved = -1

// supply is what is free of one class, in thousandths of a card.
type supply struct {
	*class
	cards, free int64
	// together[n] is the idle cards on nodes that have exactly n of them.
	together []int64
}

// supplies covers every visible node, so that a node scores the same under OnlyNodes.
func (p *planner) supplies() (all []supply) {
	scope, first := &p.scope, map[*pool]int{}
	for _, namespace := range p.request.Key.namespaces() {
		space := scope.ledger.spaces[namespace]
		for _, pool := range space.pools {
			first[pool] = len(all)
			for i := range pool.classes {
				all = append(all, supply{class: &pool.classes[i]})
			}
		}
		for _, slot := range space.slots {
			n := scope.node(slot)
			for _, s := range n.sections {
				tally := all[first[s.pool]:][:len(s.pool.classes)]
				for rank := range tally {
					tally[rank].add(n.cards[s.from:s.to])
				}
			}
		}
	}
	return all
}

func (s *supply) add(cards []card) {
	idle := 0
	for i := range cards {
		if c := &cards[i]; c.class == s.class {
			s.cards, s.free = s.cards+1, s.free+int64(c.usable)
			idle += int(c.usable) / waste.Whole
		}
	}
	for len(s.together) <= idle {
		s.together = append(s.together, 0)
	}
	s.together[idle] += int64(idle) * waste.Whole
}

// freeFor is what a demand for that many cards of that size could use.
func (s *supply) freeFor(count, size int) (free int64) {
	if count == 1 || size < waste.Whole || s.driver.Instances {
		return s.free
	}
	for _, amount := range s.together[min(count, len(s.together)):] {
		free += amount
	}
	return free
}

// newForecast sums over classes in integers alone, since their order depends on how the state was built.
func (p *planner) newForecast() *forecast {
	f := &forecast{mix: p.expectedMix(), outlooks: map[*class]*outlook{}}
	supplies, repeats := p.supplies(), f.mix.repeats()
	var outlooks []*outlook
	for _, s := range supplies {
		own := &outlook{f.mix.sizesOn(s.class, repeats), s.driver.Instances}
		if at := slices.IndexFunc(outlooks, func(o *outlook) bool { return o.instances == own.instances && slices.Equal(o.sizes, own.sizes) }); at >= 0 {
			own = outlooks[at]
		}
		f.outlooks[s.class], outlooks = own, append(outlooks, own)
	}
	type market struct{ demand, usable, free float64 }
	markets, asked := make([]market, len(f.mix)), map[string]float64{}
	var demand, cpu, bytes float64
	for i, w := range f.mix {
		var cards, size, usable, free int64
		for j := range supplies {
			s := &supplies[j]
			if s.Kind == w.Kind {
				free += s.free
			}
			if own := outlooks[j].sizes[i]; own != unserved {
				cards, size, usable = cards+s.cards, size+s.cards*int64(own), usable+s.freeFor(w.Count, own)
			}
		}
		requests := float64(w.count)
		markets[i] = market{requests * float64(w.Count) * float64(size) / float64(max(cards, 1)), float64(usable), float64(free)}
		asked[w.Kind] += markets[i].demand
		demand, cpu, bytes = demand+markets[i].demand, cpu+requests*float64(w.host.MilliCPU), bytes+requests*float64(w.host.MemoryBytes)
	}
	for i, m := range markets {
		f.pressure = append(f.pressure, waste.Pressure(ratio(m.demand, asked[f.mix[i].Kind]), m.usable, m.free))
	}
	f.perCPU, f.perByte = ratio(demand, cpu), ratio(demand, bytes)
	return f
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// repeats marks each shape that differs from the one before it only in what it asks of the host.
func (m mix) repeats() []bool {
	repeats := make([]bool, len(m))
	for i := 1; i < len(m); i++ {
		repeats[i] = m[i].compareDemand(m[i-1].shape) == 0
	}
	return repeats
}

func (m mix) sizesOn(c *class, repeats []bool) []int {
	sizes := make([]int, len(m))
	for i, w := range m {
		switch {
		case repeats[i]:
			sizes[i] = sizes[i-1]
		case w.Kind != c.Kind:
			sizes[i] = unserved
		default:
			sizes[i] = c.sizeOf(&w.Demand)
		}
	}
	return sizes
}

// sizeOf is the demand's largest share of a card's memory or cores.
func (c *class) sizeOf(d *Demand) int {
	// What Restore was given has met no backend yet.
	if c.driver.backend.Validate(*d) != nil {
		return unserved
	}
	charge, verdict := checkClass(c, d)
	if verdict.failed != 0 || charge.Resources.MemoryMiB > c.Capacity.MemoryMiB {
		return unserved
	}
	if d.Exclusive {
		return waste.Whole
	}
	return waste.Whole - c.thousandths(c.Capacity.Sub(charge.Asked.most(Resources{MemoryMiB: charge.Resources.MemoryMiB})))
}

// thousandths is the smaller of what is free of a card's memory and of its cores.
func (c *class) thousandths(free Resources) int {
	share := int64(waste.Whole)
	if c.Capacity.MemoryMiB > 0 {
		share = min(share, free.MemoryMiB*waste.Whole/c.Capacity.MemoryMiB)
	}
	if c.Capacity.Cores > 0 {
		share = min(share, free.Cores*waste.Whole/c.Capacity.Cores)
	}
	return int(max(share, 0))
}

func (f *forecast) estimator(o *outlook) *waste.Estimator {
	own := waste.Mix{Demands: make([]waste.Demand, 0, len(f.mix)), PerCPU: f.perCPU, PerByte: f.perByte}
	requests := float64(f.mix.total())
	for i, size := range o.sizes {
		if size == unserved {
			continue
		}
		w := f.mix[i]
		d := waste.Demand{Weight: float64(w.count) / requests, Pressure: f.pressure[i], Cards: w.Count, Size: size, MilliCPU: w.host.MilliCPU}
		if o.instances {
			d.Cards = 1
		}
		own.Demands = append(own.Demands, d)
	}
	return waste.New(own)
}
