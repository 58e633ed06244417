package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
)

func TestPreemptTakesLowPrioritiesBeforeFewVictims(t *testing.T) {
	held := []Allocation{running("big", "a", 1000, 0, 0), running("x", "b", 400, 0, 0), running("y", "b", 400, 0, 0), running("z", "b", 200, 0, 0)}
	held[0].Priority, held[3].Gang = 5, "mine"
	e := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000)), held)
	before := stateOf(e)
	victims := func(priority int32, gang string, opts ...allocator.PlanOption) []string {
		r := ask("new", gpus(1, 800, 0))
		r.Priority, r.Gang = priority, gang
		plan, err := e.Preempt(r, opts...)
		if err != nil {
			return []string{"none help"}
		}
		return namesOf(plan.Victims)
	}
	protectX := allocator.Protect(func(a Allocation) bool { return a.Key.Name == "x" })
	assert.Equal(t, []string{"x", "y"}, victims(9, ""))
	assert.Equal(t, []string{"big"}, victims(9, "", protectX))
	assert.Equal(t, []string{"none help"}, victims(5, "", protectX), "an equal priority is no lower")
	assert.Equal(t, []string{"big"}, victims(0, "", allocator.AnyPriority()))
	assert.Empty(t, victims(0, "", allocator.Without(held[0])))
	assert.Equal(t, before, stateOf(e))
}

func TestPreemptSparesTheRequestsOwnGang(t *testing.T) {
	mate := running("mate", "a", 1000, 0, 0)
	mate.Gang = "job"
	r := ask("new", gpus(1, 1, 0))
	r.Priority, r.Gang = 1, "job"
	_, err := newEngine(t, nodes(gpuNode("a", 1000)), []Allocation{mate}).Preempt(r)
	require.ErrorAs(t, err, new(*allocator.UnfitError))
}

func TestPreemptProvesItsAnswerOnCrowdedNodes(t *testing.T) {
	var held []Allocation
	for i := range 80 {
		held = append(held, running(fmt.Sprint("old", i), "a", 50+int64(i%7), 0, i%8))
	}
	r := ask("new", gpus(4, 0, 100))
	r.Priority = 1
	plan, err := newEngine(t, nodes(gpuNode("a", slices.Repeat([]int64{1000}, 8)...)), held).Preempt(r)
	require.NoError(t, err)
	assert.Len(t, plan.Victims, 40)
	assert.False(t, plan.Incomplete)
}

func TestAGangThatMayShrinkStillGoesWholeForItsQuota(t *testing.T) {
	held := []Allocation{running("x", "a", 100, 0, 0), running("y", "b", 100, 0, 0), running("z", "b", 100, 0, 0)}
	for i := range held {
		held[i].Gang = "elastic"
	}
	e := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000)), held)
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(300))}))
	opts := []allocator.PlanOption{allocator.OnlyNodes(key("a")), allocator.AnyPriority(), allocator.ShrinkGangs(func(Key) int { return 2 })}
	for memory, want := range map[int64][]string{100: {"x"}, 200: {"x", "y", "z"}} {
		r := ask("new", gpus(1, memory, 0))
		single, err := e.Preempt(r, opts...)
		require.NoError(t, err)
		assert.Equal(t, want, namesOf(single.Victims))
		whole, err := e.PreemptGang(allocator.Gang{Name: "job", Members: []Request{r}}, opts...)
		require.NoError(t, err)
		assert.Equal(t, want, namesOf(whole.Victims))
	}
}

func TestThePlanOfAGrowingGangCommits(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), []Allocation{running("m0", "a", 1000, 0, 1), running("old", "a", 1000, 0, 0)})
	plan, err := e.PreemptGang(allocator.Gang{Name: "job", Members: workers(2, gpus(1, 0, 0))}, allocator.AnyPriority())
	require.NoError(t, err)
	require.Equal(t, []string{"old"}, namesOf(plan.Victims))
	e.Release(key("old"), "")
	for i, a := range plan.Placement.Allocations {
		require.NoError(t, e.Commit(a))
		assert.Equal(t, []string{fmt.Sprint("a-", 1-i)}, cardsOf(a))
	}
}

func TestAGangThatFitsInAnotherOrderHasNoVictims(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000), gpuNode("b", 1000)), []Allocation{running("old", "b", 1000, 0, 0)})
	// The last needs some cores to be free, and the others take them all.
	gang := allocator.Gang{Name: "job", Members: members(gpus(1, 100, 50), gpus(1, 100, 50), gpus(1, 100, 0))}
	plan, err := e.PreemptGang(gang, allocator.AnyPriority())
	require.NoError(t, err)
	require.Empty(t, namesOf(plan.Victims))
	require.Len(t, plan.Placement.Allocations, 3)
	for _, a := range plan.Placement.Allocations {
		require.NoError(t, e.Commit(a))
	}
}

func TestMembersThatAGangCannotSpareHideNoSmallerSpender(t *testing.T) {
	all := nodes(gpuNode("home", 1000))
	held := []Allocation{running("small", "n0", 100, 0, 0)}
	for i := range 30 {
		all = append(all, gpuNode(fmt.Sprint("n", i), 1000))
		held = append(held, running(fmt.Sprint("m", i), fmt.Sprint("n", i), 200, 0, 0))
		held[1+i].Gang = "elastic"
	}
	e := newEngine(t, all, held)
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(6100))}))
	for _, protected := range []string{"nobody", "m0"} {
		plan, err := e.Preempt(ask("new", gpus(1, 300, 0)), allocator.OnlyNodes(key("home")), allocator.AnyPriority(), allocator.FreeQuota(),
			allocator.ShrinkGangs(func(Key) int { return 29 }), allocator.Protect(func(a Allocation) bool { return a.Key.Name == protected }))
		require.NoError(t, err)
		assert.Len(t, namesOf(plan.Victims), 2)
	}
}

func TestAMemberInTheWayUsesUpWhatItsGangCanSpare(t *testing.T) {
	all := nodes(gpuNode("home", 1000), gpuNode("other", 1000))
	held := []Allocation{running("x", "other", 500, 0, 0), running("y", "other", 500, 0, 0), running("tiny", "home", 10, 0, 0)}
	for i := range 30 {
		all = append(all, gpuNode(fmt.Sprint("n", i), 1000))
		held = append(held, running(fmt.Sprint("m", i), fmt.Sprint("n", i), 1000, 0, 0))
	}
	for i := range held[2:] {
		held[2+i].Gang = "elastic"
	}
	e := newEngine(t, all, held)
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(31010))}))
	for _, protected := range []string{"nobody", "m0"} {
		plan, err := e.Preempt(ask("new", gpus(1, 1000, 0)), allocator.OnlyNodes(key("home")), allocator.AnyPriority(), allocator.FreeQuota(),
			allocator.ShrinkGangs(func(Key) int { return 30 }), allocator.Protect(func(a Allocation) bool { return a.Key.Name == protected }))
		require.NoError(t, err)
		assert.Equal(t, []string{"tiny", "x", "y"}, namesOf(plan.Victims))
	}
}
