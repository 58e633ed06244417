package advice

import (
	"context"
	"fmt"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
)

const defaultPlans = 2000

// Option narrows or alters one call of [Find]. Given twice, the later one holds.
type Option func(*settings)

type settings struct {
	restricted bool
	nodes      []allocator.Key
	protected  func(allocator.Allocation) bool
	homes      func(allocator.Allocation) []allocator.Key
	units      map[string]int64
	plans      int
	ctx        context.Context
}

// OnlyNodes holds the advice to these nodes, and with none it allows none.
func OnlyNodes(nodes ...allocator.Key) Option {
	return func(s *settings) { s.restricted, s.nodes = true, nodes }
}

// Protect keeps workloads from being named as victims. Lower priorities are named first,
// and one above the request's own is only waited for.
func Protect(protected func(allocator.Allocation) bool) Option {
	return func(s *settings) { s.protected = protected }
}

// MoveTo gives the nodes to which a victim may move, where it has node rules of its own.
// The default is the nodes that the request may use.
func MoveTo(nodes func(victim allocator.Allocation) []allocator.Key) Option {
	return func(s *settings) { s.homes = nodes }
}

// MemoryUnit keeps one kind's lowered memory and raised quota to multiples of so many MiB. The default is 1.
func MemoryUnit(kind string, mib int64) Option {
	return func(s *settings) { s.units[kind] = mib }
}

// MaxPlans bounds how often the search asks the engine for a plan. The default is 2,000.
// The work of those plans is bounded too, and that bound grows with each multiple of the default.
func MaxPlans(plans int) Option { return func(s *settings) { s.plans = plans } }

// WithContext bounds the search. Once the context ends, [Find] returns its error, beside the advice that was finished by then.
func WithContext(ctx context.Context) Option { return func(s *settings) { s.ctx = ctx } }

func newSettings(opts []Option) (settings, error) {
	s := settings{units: map[string]int64{}, plans: defaultPlans, ctx: context.Background()}
	for i, opt := range opts {
		if opt == nil {
			return s, &allocator.FieldError{Object: "advice", Field: fmt.Sprintf("opts[%d]", i), Got: "nil", Want: "an option"}
		}
		opt(&s)
	}
	for _, unit := range s.units {
		if unit < 1 {
			return s, notPositive("MemoryUnit", unit)
		}
	}
	if s.ctx == nil {
		return s, &allocator.FieldError{Object: "advice", Field: "the context of WithContext", Got: "nil", Want: "one"}
	}
	if s.plans < 1 {
		return s, notPositive("MaxPlans", int64(s.plans))
	}
	return s, nil
}

func notPositive(option string, got int64) error {
	return &allocator.FieldError{Object: "advice", Field: "the option " + option, Got: strconv.FormatInt(got, 10), Want: "1 or more"}
}

func (s *settings) unit(kind string) int64 { return max(s.units[kind], 1) }
