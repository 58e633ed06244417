package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
	"github.com/accelfit/accelfit/allocator/internal/shelves"
	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// search weighs every node that may fit. But a request for one card is bounded by that card, if the charge says
// what it takes, and then only the nodes that could win are weighed.
func (w *wasteRanker) search(d *decision) {
	twins, named := idleTwins{}, d.config.tellsCardsApart(&d.request) || len(d.scope.gone) > 0 || d.scope.few()
	consider := func(n *node) {
		if n != nil && (named || !twins.met(n)) {
			d.consider(n)
		}
	}
	if d.request.cards() != 1 || d.scope.few() {
		for n := range d.candidates() {
			consider(n)
		}
		return
	}
	for n := range d.scope.unindexed() {
		consider(n)
	}
	var offers []offer
	d.eachPool(func(p *pool, need *index.Need, bonus Score) {
		if d.fitter.chargesExactly() {
			offers = w.appendOffers(offers, d, p, bonus)
			return
		}
		d.scope.ledger.trees[p].Falling(need, func(slot int32, _ int64) bool {
			consider(d.scope.indexed(slot))
			return true
		})
	})
	// Which nodes are weighed depends on how the shelves were filled, so a search pays a step for each that could be.
	steps := d.fitter.spent()
	for i := range offers {
		steps += int64(offers[i].shelf.Len())
	}
	searchOffers(d, offers, consider)
	d.fitter.charge(steps)
}

// offer is a shelf whose cards have room for the request.
type offer struct {
	shelf *shelves.Shelf
	floor waste.Floor
	bonus Score
}

// most is the highest merit of a node whose waste rises by at least this much.
func (o *offer) most(rise float64) Score {
	const slack = 1e-6 // since the floor adds the terms up in another order
	return o.bonus - scoreOf(rise-slack)
}

func (w *wasteRanker) appendOffers(offers []offer, d *decision, p *pool, bonus Score) []offer {
	for rank := range p.classes {
		class := &p.classes[rank]
		taken, exclusive, serves := d.fitter.chargeOn(rank)
		if !serves {
			continue
		}
		for free, shelf := range d.scope.ledger.stocked().Of(class) {
			if taken.MemoryMiB > free.MemoryMiB || taken.Cores > max(free.Cores, 0) {
				continue
			}
			c := card{class: class, free: Resources{MemoryMiB: free.MemoryMiB, Cores: free.Cores}}
			c.usable = uint16(class.thousandths(c.free))
			floor := w.estimators[class].Floor(int(c.usable), c.usableAfter(taken, exclusive), d.request.Host.MilliCPU, d.request.Host.MemoryBytes)
			offers = append(offers, offer{shelf, floor, bonus})
		}
	}
	return offers
}

// searchOffers starts with the shelves whose fullest nodes promise most, so that the others are soon ruled out.
func searchOffers(d *decision, offers []offer, consider func(*node)) {
	type promising struct {
		*offer
		merit Score
	}
	order := make([]promising, len(offers))
	for i := range offers {
		o, at := &offers[i], offers[i].shelf.Fullest()
		order[i] = promising{o, o.most(o.floor.On(int(at.Total), at.MilliCPU, at.Bytes))}
	}
	slices.SortFunc(order, func(a, b promising) int { return cmp.Compare(b.merit, a.merit) })

	beaten := func(most Score) bool { return d.best.node != nil && most < d.best.merit }
	weighed, asked := make([]uint64, len(d.scope.ledger.nodes)/64+1), d.request.Host
	for _, o := range order {
		o.shelf.Search(func(at *shelves.Node) bool {
			if beaten(o.most(o.floor.OnAny(int(at.Total)))) {
				return false
			}
			if asked.MilliCPU > at.MilliCPU || asked.MemoryBytes > at.Bytes || weighed[at.Slot/64]>>(at.Slot%64)&1 != 0 {
				return true
			}
			if most := o.most(o.floor.On(int(at.Total), at.MilliCPU, at.Bytes)); !beaten(most) {
				if n := d.scope.indexed(at.Slot); n != nil && d.best.losesTo(most, n) {
					weighed[at.Slot/64] |= 1 << (at.Slot % 64)
					consider(n)
				}
			}
			return true
		})
	}
}
