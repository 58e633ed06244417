package capacity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Totals sums some cards.
type Totals struct {
	// Name is what the cards have in common, such as their kind.
	Name                     string
	Capacity, Used, Stranded allocator.Resources
	// Largest is that of the card that could give the most memory.
	Largest allocator.Resources
	// AsksCoreCount is that card's.
	AsksCoreCount bool
	FreeMiB       int64
	// IdleCards counts those that nobody holds and that could be had.
	IdleCards int
}

// Idle reports whether nobody holds the card, and it could be had.
func (c *Card) Idle() bool { return c.Used.Slots == 0 && c.Largest.Slots > 0 }

func sum(name string, cards []Card) Totals {
	t := Totals{Name: name}
	for _, c := range cards {
		t.Capacity = t.Capacity.Add(c.Capacity)
		t.Used = t.Used.Add(c.Used)
		t.Stranded = t.Stranded.Add(c.Stranded)
		t.FreeMiB += max(c.Capacity.MemoryMiB-c.Used.MemoryMiB, 0)
		if cmp.Or(cmp.Compare(c.Largest.MemoryMiB, t.Largest.MemoryMiB), cmp.Compare(c.Largest.Cores, t.Largest.Cores),
			cmp.Compare(c.Largest.Slots, t.Largest.Slots)) > 0 {
			t.Largest, t.AsksCoreCount = c.Largest, c.AsksCoreCount
		}
		if c.Idle() {
			t.IdleCards++
		}
	}
	return t
}

func sumByKind(cards []Card) (totals []Totals) {
	byKind := map[string][]Card{}
	for _, c := range cards {
		byKind[c.Kind] = append(byKind[c.Kind], c)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		totals = append(totals, sum(kind, byKind[kind]))
	}
	return totals
}
