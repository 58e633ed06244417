package relocate

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// doubts is a guess at the units that have nowhere to go, which keeps a quick search from meeting them one by one.
type doubts struct {
	*search
	units map[int]bool
	// bySize is nil until it has been sampled.
	bySize map[size]bool
}

func (d *doubts) has(u int) bool { return d.pinned(u) || d.units[u] || d.bySize[d.sizes[u]] }

// add also tries a few units of each size, the first time, and doubts the sizes of which none can move.
func (d *doubts) add(units ...int) {
	const samples = 3
	for _, u := range units {
		d.units[u] = true
	}
	if d.bySize != nil {
		return
	}
	d.bySize = map[size]bool{}
	alike, sizes := map[size][]int{}, []size{}
	for u, own := range d.sizes {
		if d.pinned(u) || own.cards == 0 {
			continue
		}
		if alike[own] = append(alike[own], u); len(alike[own]) == samples+1 {
			sizes = append(sizes, own)
		}
	}
	slices.SortFunc(sizes, size.compare)
	reserve := d.steps / 2
	for _, own := range slices.Backward(sizes) {
		homeless := d.steps > reserve
		for i := 0; i < samples && homeless; i++ {
			u := alike[own][i*len(alike[own])/samples]
			d.cordoned([]allocator.Key{d.Units[u].Members[0].Node}, func() { _, err := d.move(u); homeless = err != nil })
		}
		d.bySize[own] = homeless
	}
}
