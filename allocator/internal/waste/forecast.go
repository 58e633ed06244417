package waste

import "github.com/accelfit/accelfit/allocator/internal/hash"

// Unserved is the size of a shape on a class that cannot serve it.
const Unserved = -1

// Shape is a kind of request that is expected, and how many there are of it.
type Shape struct {
	Kind            string
	Requests, Cards int
	MilliCPU, Bytes int64
}

// Supply is what is free of one class of card, on all nodes.
type Supply struct {
	Kind      string
	Instances bool
	// Sizes has how much of a card each shape would take.
	Sizes []int

	cards, free int64
	// together[n] is the idle cards on nodes that have exactly n of them.
	together []int64
}

// Add counts nodes that each have so many of the class idle, with their cards and what is free of those.
func (s *Supply) Add(nodes int64, idle int, cards, free int64) {
	for len(s.together) <= idle {
		s.together = append(s.together, 0)
	}
	s.cards, s.free = s.cards+cards, s.free+free
	s.together[idle] += nodes * int64(idle) * Whole
}

// freeFor is what a demand for that many cards of that size could use.
func (s *Supply) freeFor(cards, size int) (free int64) {
	if cards == 1 || size < Whole || s.Instances {
		return s.free
	}
	for _, amount := range s.together[min(cards, len(s.together)):] {
		free += amount
	}
	return free
}

// outlook is what follows from the shapes and the supplies, for all classes alike.
type outlook struct {
	shapes          []Shape
	requests        float64
	pressure        []float64 // of each shape
	perCPU, perByte float64
}

// Forecast returns an estimator for each supply. Classes that the shapes cannot tell apart share one.
func Forecast(shapes []Shape, supplies []Supply) []*Estimator {
	o := newOutlook(shapes, supplies)
	estimators, known := make([]*Estimator, len(supplies)), map[uint64]*Estimator{}
	for i := range supplies {
		key := hash.Bit(supplies[i].Instances)
		for _, size := range supplies[i].Sizes {
			key = hash.Of(key, uint64(size))
		}
		if known[key] == nil {
			known[key] = New(o.mixOn(&supplies[i]))
		}
		estimators[i] = known[key]
	}
	return estimators
}

// market is the demand for one shape, the free capacity that could serve it, and all that is free of its kind.
type market struct{ demand, usable, free float64 }

// newMarket sums over classes in integers alone, since their order depends on how the state was built.
func newMarket(shape *Shape, at int, supplies []Supply) market {
	var cards, size, usable, free int64
	for i := range supplies {
		s := &supplies[i]
		if s.Kind == shape.Kind {
			free += s.free
		}
		if own := s.Sizes[at]; own != Unserved {
			cards, size, usable = cards+s.cards, size+s.cards*int64(own), usable+s.freeFor(shape.Cards, own)
		}
	}
	demand := float64(shape.Requests) * float64(shape.Cards) * float64(size) / float64(max(cards, 1))
	return market{demand, float64(usable), float64(free)}
}

func newOutlook(shapes []Shape, supplies []Supply) *outlook {
	o := &outlook{shapes: shapes}
	markets, asked := make([]market, len(shapes)), map[string]float64{}
	var demand, cpu, bytes float64
	for i := range shapes {
		s, requests := &shapes[i], float64(shapes[i].Requests)
		markets[i] = newMarket(s, i, supplies)
		asked[s.Kind] += markets[i].demand
		demand, cpu, bytes = demand+markets[i].demand, cpu+requests*float64(s.MilliCPU), bytes+requests*float64(s.Bytes)
		o.requests += requests
	}
	for i, m := range markets {
		o.pressure = append(o.pressure, Pressure(ratio(m.demand, asked[shapes[i].Kind]), m.usable, m.free))
	}
	o.perCPU, o.perByte = ratio(demand, cpu), ratio(demand, bytes)
	return o
}

func (o *outlook) mixOn(s *Supply) Mix {
	mix := Mix{Demands: make([]Demand, 0, len(o.shapes)), PerCPU: o.perCPU, PerByte: o.perByte}
	for i, size := range s.Sizes {
		if size == Unserved {
			continue
		}
		shape := &o.shapes[i]
		d := Demand{Weight: float64(shape.Requests) / o.requests, Pressure: o.pressure[i], Cards: shape.Cards, Size: size, MilliCPU: shape.MilliCPU}
		if s.Instances {
			d.Cards = 1
		}
		mix.Demands = append(mix.Demands, d)
	}
	return mix
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
