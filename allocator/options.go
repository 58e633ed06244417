package allocator

import (
	"slices"
	"sync"

	"github.com/accelfit/accelfit/reason"
)

// Option configures an [Engine].
type Option func(*config) error

// config is what an engine's clones share, and never changes after New.
type config struct {
	drivers drivers
	policy  Policy
	mix     mix
	// cardChecks and cardScores are the caller's own rules.
	cardChecks []func(Request, Card) reason.Code
	cardScores []func(Request, Card) int64
	// decisions has the memory of those that have ended.
	decisions sync.Pool
}

// WithPolicy sets the policies of requests that name none. The defaults are binpack for nodes and spread for cards.
func WithPolicy(p Policy) Option {
	return func(c *config) error {
		if fault := p.check(); fault != nil {
			return fault
		}
		c.policy = p.or(c.policy)
		return nil
	}
}

// WithCardCheck adds a rule of the caller's own, for the cards that pass the engine's checks. It returns [reason.None] or
// a code, which may be the caller's own word. Several run in the order given. Every decision obeys them, and so does [Engine.Commit].
//
// It may read the card and its grants, and more grants must never turn a refusal into a pass. It runs under the engine's
// lock, concurrently, and later from a [Report]: it must not call the engine, or change or keep its arguments, and equal
// arguments must give equal answers.
func WithCardCheck(check func(Request, Card) reason.Code) Option {
	return func(c *config) error {
		c.cardChecks = append(c.cardChecks, check)
		return refuseNil("WithCardCheck", check == nil)
	}
}

// WithCardScore orders the cards of a node, the highest score first and equal ones by the card policy. Several are added up.
// It has no say in the choice of node, and a backend's or the links' favourite set still comes first.
// It runs as the function of [WithCardCheck] does, and may be asked about a card that fails a check.
func WithCardScore(score func(Request, Card) int64) Option {
	return func(c *config) error {
		c.cardScores = append(c.cardScores, score)
		return refuseNil("WithCardScore", score == nil)
	}
}

func refuseNil(option string, isNil bool) error {
	if isNil {
		return &FieldError{Field: "the function of " + option, Got: "nil", Want: "one"}
	}
	return nil
}

// tellsCardsApart reports whether cards that look alike may differ to the request, or to the caller's rules.
func (c *config) tellsCardsApart(r *Request) bool {
	return len(c.cardChecks)+len(c.cardScores) > 0 || r.selectsCards()
}

// WithMix tells [LeastFragmentation] what to expect, in place of learning it. Each request
// counts once, so repeat the common ones. Their keys are not read.
func WithMix(requests ...Request) Option {
	return func(c *config) error {
		if len(requests) == 0 {
			return &FieldError{Field: "mix", Got: "empty", Want: "at least one request"}
		}
		var shapes []shape
		for i, r := range requests {
			r.Key = Key{Name: "mix"}
			if fault := c.drivers.checkRequest(&r); fault != nil {
				return fault.under("mix[%d]", i)
			}
			shapes = (&Allocation{Request: r.clone(), Host: r.Host}).appendShapes(shapes, 1)
		}
		c.mix = newMix(shapes)
		return nil
	}
}

// PlanOption narrows or alters one decision.
type PlanOption struct {
	restricts bool
	nodes     []Key
	without   []Allocation
	// set stands for every option about nodes, where one call makes many decisions.
	set *nodeSet

	protects    func(Allocation) bool
	anyPriority bool
}

// OnlyNodes holds the decision to these nodes, and with none it allows none. Keys that the workload
// cannot see are passed over. Given more than once, a node must be in every list.
func OnlyNodes(nodes ...Key) PlanOption { return PlanOption{restricts: true, nodes: nodes} }

// Without decides as if these allocations had been released. Only their Key and UID are read.
// It is for what-if: [Engine.Allocate] refuses it, since the room is not really free.
func Without(allocations ...Allocation) PlanOption { return PlanOption{without: allocations} }

// Protect keeps [Engine.Preempt] from choosing the workloads that it returns true for, and their gangs.
// It runs under the engine's lock, so it must not call the engine.
func Protect(protected func(Allocation) bool) PlanOption { return PlanOption{protects: protected} }

// AnyPriority lets [Engine.Preempt] choose victims of any priority, and so simply the fewest.
func AnyPriority() PlanOption { return PlanOption{anyPriority: true} }

// checkReserving refuses the options with which a decision must not be reserved.
func checkReserving(opts []PlanOption) *FieldError {
	if slices.ContainsFunc(opts, func(o PlanOption) bool { return len(o.without) > 0 }) {
		return &FieldError{Field: "the option Without", Got: "given", Want: "it only where nothing is reserved"}
	}
	return nil
}
