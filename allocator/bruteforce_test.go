package allocator_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
)

// smallMachine has up to three nodes, and some workloads of differing priority, a few of them in gangs.
func smallMachine(t *rapid.T, workloads int) *machine {
	m := &machine{world: drawWorld(t), model: newModel()}
	m.model.own = sometimes(t, "own rules", 4) && workloads > 3
	m.engine = newEngine(t, nil, nil, m.model.options()...)
	m.nodes, m.kinds = 3, m.kinds[:1]
	for i := range rapid.IntRange(1, 3).Draw(t, "nodes") {
		n := m.node(t, key(fmt.Sprint("n", i)))
		n.Devices, n.Links = slices.DeleteFunc(n.Devices, func(d allocator.Device) bool { return d.Index >= 3 }), drawLinks(t, 0)
		require.NoError(t, m.engine.SetNode(n))
		m.model.setNode(n)
	}
	if sometimes(t, "quota", 4) {
		m.setQuota(t)
	}
	for i := range workloads {
		r := m.plainRequest(t, fmt.Sprint("held", i))
		r.Gang = oneOf(t, "gang", "", "", "", "g1", "g2")
		if a, err := m.engine.Allocate(r); err == nil {
			m.model.hold(a)
		}
	}
	return m
}

func (m *machine) plainRequest(t *rapid.T, name string) Request {
	r := m.request(t)
	r.Key, r.UID, r.Containers = key(name), "", r.Containers[:min(len(r.Containers), 2)]
	return r
}

func TestPreemptAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := smallMachine(t, 12)
		for range 6 {
			r, protected := m.plainRequest(t, "new"), oneOf(t, "protected", "", "held0", "held3")
			r.Priority = oneOf[int32](t, "priority", 4, 2, 3)
			checkPreemption(t, m, r, protected)
		}
	})
}

func checkPreemption(t *rapid.T, m *machine, r Request, protected string) {
	wantLevel, wantCount := m.model.cheapestEviction(r, protected)
	plan, err := m.engine.Preempt(r, allocator.Protect(func(a Allocation) bool { return a.Key.Name == protected }))
	if wantCount == math.MaxInt {
		require.ErrorAs(t, err, new(*allocator.UnfitError))
		require.NotErrorIs(t, err, allocator.ErrSearchLimit)
		return
	}
	require.NoError(t, err)
	require.False(t, plan.Incomplete)
	require.Len(t, plan.Victims, wantCount)
	require.Equal(t, wantLevel, highest(plan.Victims))
	after := m.engine.Clone()
	for _, v := range plan.Victims {
		require.NotEqual(t, protected, v.Key.Name)
		require.True(t, after.Release(v.Key, v.UID))
	}
	for a := range after.Allocations() {
		require.False(t, a.Gang != "" && slices.ContainsFunc(plan.Victims, func(v Allocation) bool { return v.Gang == a.Gang }), "gang %s is split", a.Gang)
	}
	require.NoError(t, after.Commit(plan.Allocation))
}

func highest(victims []Allocation) int32 {
	level := int32(math.MinInt32)
	for _, v := range victims {
		level = max(level, v.Priority)
	}
	return level
}

// cheapestEviction tries every set of the workloads and gangs on every node.
func (m *model) cheapestEviction(r Request, protected string) (level int32, count int) {
	level, count = math.MaxInt32, math.MaxInt
	groups := map[string][]Allocation{}
	for _, a := range m.held {
		name := a.Key.Name
		if a.Gang != "" {
			name = a.Gang
		}
		groups[name] = append(groups[name], a)
	}
	for _, n := range m.visible(r) {
		sets := [][]Allocation{nil}
		for _, group := range groups {
			here := slices.ContainsFunc(group, func(a Allocation) bool { return a.Node == n.Key })
			if here && highest(group) < r.Priority && !slices.Contains(namesOf(group), protected) {
				for _, set := range sets {
					sets = append(sets, slices.Concat(set, group))
				}
			}
		}
		for _, set := range sets {
			if l := highest(set); (l < level || l == level && len(set) < count) && m.without(workloadsOf(set)...).fits(r, n) {
				level, count = l, len(set)
			}
		}
	}
	return level, count
}

func workloadsOf(allocations []Allocation) (ids []workload) {
	for _, a := range allocations {
		ids = append(ids, workload{a.Key, a.UID})
	}
	return ids
}

func TestGangAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := smallMachine(t, 3)
		gang := allocator.Gang{Name: "job", Within: oneOf(t, "within", "", "", "rack")}
		for i := range rapid.IntRange(2, 4).Draw(t, "members") {
			d := m.demand(t)
			// With cores of 0, or rounded ones, whether a set fits would depend on the order of placing.
			d.Count, d.Cores = min(d.Count, 2), min(d.Cores, 10)
			r := ask(fmt.Sprint("m", i), d)
			r.Host.MilliCPU = oneOf[int64](t, "cpu", 0, 2000)
			if i > 0 && sometimes(t, "alike", 2) {
				r.Containers, r.Host = gang.Members[0].Containers, gang.Members[0].Host
			}
			gang.Members = append(gang.Members, r)
		}
		gang.Min = rapid.IntRange(1, len(gang.Members)).Draw(t, "min")
		want := 0
		for _, rack := range []string{"r1", "r2"} {
			want = max(want, m.model.mostPlaced(gang.Members, func(n allocator.Node) bool { return gang.Within == "" || n.Labels["rack"] == rack }))
		}

		placed, err := m.engine.AllocateGang(gang)
		var refused *allocator.GangError
		if errors.As(err, &refused) {
			require.Less(t, want, gang.Min)
			require.Equal(t, want, refused.Fit)
			require.False(t, refused.Incomplete || refused.Report.Fits())
			m.checkLedger(t)
			return
		}
		require.NoError(t, err)
		require.Len(t, placed.Allocations, want)
		require.Len(t, placed.Unplaced, len(gang.Members)-want)
	})
}

// mostPlaced tries every way to place, or to leave out, each member.
func (m *model) mostPlaced(members []Request, allowed func(allocator.Node) bool) int {
	if len(members) == 0 {
		return 0
	}
	r := members[0]
	most := m.mostPlaced(members[1:], allowed)
	best := most
	for _, n := range m.visible(r) {
		trial := m.newTrial(n, r)
		if allowed(n) && trial.eachWay(func(picks []pick) bool {
			next := m.clone()
			next.hold(Allocation{Key: r.Key, Node: n.Key, Host: r.Host, Grants: trial.inRequestOrder(picks)})
			best = max(best, 1+next.mostPlaced(members[1:], allowed))
			return best > most // one more than without it is the most that it can add
		}) {
			break
		}
	}
	return best
}
