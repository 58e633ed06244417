package allocator

import (
	"github.com/accelfit/accelfit/reason"
)

// Backend supplies what differs between kinds of card. The engine owns the loop over
// cards and the order of the checks.
//
// A backend keeps no state, changes none of its arguments, and does not call the engine, which may remember its answers. It may also
// implement [SpecResolver], [Placer], [Limiter], [Pairer], [Chooser], [SetLimiter], [Bonuser]
// and [NodeBonuser]. Package backendtest checks one.
//
// It may compare the IDs of cards, and must read nothing into them: idle nodes that differ only in names count as alike.
//
// A struct that embeds a Backend has only these three methods, and loses the others of the one that it wraps.
// To add a rule to a backend, use [WithCardCheck].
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
	// InitHold is how long an init container's grants on such a card last.
	InitHold InitHold
	// CountsCores is set where the cores of a card and of a charge are the card's own units, and no percentage.
	// A charge then needs an idle card when it is for all of them.
	CountsCores bool
	// YieldsCores lets a charge of no cores have a card on which none are free.
	YieldsCores bool
}

// InitHold says how long a node keeps what it gave to an init container.
type InitHold uint8

// The ways to hold an init container's grants. The engine frees one only when it is left out of a later
// [Engine.Restore], so it is the caller who tells the first two apart.
const (
	InitReturned InitHold = iota // until the init containers end
	InitReused                   // until the workload ends, and its own later containers may use them
	InitKept                     // until the workload ends, and nobody else may: they count as a sidecar's do
)

// counted is the role that a grant is added up under on a card of this type.
func (t *Type) counted(role Role) Role {
	if role == Init && t.InitHold == InitKept {
		return Sidecar
	}
	return role
}

// Charge is what one card gives to one demand.
type Charge struct {
	// Resources is what the grant holds, with at least one slot.
	Resources Resources
	Profile   string
	// Asked, unless zero, is what the checks compare with the card's free amounts in place of Resources.
	// It lets a profile's rounded-up cores pass the card's total. Memory and slots never do.
	Asked Resources
	// MaxBonus is the most that a [Bonuser] and a [NodeBonuser] can give together for this demand on such cards.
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

// Pairer is a Backend with a rule about one workload's grants, such as that they all lie on one card.
type Pairer interface {
	// Pair reports whether two demands of a workload may have these grants on cards of the class, whatever their
	// containers' roles. It may read whether the DeviceIDs are equal, and Resources and Profile, and their order
	// must not matter. A card that it rules out counts as CardNotFoundCustomFilterRule.
	Pair(class Class, a, b Grant) bool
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

// SetLimiter is a Chooser that can tell what a node's free cards are good for. It changes no answer,
// and lets the engine pass over a node without looking.
type SetLimiter interface {
	// LimitSet covers every demand for count cards, which is two or more, from among those at the open positions. It gives
	// the most that a [Bonuser] could give one, and is false only if Choose would give none a set. It must not read the cards' use.
	LimitSet(count int, cards []Card, open []int) (bonus Score, possible bool)
}

// Bonuser is a Backend that favours some nodes.
type Bonuser interface {
	// Bonus is what the node earns for giving these cards to the demand, from 0 to [Charge.MaxBonus].
	Bonus(demand Demand, chosen []Card) Score
}

// NodeBonuser is a Backend whose liking for a node depends on the whole request, on the cards that it leaves, or on the policy.
type NodeBonuser interface {
	// NodeBonus is what the node earns for giving the request's demands their cards. Cards are all the node's of the kind, as
	// they are without the request. It is at most what a [Bonuser] leaves of the demands' [Charge.MaxBonus], and below 0 counts against the node.
	NodeBonus(policy NodePolicy, cards []Card, choices []Choice) Score
}

// Choice is a demand, and the positions of the cards that it gets.
type Choice struct {
	Demand Demand
	Cards  []int
}
