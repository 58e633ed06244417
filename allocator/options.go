package allocator

import (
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
	// decisions and trials have the memory of those that have ended.
	decisions, trials sync.Pool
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
