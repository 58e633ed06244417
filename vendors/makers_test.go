package vendors_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors"
	"github.com/accelfit/accelfit/vendors/metax"
	"github.com/accelfit/accelfit/vendors/neuron"
)

func card(kind string, slots, memory, cores int64) allocator.Device {
	return allocator.Device{Kind: kind, Capacity: allocator.Resources{Slots: slots, MemoryMiB: memory, Cores: cores}}
}

// samples has a node's cards for each kind that vendors.All lacks.
func samples() map[string][]allocator.Device {
	all := map[string][]allocator.Device{}
	for _, c := range []allocator.Device{card("DCU", 4, 32768, 100), card("MLU", 100, 24576, 100), card("MR-V100", 10, 32768, 100), card("MR-V50", 10, 16384, 100),
		card("BI-V150", 10, 32768, 100), card("BI-V100", 10, 32768, 100), card("AMD", 10, 196608, 304), card("Mthreads", 100, 49152, 16), card("AWSNeuron", 2, 0, 2),
		card("kunlun", 1, 98304, 100), card("XPU", 4, 98304, 100), card("Metax-GPU", 1, 65536, 100), card("Metax-SGPU", 16, 65536, 100),
		card("Vastai", 1, 32768, 100), card("Biren", 2, 65536, 100)} {
		all[c.Kind] = vendortest.Cards(c, 8)
	}
	for i := range 8 {
		all["Vastai"][i].Board = fmt.Sprint("board-", i/3)
		all["Metax-SGPU"][i].Spec = metax.Spec{Zone: []int{1, 1, 1, 1, 2, 2, 0, 0}[i]}
		all["Metax-GPU"][i].Spec = metax.Spec{Losses: map[int]int64{1: 40, 2: 110}, Scores: map[int]int64{2: 300}}
		all["AWSNeuron"][i].Spec = neuron.Spec{}
	}
	return all
}

func TestEachMakerKeepsTheContracts(t *testing.T) {
	named := map[string][]demand{
		"AWSNeuron": {{Count: 1, Cores: 1}, {Count: 4, Cores: 2}},
		"Mthreads":  {{Count: 1, MemoryMiB: 4096, Cores: 4}, {Count: 1, MemoryMiB: 1024, Cores: 16}},
		"Metax-SGPU": {{Count: 1, MemoryMiB: 1024, Quality: "online"}, {Count: 1, MemoryMiB: 1024, Cores: 50, Quality: "offline,fixed-share"},
			{Count: 1, MemoryMiB: 1024, Quality: "burst-share"}, {Count: 4, Cores: 100, Quality: "linked"}},
	}
	for _, backend := range vendors.EveryMaker()[len(vendors.All()):] {
		var cards []allocator.Device
		var demands []demand
		for _, served := range backend.Types() {
			for _, c := range samples()[served.Kind] {
				c.ID = served.Kind + c.ID
				cards = append(cards, c)
			}
			for _, d := range named[served.Kind] {
				d.Kind = served.Kind
				demands = append(demands, d)
			}
		}
		assert.NoError(t, backendtest.Check(backend, cards, demands...), backend.Types())
	}
}

// idleBut is a sample node on which each of the listed cards is held by a demand for it alone.
func idleBut(t *testing.T, cards []allocator.Device, holder demand, used string) *vendortest.Node {
	t.Helper()
	node := vendortest.New(t, cards...)
	for _, id := range strings.Fields(used) {
		holder.IDs = []string{id}
		node.Take(holder)
	}
	return node
}

func TestWhichCardsGoTogether(t *testing.T) {
	all := samples()
	all["16 kunlun"], all["Inferentia"] = vendortest.Cards(all["kunlun"][0], 16), slices.Clone(all["AWSNeuron"])
	for i := range all["Inferentia"] {
		all["Inferentia"][i].Spec = neuron.Spec{Ring: true}
	}
	for _, tt := range []struct {
		cards, used string
		asked       demand
		want        string
	}{
		{"kunlun", "4", demand{}, "5"},
		{"kunlun", "0 1 4", demand{}, "5"},
		{"kunlun", "0 4 5 6", demand{}, "7"},
		{"kunlun", "0 4 5", demand{Count: 2}, "6 7"},
		{"kunlun", "0 1 3 4 5 7", demand{Count: 2}, "2 6"},
		{"kunlun", "0 1 3 4 5 6", demand{Count: 2}, "2/8 CardNotFoundCustomFilterRule, 6/8 CardTimeSlicingExhausted"},
		{"kunlun", "5", demand{Count: 4}, "0 1 2 3"},
		{"kunlun", "0 5", demand{Count: 4}, "2 3 6 7"},
		{"16 kunlun", "3", demand{Count: 8}, "8 9 10 11 12 13 14 15"},
		{"AWSNeuron", "1", demand{Count: 4}, "4 5 6 7"},
		{"AWSNeuron", "", demand{Count: 2}, "8/8 CardNotFoundCustomFilterRule"},
		{"Inferentia", "1", demand{Count: 3}, "2 3 4"},
		{"Inferentia", "", demand{Count: 2, AvoidIDs: []string{"1"}}, "2 3"},
		{"Vastai", "0", demand{Count: 3}, "3 4 5"},
		{"Vastai", "0 3", demand{Exclusive: true}, "6"},
		{"Metax-SGPU", "", demand{Count: 2, Cores: 100}, "4 5"},
		{"Metax-SGPU", "", demand{Count: 7, Cores: 100}, "4 5 0 1 2 3 6"},
	} {
		node := idleBut(t, all[tt.cards], demand{}, tt.used)
		got := node.Refusal(tt.asked)
		if got == "" {
			got = strings.Join(vendortest.IDs(node.Take(tt.asked)), " ")
		}
		assert.Equal(t, tt.want, got, "%+v", tt)
	}
}

func TestWhatAGrantHolds(t *testing.T) {
	for _, tt := range []struct {
		kind          string
		asked         demand
		memory, cores int64
	}{
		{"AMD", demand{MemoryMiB: 1, Cores: 33}, 1, 100},
		{"AMD", demand{}, 196608, 1},
		{"Mthreads", demand{MemoryMiB: 4097, Cores: 3}, 8192, 3},
		{"Mthreads", demand{Count: 2, MemoryMiB: 1024, Cores: 3}, 49152, 16},
		{"XPU", demand{MemoryMiB: 24576}, 24576, 25},
		{"XPU", demand{MemoryMiB: 49153}, 98304, 100},
		{"Metax-SGPU", demand{MemoryMiB: 5, Cores: 100, Quality: "online"}, 5, 0},
		{"Biren", demand{}, 0, 0},
		{"AWSNeuron", demand{}, 0, 2},
	} {
		got := vendortest.New(t, samples()[tt.kind]...).Take(tt.asked).Grants[0].Resources
		assert.Equal(t, allocator.Resources{Slots: 1, MemoryMiB: tt.memory, Cores: tt.cores}, got, "%+v", tt)
	}
}

func TestWhoMayShareACard(t *testing.T) {
	sgpu := func(cores int64, quality string) demand { return demand{MemoryMiB: 1, Cores: cores, Quality: quality} }
	for _, tt := range []struct {
		kind          string
		holder, asked demand
		want          string
	}{
		{"AMD", demand{MemoryMiB: 1, Cores: 1}, demand{MemoryMiB: 1, Cores: 33}, ""}, // 100 units are not all
		{"Mthreads", demand{MemoryMiB: 1}, demand{MemoryMiB: 1, Cores: 15}, ""},
		{"Mthreads", demand{MemoryMiB: 1}, demand{MemoryMiB: 1, Cores: 16}, "ExclusiveDeviceAllocateConflict"},
		{"XPU", demand{MemoryMiB: 1}, demand{MemoryMiB: 24576}, ""},
		{"XPU", demand{MemoryMiB: 1}, demand{MemoryMiB: 24577}, "CardNotFoundCustomFilterRule"},
		{"Metax-SGPU", sgpu(100, "offline"), sgpu(100, "online"), ""},
		{"Metax-SGPU", sgpu(100, "offline"), sgpu(0, "offline"), "CardComputeUnitsExhausted"},
		{"Metax-SGPU", sgpu(0, "online"), sgpu(1, "offline"), "CardAppClassMismatch"},
		{"Metax-SGPU", sgpu(1, "offline,fixed-share"), sgpu(1, ""), "CardAppClassMismatch"},
		{"Metax-SGPU", sgpu(1, "offline,fixed-share"), sgpu(1, "offline"), "CardQosPolicyMismatch"},
		{"Metax-SGPU", sgpu(1, "best-effort"), sgpu(1, ""), ""},
	} {
		got := idleBut(t, samples()[tt.kind][:1], tt.holder, "0").Refusal(tt.asked)
		assert.Equal(t, tt.want, strings.TrimPrefix(got, "1/1 "), "%+v", tt)
	}
}

func TestWhatNoCardCouldServeIsInvalid(t *testing.T) {
	for want, d := range map[string]demand{
		"count is 3, want 1, 2, 4 or 8":  {Kind: "kunlun", Count: 3},
		"memoryMiB is 98305":             {Kind: "XPU", MemoryMiB: 98305},
		"cores is 17":                    {Kind: "Mthreads", Cores: 17},
		"count is 2, want 1, since onli": {Kind: "Metax-SGPU", Count: 2, Quality: "online"},
		`quality is "online,offline"`:    {Kind: "Metax-SGPU", Quality: "online,offline"},
	} {
		assert.Contains(t, vendortest.New(t).Invalid(d), want)
	}
}

func TestAReportedPolicyStandsForAHolderThatNamesNone(t *testing.T) {
	cards := samples()["Metax-SGPU"][:1]
	cards[0].Spec = metax.Spec{Policy: metax.FixedShare}
	node, asked := vendortest.New(t, cards...), demand{MemoryMiB: 1}
	assert.Empty(t, node.Refusal(asked), "an idle card takes any")
	node.Hold(allocator.Grant{DeviceID: "0", Resources: allocator.Resources{Slots: 1}})
	assert.Equal(t, "1/1 CardQosPolicyMismatch", node.Refusal(asked))
}

func TestMooreThreadsContainersShareOneCard(t *testing.T) {
	node, half := vendortest.New(t, samples()["Mthreads"][:2]...), demand{MemoryMiB: 1024, Cores: 8}
	assert.Equal(t, "1/2 CardInsufficientCore, 1/2 CardNotFoundCustomFilterRule", node.Refusal(half, demand{MemoryMiB: 1024, Cores: 9}))
	assert.Equal(t, []string{"0", "0"}, vendortest.IDs(node.Take(half, half)))
}

func TestNeuronCoresAreTakenLowestFirst(t *testing.T) {
	node := vendortest.New(t, vendortest.Cards(card("AWSNeuron", 4, 0, 4), 1)...)
	var got []topology.Placement
	for _, cores := range []int64{1, 2, 1} {
		got = append(got, node.Take(demand{Cores: cores}).Grants[0].Placement)
	}
	assert.Equal(t, []topology.Placement{{Start: 0, Size: 1}, {Start: 2, Size: 2}, {Start: 1, Size: 1}}, got)
}

func TestMetaXRatesANode(t *testing.T) {
	whole, linked := demand{}, demand{Count: 3, Cores: 100, Quality: "linked"}
	online := demand{MemoryMiB: 1, Quality: "online", IDs: []string{"0"}}
	offline := demand{MemoryMiB: 1, Quality: "offline", IDs: []string{"0"}}
	for i, tt := range []struct {
		kind           string
		policy         allocator.NodePolicy
		running, asked []demand
		want           float64
	}{
		{"Metax-GPU", allocator.BinpackNodes, nil, []demand{whole, whole}, 1890},
		{"Metax-GPU", allocator.SpreadNodes, nil, []demand{whole, whole}, 300},
		{"Metax-GPU", allocator.BinpackNodes, nil, []demand{{Count: 3}}, 0},
		{"Metax-SGPU", allocator.SpreadNodes, nil, []demand{linked}, 1000 * (3*10 - 3)},
		{"Metax-SGPU", allocator.BinpackNodes, []demand{offline, offline}, []demand{online}, 1000 * -200},
		{"Metax-SGPU", allocator.SpreadNodes, []demand{offline, online}, []demand{online}, 1000 * -22},
	} {
		node := vendortest.New(t, samples()[tt.kind]...)
		for _, d := range tt.running {
			node.Take(d)
		}
		node.Policy.Node = tt.policy
		report, err := node.Explain(node.Request(tt.asked...))
		require.NoError(t, err)
		use, _ := node.Node(vendortest.Key)
		bonus := (report.Node(vendortest.Key).Score - use.Score).Points()
		if tt.policy == allocator.SpreadNodes {
			bonus = -bonus
		}
		assert.InDelta(t, tt.want, bonus, 1e-6, strconv.Itoa(i))
	}
}
