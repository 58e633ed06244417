package backendtest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

type (
	grants = []allocator.Grant
	card   = allocator.Card
	demand = allocator.Demand
	charge = allocator.Charge
)

// strip is a sound backend with every optional interface, until a test replaces a method.
// Its cards have 8 slices of 1000 MiB, and a grant takes a run of them.
type strip struct {
	types    func() []allocator.Type
	validate func(demand) error
	charge   func(allocator.Class, demand) (charge, reason.Code)
	resolve  func(allocator.Class) (any, error)
	place    func(grants, card, demand, charge) (grants, reason.Code)
	limit    func(card) int64
	pair     func(a, b allocator.Grant) bool
	choose   func(demand, []card, []int) []int
	bonus    func(demand, []card) allocator.Score
}

func (s *strip) Types() []allocator.Type                                  { return s.types() }
func (s *strip) Validate(d demand) error                                  { return s.validate(d) }
func (s *strip) Charge(c allocator.Class, d demand) (charge, reason.Code) { return s.charge(c, d) }
func (s *strip) ResolveSpec(c allocator.Class) (any, error)               { return s.resolve(c) }
func (s *strip) Limit(c card) int64                                       { return s.limit(c) }
func (s *strip) Pair(_ allocator.Class, a, b allocator.Grant) bool        { return s.pair(a, b) }
func (s *strip) Choose(d demand, cards []card, passed []int) []int        { return s.choose(d, cards, passed) }
func (s *strip) Bonus(d demand, chosen []card) allocator.Score            { return s.bonus(d, chosen) }
func (s *strip) Place(ways grants, c card, d demand, ch charge) (grants, reason.Code) {
	return s.place(ways, c, d, ch)
}

func soundCharge(class allocator.Class, d demand) (charge, reason.Code) {
	size := max((d.Memory(class.Capacity.MemoryMiB)+999)/1000, 1)
	return charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: size * 1000}, MaxBonus: allocator.Point}, reason.None
}

func soundPlace(ways grants, c card, _ demand, ch charge) (grants, reason.Code) {
	var taken topology.Mask
	for _, g := range c.Grants() {
		taken |= g.Placement.Mask()
	}
	code := reason.Code("NoRunOfSlices")
	for place := (topology.Placement{Size: uint8(ch.Resources.MemoryMiB / 1000)}); place.Start+place.Size <= 8; place.Start++ {
		if place.Fits(taken) {
			ways, code = append(ways, allocator.Grant{Resources: ch.Resources, Placement: place}), reason.None
		}
	}
	return ways, code
}

func soundStrip() *strip {
	return &strip{
		types:    func() []allocator.Type { return []allocator.Type{{Kind: "Strip"}} },
		validate: func(demand) error { return nil },
		charge:   soundCharge,
		pair:     func(a, b allocator.Grant) bool { return a.DeviceID != b.DeviceID || a.Resources == b.Resources },
		resolve: func(c allocator.Class) (any, error) {
			if _, ok := c.Spec.([]int); !ok {
				return nil, errors.New("not a list")
			}
			return c.Spec, nil
		},
		place:  soundPlace,
		limit:  func(c card) int64 { return c.Free().MemoryMiB },
		choose: func(d demand, _ []card, passed []int) []int { return passed[:d.Count] },
		bonus:  func(demand, []card) allocator.Score { return allocator.Point },
	}
}

func stripCards() []allocator.Device {
	return slices.Repeat([]allocator.Device{{Kind: "Strip", Capacity: allocator.Resources{Slots: 8, MemoryMiB: 8000}, Spec: []int{2, 1}}}, 4)
}

func withInstances(s *strip) {
	s.types = func() []allocator.Type { return []allocator.Type{{Kind: "Strip", Instances: true}} }
}

func alterCharge(alter func(*charge, demand)) func(*strip) {
	return func(s *strip) {
		s.charge = func(c allocator.Class, d demand) (charge, reason.Code) {
			ch, code := soundCharge(c, d)
			alter(&ch, d)
			return ch, code
		}
	}
}

// alterWays changes the ways that the sound rule adds, and refuses if none are left.
func alterWays(alter func(grants, card) grants) func(*strip) {
	return func(s *strip) {
		s.place = func(ways grants, c card, d demand, ch charge) (grants, reason.Code) {
			if own, _ := soundPlace(nil, c, d, ch); len(own) > 0 {
				if own = alter(own, c); len(own) > 0 {
					return append(ways, own...), reason.None
				}
			}
			return ways, reason.CardNotFoundCustomFilterRule
		}
	}
}

func choosing(choose func(count int, passed []int) []int) func(*strip) {
	return func(s *strip) {
		s.choose = func(d demand, _ []card, passed []int) []int { return choose(d.Count, passed) }
	}
}

var faults = []struct {
	want  string
	spoil func(*strip)
}{
	{"the engine must accept the backend", func(s *strip) { s.types = func() []allocator.Type { return nil } }},
	{"the sample cards must cover every type", func(s *strip) {
		s.types = func() []allocator.Type { return []allocator.Type{{Kind: "Strip"}, {Kind: "Other"}} }
	}},
	{"the engine must accept the sample cards", func(s *strip) {
		s.resolve = func(allocator.Class) (any, error) { return nil, errors.New("no") }
	}},
	{"ResolveSpec must not change its arguments", func(s *strip) {
		s.resolve = func(c allocator.Class) (any, error) {
			list, _ := c.Spec.([]int)
			slices.Sort(list)
			return list, nil
		}
	}},
	{"ResolveSpec must accept its own result", func(s *strip) {
		s.resolve = func(c allocator.Class) (any, error) {
			list, _ := c.Spec.([]int)
			return append([]int{0}, list...), nil
		}
	}},
	{"ResolveSpec must refuse a spec of another type", func(s *strip) {
		s.resolve = func(c allocator.Class) (any, error) { return c.Spec, nil }
	}},
	{"panic while calling ResolveSpec", func(s *strip) {
		s.resolve = func(c allocator.Class) (any, error) { return c.Spec.([]int), nil }
	}},
	{"Validate must return a FieldError", func(s *strip) { s.validate = func(demand) error { return errors.New("no") } }},
	{"in lower camel case", func(s *strip) {
		s.validate = func(demand) error { return &allocator.FieldError{Field: "Count", Got: "1", Want: "2"} }
	}},
	{"each type must serve some demand", alterCharge(func(c *charge, _ demand) { c.Resources.MemoryMiB = 9000 })},
	{"at least one slot", alterCharge(func(c *charge, _ demand) { c.Resources.Slots = 0 })},
	{"a grant must cover the memory asked", alterCharge(func(c *charge, d demand) {
		c.Resources.MemoryMiB = max(d.Memory(8000)/1000, 1) * 1000
	})},
	{"a card must not be granted past its capacity", alterCharge(func(c *charge, _ demand) {
		c.Asked, c.Resources.Cores = c.Resources, 60
	})},
	{"panic while calling Charge", alterCharge(func(c *charge, d demand) { c.Resources.Slots += d.Cores / d.MemoryMiB })},
	{"Charge must answer alike each time", func(s *strip) {
		var calls allocator.Score
		alterCharge(func(c *charge, _ demand) { calls++; c.MaxBonus += calls })(s)
	}},
	{"a backend must keep no state", func(s *strip) {
		var bonuses allocator.Score
		s.bonus = func(demand, []card) allocator.Score { bonuses = 1; return 0 }
		alterCharge(func(c *charge, _ demand) { c.MaxBonus += bonuses })(s)
	}},
	{"Charge must refuse with a code that counts cards", func(s *strip) {
		s.charge = func(allocator.Class, demand) (charge, reason.Code) { return charge{}, reason.NodeInsufficientDevice }
	}},
	{"Pair must read only", func(s *strip) {
		s.pair = func(a, b allocator.Grant) bool { return a.Resources.MemoryMiB <= b.Resources.MemoryMiB }
	}},
	{"Pair must read only", func(s *strip) {
		s.pair = func(a, b allocator.Grant) bool { return a.DeviceID != "Strip-0" && b.DeviceID != "Strip-0" }
	}},
	{"Place must refuse with a code that counts cards", func(s *strip) {
		s.place = func(ways grants, c card, d demand, ch charge) (grants, reason.Code) {
			if c.Used.Slots > 0 {
				return ways, reason.NodeUnregistered
			}
			return soundPlace(ways, c, d, ch)
		}
	}},
	{"Place must append", func(s *strip) {
		s.place = func(_ grants, c card, d demand, ch charge) (grants, reason.Code) { return soundPlace(nil, c, d, ch) }
	}},
	{"a way must be no smaller than the charge", alterWays(func(ways grants, _ card) grants { ways[0].Resources.MemoryMiB--; return ways })},
	{"a way must lie on free slices", alterWays(func(ways grants, _ card) grants { ways[0].Placement.Start = 0; return ways })},
	{"Place must depend only on the card's class and grants", alterWays(func(ways grants, c card) grants { return ways[:len(ways)*(1-c.Index%2)] })},
	{"more grants must never turn a refusal into a way", alterWays(func(ways grants, c card) grants {
		if c.Used.Slots == 0 && ways[0].Placement.Size == 2 {
			return nil
		}
		return ways
	})},
	{"taking the first way each time must give the most instances", func(s *strip) {
		withInstances(s)
		alterWays(func(ways grants, _ card) grants { return slices.Concat(ways[1:], ways[:1]) })(s)
	}},
	{"Limit must not be below what Place accepts", func(s *strip) { s.limit = func(c card) int64 { return c.Free().MemoryMiB / 2 } }},
	{"a request must not be refused where a node fits", func(s *strip) { s.limit = func(card) int64 { return -1 } }},
	{"panic while the engine decides", func(s *strip) { s.limit = func(card) int64 { panic("limit") } }},
	{"Choose must return at most the count", choosing(func(_ int, passed []int) []int { return passed })},
	{"each once", choosing(func(count int, passed []int) []int { return slices.Repeat(passed[:1], count) })},
	{"of those that passed", choosing(func(count int, _ []int) []int { return []int{0, 1, 2, 3}[:count] })},
	{"Choose must not change its arguments", choosing(func(count int, passed []int) []int { slices.Sort(passed); return passed[:count] })},
	{"Choose must return an allowed set that it is given", choosing(func(count int, passed []int) []int {
		if count == 2 && len(passed) == 2 {
			return nil
		}
		return passed[:count]
	})},
	{"Choose must find an allowed set if there is one", choosing(func(count int, passed []int) []int {
		if slices.Contains(passed[:count], 3) {
			return nil
		}
		return passed[:count]
	})},
	{"Bonus must be from 0 to the charge's MaxBonus", func(s *strip) {
		s.bonus = func(d demand, _ []card) allocator.Score { return allocator.Point * allocator.Score(d.Count) }
	}},
}

func TestSoundBackendPasses(t *testing.T) {
	s := soundStrip()
	require.NoError(t, backendtest.Check(s, stripCards()))
	withInstances(s)
	require.NoError(t, backendtest.Check(s, stripCards()))
}

func TestEachFaultIsCaught(t *testing.T) {
	for _, tt := range faults {
		t.Run(tt.want, func(t *testing.T) {
			t.Parallel()
			s := soundStrip()
			tt.spoil(s)
			assert.ErrorContains(t, backendtest.Check(s, stripCards()), tt.want)
		})
	}
}

func TestEveryFaultIsReportedOnce(t *testing.T) {
	s := soundStrip()
	s.resolve = func(c allocator.Class) (any, error) { return c.Spec, nil }
	s.bonus = func(demand, []card) allocator.Score { return -1 }
	err := backendtest.Check(s, stripCards(), demand{Kind: "Other", Count: 1})
	require.Error(t, err)
	var rules []string
	for line := range strings.Lines(err.Error()) {
		rule, _, _ := strings.Cut(line, ":")
		rules = append(rules, rule)
	}
	assert.Equal(t, []string{"ResolveSpec must refuse a spec of another type", "a sample demand must have a count and a kind that the backend serves",
		"Bonus must be from 0 to the charge's MaxBonus"}, rules)
}

type limiterAlone struct{ allocator.Backend }

func (limiterAlone) Limit(c card) int64 { return c.Capacity.MemoryMiB }

func TestMisuse(t *testing.T) {
	require.ErrorContains(t, backendtest.Check(limiterAlone{nvidia.New()}, nil), "a Limiter must be a Placer")
	require.ErrorContains(t, backendtest.Check(limiterAlone{soundStrip()}, stripCards()), "hides the Place or Choose")
	require.ErrorContains(t, backendtest.Check(struct{ allocator.Backend }{enflame.New()}, nil), "hides [ResolveSpec Pair]")
	require.ErrorContains(t, backendtest.Check(nil, stripCards()), "is nil")
	require.ErrorContains(t, backendtest.Check(soundStrip(), nil), "must cover every type")
}

// setLimited says the same of every set of cards.
type setLimited struct {
	*strip
	bonus    allocator.Score
	possible bool
}

func (s setLimited) LimitSet(int, []card, []int) (allocator.Score, bool) { return s.bonus, s.possible }

func TestASetLimiterMustCoverEverySet(t *testing.T) {
	require.NoError(t, backendtest.Check(setLimited{soundStrip(), allocator.Point, true}, stripCards()))
	for _, broken := range []setLimited{{soundStrip(), allocator.Point, false}, {soundStrip(), allocator.Point - 1, true}} {
		require.ErrorContains(t, backendtest.Check(broken, stripCards()), "LimitSet must allow every set that Choose gives")
	}
}
