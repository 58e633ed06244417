package advice_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/vendors/ascend"
)

type findCase struct {
	name    string
	cluster cluster
	request allocator.Request
	verdict advice.Verdict
	// want has the findings, and then the advice.
	want []string
}

func runCases(t *testing.T, cases []findCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			e := tt.cluster.engine(t)
			result, err := advice.Find(e, tt.request)
			require.NoError(t, err)
			assert.Equal(t, tt.verdict, result.Verdict)
			assert.Equal(t, tt.want, slices.Concat(texts(result.Findings), texts(result.Advice)))
			assert.False(t, result.Incomplete)
			for _, a := range result.Advice {
				prove(t, e, tt.request, a)
			}
		})
	}
}

func asks(demands ...demand) allocator.Request { return workload("team/new", demands...) }

func TestAmounts(t *testing.T) {
	oneT4 := nodes(node("a", t4))
	const evict = "wait for or evict default/old, to fit on a"
	runCases(t, []findCase{
		{"a request that fits needs none", oneT4, asks(gpu(1, 16000, 100)), advice.Fits, nil},
		{"one MiB too many", oneT4, asks(gpu(1, 16001, 0)), advice.Never, []string{"lower memory from 16001 to 16000 MiB, to fit on a"}},
		{"the most on any node", nodes(node("a", t4), node("b", a100), node("c", t4)), asks(gpu(1, 50000, 0)), advice.Never,
			[]string{"lower memory from 50000 to 40960 MiB, to fit on b"}},
		{"no memory is a whole card", oneT4.run(on("a0", "old", gpu(1, 1000, 0))), asks(gpu(1, 0, 0)), advice.NotNow,
			[]string{"lower memory from a whole card to 15000 MiB, to fit on a", evict}},
		{"a percentage stays one", oneT4.run(on("a0", "old", gpu(1, 8001, 0))), asks(demand{Kind: "NVIDIA", Count: 1, MemoryPercent: 60}), advice.NotNow,
			[]string{"lower memory percentage from 60 to 49, to fit on a", evict}},
		{"100 cores need an idle card", oneT4.run(on("a0", "old", gpu(1, 1000, 0))), asks(gpu(1, 1000, 100)), advice.NotNow,
			[]string{"lower cores from 100 to 99, to fit on a", evict}},
		{"no cores do not fit a card that has none left", oneT4.run(on("a0", "old", gpu(1, 1000, 100))), asks(gpu(1, 1000, 10)), advice.NotNow, []string{evict}},
		{"fewer cards", nodes(node("a", t4, t4, t4)), asks(gpu(8, 1000, 0)), advice.Never, []string{"lower card count from 8 to 3, to fit on a"}},
		{"memory and cores together", oneT4.run(on("a0", "old", gpu(1, 6000, 60))), asks(gpu(1, 12000, 50)), advice.NotNow,
			[]string{"lower cores from 50 to 40 and lower memory from 12000 to 10000 MiB, to fit on a", evict}},
		{"two mild cuts rank before a drastic one",
			nodes(node("a", t4, t4)).run(on("a0", "old", gpu(1, 15900, 0)), on("a1", "other", gpu(1, 6000, 60))), asks(gpu(1, 12000, 50)), advice.NotNow,
			[]string{"lower cores from 50 to 40 and lower memory from 12000 to 10000 MiB, to fit on a", evict, "lower memory from 12000 to 100 MiB, to fit on a"}},
		{"either of two containers", oneT4, asks(gpu(1, 9000, 0), gpu(1, 8000, 0)), advice.Never,
			[]string{"lower memory from 9000 to 8000 MiB in container c0, to fit on a", "lower memory from 8000 to 7000 MiB in container c1, to fit on a"}},
		{"both of two containers, evenly", oneT4, asks(gpu(1, 32000, 0), gpu(1, 32000, 0)), advice.Never,
			[]string{"lower memory from 32000 to 8000 MiB in container c0 and lower memory from 32000 to 8000 MiB in container c1, to fit on a"}},
		{"host CPU and memory", nodes(with(node("a", t4), func(n *allocator.Node) { n.Host = allocator.Host{MilliCPU: 4000, MemoryBytes: 8<<30 + 5} })),
			with(asks(gpu(1, 1000, 0)), func(r *allocator.Request) { r.Host = allocator.Host{MilliCPU: 5000, MemoryBytes: 9 << 30} }), advice.Never,
			[]string{"lower host CPU from 5000m to 4000m and lower host memory from 9216 to 8192 MiB, to fit on a"}},
	})
}

func TestSlicedCards(t *testing.T) {
	npu := func(count int, memory int64) demand { return demand{Kind: b3.Kind, Count: count, MemoryMiB: memory} }
	named := func(kind, profile string) demand { return demand{Kind: kind, Count: 1, Profile: profile} }
	halfMIG := nodes(node("a", migCard)).run(on("a0", "old", named("NVIDIA", "3g.20gb")), on("a0", "older", named("NVIDIA", "1g.5gb")))
	halfDRS := nodes(node("a", drs)).run(on("a0", "old", named(drs.Kind, "3g")))
	const evict = "wait for or evict default/old, to fit on a"
	runCases(t, []findCase{
		{"MIG: the memory of the next profile down", halfMIG, asks(gpu(1, 15000, 0)), advice.NotNow,
			[]string{"lower memory from 15000 to 9856 MiB, to fit on a", evict}},
		{"MIG: the next profile down, by name", halfMIG, asks(named("NVIDIA", "3g.20gb")), advice.NotNow,
			[]string{"ask for profile 1g.10gb in place of 3g.20gb, to fit on a", evict}},
		{"MIG: the card's size fits where a little less does not", nodes(node("a", migCard)), asks(gpu(1, 50000, 0)), advice.Never,
			[]string{"lower memory from 50000 to 40960 MiB, to fit on a"}},
		{"MIG: between the largest profile and the card's size", nodes(node("a", migCard)), asks(gpu(1, 40500, 0)), advice.Never,
			[]string{"lower memory from 40500 to 40192 MiB, to fit on a"}},
		{"MIG: a profile of another model", nodes(node("a", migCard), node("b", bigMIG)).run(on("a0", "old", gpu(1, 0, 0))), asks(named("NVIDIA", "3g.20gb")), advice.NotNow,
			[]string{"ask for profile 1g.10gb in place of 3g.20gb, to fit on b", "move default/old to b, to fit on a"}},
		{"Ascend: the next template down", nodes(node("a", b3)).run(on("a0", "old", npu(1, 16384))), asks(npu(1, 0)), advice.NotNow,
			[]string{"lower memory from a whole card to 32768 MiB, to fit on a", evict}},
		{"Ascend: a template needs a count of 1", nodes(node("a", b3)).run(on("a0", "old", npu(1, 16384))), asks(npu(2, 0)), advice.Never,
			[]string{"lower card count from 2 to 1 and lower memory from a whole card to 32768 MiB, to fit on a"}},
		{"Ascend: no odd count of dies", nodes(node("a", die, die, die, die)).run(on("a0", "old", demand{Kind: die.Kind, Count: 1})),
			asks(demand{Kind: die.Kind, Count: 4}), advice.NotNow, []string{"lower card count from 4 to 2, to fit on a", evict}},
		{"Ascend: a soft slice is exact", nodes(node("a", softB3)).run(on("a0", "old", with(npu(1, 5536), func(d *demand) { d.Profile = ascend.Soft }))),
			asks(named(b3.Kind, ascend.Soft)), advice.NotNow, []string{"lower memory from a whole card to 60000 MiB, to fit on a", evict}},
		{"Ascend: a hard slice has no cores", nodes(node("a", b3)), asks(demand{Kind: b3.Kind, Count: 1, MemoryMiB: 9000, Cores: 30, Profile: ascend.Soft}), advice.Never,
			[]string{`no node that it may use has a card that offers profile "soft"`, "lower cores from 30 to 0 and drop the wanted profile (soft), to fit on a"}},
		{"Enflame: MiB", halfDRS, asks(demand{Kind: drs.Kind, Count: 1, MemoryMiB: 30000}), advice.NotNow,
			[]string{"lower memory from 30000 to 20480 MiB, to fit on a", evict}},
		{"Enflame: GB stay GB", halfDRS, asks(demand{Kind: drs.Kind, Count: 1, MemoryMiB: 40}), advice.NotNow,
			[]string{"lower memory from 40 to 20 MiB, to fit on a", evict}},
		{"Enflame: cores alone, where none would mean a whole card", halfDRS, asks(demand{Kind: drs.Kind, Count: 1, Cores: 80}), advice.NotNow,
			[]string{"lower cores from 80 to 50, to fit on a", evict}},
		{"Enflame: a profile that does not exist", nodes(node("a", drs)), asks(named(drs.Kind, "4g")), advice.Never,
			[]string{`no node that it may use has a card that offers profile "4g"`, "ask for profile 3g.20gb in place of 4g, to fit on a"}},
	})
}

func TestConstraints(t *testing.T) {
	two := nodes(node("a", t4, with(t4, func(d *device) { d.NUMA = 1 })))
	shared := nodes(node("a", t4)).run(on("a0", "old", gpu(1, 1000, 0)))
	wants := func(edit func(*demand)) allocator.Request { return asks(with(gpu(1, 1000, 0), edit)) }
	const evict = "wait for or evict default/old, to fit on a"
	runCases(t, []findCase{
		{"a model", two, wants(func(d *demand) { d.Models = []string{"H100"} }), advice.Never,
			[]string{`no node that it may use has a card of model "H100"`, "drop the wanted models (H100), to fit on a"}},
		{"only the avoided model that is in the way", two, wants(func(d *demand) { d.AvoidModels = []string{"V100", "t4"} }), advice.Never,
			[]string{"stop avoiding t4, to fit on a"}},
		{"a stale ID", two, wants(func(d *demand) { d.IDs = []string{"gone"} }), advice.Never,
			[]string{"NVIDIA card gone is on no node: the ID is stale or misspelt", "drop the wanted IDs (gone), to fit on a"}},
		{"an excluded ID", two, wants(func(d *demand) { d.IDs, d.AvoidIDs = []string{"a1"}, []string{"a0", "a1"} }), advice.Never,
			[]string{"card a1 exists, but is both wanted and avoided", "stop avoiding a1, to fit on a"}},
		{"an ID in another namespace is stale", nodes(node("a", t4), node("other/b", t4)), wants(func(d *demand) { d.IDs = []string{"b0"} }), advice.Never,
			[]string{"NVIDIA card b0 is on no node: the ID is stale or misspelt", "drop the wanted IDs (b0), to fit on a"}},
		{"a mode", two, wants(func(d *demand) { d.Modes = []string{"mig"} }), advice.Never, []string{"drop the wanted modes (mig), to fit on a"}},
		{"NUMA", two, wants(func(d *demand) { d.Count, d.SameNUMA = 2, true }), advice.Never,
			[]string{"drop the NUMA binding, to fit on a", "lower card count from 2 to 1, to fit on a"}},
		{"exclusive use", shared, wants(func(d *demand) { d.Exclusive = true }), advice.NotNow, []string{"drop the exclusive use, to fit on a", evict}},
		{"the mutex policy", shared, with(asks(gpu(1, 1000, 0)), func(r *allocator.Request) { r.Policy.Card = allocator.Mutex }), advice.NotNow,
			[]string{"drop the exclusive use, to fit on a", evict}},
		{"four at once", two, wants(func(d *demand) {
			d.Models, d.Modes, d.Count, d.MemoryMiB = []string{"T4", "L4"}, []string{"mps"}, 3, 20000
		}), advice.Never,
			[]string{`no node that it may use has a card of model "L4"`,
				"drop the wanted modes (mps) and lower card count from 3 to 2 and lower memory from 20000 to 16000 MiB, to fit on a"}},
		{"no such cards", two, asks(demand{Kind: b3.Kind, Count: 1}), advice.Never, []string{"no node that it may use has Ascend910B3 cards"}},
		{"kinds on different nodes", nodes(node("a", t4), node("b", b3)), asks(gpu(1, 0, 0), demand{Kind: b3.Kind, Count: 1}), advice.Never,
			[]string{"no node that it may use has all the kinds of card that it asks for"}},
		{"only other namespaces' nodes", nodes(node("other/a", t4)), asks(gpu(1, 0, 0)), advice.Never, []string{"there is no node that it may use"}},
	})
}

func TestClusterChanges(t *testing.T) {
	oneSlot := with(t4, func(d *device) { d.Capacity.Slots = 1 })
	runCases(t, []findCase{
		{"uncordon before repair", nodes(node("a", unhealthy), node("b", cordoned)), asks(gpu(1, 1000, 0)), advice.Never,
			[]string{"uncordon card b0, to fit on b", "repair card a0, to fit on a"}},
		{"the node with the fewest to uncordon", nodes(node("a", cordoned, cordoned), node("b", t4, cordoned, cordoned)), asks(gpu(2, 1000, 0)), advice.Never,
			[]string{"lower card count from 2 to 1, to fit on b", "uncordon card b1, to fit on b"}},
		{"both on one card", nodes(node("a", with(cordoned, func(d *device) { d.Unhealthy = true }))), asks(gpu(1, 1000, 0)), advice.Never,
			[]string{"uncordon card a0 and repair card a0, to fit on a"}},
		{"a slot for each container", nodes(node("a", oneSlot)), asks(gpu(1, 1000, 0), gpu(1, 1000, 0), gpu(1, 1000, 0)), advice.Never,
			[]string{"raise the split count of card a0 from 1 to 3, to fit on a"}},
		{"a sliced card's slots are no setting", nodes(node("a", with(drs, func(d *device) { d.Capacity.Slots = 1 }))).run(on("a0", "old", demand{Kind: drs.Kind, Count: 1, Profile: "1g"})),
			asks(demand{Kind: drs.Kind, Count: 1, Profile: "1g"}), advice.NotNow, []string{"wait for or evict default/old, to fit on a"}},
		{"nor are slots that hold no memory", nodes(node("a", card(bySlot, "", "", 1, 32768, 100))).run(on("a0", "old", demand{Kind: bySlot, Count: 1})),
			asks(demand{Kind: bySlot, Count: 1}), advice.NotNow, []string{"wait for or evict default/old, to fit on a"}},
		{"both caps of a quota", nodes(node("a", t4, t4)).capped(allocator.Quota{MemoryMiB: ptr.To(int64(0)), Cores: ptr.To(int64(10))}), asks(gpu(2, 3000, 20)), advice.Never,
			[]string{"raise the memory quota for NVIDIA from 0 to 6000 and raise the core quota for NVIDIA from 10 to 40, to fit on a"}},
		{"the quota for the smallest whole card", nodes(node("a", a100), node("b", t4)).capped(allocator.Quota{MemoryMiB: ptr.To(int64(0))}), asks(gpu(1, 0, 0)), advice.Never,
			[]string{"raise the memory quota for NVIDIA from 0 to 16000, to fit on b"}},
		{"a request and a cluster change", nodes(node("a", cordoned)), asks(gpu(1, 20000, 0)), advice.Never,
			[]string{"lower memory from 20000 to 16000 MiB and uncordon card a0, to fit on a"}},
	})
}

func TestVictims(t *testing.T) {
	whole := asks(gpu(1, 0, 100))
	busy := on("b0", "busy", gpu(1, 6000, 100))
	old, roomy := on("a0", "old", gpu(1, 15990, 0)), with(a100, func(d *device) { d.Model = "roomy" })
	onT4 := asks(with(gpu(1, 16000, 0), func(d *demand) { d.Models = []string{"T4"} }))
	const drop, sliver = "drop the wanted models (T4), to fit on b", "lower memory from 16000 to 10 MiB, to fit on a"
	const evict = "wait for or evict default/old, to fit on a"
	runCases(t, []findCase{
		{"the fewest", nodes(node("a", t4), node("b", t4)).run(on("a0", "x", gpu(1, 8000, 50)), on("a0", "y", gpu(1, 8000, 50)), busy), whole, advice.NotNow,
			[]string{"wait for or evict default/busy, to fit on b"}},
		{"a move names where", nodes(node("a", t4), node("b", roomy)).run(old), onT4, advice.NotNow, []string{drop, "move default/old to b, to fit on a", sliver}},
		{"no move without a Request", nodes(node("a", t4), node("b", roomy)).run(with(old, func(w *running) { w.pinned = true })), onT4, advice.NotNow,
			[]string{drop, evict, sliver}},
		{"no move unless all can", nodes(node("a", t4), node("b", unhealthy, card("NVIDIA", "", "small", 10, 8000, 100))).
			run(on("a0", "x", gpu(1, 8000, 50)), on("a0", "y", gpu(1, 8000, 50))), asks(with(gpu(1, 16000, 0), func(d *demand) { d.IDs = []string{"a0"} })), advice.NotNow,
			[]string{"drop the wanted IDs (a0) and lower memory from 16000 to 8000 MiB, to fit on b", "wait for or evict default/x, default/y, to fit on a"}},
		{"no move to a node that the request cannot see", nodes(node("a", t4), node("other/b", t4)).run(on("a0", "other/old", gpu(1, 1000, 100))), whole, advice.NotNow,
			[]string{"wait for or evict other/old, to fit on a"}},
		{"an earlier workload of the same name", nodes(node("a", t4)).run(on("a0", "team/new", gpu(1, 0, 100))), with(whole, func(r *allocator.Request) { r.UID = "2" }), advice.NotNow,
			[]string{"wait for or evict the earlier team/new, to fit on a"}},
		{"who spends the quota, on other nodes", nodes(node("a", t4), node("b", t4), node("c", t4)).capped(allocator.Quota{MemoryMiB: ptr.To(int64(16000))}).
			run(on("a0", "team/x", gpu(1, 7000, 0)), on("b0", "team/y", gpu(1, 7000, 0)), on("c0", "team/z", gpu(1, 2000, 0))), asks(gpu(1, 12000, 0)), advice.NotNow,
			[]string{"raise the memory quota for NVIDIA from 16000 to 28000, to fit on c", "wait for or evict team/x, team/y, to fit on c"}},
		{"not on a card that costs more than the whole quota", nodes(node("a", a100), node("b", t4)).capped(allocator.Quota{MemoryMiB: ptr.To(int64(16000))}).
			run(on("b0", "old", gpu(1, 15000, 100)), on("a0", "team/x", gpu(1, 16000, 100))), whole, advice.NotNow,
			[]string{"wait for or evict default/old, team/x, to fit on b"}},
		{"too large even for an empty card", nodes(node("b", t4)).run(busy), asks(gpu(1, 20000, 0)), advice.Never,
			[]string{"lower memory from 20000 to 16000 MiB and wait for or evict default/busy, to fit on b"}},
	})
}
