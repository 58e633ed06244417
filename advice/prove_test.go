package advice_test

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
)

// edited makes the changes from their documented meaning alone, so that they are checked against the advice's Request.
func edited(r allocator.Request, changes []advice.Change) allocator.Request {
	r = r.Clone()
	for _, c := range changes {
		switch c.Field {
		case advice.HostCPU:
			r.Host.MilliCPU = c.To
		case advice.HostMemory:
			r.Host.MemoryBytes = c.To
		case advice.Exclusive:
			if r.Policy.Card == allocator.Mutex {
				r.Policy.Card = allocator.SpreadCards
			}
		}
		for i := range r.Containers {
			for j := range r.Containers[i].Demands {
				d := &r.Containers[i].Demands[j]
				if d.Exclusive = d.Exclusive && c.Field != advice.Exclusive; d.Kind == c.Kind {
					editDemand(d, c, i == c.Container && j == c.Demand)
				}
			}
		}
	}
	return r
}

func editDemand(d *demand, c advice.Change, meant bool) {
	dropped := func(entry string) bool { return slices.Contains(c.Dropped, entry) }
	amounts := map[advice.Field]*int64{advice.Memory: &d.MemoryMiB, advice.MemoryPercent: &d.MemoryPercent, advice.Cores: &d.Cores}
	lists := map[advice.Field]*[]string{advice.Models: &d.Models, advice.AvoidModels: &d.AvoidModels,
		advice.IDs: &d.IDs, advice.AvoidIDs: &d.AvoidIDs, advice.Modes: &d.Modes}
	switch {
	case lists[c.Field] != nil:
		*lists[c.Field] = slices.DeleteFunc(*lists[c.Field], dropped)
	case c.Field == advice.SameNUMA:
		d.SameNUMA = false
	case c.Field == advice.AnyProfile && dropped(d.Profile):
		d.Profile = ""
	case !meant:
	case amounts[c.Field] != nil:
		*amounts[c.Field] = c.To
	case c.Field == advice.Count:
		d.Count = int(c.To)
	case c.Field == advice.Profile:
		d.Profile, d.MemoryMiB, d.MemoryPercent = c.Profile, 0, 0
	}
}

// prove checks all that the package promises of one advice, with only the allowed nodes in use.
func prove(t require.TestingT, e *allocator.Engine, r allocator.Request, a advice.Advice, scope ...allocator.PlanOption) {
	works := func(a advice.Advice) bool {
		clone := e.Clone()
		require.NoError(t, a.Apply(clone))
		return fits(clone, edited(r, a.Changes), scope...)
	}
	require.True(t, works(a), "%s", a)
	for i, c := range a.Changes {
		step := map[advice.Field]int64{advice.Memory: 1, advice.MemoryPercent: 1, advice.Cores: 1, advice.Count: 1, advice.HostCPU: 1, advice.HostMemory: 1 << 20}[c.Field]
		more := with(a, func(a *advice.Advice) { a.Changes = slices.Clone(a.Changes); a.Changes[i].To += step })
		require.False(t, step > 0 && works(more), "%s: more %s fits too", a, c.Field)
	}
	for i, c := range a.Cluster {
		less := with(a, func(a *advice.Advice) { a.Cluster = slices.Clone(a.Cluster); a.Cluster[i].To-- })
		if c.To == 0 {
			less.Cluster = slices.Delete(less.Cluster, i, i+1)
		}
		require.False(t, works(less), "%s: more than is needed: %s", a, c)
	}
	for i, v := range a.Victims {
		spared := with(a, func(a *advice.Advice) { a.Victims = slices.Concat(a.Victims[:i], a.Victims[i+1:]) })
		require.False(t, v.Gang == "" && works(spared), "%s: %s could be spared", a, v.Key)
	}

	after := e.Clone()
	require.NoError(t, a.Apply(after))
	require.NoError(t, after.Commit(a.Allocation), "%s", a)
	for _, v := range a.Victims {
		require.Equal(t, a.Moves(), v.MoveTo != allocator.Key{})
		if a.Moves() {
			require.NotEqual(t, a.Allocation.Node, v.MoveTo)
			require.False(t, slices.ContainsFunc(a.Victims, func(other advice.Victim) bool { return other.Node == v.MoveTo }))
			require.Contains(t, []string{"default", a.Allocation.Key.Namespace}, v.MoveTo.Namespace)
			_, err := after.Allocate(*v.Request, allocator.OnlyNodes(v.MoveTo))
			require.NoError(t, err, "%s", a)
		}
	}
}
