package backendtest

import (
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// offer is the backend's answer for one valid demand on one class of card.
type offer struct {
	class  allocator.Class
	demand allocator.Demand
	result[allocator.Charge, reason.Code]
}

func (o offer) String() string { return describeDemand(o.demand) + " on " + describeClass(o.class) }

// charge is as the engine passes it on, with Asked filled in.
func (o offer) charge() allocator.Charge {
	if o.Value.Asked == (allocator.Resources{}) {
		o.Value.Asked = o.Value.Resources
	}
	return o.Value
}

// inventDemands crosses counts and cores with amounts of memory on and around the likely boundaries.
func (k *kit) inventDemands() (demands []allocator.Demand) {
	for i, card := range k.cards {
		whole := card.Capacity.MemoryMiB
		if slices.ContainsFunc(k.cards[:i], func(c allocator.Device) bool { return c.Kind == card.Kind && c.Capacity == card.Capacity }) {
			continue
		}
		amounts := []allocator.Demand{{}, {MemoryPercent: 1}, {MemoryPercent: 50}, {MemoryPercent: 100}, {Profile: "no-such-profile"}}
		for _, memory := range []int64{1, whole / 10, whole / 5, whole / 4, whole/4 + 1, whole / 3, whole / 2, whole/2 + 1, whole, whole + 1} {
			amounts = append(amounts, allocator.Demand{MemoryMiB: memory})
		}
		for _, d := range amounts {
			d.Kind = card.Kind
			for _, d.Count = range []int{1, 2, 3, 4, 8, 10} {
				demands = append(demands, d)
			}
			d.Count = 1
			for _, d.Cores = range []int64{25, 100} {
				demands = append(demands, d)
			}
		}
	}
	return demands
}

// checkDemands keeps the demands that the backend accepts, and prices each on every class.
func (k *kit) checkDemands(demands []allocator.Demand) {
	var classes []allocator.Class
	for _, card := range k.cards {
		if !slices.ContainsFunc(classes, func(c allocator.Class) bool { return equal(c, card.Class()) }) {
			classes = append(classes, card.Class())
		}
	}
	for _, d := range demands {
		d = allocator.Request{Containers: []allocator.Container{{Demands: []allocator.Demand{d}}}}.Clone().Containers[0].Demands[0]
		known := slices.ContainsFunc(classes, func(c allocator.Class) bool { return c.Kind == d.Kind })
		if !k.expect(known && d.Count > 0, "a sample demand must have a count and a kind that the backend serves", "%s", describeDemand(d)) || !k.valid(d) {
			continue
		}
		k.demands = append(k.demands, d)
		for _, class := range classes {
			if class.Kind == d.Kind {
				k.checkCharge(offer{class: class, demand: d})
			}
		}
	}
}

func (k *kit) valid(d allocator.Demand) bool {
	err, answered := ask(k, "Validate", func() string { return describeDemand(d) }, func() error { return k.backend.Validate(d) })
	if err != nil {
		var fault *allocator.FieldError
		k.expect(errors.As(err, &fault) && fault != nil && isDemandField(fault.Field) && fault.Got != "" && fault.Want != "",
			"Validate must return a FieldError with a field of Demand in lower camel case, the value and the rule", "%#v for %s", err, describeDemand(d))
	}
	return answered && err == nil
}

func (k *kit) checkCharge(o offer) {
	var answered bool
	o.result, answered = ask(k, "Charge", o.String, func() result[allocator.Charge, reason.Code] { return pair(k.backend.Charge(o.class, o.demand)) })
	if !answered {
		return
	}
	if o.Refusal != reason.None {
		k.expect(o.Refusal.CountsCards(), "Charge must refuse with a code that counts cards", "%q for %s", o.Refusal, o)
		return
	}
	charge, oneSlot := o.charge(), allocator.Resources{Slots: 1}
	k.expect(covers(charge.Resources, oneSlot) && covers(charge.Asked, oneSlot) && charge.MaxBonus >= 0,
		"a charge must have at least one slot and nothing negative", "%+v for %s", o.Value, o)
	k.offers = append(k.offers, o)
}

// checkStateless asks for every charge again, after all that the backend has seen since.
func (k *kit) checkStateless() {
	for _, o := range k.offers {
		now := pair(k.backend.Charge(o.class, o.demand))
		k.expect(now == o.result, "a backend must keep no state", "the charge %+v became %+v for %s", o.result, now, o)
	}
}

// offerOn returns the demand's offer on a card, unless the card's class cannot serve it.
func (k *kit) offerOn(card allocator.Device, d allocator.Demand) (offer, bool) {
	o := offer{card.Class(), d, pair(k.backend.Charge(card.Class(), d))}
	return o, o.Refusal == reason.None
}
