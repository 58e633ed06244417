package allocator

import (
	"slices"
	"sync"
)

// Option configures an [Engine].
type Option func(*config) error

// config is what an engine's clones share, and never changes after New.
type config struct {
	drivers drivers
	policy  Policy
	mix     mix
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
