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
		shapes[i] = waste.Shape{Kind: w.Kind, Requests: w.count, Cards: w.Count, MilliCPU: w.host.MilliCPU, Bytes: w.host.MemoryBytes}
	}
	w := &wasteRanker{estimators: make(map[*class]*waste.Estimator, len(classes))}
	for i, estimator := range waste.Forecast(shapes, supplies) {
		w.estimators[classes[i]] = estimator
	}
	return w
}

func (s *scope) supplies() (classes []*class, supplies []waste.Supply) {
	first := map[*pool]int{}
	for pool := range s.pools() {
		first[pool] = len(classes)
		for i := range pool.classes {
			c := &pool.classes[i]
			classes, supplies = append(classes, c), append(supplies, waste.Supply{Kind: c.Kind, Instances: c.driver.Instances})
		}
	}
	free := make([]int, 0, 16)
	for _, namespace := range s.workload.namespaces() {
		for _, slot := range s.ledger.spaces[namespace].slots {
			n := s.node(slot)
			for _, section := range n.sections {
				for rank := range section.pool.classes {
					free = free[:0]
					for i := section.from; i < section.to; i++ {
						if int(n.cards[i].rank) == rank {
							free = append(free, int(n.cards[i].usable))
						}
					}
					supplies[first[section.pool]+rank].Add(free)
				}
			}
		}
	}
	return classes, supplies
}

// sizesOn gives the thousandths of a card of the class that each shape would take.
func (m mix) sizesOn(c *class) []int {
	sizes := slices.Repeat([]int{waste.Unserved}, len(m))
	for i, w := range m {
		switch {
		case w.Kind != c.Kind:
		case i > 0 && w.compareDemand(m[i-1].shape) == 0: // they differ only in what they ask of the host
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
	if c.driver.backend.Validate(*d) != nil {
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
