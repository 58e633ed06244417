package backendtest

import (
	"errors"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
)

// Each kind of card gets this many requests, and after each of them this many questions.
const (
	requestsPerKind = 120
	probes          = 4
)

var nodeKeys = []allocator.Key{{Name: "node-a"}, {Name: "node-b"}}

func (k *kit) newEngine(running []allocator.Allocation) *allocator.Engine {
	engine, _ := allocator.New([]allocator.Backend{k.backend}) // setUp has seen it succeed
	var err error
	for _, key := range nodeKeys {
		err = errors.Join(err, engine.SetNode(allocator.Node{Key: key, Devices: k.described}))
	}
	for _, a := range slices.Backward(running) {
		err = errors.Join(err, engine.Restore(a))
	}
	k.expect(err == nil, "a new engine must accept what another has granted", "%v", err)
	return engine
}

// exercise runs one cluster for each kind, so that its cards fill up however many kinds there are.
func (k *kit) exercise() {
	for i, t := range k.types {
		demands := slices.DeleteFunc(slices.Clone(k.demands), func(d allocator.Demand) bool { return d.Kind != t.Kind })
		if len(demands) == 0 || slices.ContainsFunc(k.types[:i], func(earlier allocator.Type) bool { return earlier.Kind == t.Kind }) {
			continue
		}
		engine := k.newEngine(nil)
		idle, _ := engine.Node(nodeKeys[0])
		for range requestsPerKind { // a faulty Chooser may let little be placed
			k.guard("asking about groups", func() { k.checkGroups(idle, oneOf(k, demands)) })
		}
		for serial := range requestsPerKind {
			k.guard("the engine decides", func() { k.step(engine, k.request(serial, demands), demands) })
		}
	}
	k.checkStateless()
	for _, t := range k.types {
		k.expect(k.served[t] || len(k.faults) > 0, "each type must serve some demand", "no card of %+v was ever granted; pass a demand that fits one", t)
	}
}

// request is mostly for one card, which is what fills cards with small grants.
func (k *kit) request(serial int, demands []allocator.Demand) allocator.Request {
	name := "pod-" + strconv.Itoa(serial)
	r := allocator.Request{Key: allocator.Key{Name: name}, UID: name, Policy: allocator.Policy{
		Node: oneOf(k, []allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes}),
		Card: oneOf(k, []allocator.CardPolicy{allocator.BinpackCards, allocator.SpreadCards}),
	}}
	for i := range oneOf(k, []int{1, 1, 1, 2}) {
		d := oneOf(k, demands)
		for range 3 {
			if other := oneOf(k, demands); other.Count < d.Count {
				d = other
			}
		}
		r.Containers = append(r.Containers, allocator.Container{Name: "main-" + strconv.Itoa(i), Demands: []allocator.Demand{d}})
	}
	return r
}

// step places a request, or else ends a workload, and questions the backend about the cards that result.
func (k *kit) step(engine *allocator.Engine, r allocator.Request, demands []allocator.Demand) {
	running := slices.Collect(engine.Allocations())
	before := engine.Clone()
	a, placed := k.decide(engine, r, running)
	if !placed {
		for range min(len(running), 2) {
			ended := oneOf(k, running)
			engine.Release(ended.Key, ended.UID)
		}
		return
	}
	old, _ := before.Node(a.Node)
	node, _ := engine.Node(a.Node)
	at := k.checkGrants(a, node)
	for range probes {
		k.guard("calling Place", func() { k.checkPlacer(old.Cards[at], node.Cards[at], oneOf(k, demands)) })
		k.checkGroups(node, oneOf(k, demands))
		k.checkPairer(node.Cards[at].Class(), a.Grants[len(a.Grants)-1], oneOf(k, oneOf(k, append(running, a)).Grants))
	}
	k.guard("calling Place", func() { k.checkFirstWay(before, old, at, oneOf(k, demands)) })
}

// decide compares the engine's shortcuts with its node-by-node answer and with a restarted engine's, and commits the plan.
func (k *kit) decide(engine *allocator.Engine, r allocator.Request, running []allocator.Allocation) (allocator.Allocation, bool) {
	asked := describeDemand(r.Containers[0].Demands[0])
	report, err := engine.Explain(r)
	if !k.expect(err == nil, "the engine must accept a demand that Validate accepts", "%v", err) {
		return allocator.Allocation{}, false
	}
	for result := range report.Nodes() {
		k.expect(report.Fits() || !result.Fits, "a request must not be refused where a node fits", "%s fits %s", asked, result.Node)
		counted := 0
		for _, cards := range result.Tally.Cards {
			counted += cards
		}
		k.expect(counted == result.Tally.Total, "a tally must add up", "%s for %s", result.Tally, asked)
	}
	restarted, _ := k.newEngine(running).Plan(r)
	k.expect(equal(report.Allocation, restarted), "the answer must not depend on the order in which the state was built",
		"%+v, and %+v after a restart, for %s", report.Allocation.Grants, restarted.Grants, asked)
	if !report.Fits() {
		return allocator.Allocation{}, false
	}
	err = engine.Commit(report.Allocation)
	return report.Allocation, k.expect(err == nil, "a fresh plan must commit", "%v", err)
}

// checkGrants returns the position of one of the granted cards.
func (k *kit) checkGrants(a allocator.Allocation, node allocator.NodeUse) (at int) {
	for _, g := range a.Grants {
		at = slices.IndexFunc(node.Cards, func(c allocator.Card) bool { return c.ID == g.DeviceID })
		card := node.Cards[at]
		k.served[k.typeOf(card.Device)] = true

		d := a.Request.Containers[slices.IndexFunc(a.Request.Containers, func(c allocator.Container) bool { return c.Name == g.Container })].Demands[0]
		// A whole card is all that there is, even where that is less than its capacity.
		enough := d.MemoryMiB
		if whole := (allocator.Demand{Kind: d.Kind, Count: 1}); k.backend.Validate(whole) == nil {
			if o, ok := k.offerOn(card.Device, whole); ok {
				enough = min(enough, o.Value.Resources.MemoryMiB)
			}
		}
		k.expect(g.Resources.MemoryMiB >= enough, "a grant must cover the memory asked", "%+v for %s", g.Resources, describeDemand(d))

		// Each grant's cores may be rounded up by less than one.
		rounding := allocator.Resources{Cores: card.Sum(func(allocator.Grant) int64 { return 1 })}
		k.expect(covers(card.Capacity.Add(rounding), card.Used), "a card must not be granted past its capacity",
			"%s has %+v", describeCards(card), card.Capacity)
	}
	return at
}
