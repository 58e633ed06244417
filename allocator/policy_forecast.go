package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// newWasteRanker forecasts from every visible node, so that a node scores the same under OnlyNodes.
func newWasteRanker(d *decision) ranker {
	expected := d.expectedMix()
	classes, supplies := d.scope.supplies()
	for i, c := range classes {
		supplies[i].Sizes = expected.sizesOn(c)
	}
	shapes := make([]waste.Shape, len(expected))
	for i, w := range expected {
		shapes[i] = waste.Shape{Kind: w.Kind, Requests: w.requests, Cards: w.Count, MilliCPU: w.host.MilliCPU, Bytes: w.host.MemoryBytes}
	}
	w := &wasteRanker{estimators: make(map[*class]*waste.Estimator, len(classes))}
	for i, estimator := range waste.Forecast(shapes, supplies) {
		w.estimators[classes[i]] = estimator
	}
	return w
}

// supplies covers the classes of every node that the workload sees.
func (s *scope) supplies() (classes []*class, supplies []waste.Supply) {
	at := map[*class]int{}
	add := func(own supply, sign int64) {
		c := own.class
		if !s.workload.Sees(Key{Namespace: c.namespace}) {
			return
		}
		if _, known := at[c]; !known {
			at[c], classes, supplies = len(classes), append(classes, c), append(supplies, waste.Supply{Kind: c.Kind, Instances: c.driver.Instances})
		}
		supplies[at[c]].Add(sign*own.nodes, own.idle, sign*own.cards, sign*own.free)
	}
	for own := range s.ledger.supplies.All() {
		add(*own, 1)
	}
	for slot, freed := range s.freed {
		for _, own := range s.ledger.nodes[slot].appendSupplies(nil) {
			add(own, -1)
		}
		for _, own := range freed.appendSupplies(nil) {
			add(own, 1)
		}
	}
	return classes, supplies
}

// sizesOn gives the thousandths of a card of the class that each shape would take.
func (m mix) sizesOn(c *class) []int {
	sizes := slices.Repeat([]int{waste.Unserved}, len(m))
	for i := range m {
		switch w := &m[i]; {
		case w.Kind != c.Kind:
		case i > 0 && w.compareDemand(&m[i-1]) == 0: // they differ only in what they ask of the host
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
	if c.driver.validate(d) != nil {
		return waste.Unserved
	}
	charge, verdict := checkClass(c, d)
	if verdict.failed != 0 || charge.Resources.MemoryMiB > c.Capacity.MemoryMiB {
		return waste.Unserved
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
