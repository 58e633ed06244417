package advice

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

const mebibyte = 1 << 20

// requestLevers lists what the request could give up, each pulled as far as it goes, and the mildest first.
// A swap is kept apart since it is no mere loosening: it may lose cards as well as gain them.
func (s *search) requestLevers() (own, swaps levers) {
	own = constraintLevers(&s.request)
	for at, d := range demandsOf(&s.request) {
		if len(s.stock[d.Kind].classes) == 0 {
			continue
		}
		own = append(own, s.amountLevers(at, d)...)
		if d.Profile == "" {
			continue
		}
		at.Field, at.Dropped = Profile, []string{d.Profile}
		if profiles, sized := s.smallerProfiles(d); !sized {
			swaps = swaps.add(AnyProfile, d.Kind, at.Dropped)
		} else if len(profiles) > 0 {
			own = append(own, lever{Change: at, dial: &dial{asked: int64(len(profiles)), marks: below(len(profiles)), profiles: profiles}})
		}
	}
	own = own.lower(Change{}, HostCPU, s.request.Host.MilliCPU, 1, dial{unit: 1})
	return own.lower(Change{}, HostMemory, s.request.Host.MemoryBytes, 1, dial{unit: mebibyte}), swaps
}

func constraintLevers(r *allocator.Request) (set levers) {
	if slices.ContainsFunc(r.Containers, func(c allocator.Container) bool { return c.Align != "" }) {
		set = set.add(Alignment, "", nil)
	}
	for _, d := range demandsOf(r) {
		for _, field := range []Field{AvoidIDs, IDs, AvoidModels, Models, Modes} {
			if list := *listOf(d, field); len(list) > 0 {
				set = set.add(field, d.Kind, list)
			}
		}
		if d.SameNUMA {
			set = set.add(SameNUMA, d.Kind, nil)
		}
		if d.Exclusive || r.Policy.Card == allocator.Mutex {
			set = set.add(Exclusive, "", nil)
		}
	}
	return set
}

// add joins the entries to the kind's one lever for the constraint.
func (set levers) add(field Field, kind string, entries []string) levers {
	l := lever{Change: Change{Field: field, Kind: kind}}
	at := slices.IndexFunc(set, l.same)
	if at < 0 {
		at, set = len(set), append(set, l)
	}
	set[at].Dropped = slices.Compact(slices.Sorted(slices.Values(slices.Concat(set[at].Dropped, entries))))
	return set
}

// amountLevers has the count first, since a backend may slice a card only for a count of 1.
func (s *search) amountLevers(at Change, d *allocator.Demand) (set levers) {
	set = set.lower(at, Count, int64(d.Count), 1, dial{unit: 1, marks: below(d.Count)})
	if d.Cores > 0 {
		set = set.lower(at, Cores, d.Cores, s.leastCores(d), dial{unit: 1})
	}
	if d.MemoryMiB == 0 && d.MemoryPercent > 0 {
		return set.lower(at, MemoryPercent, d.MemoryPercent, 1, dial{unit: 1})
	}
	// A card's exact size may fit where a little less does not, as on MIG.
	memory := dial{unit: s.unit(d.Kind)}
	for _, class := range s.stock[d.Kind].classes {
		memory.marks = append(memory.marks, class.Capacity.MemoryMiB/memory.unit)
	}
	slices.Sort(memory.marks)
	memory.marks = slices.Compact(memory.marks)
	slices.Reverse(memory.marks)
	if d.MemoryMiB == 0 {
		memory.asked = memory.marks[0] + 1
	}
	return set.lower(at, Memory, d.MemoryMiB, 1, memory)
}

// lower adds a lever for an amount, unless it is at its least already.
func (set levers) lower(at Change, field Field, from, least int64, d dial) levers {
	if from > 0 {
		d.asked = (from-1)/d.unit + 1
	}
	if d.asked <= least {
		return set
	}
	at.Field, at.From = field, from
	return append(set, lever{Change: at, dial: &d, level: least})
}

func below(n int) (levels []int64) {
	for level := int64(n) - 1; level > 0; level-- {
		levels = append(levels, level)
	}
	return levels
}

func (s *search) clusterLevers() (set levers) {
	if len(s.caps) > 0 {
		set = append(set, lever{relief: uncapped})
	}
	for _, r := range []relief{uncordoned, split, repaired} {
		if slices.ContainsFunc(s.flawed, func(n flawedNode) bool { return len(n.under(r)) > 0 }) {
			set = append(set, lever{relief: r})
		}
	}
	return set
}
