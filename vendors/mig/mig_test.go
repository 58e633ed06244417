package mig_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type demand = allocator.Demand

const infeasible = "1/1 CardMigTopologyInfeasible"

func card(model string, memory int64) allocator.Device {
	return allocator.Device{ID: "0", Kind: nvidia.Kind, Mode: mig.Mode, Model: model, Capacity: allocator.Resources{Slots: 7, MemoryMiB: memory, Cores: 100}}
}

var (
	a100 = card("NVIDIA A100-SXM4-40GB", 40960)
	// bySlices names the A100's profiles by their compute slices.
	bySlices = map[rune]string{'1': "1g.5gb", '2': "2g.10gb", '3': "3g.20gb", '4': "4g.20gb", '7': "7g.40gb"}
	largest  = []string{"7", "43", "421", "4111", "33", "322", "3211", "31111", "2221", "22111", "211111", "1111111"}
)

func pod(mix string) (demands []demand) {
	for _, slices := range mix {
		demands = append(demands, demand{Profile: bySlices[slices]})
	}
	return demands
}

// altered is an A100 whose built-in profiles have been changed.
func altered(alter func([]mig.Profile) []mig.Profile) allocator.Device {
	spec, _ := mig.Lookup(a100.Model)
	device := a100
	device.Spec = mig.Spec{Profiles: alter(spec.Profiles)}
	return device
}

// holding has a 1g instance on each of the slices.
func holding(t *testing.T, device allocator.Device, slices ...uint8) *vendortest.Node {
	t.Helper()
	node := vendortest.New(t, device)
	for _, start := range slices {
		node.Hold(allocator.Grant{DeviceID: "0", Profile: "1g.5gb", Placement: topology.Placement{Start: start, Size: 1},
			Resources: allocator.Resources{Slots: 1, MemoryMiB: 4864, Cores: 15}})
	}
	return node
}

func TestConformance(t *testing.T) {
	// A driver may give the double 1g a little more memory than the 2g, which has more cores.
	uneven := altered(func(p []mig.Profile) []mig.Profile { p[1].MemoryMiB += 128; return p })
	var named []demand
	for _, d := range pod("12347") {
		named = append(named, demand{Kind: nvidia.Kind, Count: 1, Profile: d.Profile}, demand{Kind: nvidia.Kind, Count: 2, Profile: d.Profile})
	}
	for _, device := range []allocator.Device{a100, uneven, card("NVIDIA A30", 24576), card("NVIDIA RTX PRO 6000", 97887)} {
		require.NoError(t, backendtest.Check(mig.New(), vendortest.Cards(device, 2), named...), device.Model)
	}
}

func orders(mix string) []string {
	if len(mix) < 2 {
		return []string{mix}
	}
	all := map[string]bool{}
	for i := range mix {
		if strings.IndexByte(mix, mix[i]) == i {
			for _, rest := range orders(mix[:i] + mix[i+1:]) {
				all[mix[i:i+1]+rest] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(all))
}

func TestEachLargestMixFitsInAnyOrder(t *testing.T) {
	node, tried := vendortest.New(t, a100), 0
	for _, mix := range largest {
		for _, order := range orders(mix) {
			a := node.Take(pod(order)...)
			var taken topology.Mask
			for i, g := range a.Grants {
				require.Equal(t, bySlices[rune(order[i])], g.Profile, order)
				require.True(t, g.Placement.Valid() && g.Placement.Fits(taken), order)
				taken |= g.Placement.Mask()
			}
			require.NotEmpty(t, node.Refusal(pod("1")...), "%s leaves room", order)
			require.True(t, node.Release(a.Key, a.UID))
			tried++
		}
	}
	assert.Equal(t, 55, tried)
}

func TestTwo3gLeaveNoRoomForA1g(t *testing.T) {
	roomy := a100
	roomy.Capacity.MemoryMiB *= 2 // so that only the slices can refuse
	for _, device := range []allocator.Device{a100, roomy} {
		for _, order := range orders("331") {
			node := vendortest.New(t, device)
			assert.NotEmpty(t, node.Refusal(pod(order)...), order)
			node.Take(pod(order[:1])...)
			node.Take(pod(order[1:2])...)
			assert.NotEmpty(t, node.Refusal(pod(order[2:])...), order)
		}
	}
}

func TestOnAnEmptyCardOnlyTheSumsMatter(t *testing.T) {
	node := vendortest.New(t, a100)
	rapid.Check(t, func(t *rapid.T) {
		mix := rapid.StringOfN(rapid.RuneFrom([]rune("1112347")), 1, 8, -1).Draw(t, "mix")
		compute, memory := 0, 0
		for _, slices := range mix {
			compute, memory = compute+int(slices-'0'), memory+map[rune]int{'1': 1, '2': 2, '3': 4, '4': 4, '7': 8}[slices]
		}
		_, err := node.Plan(node.Request(pod(mix)...))
		require.NotErrorIs(t, err, allocator.ErrSearchLimit)
		require.Equal(t, compute <= 7 && memory <= 8, err == nil, "%v", err)
	})
}

func TestProfileChosen(t *testing.T) {
	for _, tt := range []struct {
		name   string
		held   []uint8
		demand demand
		want   string // a profile, or a tally
	}{
		{"exact memory", nil, demand{MemoryMiB: 4864}, "1g.5gb"},
		{"of equal memory, the fewest slices", nil, demand{MemoryMiB: 4865}, "1g.10gb"},
		{"a percentage", nil, demand{MemoryPercent: 25}, "3g.20gb"},
		{"a bare count gets the largest", nil, demand{Cores: 100}, "7g.40gb"},
		{"so does the whole memory", nil, demand{MemoryMiB: 40960}, "7g.40gb"},
		{"between the largest and the card", nil, demand{MemoryMiB: 40193}, infeasible},
		{"above the card", nil, demand{MemoryMiB: 40961}, "1/1 CardInsufficientMemory"},
		{"free memory of the wrong shape", []uint8{0, 4}, demand{MemoryMiB: 19968}, infeasible},
		{"a name never moves up", []uint8{0, 2, 4}, demand{Profile: "2g.10gb"}, infeasible},
		{"another card's name", nil, demand{Profile: "1g.6gb"}, "1/1 CardTypeMismatch"},
		{"a name that does not cover the memory", nil, demand{Profile: "1g.5gb", MemoryMiB: 4865}, "1/1 ModeNotFit"},
		{"nor the percentage", nil, demand{Profile: "1g.5gb", MemoryPercent: 50}, "1/1 ModeNotFit"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			node := holding(t, a100, tt.held...)
			got := node.Refusal(tt.demand)
			if got == "" {
				got = node.Take(tt.demand).Grants[0].Profile
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestMemoryMovesUpToAProfileWithAPlace(t *testing.T) {
	device := altered(func(p []mig.Profile) []mig.Profile { p[0].Placements = p[0].Placements[:1]; return p })
	assert.Equal(t, "1g.10gb", holding(t, device, 0).Take(demand{MemoryMiB: 1}).Grants[0].Profile)
}

func TestPlacementLeavesRoomForLargerProfiles(t *testing.T) {
	for _, arrivals := range []string{"14", "124", "214", "1114", "34", "13", "1113", "23"} {
		node := vendortest.New(t, a100)
		for _, d := range pod(arrivals) {
			require.Empty(t, node.Refusal(d), arrivals)
			node.Take(d)
		}
	}
}

func TestOneCardGivesSeveralInstances(t *testing.T) {
	node := vendortest.New(t, a100)
	assert.Equal(t, "1/1 AllocatedCardsInsufficientRequest", node.Refusal(demand{Count: 8, MemoryMiB: 1}))
	node.Take(demand{Count: 7, MemoryMiB: 1})
	use, _ := node.Node(vendortest.Key)
	assert.Equal(t, allocator.Resources{Slots: 7, MemoryMiB: 7 * 4864, Cores: 105}, use.Cards[0].Used)
}

func TestOneMediaProfileForEachCard(t *testing.T) {
	node := vendortest.New(t, altered(func(p []mig.Profile) []mig.Profile {
		media := p[0]
		media.Name += "+me"
		return append(p, media)
	}))
	assert.Equal(t, "1g.5gb", node.Take(demand{MemoryMiB: 1}).Grants[0].Profile)
	node.Take(demand{Profile: "1g.5gb+me"})
	assert.Equal(t, infeasible, node.Refusal(demand{Profile: "1g.5gb+me"}))
}

func TestAGrantWithoutAPlacementClosesTheCard(t *testing.T) {
	node := vendortest.New(t, a100)
	node.Hold(allocator.Grant{DeviceID: "0", Resources: allocator.Resources{Slots: 1, MemoryMiB: 4864}})
	assert.Equal(t, infeasible, node.Refusal(demand{MemoryMiB: 1}))
}

func TestANodeMixesMIGAndSharedCards(t *testing.T) {
	cards := vendortest.Cards(a100, 2)
	cards[1].Mode = nvidia.HAMiCore
	node := vendortest.New(t, cards...)
	assert.Equal(t, "1/2 CardInsufficientMemory, 1/2 CardTypeMismatch", node.Refusal(demand{MemoryMiB: 50000, Modes: []string{mig.Mode}}))
	assert.ElementsMatch(t, []string{"0", "0", "1"}, vendortest.IDs(node.Take(demand{Count: 3, MemoryMiB: 19000})))
}
