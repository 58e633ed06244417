package ascend_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/vendors/ascend"
)

type demand = allocator.Demand

const refusedByRule = "1/1 CardNotFoundCustomFilterRule"

// chip has slots to spare, so that only the hardware's rules can refuse.
func chip(model string) allocator.Device {
	chips := ascend.Chips()
	c := chips[slices.IndexFunc(chips, func(c ascend.Chip) bool { return c.Kind == "Ascend"+model })]
	return allocator.Device{Kind: c.Kind, Capacity: allocator.Resources{Slots: 32, MemoryMiB: c.CapacityMiB, Cores: c.AICores}}
}

func soft(card allocator.Device) allocator.Device {
	card.Spec, card.Capacity.Cores = ascend.Spec{Soft: true}, 100
	return card
}

func withCores(card allocator.Device, cores int64) allocator.Device {
	card.Capacity.Cores = cores
	return card
}

func alone(t *testing.T, card allocator.Device) *vendortest.Node {
	t.Helper()
	return vendortest.New(t, vendortest.Cards(card, 1)...)
}

func TestConformance(t *testing.T) {
	for _, c := range ascend.Chips() {
		t.Run(c.Kind, func(t *testing.T) {
			t.Parallel()
			card := chip(c.Kind[len("Ascend"):])
			demands := []demand{{Kind: c.Kind, Count: 1, Profile: ascend.Soft, MemoryMiB: 1000, Cores: 30}, {Kind: c.Kind, Count: 2, Profile: ascend.Soft, MemoryPercent: 40}}
			for _, template := range c.Templates {
				demands = append(demands, demand{Kind: c.Kind, Count: 1, Profile: template.Name})
			}
			layouts := [][]allocator.Device{onRings(card, 8), vendortest.Cards(soft(card), 4)}
			if c.Kind == "Ascend910B3" {
				layouts = append(layouts, onRings(card, 16))
			}
			for _, cards := range layouts {
				require.NoError(t, backendtest.Check(ascend.New([]ascend.Chip{c}), cards, demands...))
			}
		})
	}
}

func TestMemoryRoundsUpToATemplate(t *testing.T) {
	type size struct {
		name string
		mib  int64
	}
	quarters := []size{{"vir05_1c_16g", 16384}, {"vir10_3c_32g", 32768}, {"", 65536}}
	for _, tt := range []struct {
		card  allocator.Device
		sizes []size
	}{
		{chip("310P"), []size{{"vir01", 3072}, {"vir02", 6144}, {"vir04", 12288}, {"", 21527}}},
		{chip("910A"), []size{{"vir02", 2184}, {"vir04", 4369}, {"vir08", 8738}, {"vir16", 17476}, {"", 32768}}},
		{chip("910B2"), []size{{"vir03_1c_8g", 8192}, {"vir06_1c_16g", 16384}, {"vir12_3c_32g", 32768}, {"", 65536}}},
		{chip("910B3"), quarters},
		{chip("910B4"), []size{{"vir05_1c_8g", 8192}, {"vir10_3c_16g", 16384}, {"", 32768}}},
		{chip("910B4-1"), quarters},
		{chip("910C"), quarters},
		{withCores(chip("910C"), 24), []size{{"vir06_1c_16g", 16384}, {"vir12_3c_32g", 32768}, {"", 65536}}},
	} {
		var below int64
		for _, want := range tt.sizes {
			asked := []int64{below + 1, want.mib}
			if want.name == "" {
				asked = append(asked, 0, tt.card.Capacity.MemoryMiB)
			}
			for _, memory := range asked {
				g := alone(t, tt.card).Take(demand{MemoryMiB: memory}).Grants[0]
				assert.Equal(t, want, size{g.Profile, g.Resources.MemoryMiB}, "%d MiB of %s", memory, tt.card.Kind)
				assert.Zero(t, g.Resources.Cores)
			}
			below = want.mib
		}
	}
}

func TestBudgets(t *testing.T) {
	for _, tt := range []struct {
		name    string
		card    allocator.Device
		held    []string
		refused string
	}{
		{"a 910B2 runs out of AI CPUs at six", chip("910B2"), slices.Repeat([]string{"vir03_1c_8g"}, 6), "vir03_1c_8g"},
		{"a 310P runs out of AI CPUs at seven", chip("310P"), slices.Repeat([]string{"vir01"}, 7), "vir01"},
		{"a variant reaches a 310P's eighth core", chip("310P"), []string{"vir04_3c", "vir02_1c", "vir01"}, "vir02"},
		{"a 910B4 has six AI CPUs", chip("910B4"), []string{"vir10_4c_16g_m"}, "vir10_3c_16g"},
		{"the card's own AI cores count", withCores(chip("910A"), 16), []string{"vir08", "vir08"}, "vir02"},
		{"a soft card has the chip's AI cores", soft(chip("910B2")), []string{"vir12_3c_32g", "vir03_1c_8g"}, "vir12_3c_32g"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.card.Capacity.MemoryMiB *= 2
			node := alone(t, tt.card)
			for _, template := range tt.held {
				node.Take(demand{Profile: template})
			}
			assert.Equal(t, refusedByRule, node.Refusal(demand{Profile: tt.refused}))
		})
	}
}

func TestInitContainersShareTheBudgetWithApps(t *testing.T) {
	node := alone(t, chip("910B3"))
	half := demand{Profile: "vir10_3c_32g"}
	r := node.Request(half, half, half)
	r.Containers[0].Role, r.Containers[1].Role = allocator.Init, allocator.Init
	_, err := node.Allocate(r)
	require.NoError(t, err)
	node.Take(half)
}

func TestARestoredGrantIsKnownByItsMemory(t *testing.T) {
	node := alone(t, chip("910B2"))
	node.Hold(slices.Repeat([]allocator.Grant{{DeviceID: "0", Resources: allocator.Resources{Slots: 1, MemoryMiB: 8192}}}, 5)...)
	node.Take(demand{MemoryMiB: 8192})
	assert.Equal(t, refusedByRule, node.Refusal(demand{MemoryMiB: 8192}))
}

func TestWholeAndSplitExcludeEachOther(t *testing.T) {
	small := demand{Profile: ascend.Soft, MemoryMiB: 1000}
	node := alone(t, soft(chip("310P"))) // a whole one leaves 3049 MiB
	whole := node.Take(demand{})
	assert.Equal(t, refusedByRule, node.Refusal(small))
	node.Release(whole.Key, whole.UID)
	node.Take(small)
	assert.Equal(t, refusedByRule, node.Refusal(demand{}))
}

func TestSoftSlices(t *testing.T) {
	slice := demand{Profile: ascend.Soft, MemoryMiB: 5005, Cores: 80}
	assert.Equal(t, "1/1 ModeNotFit", alone(t, chip("910B3")).Refusal(slice))

	node := alone(t, soft(chip("910B3")))
	assert.Equal(t, allocator.Resources{Slots: 1, MemoryMiB: 5005, Cores: 80}, node.Take(slice).Grants[0].Resources)
	assert.Equal(t, "1/1 CardInsufficientCore", node.Refusal(slice))
	assert.Equal(t, "vir05_1c_16g", node.Take(demand{MemoryMiB: 1}).Grants[0].Profile, "such a node takes hard slices too")
}

func TestATemplateOfAnotherDie(t *testing.T) {
	assert.Equal(t, "1/1 ModeNotFit", alone(t, chip("910C")).Refusal(demand{Profile: "vir06_1c_16g"}))
}

func TestInvalidByRule(t *testing.T) {
	node := vendortest.New(t)
	for want, d := range map[string]demand{
		"count is 3, want 1 or an even number":                       {Kind: "Ascend910C", Count: 3},
		"count is 5, want 1 or an even number":                       {Kind: "Ascend910C", Count: 5, Profile: ascend.Soft},
		"count is 2, want 1, since a container takes one template":   {Kind: "Ascend910B3", Count: 2, MemoryMiB: 32768},
		"memoryMiB is 24577, want at most the 24576 MiB":             {Kind: "Ascend310P", MemoryMiB: 24577},
		"cores is 1, want 0, since only a soft slice":                {Kind: "Ascend910A", Cores: 1},
		`profile is "vir99", want soft or a template of Ascend910A`:  {Kind: "Ascend910A", Profile: "vir99"},
		`profile is "vir02", want soft or a template of Ascend910A`:  {Kind: "Ascend910A", Profile: "vir02", MemoryMiB: 2185},
		`profile is "vir04", want soft or a template of Ascend910A `: {Kind: "Ascend910A", Profile: "vir04", MemoryPercent: 50},
	} {
		assert.Contains(t, node.Invalid(d), want)
	}
}

func TestBrokenSpec(t *testing.T) {
	card := chip("910A")
	card.Spec = "rings"
	require.ErrorContains(t, vendortest.SetNodeError(t, card), "node default/node-a: devices[0].spec is a string, want an ascend.Spec")
	card.Spec = ascend.Spec{RingSize: -1}
	require.ErrorContains(t, vendortest.SetNodeError(t, card), "devices[0].spec.ringSize is -1")
}
