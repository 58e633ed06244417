package allocator_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
)

// smallGang has members that fit or not in whatever order they are placed.
func (m *machine) smallGang(t *rapid.T, most int) allocator.Gang {
	gang := allocator.Gang{Name: "job"}
	for i := range rapid.IntRange(2, most).Draw(t, "members") {
		d := m.demand(t)
		// With cores of 0, or rounded ones, whether a set fits would depend on the order of placing.
		d.Count, d.Cores = min(d.Count, 2), min(d.Cores, 10)
		r := ask(fmt.Sprint("m", i), d)
		r.Host.MilliCPU = oneOf[int64](t, "cpu", 0, 2000)
		if d.Count = 1; sometimes(t, "init", 5) {
			r.Containers = append(r.Containers, allocator.Container{Name: "warm", Role: allocator.Init, Demands: []Demand{d}})
		}
		if i > 0 && sometimes(t, "alike", 2) {
			r.Containers, r.Host = gang.Members[0].Containers, gang.Members[0].Host
		}
		if gang.Members = append(gang.Members, r); sometimes(t, "required", 6) {
			gang.Required = append(gang.Required, r.Key)
		}
	}
	gang.Min = rapid.IntRange(1, len(gang.Members)).Draw(t, "min")
	for _, label := range oneOf(t, "levels", nil, []string{"rack"}, []string{"block", "rack"}, []string{"block", "missing"}) {
		gang.Levels = append(gang.Levels, allocator.Level{Label: label, Required: label != "missing" && rapid.Bool().Draw(t, "required level")})
	}
	return gang
}

// merit is what a placement is judged by, the higher the better: its members, and then minus its values at each level.
// It is nil for one that breaks a required level or leaves out a required member.
func (m *model) merit(g allocator.Gang, placed []Allocation) []int {
	if slices.ContainsFunc(g.Required, func(k Key) bool { return !slices.Contains(namesOf(placed), k.Name) }) {
		return nil
	}
	merit, paths := []int{len(placed)}, make([]string, len(placed))
	for _, level := range g.Levels {
		for i, a := range placed {
			value, labelled := m.nodes[a.Node].Labels[level.Label]
			if !labelled {
				value = a.Node.Name
			}
			paths[i] += "/" + value
		}
		values := len(slices.Compact(slices.Sorted(slices.Values(paths))))
		if merit = append(merit, -values); level.Required && values > 1 {
			return nil
		}
	}
	return merit
}

// eachPlacement tries every way to place, or to leave out, each member, until one is accepted.
func (m *model) eachPlacement(members []Request, placed []Allocation, accept func([]Allocation) bool) bool {
	if m.spend != nil {
		m.spend()
	}
	if len(members) == 0 {
		return accept(placed)
	}
	r := members[0]
	return slices.ContainsFunc(m.visible(r), func(n allocator.Node) bool {
		trial := m.newTrial(n, r)
		seen := map[string]bool{}
		return trial.eachWay(func(picks []pick) bool {
			a, next := Allocation{Key: r.Key, Node: n.Key, Host: r.Host, Grants: trial.inRequestOrder(picks)}, m.clone()
			next.hold(a)
			key := fmt.Sprint(a.Grants)
			defer func() { seen[key] = true }()
			return !seen[key] && next.eachPlacement(members[1:], append(slices.Clip(placed), a), accept)
		})
	}) || m.eachPlacement(members[1:], placed, accept)
}

func (m *model) holds(g allocator.Gang) bool {
	return m.eachPlacement(g.Members, nil, func(placed []Allocation) bool { return len(placed) >= g.Min && m.merit(g, placed) != nil })
}

func (m *model) bestMerit(g allocator.Gang) (best []int) {
	ideal := append([]int{len(g.Members)}, slices.Repeat([]int{-1}, len(g.Levels))...)
	m.eachPlacement(g.Members, nil, func(placed []Allocation) bool {
		if merit := m.merit(g, placed); slices.Compare(merit, best) > 0 {
			best = merit
		}
		return slices.Equal(best, ideal)
	})
	return best
}

func TestGangAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := smallMachine(t, 3)
		gang := m.smallGang(t, 3)
		want := m.model.bestMerit(gang)
		placed, err := m.engine.AllocateGang(gang)
		var refused *allocator.GangError
		if errors.As(err, &refused) {
			if want != nil {
				require.Less(t, want[0], gang.Min)
				require.Equal(t, want[0], refused.Fit)
			}
			require.False(t, refused.Incomplete || slices.ContainsFunc(slices.Collect(refused.Report.Nodes()), func(n allocator.NodeResult) bool { return n.Fits }))
			m.checkLedger(t)
			return
		}
		require.NoError(t, err)
		require.False(t, placed.Incomplete)
		require.Equal(t, want, m.model.merit(gang, placed.Allocations))
		require.Len(t, placed.Unplaced, len(gang.Members)-want[0])
	})
}

// With whole cards, the fewest blocks and racks follow from counting, so that the clusters can be larger.
func TestLevelsTakeTheFewestValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, levels := newModel(), []allocator.Level{{Label: "block", Required: sometimes(t, "one block", 3)}, {Label: "rack"}}
		var all []allocator.Node
		for i := range rapid.IntRange(3, 10).Draw(t, "nodes") {
			n := gpuNode(fmt.Sprint("n", i), slices.Repeat([]int64{1000}, rapid.IntRange(1, 4).Draw(t, "cards"))...)
			n.Labels = map[string]string{"block": oneOf(t, "block", "a", "b", "c"), "rack": oneOf(t, "rack", "1", "2", "3")}
			all = append(all, n)
			m.setNode(n)
		}
		count := rapid.IntRange(1, 12).Draw(t, "members")
		gang := allocator.Gang{Name: "job", Members: members(slices.Repeat([]Demand{gpus(1, 0, 0)}, count)...), Min: 1, Levels: levels}
		var want []int
		for set := range 1 << len(all) {
			var placed []Allocation
			for i, n := range all {
				placed = append(placed, slices.Repeat([]Allocation{{Node: n.Key}}, set>>i&1*len(n.Devices))...)
			}
			if merit := m.merit(gang, placed[:min(count, len(placed))]); slices.Compare(merit, want) > 0 {
				want = merit
			}
		}
		policy := allocator.WithPolicy(allocator.Policy{Node: oneOf(t, "policy", allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation)})
		placed, err := newEngine(t, all, nil, policy).PlanGang(gang)
		require.NoError(t, err)
		require.Equal(t, want, m.merit(gang, placed.Allocations))
		require.False(t, placed.Incomplete)
	})
}
