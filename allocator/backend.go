package allocator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// Backend supplies what differs between kinds of card. The engine owns the loop over
// cards and the order of the checks.
//
// A backend keeps no state, changes none of its arguments, and does not call the engine. It may also
// implement [SpecResolver], [Placer], [Limiter], [Chooser] and [Bonuser]. Package backendtest checks one.
type Backend interface {
	// Types lists the cards that the backend serves.
	Types() []Type
	// Validate refuses a demand that no card of its kind could serve by rule. The engine has checked the
	// ranges already. Return a [*FieldError] whose Field is the Demand's, in lower camel case.
	Validate(Demand) error
	// Charge says what a card of the class would have to give, or why no such card can serve the demand.
	// CardTypeMismatch ranks as check 3, and any other code as check 5.
	Charge(Class, Demand) (Charge, reason.Code)
}

// Type is a kind of card in one mode. The first that [New] meets for a kind is the kind's default.
type Type struct {
	Kind, Mode string
	// Instances lets one card serve several of a demand's count, as a MIG card does.
	Instances bool
}

// Charge is what one card gives to one demand.
type Charge struct {
	// Resources is what the grant holds, with at least one slot.
	Resources Resources
	Profile   string
	// Asked, unless zero, is what the checks compare with the card's free amounts in place of Resources.
	// It lets a profile's rounded-up cores pass the card's total. Memory and slots never do.
	Asked Resources
	// MaxBonus is the most that a [Bonuser] can give for this demand on such cards.
	MaxBonus Score
}

// SpecResolver is a Backend that reads [Device.Spec].
type SpecResolver interface {
	// ResolveSpec checks a class's Spec when a node is set, and returns the value that the other
	// methods will see. It may fill in defaults, and must accept its own result.
	ResolveSpec(Class) (any, error)
}

// Placer is a Backend with a last rule for each card, which may read the card's grants.
type Placer interface {
	// Place appends to ways each way that the card can serve the demand, best first, or returns why there is
	// none. The engine reads Resources, Profile and Placement. A way is no smaller than the charge.
	//
	// The answer must depend only on the card's class and grants, and more grants must never turn a refusal into a way.
	// Where a card gives several instances, taking the first way each time must give the most.
	Place(ways []Grant, card Card, demand Demand, charge Charge) ([]Grant, reason.Code)
}

// Limiter is a Placer that can tell when free memory is of no use. It changes no answer,
// and lets the engine pass over such cards without looking.
type Limiter interface {
	// Limit is the most memory that a demand could ask of the card and still be placed.
	Limit(Card) int64
}

// Chooser is a Backend with rules about which cards go together.
type Chooser interface {
	// Choose returns demand.Count of passed. Cards are all the node's of the kind, and passed are positions
	// in cards, in the policy's order. Given an allowed set, it returns that set.
	//
	// If no set is allowed it returns none, and the cards count as CardNotFoundCustomFilterRule. If the rule only
	// leaves too few, it may return those, and the cards count as AllocatedCardsInsufficientRequest.
	Choose(demand Demand, cards []Card, passed []int) []int
}

// Bonuser is a Backend that favours some nodes.
type Bonuser interface {
	// Bonus is what the node earns for giving these cards to the demand, from 0 to [Charge.MaxBonus].
	Bonus(demand Demand, chosen []Card) Score
}

// driver is one Type of one Backend, with its optional parts looked up once.
type driver struct {
	Type
	backend  Backend
	resolver SpecResolver
	placer   Placer
	limiter  Limiter
	chooser  Chooser
	bonuser  Bonuser
}

// drivers lists each kind's modes, the default first.
type drivers map[string][]*driver

func newDrivers(backends []Backend) (drivers, error) {
	if len(backends) == 0 {
		return nil, errors.New("allocator: no backends; pass vendors.All() or your own")
	}
	all := drivers{}
	for i, backend := range backends {
		if backend == nil {
			return nil, fmt.Errorf("allocator: backends[%d] is nil", i)
		}
		types := backend.Types()
		if len(types) == 0 {
			return nil, fmt.Errorf("allocator: backends[%d] (%T) serves no type of card", i, backend)
		}
		for _, t := range types {
			if t.Kind == "" {
				return nil, fmt.Errorf("allocator: backends[%d] (%T) serves a type with no kind", i, backend)
			}
			if slices.Contains(all.modes(t.Kind), t.Mode) {
				return nil, fmt.Errorf("allocator: backends[%d] (%T) serves kind %q in mode %q, which is served already", i, backend, t.Kind, t.Mode)
			}
			d := &driver{Type: t, backend: backend}
			d.resolver, _ = backend.(SpecResolver)
			d.placer, _ = backend.(Placer)
			d.limiter, _ = backend.(Limiter)
			d.chooser, _ = backend.(Chooser)
			d.bonuser, _ = backend.(Bonuser)
			all[t.Kind] = append(all[t.Kind], d)
		}
	}
	return all, nil
}

func (all drivers) find(kind, mode string) *driver {
	for _, d := range all[kind] {
		if mode == "" || mode == d.Mode {
			return d
		}
	}
	return nil
}

func (all drivers) modes(kind string) (modes []string) {
	for _, d := range all[kind] {
		modes = append(modes, d.Mode)
	}
	return modes
}
