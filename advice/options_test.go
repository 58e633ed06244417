package advice_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
)

func TestOptions(t *testing.T) {
	c := nodes(node("a", t4), node("b", a100)).run(on("a0", "old", gpu(1, 5000, 0)))
	onlyA, onT4 := advice.OnlyNodes(allocator.Key{Name: "a"}), asks(with(gpu(1, 12000, 0), func(d *demand) { d.IDs = []string{"a0"} }))
	const lower, evict = "lower memory from 12000 to 11000 MiB, to fit on a", "wait for or evict default/old, to fit on a"
	for _, tt := range []struct {
		name    string
		request allocator.Request
		opts    []advice.Option
		verdict advice.Verdict
		want    []string
	}{
		{"OnlyNodes holds advice and moves", onT4, []advice.Option{onlyA}, advice.NotNow, []string{lower, evict}},
		{"OnlyNodes holds the verdict", asks(gpu(1, 20000, 0)), []advice.Option{onlyA}, advice.Never, []string{"lower memory from 20000 to 11000 MiB, to fit on a"}},
		{"OnlyNodes with none", onT4, []advice.Option{advice.OnlyNodes()}, advice.Never, []string{"there is no node that it may use"}},
		{"a card on a node that is not allowed", onT4, []advice.Option{advice.OnlyNodes(key("b"))}, advice.Never,
			[]string{"card a0 exists, but on a node that it may not use", "drop the wanted IDs (a0), to fit on b"}},
		{"MoveTo widens moves", onT4, []advice.Option{onlyA, advice.MoveTo(func(allocator.Allocation) []allocator.Key { return []allocator.Key{{Name: "b"}} })},
			advice.NotNow, []string{lower, "move default/old to b, to fit on a"}},
		{"Protect spares a victim, and leaves the verdict", onT4, []advice.Option{onlyA, advice.Protect(func(allocator.Allocation) bool { return true })},
			advice.NotNow, []string{lower}},
		{"MemoryUnit", onT4, []advice.Option{onlyA, advice.MemoryUnit("NVIDIA", 1024)}, advice.NotNow, []string{"lower memory from 12000 to 10240 MiB, to fit on a", evict}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			result, err := advice.Find(c.engine(t), tt.request, tt.opts...)
			require.NoError(t, err)
			assert.Equal(t, tt.verdict, result.Verdict)
			assert.Equal(t, tt.want, slices.Concat(texts(result.Findings), texts(result.Advice)))
		})
	}
}

func TestEveryBudgetGivesExactAdviceOrSaysItStopped(t *testing.T) {
	e := nodes(node("a", t4, cordoned)).run(on("a0", "old", gpu(1, 6000, 60))).engine(t)
	r := asks(gpu(1, 12000, 50))
	full, err := advice.Find(e, r)
	require.NoError(t, err)
	require.Len(t, full.Advice, 3)
	require.False(t, full.Incomplete)
	for plans := 1; ; plans++ {
		result, err := advice.Find(e, r, advice.MaxPlans(plans))
		require.NoError(t, err)
		assert.Equal(t, advice.NotNow, result.Verdict)
		assert.Subset(t, texts(full.Advice), texts(result.Advice))
		if !result.Incomplete {
			assert.Equal(t, texts(full.Advice), texts(result.Advice))
			assert.Greater(t, plans, 1)
			return
		}
	}
}

func TestBadInput(t *testing.T) {
	e := nodes(node("a", t4)).engine(t)
	var none context.Context
	for want, find := range map[string]func() (advice.Result, error){
		"request team/new: containers[0].demands[0].cores is 101, want 0 to 100": func() (advice.Result, error) { return advice.Find(e, asks(gpu(1, 0, 101))) },
		"advice: the option MaxPlans is 0, want 1 or more":                       func() (advice.Result, error) { return advice.Find(e, asks(), advice.MaxPlans(0)) },
		"advice: the option MemoryUnit is -1, want 1 or more":                    func() (advice.Result, error) { return advice.Find(e, asks(), advice.MemoryUnit("NVIDIA", -1)) },
		"advice: the context of WithContext is nil, want one":                    func() (advice.Result, error) { return advice.Find(e, asks(), advice.WithContext(none)) },
	} {
		_, err := find()
		require.ErrorIs(t, err, allocator.ErrInvalid)
		require.EqualError(t, err, want)
	}
}

func TestOtherNamespacesStayHidden(t *testing.T) {
	member := func(card, name string) running {
		return with(on(card, name, gpu(1, 8000, 50)), func(w *running) { w.gang = "job" })
	}
	e := nodes(node("a", t4), node("other/b", t4)).run(on("a0", "team/own", gpu(1, 8000, 50)), member("a0", "other/x"), member("b0", "other/y")).engine(t)
	result, err := advice.Find(e, asks(gpu(1, 0, 100)))
	require.NoError(t, err)
	require.NotEmpty(t, result.Advice)
	a := result.Advice[0]
	assert.Equal(t, "wait for or evict other/x, other/y, team/own, to fit on a", a.String())
	assert.Equal(t, "wait for or evict team/own, 2 workloads of other namespaces, to fit on a", a.Redacted())
	assert.Zero(t, a.Victims[1].Node)
	assert.Empty(t, a.Victims[1].Grants)
}

func TestApplyRefusesACardThatIsGone(t *testing.T) {
	e := nodes(node("a", cordoned)).engine(t)
	result, err := advice.Find(e, asks(gpu(1, 0, 0)))
	require.NoError(t, err)
	e.RemoveNode(key("a"))
	require.ErrorIs(t, result.Advice[0].Apply(e), allocator.ErrStale)
}

func TestLowerPrioritiesGoFirst(t *testing.T) {
	ranked := func(card, name string, memory int64, priority int32) running {
		return with(on(card, name, gpu(1, memory, 0)), func(w *running) { w.priority = priority })
	}
	limit := int64(24000)
	for want, c := range map[string]cluster{
		"wait for or evict team/x (priority 0), team/y (priority 5), to fit on a": nodes(node("a", t4, t4)).
			run(ranked("a0", "team/big", 16000, 50), ranked("a1", "team/x", 8000, 0), ranked("a1", "team/y", 8000, 5)),
		"wait for team/big (priority 101), as its own priority of 100 is too low to evict, to fit on a": nodes(node("a", t4), node("b", t4)).
			run(ranked("a0", "team/big", 8000, 101), ranked("b0", "team/top", 8000, 102)),
		"wait for or evict team/x (priority 1), team/y (priority 1), to fit on a": nodes(node("a", t4, t4), node("b", t4)).capped(allocator.Quota{MemoryMiB: &limit}).
			run(ranked("a0", "team/big", 8000, 50), ranked("b0", "team/x", 4000, 1), ranked("b0", "team/y", 4000, 1)),
	} {
		r := with(asks(gpu(1, 16000, 0)), func(r *allocator.Request) { r.Priority = 100 })
		result, err := advice.Find(c.engine(t), r)
		require.NoError(t, err)
		assert.Contains(t, texts(result.Advice), want)
	}
}

func TestAmountsLeaveRoomForWhoeverCannotBeAVictim(t *testing.T) {
	mate, other := on("a0", "team/mate", gpu(1, 6000, 0)), on("a0", "team/other", gpu(1, 10000, 0))
	inGang := func(w running, gang string) running { return with(w, func(w *running) { w.gang = gang }) }
	protect := advice.Protect(func(a allocator.Allocation) bool { return a.Key.Name == "leader" })
	for name, stays := range map[string][]running{
		"of the request's gang": {inGang(mate, "own")},
		"of the top priority":   {with(mate, func(w *running) { w.priority = math.MaxInt32 })},
		"with a protected mate": {inGang(mate, "job"), inGang(on("b0", "team/leader", gpu(1, 16000, 0)), "job")},
	} {
		e := nodes(node("a", t4), node("b", t4)).run(append(stays, other)...).engine(t)
		result, err := advice.Find(e, with(asks(gpu(1, 20000, 0)), func(r *allocator.Request) { r.Gang = "own" }), protect, advice.OnlyNodes(key("a")))
		require.NoError(t, err)
		assert.Equal(t, []string{"lower memory from 20000 to 10000 MiB and wait for or evict team/other, to fit on a"}, texts(result.Advice), name)
	}
}

func TestAHeldRequestIsJudgedInItsGang(t *testing.T) {
	member := func(card, name string, memory int64) running {
		return with(on(card, name, gpu(1, memory, 0)), func(w *running) { w.gang = "job" })
	}
	e := nodes(node("a", t4), node("b", t4)).run(member("b0", "team/new", 1000), member("a0", "team/mate", 6000), on("a0", "team/other", gpu(1, 10000, 0))).engine(t)
	protect := advice.Protect(func(a allocator.Allocation) bool { return a.Key.Name == "new" })
	for gang, want := range map[string]string{
		"":        "lower memory from 20000 to 10000 MiB and wait for or evict team/other, to fit on a",
		"another": "lower memory from 20000 to 16000 MiB and wait for or evict team/mate, team/other, to fit on a",
	} {
		for _, protect := range []advice.Option{advice.Protect(nil), protect} {
			result, err := advice.Find(e, with(asks(gpu(1, 20000, 0)), func(r *allocator.Request) { r.Gang = gang }), protect, advice.OnlyNodes(key("a")))
			require.NoError(t, err)
			assert.Equal(t, []string{want}, texts(result.Advice), gang)
		}
	}
}

// ending is a context that ends once it has been asked so many times.
type ending struct {
	context.Context
	left int
}

func (c *ending) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestFinishedAdviceOutlastsTheContext(t *testing.T) {
	e := nodes(node("a", t4, cordoned)).run(on("a0", "old", gpu(1, 6000, 60))).engine(t)
	finished := 0
	for asked := 0; ; asked++ {
		result, err := advice.Find(e, asks(gpu(1, 12000, 50)), advice.WithContext(&ending{t.Context(), asked}))
		require.GreaterOrEqual(t, len(result.Advice), finished, "ended after %d", asked)
		if finished = len(result.Advice); err == nil {
			assert.Equal(t, 3, finished)
			return
		}
		require.ErrorIs(t, err, context.Canceled)
	}
}
