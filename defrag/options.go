package defrag

import (
	"context"

	"github.com/accelfit/accelfit/allocator"
)

// Option tells a plan what the engine does not know. The zero Option says nothing.
type Option struct{ apply func(*options) }

type options struct {
	ctx      context.Context
	protects []func(allocator.Allocation) bool
	nodesFor func(allocator.Request) []allocator.Key
	levels   func(gang allocator.Key) []allocator.Level
}

// Protect keeps the workloads that it returns true for where they are, and their gangs with them.
func Protect(protected func(allocator.Allocation) bool) Option {
	return Option{func(o *options) {
		if protected != nil {
			o.protects = append(o.protects, protected)
		}
	}}
}

// NodesFor gives the list that you would pass to [allocator.OnlyNodes] for a request, whether it moves or is let in.
// As there, an empty list allows no node, so give them all for a request that has no rules.
func NodesFor(nodes func(allocator.Request) []allocator.Key) Option {
	return Option{func(o *options) { o.nodesFor = nodes }}
}

// GangLevels gives the levels that a gang keeps to when it moves. The engine does not remember them.
func GangLevels(levels func(gang allocator.Key) []allocator.Level) Option {
	return Option{func(o *options) { o.levels = levels }}
}

// WithContext bounds a call. Once the context ends, the call returns its error.
func WithContext(ctx context.Context) Option { return Option{func(o *options) { o.ctx = ctx }} }

// rules are the engine's options for placing these requests.
func (o *options) rules(requests []allocator.Request, more ...allocator.PlanOption) []allocator.PlanOption {
	for i := 0; o.nodesFor != nil && i < len(requests); i++ {
		more = append(more, allocator.OnlyNodesFor([]allocator.Key{requests[i].Key}, o.nodesFor(requests[i].Clone())...))
	}
	return append(more, allocator.WithContext(o.ctx))
}
