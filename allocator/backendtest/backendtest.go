// Package backendtest checks an [allocator.Backend] against its contracts and the engine's promises.
//
// The engine takes shortcuts that rest on those contracts, so a backend
// that breaks one may be refused a node that fits, with no error to say so.
package backendtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/internal/wrapper"
)

// Check fills and empties a small cluster with seeded requests, and questions the backend
// and its optional interfaces on the way. It returns one example of each fault that it finds,
// a panic included, joined in one error, or nil. The same arguments give the same result.
//
// The cards are those of one sample node. They must cover every [allocator.Type] that the backend serves,
// with enough of each to meet its rules about groups. A card without an ID is given one, and an Index by
// its place among its kind. Check makes up demands of many counts and amounts, so pass only those that it
// could not guess, such as one for each profile's name.
func Check(backend allocator.Backend, cards []allocator.Device, demands ...allocator.Demand) error {
	k := &kit{backend: backend, random: rand.New(rand.NewPCG(1, 1)), broken: map[string]bool{}, served: map[allocator.Type]bool{}}
	k.guard("setting up", func() {
		if k.setUp(numbered(cards)) {
			k.checkDemands(append(slices.Clone(demands), k.inventDemands()...))
			k.exercise()
		}
	})
	return errors.Join(k.faults...)
}

// kit is the state of one call of Check.
type kit struct {
	backend allocator.Backend
	random  *rand.Rand
	types   []allocator.Type
	// described are the cards as given, and cards have their mode and spec resolved.
	described, cards []allocator.Device
	offers           []offer
	demands          []allocator.Demand // the valid ones
	served           map[allocator.Type]bool

	broken map[string]bool
	faults []error
}

// expect records the first example of a rule that does not hold, and returns whether it holds.
func (k *kit) expect(holds bool, rule, example string, args ...any) bool {
	if !holds && !k.broken[rule] {
		k.broken[rule] = true
		k.faults = append(k.faults, fmt.Errorf("%s: %s", rule, fmt.Sprintf(example, args...)))
	}
	return holds
}

// guard turns a panic into a fault, so that the other checks still run.
func (k *kit) guard(doing string, run func()) {
	defer func() {
		cause := recover()
		k.expect(cause == nil, "panic while "+doing, "%v", cause)
	}()
	run()
}

// ask makes a call twice, and checks that it answers alike and leaves its arguments as they were.
func ask[T any](k *kit, method string, arguments func() string, call func() T) (answer T, answered bool) {
	k.guard("calling "+method, func() {
		before := arguments()
		answer, answered = call(), true
		if after := arguments(); k.expect(after == before, method+" must not change its arguments", "%s became %s", before, after) {
			again := call()
			k.expect(equal(answer, again), method+" must answer alike each time", "%+v and then %+v, for %s", answer, again, before)
		}
	})
	return answer, answered
}

func numbered(cards []allocator.Device) []allocator.Device {
	cards = slices.Clone(cards)
	earlier := map[string]int{}
	for i := range cards {
		c := &cards[i]
		if c.ID == "" {
			c.ID, c.Index = fmt.Sprintf("%s-%d", c.Kind, earlier[c.Kind]), earlier[c.Kind]
		}
		earlier[c.Kind]++
	}
	return cards
}

// setUp checks the types and specs, and reports whether an engine accepts the backend and the cards.
func (k *kit) setUp(cards []allocator.Device) bool {
	k.described = cards
	engine, err := allocator.New([]allocator.Backend{k.backend})
	if !k.expect(err == nil, "the engine must accept the backend", "%v", err) {
		return false
	}
	k.types, _ = ask(k, "Types", func() string { return "no arguments" }, k.backend.Types)
	_, places := k.backend.(allocator.Placer)
	_, limits := k.backend.(allocator.Limiter)
	k.expect(places || !limits, "a Limiter must be a Placer", "%T has Limit and no Place", k.backend)

	k.checkWrapping()

	for _, card := range cards {
		k.checkSpec(card.Class())
	}
	node := allocator.Node{Key: nodeKeys[0], Devices: cards}
	if err := engine.SetNode(node); !k.expect(err == nil, "the engine must accept the sample cards", "%v", err) {
		return false
	}
	use, _ := engine.Node(node.Key)
	k.cards = use.Devices
	missing := slices.DeleteFunc(slices.Clone(k.types), func(t allocator.Type) bool {
		return slices.ContainsFunc(k.cards, func(c allocator.Device) bool { return k.typeOf(c) == t })
	})
	return k.expect(len(missing) == 0, "the sample cards must cover every type", "there is none of %+v", missing)
}

// checkWrapping covers the optional interfaces whose loss the engine lets pass.
func (k *kit) checkWrapping() {
	var hidden []string
	if wrapper.Drops[allocator.SpecResolver](k.backend) {
		hidden = append(hidden, "ResolveSpec")
	}
	if wrapper.Drops[allocator.Pairer](k.backend) {
		hidden = append(hidden, "Pair")
	}
	if wrapper.Drops[allocator.Bonuser](k.backend) {
		hidden = append(hidden, "Bonus")
	}
	if wrapper.Drops[allocator.NodeBonuser](k.backend) {
		hidden = append(hidden, "NodeBonus")
	}
	k.expect(hidden == nil, "a wrapper must pass on the methods of the backend that it embeds", "%T hides %v", k.backend, hidden)
}

func (k *kit) typeOf(card allocator.Device) allocator.Type {
	return k.types[slices.IndexFunc(k.types, func(t allocator.Type) bool { return t.Kind == card.Kind && t.Mode == card.Mode })]
}

func (k *kit) checkSpec(class allocator.Class) {
	resolver, ok := k.backend.(allocator.SpecResolver)
	at := slices.IndexFunc(k.types, func(t allocator.Type) bool { return t.Kind == class.Kind && (class.Mode == "" || class.Mode == t.Mode) })
	if !ok || at < 0 {
		return
	}
	class.Mode = k.types[at].Mode
	resolve := func() (result[any, error], bool) {
		return ask(k, "ResolveSpec", func() string { return describeClass(class) }, func() result[any, error] { return pair(resolver.ResolveSpec(class)) })
	}
	if first, ok := resolve(); ok && first.Refusal == nil {
		class.Spec = first.Value
		second, ok := resolve()
		k.expect(!ok || equal(first, second), "ResolveSpec must accept its own result", "%+v became %+v", first.Value, second)
	}
	type foreign struct{}
	class.Spec = foreign{}
	if answer, ok := resolve(); ok {
		k.expect(answer.Refusal != nil, "ResolveSpec must refuse a spec of another type", "it took a %T", class.Spec)
	}
}
