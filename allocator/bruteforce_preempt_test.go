package allocator_test

import (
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
	m.model.own = sometimes(t, "own rules", 4)
	steps := 0
	m.model.spend = func() {
		if steps++; steps > 20_000 {
			t.Skip("a few MIG instances can be placed in millions of ways")
		}
	}
	m.engine = newEngine(t, nil, nil, m.model.options()...)
	m.nodes, m.kinds = 3, m.kinds[:1]
	for i := range rapid.IntRange(1, 3).Draw(t, "nodes") {
		n := m.node(t, key(fmt.Sprint("n", i)))
		n.Devices, n.Links = slices.DeleteFunc(n.Devices, func(d allocator.Device) bool { return d.Index >= 3 }), drawLinks(t, 0)
		n.Labels["block"] = oneOf(t, "block", "b1", "b1", "b2")
		require.NoError(t, m.engine.SetNode(n))
		m.model.setNode(n)
	}
	if quota := m.quota(t); sometimes(t, "quota", 3) {
		require.NoError(t, m.engine.SetQuota("default", m.kinds[0], quota))
		m.model.quotas[[2]string{"default", m.kinds[0]}] = quota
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

// mercy is what the options of a preemption say of the victims.
type mercy struct {
	protected, lastResorts []string
	// minimum is every gang's. With 0, a gang goes whole.
	minimum   int
	freeQuota bool
}

func drawMercy(t *rapid.T) mercy {
	return mercy{protected: oneOf(t, "protected", nil, []string{"held0"}, []string{"held3"}),
		lastResorts: oneOf(t, "last resorts", nil, nil, []string{"held1"}, []string{"held1", "held2", "held4", "held5"}),
		minimum:     oneOf(t, "minimum", 0, 0, 1, 2), freeQuota: rapid.Bool().Draw(t, "free quota")}
}

func (c mercy) options() []allocator.PlanOption {
	opts := []allocator.PlanOption{allocator.Protect(func(a Allocation) bool { return slices.Contains(c.protected, a.Key.Name) }),
		allocator.LastResort(func(a Allocation) bool { return slices.Contains(c.lastResorts, a.Key.Name) })}
	if c.minimum > 0 {
		opts = append(opts, allocator.ShrinkGangs(func(Key) int { return c.minimum }))
	}
	if c.freeQuota {
		opts = append(opts, allocator.FreeQuota())
	}
	return opts
}

// cost counts the last resorts, the highest priority and the victims, in the order in which they matter.
func (c mercy) cost(victims []Allocation) []int {
	cost := []int{0, math.MinInt32, len(victims)}
	for _, v := range victims {
		if cost[1] = max(cost[1], int(v.Priority)); slices.Contains(c.lastResorts, v.Key.Name) {
			cost[0]++
		}
	}
	return cost
}

// allows reports whether the victims may be taken together.
func (c mercy) allows(m *model, victims []Allocation, priority int32) bool {
	left := map[string]int{}
	for _, a := range m.without(workloadsOf(victims)...).held {
		left[a.Gang]++
	}
	return !slices.ContainsFunc(victims, func(v Allocation) bool {
		return v.Priority >= priority || slices.Contains(c.protected, v.Key.Name) ||
			v.Gang != "" && left[v.Gang] > 0 && (c.minimum == 0 || left[v.Gang] < c.minimum)
	})
}

// cheapest tries every set of the workloads, the cheapest first. It is nil if none is enough.
func (c mercy) cheapest(m *model, priority int32, enough func(victims []Allocation) bool) []int {
	sets := [][]Allocation{nil}
	for _, a := range m.held {
		for _, set := range sets {
			if a.Priority < priority {
				sets = append(sets, append(slices.Clip(set), a))
			}
		}
	}
	slices.SortFunc(sets, func(a, b []Allocation) int { return slices.Compare(c.cost(a), c.cost(b)) })
	for _, set := range sets {
		if c.allows(m, set, priority) && enough(set) {
			return c.cost(set)
		}
	}
	return nil
}

func workloadsOf(allocations []Allocation) (ids []workload) {
	for _, a := range allocations {
		ids = append(ids, workload{a.Key, a.UID})
	}
	return ids
}

// checkVictims expects the cheapest, and that the plans then commit.
func (m *machine) checkVictims(t *rapid.T, c mercy, priority int32, want []int, victims []Allocation, plans ...Allocation) {
	require.Equal(t, want, c.cost(victims))
	require.True(t, c.allows(m.model, victims, priority))
	after := m.engine.Clone()
	for _, v := range victims {
		require.True(t, after.Release(v.Key, v.UID))
	}
	for _, plan := range plans {
		require.NoError(t, after.Commit(plan))
	}
}

func TestPreemptAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := smallMachine(t, 10)
		for range 5 {
			r, c := m.plainRequest(t, "new"), drawMercy(t)
			r.Priority = oneOf[int32](t, "priority", 4, 2, 3)
			hopeful := slices.DeleteFunc(m.model.visible(r), func(n allocator.Node) bool { return !m.model.emptied().fits(r, n) })
			want := c.cheapest(m.model, r.Priority, func(victims []Allocation) bool {
				return slices.ContainsFunc(hopeful, func(n allocator.Node) bool {
					return (c.freeQuota || m.model.takenFor(n.Key, victims)) && m.model.without(workloadsOf(victims)...).fits(r, n)
				})
			})
			plan, err := m.engine.Preempt(r, c.options()...)
			if want == nil {
				require.ErrorAs(t, err, new(*allocator.UnfitError))
				require.NotErrorIs(t, err, allocator.ErrSearchLimit)
				continue
			}
			require.NoError(t, err)
			require.False(t, plan.Incomplete)
			m.checkVictims(t, c, r.Priority, want, plan.Victims, plan.Allocation)
		}
	})
}

// takenFor reports whether each victim is on the node, or goes with the whole of a gang that has a member there.
func (m *model) takenFor(node Key, victims []Allocation) bool {
	return !slices.ContainsFunc(victims, func(v Allocation) bool {
		here, left := false, false
		for _, a := range m.held {
			if v.Gang != "" && a.Gang == v.Gang {
				here, left = here || a.Node == node, left || !slices.Contains(namesOf(victims), a.Key.Name)
			}
		}
		return v.Node != node && (!here || left)
	})
}

func TestPreemptGangAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := smallMachine(t, 7)
		for range 2 {
			gang, c := m.smallGang(t, 3), drawMercy(t)
			c.freeQuota = true // so that any set of victims may be taken
			priority := oneOf[int32](t, "priority", 4, 3)
			for i := range gang.Members {
				gang.Members[i].Priority = priority + int32(i)
			}
			var want []int
			if m.model.emptied().holds(gang) {
				want = c.cheapest(m.model, priority, func(victims []Allocation) bool { return m.model.without(workloadsOf(victims)...).holds(gang) })
			}
			plan, err := m.engine.PreemptGang(gang, c.options()...)
			if m.checkLedger(t); want == nil {
				require.ErrorAs(t, err, new(*allocator.GangError))
				continue
			}
			require.NoError(t, err)
			require.False(t, plan.Incomplete)
			require.GreaterOrEqual(t, len(plan.Placement.Allocations), gang.Min)
			m.checkVictims(t, c, priority, want, plan.Victims, plan.Placement.Allocations...)
		}
	})
}
