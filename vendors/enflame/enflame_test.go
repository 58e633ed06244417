package enflame_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/vendors/enflame"
)

type demand = allocator.Demand

var (
	s60 = allocator.Device{Kind: enflame.DRS, Capacity: allocator.Resources{Slots: 6, MemoryMiB: 40960, Cores: 100}}
	gcu = allocator.Device{Kind: enflame.GCU, Capacity: allocator.Resources{Slots: 1, MemoryMiB: 49120, Cores: 100}}
)

func TestConformance(t *testing.T) {
	require.NoError(t, backendtest.Check(enflame.New(), []allocator.Device{s60, s60, gcu, gcu, gcu},
		demand{Kind: enflame.DRS, Count: 1, Profile: "3g"}, demand{Kind: enflame.DRS, Count: 1, Profile: "1g.6gb"}))
}

func TestProfileChosen(t *testing.T) {
	for _, tt := range []struct {
		name     string
		demand   demand
		acceptGB bool
		want     string // empty for ModeNotFit
	}{
		{"by slices", demand{Profile: "3g"}, false, "3g.20gb"},
		{"by name", demand{Profile: "1g.6gb"}, false, "1g.6gb"},
		{"no profile of two slices", demand{Profile: "2g"}, false, ""},
		{"a name that does not cover the memory", demand{Profile: "1g", MemoryMiB: 6145}, false, ""},
		{"exact memory", demand{MemoryMiB: 6144}, false, "1g.6gb"},
		{"one MiB more", demand{MemoryMiB: 6145}, false, "3g.20gb"},
		{"above the largest", demand{MemoryMiB: 40961}, false, ""},
		{"rounded cores", demand{Cores: 17}, false, "1g.6gb"},
		{"cores outweigh memory", demand{MemoryMiB: 100, Cores: 51}, false, "6g.40gb"},
		{"a percentage", demand{MemoryPercent: 50}, false, "3g.20gb"},
		{"nothing is the whole card", demand{}, false, "6g.40gb"},
		{"20 is MiB", demand{MemoryMiB: 20}, false, "1g.6gb"},
		{"20 is GB to HAMi", demand{MemoryMiB: 20}, true, "3g.20gb"},
		{"80 is GB to HAMi", demand{MemoryMiB: 80}, true, ""},
		{"81 is MiB to HAMi", demand{MemoryMiB: 81}, true, "1g.6gb"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			card := s60
			card.Spec = enflame.Spec{AcceptGB: tt.acceptGB}
			node := vendortest.New(t, vendortest.Cards(card, 1)...)
			if tt.want == "" {
				assert.Equal(t, "1/1 ModeNotFit", node.Refusal(tt.demand))
			} else {
				assert.Equal(t, tt.want, node.Take(tt.demand).Grants[0].Profile)
			}
		})
	}
}

func TestSlicesFillACardWhateverTheCoresComeTo(t *testing.T) {
	for _, mix := range [][]string{slices.Repeat([]string{"1g"}, 6), {"3g", "1g", "1g", "1g"}, {"1g", "1g", "1g", "3g"}, {"3g", "3g"}, {"6g"}} {
		node := vendortest.New(t, vendortest.Cards(s60, 1)...)
		for _, profile := range mix {
			node.Take(demand{Profile: profile})
		}
		assert.Equal(t, "1/1 CardTimeSlicingExhausted", node.Refusal(demand{Profile: "1g"}), mix)
	}
}

func TestTooFewSlicesFailOnMemory(t *testing.T) {
	node := vendortest.New(t, vendortest.Cards(s60, 1)...)
	node.Take(slices.Repeat([]demand{{Profile: "1g"}}, 4)...)
	assert.Equal(t, "1/1 CardInsufficientMemory", node.Refusal(demand{Profile: "3g"}))
}

func TestGCUsAreGrantedWhole(t *testing.T) {
	node := vendortest.New(t, vendortest.Cards(gcu, 2)...)
	assert.Equal(t, "2/2 CardInsufficientMemory", node.Refusal(demand{MemoryMiB: 49121}))
	assert.Equal(t, gcu.Capacity, node.Take(demand{MemoryMiB: 1}).Grants[0].Resources)
	assert.Equal(t, "1/2 AllocatedCardsInsufficientRequest, 1/2 CardTimeSlicingExhausted", node.Refusal(demand{Count: 2}))
}

func TestInvalidByRule(t *testing.T) {
	node := vendortest.New(t)
	assert.Contains(t, node.Invalid(demand{Kind: enflame.DRS, Count: 2}), "count is 2, want 1, since a container gets one DRS profile")
	assert.Contains(t, node.Invalid(demand{Kind: enflame.GCU, Profile: "3g"}), "a GCU is granted whole")
}

func TestBrokenSpec(t *testing.T) {
	with := func(p enflame.Profile, times int) enflame.Spec {
		return enflame.Spec{Profiles: slices.Repeat([]enflame.Profile{p}, times)}
	}
	for want, spec := range map[string]any{
		"a *enflame.Spec":    &enflame.Spec{},
		`"" with 1 slices`:   with(enflame.Profile{Slices: 1, MemoryMiB: 1}, 1),
		"with 0 slices":      with(enflame.Profile{Name: "a", MemoryMiB: 1}, 1),
		"with 65 slices":     with(enflame.Profile{Name: "a", Slices: 65, MemoryMiB: 1}, 1),
		"and 16777217 MiB":   with(enflame.Profile{Name: "a", Slices: 1, MemoryMiB: 1<<24 + 1}, 1),
		"65 long, want at m": with(enflame.S60().Profiles[0], 65),
	} {
		card := s60
		card.Spec = spec
		err := vendortest.SetNodeError(t, card)
		require.ErrorIs(t, err, allocator.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}
