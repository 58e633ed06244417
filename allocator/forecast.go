package allocator

import "github.com/accelfit/accelfit/internal/waste"

// forecast is what least-fragmentation expects of later requests. It is immutable, so that a report can keep it.
type forecast struct {
	mix     mix
	classes []classSupply
	// sizes has, for each class, the thousandths of a card that each shape would take, or unserved.
	sizes map[*class][]int

	// These are over the shapes that some class serves. Demand is in thousandths of a card.
	demand, supply []float64 // by shape: what it asks in all, and the cards that could serve it
	tied           []bool    // by shape: some cards of its kind cannot
	cards          map[string]float64
	asked          map[string]float64
	perCPU         float64
	perByte        float64
}

const unserved = -1

type classSupply struct {
	*class
	cards int64
}

// newForecast sums over classes in integers alone, since their order depends on how the state was built.
func (p *planner) newForecast() *forecast {
	f := &forecast{mix: p.expectedMix(), sizes: map[*class][]int{}, cards: map[string]float64{}, asked: map[string]float64{}}
	l := p.scope.ledger
	for _, namespace := range p.request.Key.namespaces() {
		for _, pool := range l.spaces[namespace].pools {
			for i := range pool.classes {
				c := &pool.classes[i]
				f.classes, f.sizes[c] = append(f.classes, classSupply{c, l.cards[c]}), f.mix.sizesOn(c)
				f.cards[c.Kind] += float64(l.cards[c])
			}
		}
	}
	f.demand, f.supply, f.tied = make([]float64, len(f.mix)), make([]float64, len(f.mix)), make([]bool, len(f.mix))
	var demand, cpu, bytes float64
	for i, w := range f.mix {
		var cards, size int64
		for _, c := range f.classes {
			if own := f.sizes[c.class][i]; own != unserved {
				cards, size = cards+c.cards, size+c.cards*int64(own)
			}
		}
		if cards > 0 {
			f.demand[i], f.supply[i] = float64(w.count)*float64(w.Count)*float64(size)/float64(cards), float64(cards)
			f.tied[i] = f.supply[i] < f.cards[w.Kind]
			f.asked[w.Kind] += f.demand[i]
		}
		demand += f.demand[i]
		cpu, bytes = cpu+float64(w.count)*float64(w.host.MilliCPU), bytes+float64(w.count)*float64(w.host.MemoryBytes)
	}
	if cpu > 0 {
		f.perCPU = demand / cpu
	}
	if bytes > 0 {
		f.perByte = demand / bytes
	}
	return f
}

func (m mix) sizesOn(c *class) []int {
	sizes := make([]int, len(m))
	for i, w := range m {
		switch {
		case w.Kind != c.Kind:
			sizes[i] = unserved
		case i > 0 && w.compareDemand(m[i-1].shape) == 0:
			sizes[i] = sizes[i-1]
		default:
			sizes[i] = c.sizeOf(&w.Demand)
		}
	}
	return sizes
}

// sizeOf is the demand's largest share of a card's memory or cores.
func (c *class) sizeOf(d *Demand) int {
	// What Restore was given has met no backend yet.
	if d.checkRanges() != nil || c.driver.backend.Validate(*d) != nil {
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

func (f *forecast) estimator(c *class) *waste.Estimator {
	own := waste.Mix{Demands: make([]waste.Demand, 0, len(f.mix)), PerCPU: f.perCPU, PerByte: f.perByte}
	requests := float64(f.mix.total())
	for i, size := range f.sizes[c] {
		if size == unserved {
			continue
		}
		w := f.mix[i]
		own.Demands = append(own.Demands, waste.Demand{Weight: float64(w.count) / requests, Cards: w.Count, Size: size, MilliCPU: w.host.MilliCPU})
		if c.driver.Instances {
			own.Demands[len(own.Demands)-1].Cards = 1
		}
		if f.tied[i] && f.demand[i] > 0 {
			own.Scarcity += f.demand[i] / f.asked[c.Kind] * f.cards[c.Kind] / f.supply[i]
		}
	}
	return waste.New(own)
}
