package allocator

import (
	"context"
	"slices"
)

// PlanOption narrows or alters one decision.
type PlanOption struct {
	restricts, excludes bool
	nodes               []Key
	// members, unless nil, are the only workloads that the nodes are for.
	members map[Key]bool
	// set stands for every option about nodes, where one call makes many decisions.
	set *nodeSet

	without []Allocation
	ctx     *context.Context
	evicts  func(*evictionRules)
}

// OnlyNodes holds the decision to these nodes, and with none it allows none. Keys that the workload
// cannot see are passed over. Given more than once, a node must be in every list.
func OnlyNodes(nodes ...Key) PlanOption { return PlanOption{restricts: true, nodes: nodes} }

// OnlyNodesFor is [OnlyNodes] for the requests with these keys alone, such as some members of a gang.
// Keys of no request are passed over, and an empty namespace is "default", not the gang's.
// Give members that share a list in one option.
func OnlyNodesFor(members []Key, nodes ...Key) PlanOption {
	o := PlanOption{restricts: true, nodes: nodes, members: map[Key]bool{}}
	for _, member := range members {
		o.members[member.Normal()] = true
	}
	return o
}

// ExceptNodes keeps the decision off these nodes.
func ExceptNodes(nodes ...Key) PlanOption { return PlanOption{excludes: true, nodes: nodes} }

// Without decides as if these allocations had been released. Only their Key and UID are read.
// It is for what-if: [Engine.Allocate] refuses it, since the room is not really free.
func Without(allocations ...Allocation) PlanOption { return PlanOption{without: allocations} }

// WithContext bounds a call. Once the context ends, the call returns its error and changes nothing.
func WithContext(ctx context.Context) PlanOption { return PlanOption{ctx: &ctx} }

// evictionRules are what the options say of victims.
type evictionRules struct {
	protects, lastResorts  []func(Allocation) bool
	minimum                func(gang Key) int
	anyPriority, freeQuota bool
}

func newEvictionRules(opts []PlanOption) (rules evictionRules) {
	for i := range opts {
		if opts[i].evicts != nil {
			opts[i].evicts(&rules)
		}
	}
	return rules
}

// Protect keeps a preemption from choosing the workloads that it returns true for, and from taking their gangs whole.
// It runs under the engine's lock, so it must not call the engine.
func Protect(protected func(Allocation) bool) PlanOption {
	return PlanOption{evicts: func(r *evictionRules) { r.protects = append(r.protects, protected) }}
}

// LastResort marks victims, such as those that a disruption budget covers. A preemption takes as few of them as it can,
// and only then looks at priorities. It runs as the function of [Protect] does.
func LastResort(marked func(Allocation) bool) PlanOption {
	return PlanOption{evicts: func(r *evictionRules) { r.lastResorts = append(r.lastResorts, marked) }}
}

// ShrinkGangs lets a preemption take single members of a gang, as long as its minimum is left. Past that the gang goes whole.
// A minimum of 0 or less means all of its members. It runs as the function of [Protect] does.
func ShrinkGangs(minimum func(gang Key) int) PlanOption {
	return PlanOption{evicts: func(r *evictionRules) { r.minimum = minimum }}
}

// FreeQuota lets a preemption take the namespace's own workloads on any node, to make room in its quota.
func FreeQuota() PlanOption { return PlanOption{evicts: func(r *evictionRules) { r.freeQuota = true }} }

// AnyPriority lets a preemption choose victims of any priority, and so simply the fewest.
func AnyPriority() PlanOption {
	return PlanOption{evicts: func(r *evictionRules) { r.anyPriority = true }}
}

// checkReserving refuses the options with which a decision must not be reserved.
func checkReserving(opts []PlanOption) *FieldError {
	if slices.ContainsFunc(opts, func(o PlanOption) bool { return len(o.without) > 0 }) {
		return &FieldError{Field: "the option Without", Got: "given", Want: "it only where nothing is reserved"}
	}
	return nil
}

// contexts are those of one call.
type contexts []context.Context

func appendContexts(all contexts, opts []PlanOption) contexts {
	for i := range opts {
		if opts[i].ctx != nil {
			all = append(all, *opts[i].ctx)
		}
	}
	return all
}

func (all contexts) err() error {
	for _, ctx := range all {
		if ctx == nil {
			return &FieldError{Field: "the context of WithContext", Got: "nil", Want: "one"}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
