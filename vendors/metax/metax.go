// Package metax is the backend of MetaX's cards, granted whole or shared as sGPUs.
//
// A demand for sGPUs may have a [allocator.Demand.Quality]: a class, a policy and [Linked], each at most once and
// joined by commas, as in "offline,fixed-share". Its grants have the class and the policy as their Profile.
package metax

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/generic"
	"github.com/accelfit/accelfit/vendors/internal/specs"
)

// The values of [allocator.Device.Kind].
const (
	Whole  = "Metax-GPU"  // a card that has one holder
	Shared = "Metax-SGPU" // a card that is shared by memory and cores
)

// The words of an [allocator.Demand.Quality].
const (
	// Online and Offline are the classes. Online work holds no cores, since it suspends the offline work on its card.
	Online  = "online"
	Offline = "offline"
	// These are the policies by which a card shares its cores. It has one at a time, and the first is the default.
	BestEffort = "best-effort"
	FixedShare = "fixed-share"
	BurstShare = "burst-share"
	// Linked prefers the node on which the workload's cards share a Zone. It applies to demands for 100 cores.
	Linked = "linked"
)

// Spec is the [allocator.Device.Spec] of a card. It may be left out.
type Spec struct {
	// Policy is the one that a shared card reports, such as [FixedShare]. It is assumed for holders whose grants name none.
	Policy string
	// Zone, above 0, is equal for shared cards that MetaLink joins.
	Zone int
	// Losses and Scores rate a node of whole cards, by the number that a workload takes, from 0 to 1,000,000. Give each of its cards
	// the same. The node earns the score under [allocator.SpreadNodes], and otherwise 2000 points less the loss.
	Losses, Scores map[int]int64
}

type backend struct{ whole, shared allocator.Backend }

// New returns the backend.
func New() allocator.Backend {
	return backend{generic.New(generic.Whole, Whole), generic.New(generic.ByAmount, Shared)}
}

func (b backend) Types() []allocator.Type {
	return append(b.whole.Types(), allocator.Type{Kind: Shared, YieldsCores: true})
}

func (backend) ResolveSpec(class allocator.Class) (any, error) {
	own, err := specs.Read[Spec](class)
	for _, figure := range slices.Concat(slices.Sorted(maps.Values(own.Losses)), slices.Sorted(maps.Values(own.Scores))) {
		if figure < 0 || figure > maxFigure {
			return nil, &allocator.FieldError{Field: "spec", Got: fmt.Sprint("a loss or score of ", figure), Want: fmt.Sprint("0 to ", maxFigure)}
		}
	}
	own.Losses, own.Scores = maps.Clone(own.Losses), maps.Clone(own.Scores)
	return own, err
}

func specOf(card *allocator.Card) Spec {
	own, _ := card.Spec.(Spec)
	return own
}

type quality struct {
	class, policy string
	linked        bool
}

func parse(text string) (q quality, ok bool) {
	for word := range strings.SplitSeq(text, ",") {
		switch {
		case q.class == "" && (word == Online || word == Offline):
			q.class = word
		case q.policy == "" && (word == BestEffort || word == FixedShare || word == BurstShare):
			q.policy = word
		case word == Linked:
			q.linked = true
		default:
			return q, text == ""
		}
	}
	return q, true
}

func (backend) Validate(d allocator.Demand) error {
	q, ok := parse(d.Quality)
	switch {
	case !ok || d.Kind == Whole && d.Quality != "":
		return &allocator.FieldError{Field: "quality", Got: fmt.Sprintf("%.80q", d.Quality), Want: "a class, a policy or " + Linked + ", and only for " + Shared}
	case q.class != "" && d.Count > 1:
		return &allocator.FieldError{Field: "count", Got: fmt.Sprint(d.Count), Want: "1, since " + q.class + " work runs on one card"}
	}
	return nil
}

func (b backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if class.Kind == Whole {
		charge, code := b.whole.Charge(class, d)
		own, _ := class.Spec.(Spec)
		charge.MaxBonus = own.bestRating()
		return charge, code
	}
	charge, code := b.shared.Charge(class, d)
	q, _ := parse(d.Quality)
	switch policy := cmp.Or(q.policy, BestEffort); q.class {
	case Online:
		charge.Resources.Cores, charge.Profile = 0, Online
	case Offline:
		charge.Profile = Offline + "," + policy
	default:
		charge.Profile = policy
	}
	if q.linked {
		charge.MaxBonus = mostLinked(d.Count)
	}
	return charge, code
}

// Place keeps a shared card to classes and policies that go together.
func (backend) Place(ways []allocator.Grant, card allocator.Card, _ allocator.Demand, charge allocator.Charge) ([]allocator.Grant, reason.Code) {
	asked, _ := parse(charge.Profile)
	if asked.class != Online && card.Capacity.Cores > 0 && card.Free().Cores == 0 {
		return ways, reason.CardComputeUnitsExhausted
	}
	code := reason.None
	for _, g := range card.Grants() {
		held, _ := parse(g.Profile)
		if (held.class == "") != (asked.class == "") || held.class == Online && asked.class == Offline {
			return ways, reason.CardAppClassMismatch
		}
		if policy := cmp.Or(held.policy, specOf(&card).Policy); asked.class != Online && policy != "" && policy != asked.policy {
			code = reason.CardQosPolicyMismatch
		}
	}
	if code != reason.None {
		return ways, code
	}
	return append(ways, allocator.Grant{Resources: charge.Resources, Profile: charge.Profile}), code
}
