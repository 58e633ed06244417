// Package effort lets a search that asks the engine many times bound the work of all those calls together.
// Work is counted in the engine's steps, which are cards looked at, and never in time, so that answers repeat.
package effort

import "context"

// Meter has the steps that are left. One call takes about half of them at most, unless it needs more to try each node once.
// It is not safe for concurrent use, and nor is a report that was made under it.
type Meter struct {
	// Steps is for all work, and may fall below 0.
	Steps int64
	// Backtracks is for the steps after a greedy fit has failed, which are far dearer.
	Backtracks int64
}

type meterKey struct{}

// With returns a context under which the engine draws on the meter.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Of returns the context's meter, or nil.
func Of(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// Overdrawn reports whether a call that has taken these steps should settle for the answer that it has.
func (m *Meter) Overdrawn(steps int64) bool { return m != nil && steps > m.Steps/2 }
