package allocator

import (
	"cmp"
	"slices"
)

// group is a NUMA node or a switch, whichever the container is aligned by.
type group struct {
	numa int
	name string
}

// reach is what one kind has, and could still have, of each group.
type reach struct {
	kind string
	// lacking counts the devices that are still to be picked.
	lacking    int
	held, open map[group]int
}

func (f *fitter) aligns(s *step) bool { return s.container.Align != "" && !f.search.unaligned }

// groupOf is false for a device that is in none.
func (f *fitter) groupOf(s *step, at int) (group, bool) {
	d := f.node.cards[at].device
	if s.container.Align == AlignNUMA {
		return group{numa: d.NUMA}, true
	}
	return group{name: d.Switch}, d.Switch != ""
}

// canAlign reports whether the first step's container could still come out aligned, when that step takes what it lacks
// from rest. It may err towards true until the container's last pick. Asking at each pick spares nearly all backtracking.
func (f *fitter) canAlign(steps []step, rest []int, lacking int) bool {
	if !f.aligns(&steps[0]) {
		return true
	}
	kinds, used, grouped := f.reaches(ofOneContainer(steps), rest, lacking)
	// Each kind must join every group in use, and what it has left bounds the groups that may be added.
	spare := maxGrants
	for _, k := range kinds {
		left := k.lacking
		for g := range used {
			if k.held[g] == 0 {
				if left--; k.open[g] == 0 {
					return false
				}
			}
		}
		spare = min(spare, left)
	}
	return grouped && spare >= 0 && !slices.ContainsFunc(kinds, func(k *reach) bool { return k.most(kinds, used, spare) < k.lacking })
}

// reaches sums up one container's picks, and the devices that pass for its steps to come.
func (f *fitter) reaches(steps []step, rest []int, lacking int) (kinds []*reach, used map[group]bool, grouped bool) {
	of := func(kind string) *reach {
		at := slices.IndexFunc(kinds, func(k *reach) bool { return k.kind == kind })
		if at < 0 {
			at, kinds = len(kinds), append(kinds, &reach{kind: kind, held: map[group]int{}, open: map[group]int{}})
		}
		return kinds[at]
	}
	s, used, grouped := &steps[0], map[group]bool{}, true
	for i := range f.draft.picks {
		if p := &f.draft.picks[i]; p.step.container == s.container {
			g, ok := f.groupOf(s, p.card)
			of(p.Kind).held[g]++
			used[g], grouped = true, grouped && ok
		}
	}
	of(s.Kind).lacking += lacking
	for _, at := range rest {
		f.offer(of(s.Kind), s, at, lacking)
	}
	for i := range steps[1:] {
		later := &steps[1+i]
		of(later.Kind).lacking += later.Count
		for at := later.section.from; at < later.section.to; at++ {
			if f.passes(later, at) {
				f.offer(of(later.Kind), later, at, later.Count)
			}
		}
	}
	f.spend(len(f.node.cards) / 4)
	return kinds, used, grouped
}

func (f *fitter) offer(k *reach, s *step, at, wanted int) {
	if !f.node.cards[at].class.driver.Instances {
		wanted = min(wanted, 1)
	}
	if g, ok := f.groupOf(s, at); ok {
		k.open[g] += wanted
	}
}

// most is what the kind could get of the groups in use, and of so many more that have every kind.
func (k *reach) most(kinds []*reach, used map[group]bool, more int) (devices int) {
	var unused []int
	for g, open := range k.open {
		if used[g] {
			devices += open
		} else if !slices.ContainsFunc(kinds, func(other *reach) bool { return other.open[g] == 0 }) {
			unused = append(unused, open)
		}
	}
	slices.SortFunc(unused, func(a, b int) int { return cmp.Compare(b, a) })
	for _, open := range unused[:min(more, len(unused))] {
		devices += open
	}
	return devices
}
