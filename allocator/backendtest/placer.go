package backendtest

import (
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
)

// maxInstances bounds the filling of one card.
const maxInstances = 64

// ways asks a Placer how the card can serve the offer, and checks the answer.
func (k *kit) ways(placer allocator.Placer, card allocator.Card, o offer) []allocator.Grant {
	earlier := allocator.Grant{Profile: "a way of another card"}
	place := func(card allocator.Card) result[[]allocator.Grant, reason.Code] {
		return pair(placer.Place([]allocator.Grant{earlier}, card, o.demand, o.charge()))
	}
	question := describeDemand(o.demand) + " on " + describeCards(card)
	answer, answered := ask(k, "Place", o.String, func() result[[]allocator.Grant, reason.Code] { return place(card) })
	if !answered {
		return nil
	}
	if answer.Refusal != reason.None {
		k.expect(answer.Refusal.CountsCards(), "Place must refuse with a code that counts cards", "%q for %s", answer.Refusal, question)
	}
	twin := card
	twin.ID, twin.Index, twin.NUMA = card.ID+"-twin", card.Index+1, card.NUMA+1
	k.expect(equal(answer, place(twin)), "Place must depend only on the card's class and grants", "another ID, index and NUMA node change the answer for %s", question)

	if answer.Refusal != reason.None || !k.expect(len(answer.Value) > 1 && answer.Value[0] == earlier,
		"Place must append at least one way to those given, or refuse", "%+v for %s", answer.Value, question) {
		return nil
	}
	for _, way := range answer.Value[1:] {
		k.expect(covers(way.Resources, o.Value.Resources), "a way must be no smaller than the charge", "%+v is less than %+v for %s", way.Resources, o.Value.Resources, question)
		k.expect(way.Placement == topology.Placement{} || way.Placement.Valid() && way.Placement.Fits(taken(card)),
			"a way must lie on free slices", "%+v beside the mask %b for %s", way.Placement, taken(card), question)
	}
	return answer.Value[1:]
}

func taken(card allocator.Card) (mask topology.Mask) {
	for _, g := range card.Grants() {
		mask |= g.Placement.Mask()
	}
	return mask
}

// hasRoom reports whether the engine would go on to ask the Placer.
func hasRoom(card allocator.Card, o offer) bool {
	return covers(card.Free(), o.charge().Asked)
}

// checkPlacer questions a card before and after it gained grants.
func (k *kit) checkPlacer(before, after allocator.Card, d allocator.Demand) {
	placer, ok := k.backend.(allocator.Placer)
	if !ok || d.Kind != after.Kind {
		return
	}
	o, ok := k.offerOn(after.Device, d)
	if !ok || !hasRoom(after, o) || len(k.ways(placer, after, o)) == 0 {
		return
	}
	k.expect(len(k.ways(placer, before, o)) > 0, "more grants must never turn a refusal into a way",
		"%s is refused by %s and not by %s", describeDemand(d), describeCards(before), describeCards(after))
	if limiter, ok := k.backend.(allocator.Limiter); ok {
		limit, answered := ask(k, "Limit", func() string { return describeClass(o.class) }, func() int64 { return limiter.Limit(after) })
		k.expect(!answered || limit >= o.charge().Asked.MemoryMiB, "Limit must not be below what Place accepts",
			"it is %d on %s, which takes %s", limit, describeCards(after), describeDemand(d))
	}
}

// checkFirstWay fills a card with instances by the first way each time, and then by ways taken at random.
func (k *kit) checkFirstWay(engine *allocator.Engine, node allocator.NodeUse, at int, d allocator.Demand) {
	placer, ok := k.backend.(allocator.Placer)
	card := node.Cards[at]
	if !ok || d.Kind != card.Kind || !k.typeOf(card.Device).Instances {
		return
	}
	o, ok := k.offerOn(card.Device, d)
	if !ok {
		return
	}
	fill := func(pick func(ways int) int) (instances int) {
		engine, card := engine.Clone(), card
		for ; instances < maxInstances && hasRoom(card, o); instances++ {
			ways := slices.DeleteFunc(k.ways(placer, card, o), func(way allocator.Grant) bool {
				return way.Resources.MemoryMiB > card.Free().MemoryMiB || way.Resources.Slots > card.Free().Slots
			})
			if len(ways) == 0 {
				break
			}
			way := ways[pick(len(ways))]
			way.DeviceID = card.ID
			if engine.Restore(allocator.Allocation{Key: allocator.Key{Name: "filler-" + strconv.Itoa(instances)}, Node: node.Key, Grants: []allocator.Grant{way}}) != nil {
				break
			}
			filled, _ := engine.Node(node.Key)
			card = filled.Cards[at]
		}
		return instances
	}
	first, other := fill(func(int) int { return 0 }), fill(k.random.IntN)
	k.expect(first >= other, "taking the first way each time must give the most instances",
		"it gives %d, and other ways give %d, for %s on %s", first, other, describeDemand(d), describeCards(card))
}
