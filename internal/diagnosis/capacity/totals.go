package capacity

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Totals sums some cards.
type Totals struct {
	// Name is what the cards have in common, such as their kind.
	Name           string
	Capacity, Used allocator.Resources
	// Memory that is not used is one of these. That of a cordoned card is stranded.
	FreeMiB, StrandedMiB, UnhealthyMiB int64
	StrandedCores                      int64
	// Largest is that of the card that could give the most memory.
	Largest allocator.Resources
	// AsksCoreCount is that card's.
	AsksCoreCount                    bool
	Cards, IdleCards, UnhealthyCards int
}

// Idle reports whether nobody holds the card, and it could be had.
func (c *Card) Idle() bool { return c.Used.Slots == 0 && c.Largest.Slots > 0 }

// Sum gives the totals of the cards under a name.
func Sum(name string, cards []Card) Totals {
	t := Totals{Name: name, Cards: len(cards)}
	for _, c := range cards {
		t.Capacity = t.Capacity.Add(c.Capacity)
		t.Used = t.Used.Add(c.Used)
		switch left := max(c.Capacity.MemoryMiB-c.Used.MemoryMiB, 0); c.State {
		case Unhealthy:
			t.UnhealthyCards, t.UnhealthyMiB = t.UnhealthyCards+1, t.UnhealthyMiB+left
		case Cordoned:
			t.StrandedMiB, t.StrandedCores = t.StrandedMiB+left, t.StrandedCores+c.Stranded.Cores
		case Ready:
			t.StrandedMiB, t.StrandedCores = t.StrandedMiB+c.Stranded.MemoryMiB, t.StrandedCores+c.Stranded.Cores
			t.FreeMiB += left - c.Stranded.MemoryMiB
		}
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
	for kind, own := range groupBy(cards, func(c Card) string { return c.Kind }) {
		totals = append(totals, Sum(kind, own))
	}
	return totals
}

// Model sums the cards of one model, which is its Name.
type Model struct {
	Kind string
	Totals
}

func sumByModel(cards []Card) (models []Model) {
	for kind, ofKind := range groupBy(cards, func(c Card) string { return c.Kind }) {
		for model, own := range groupBy(ofKind, func(c Card) string { return c.Model }) {
			models = append(models, Model{kind, Sum(model, own)})
		}
	}
	return models
}

// groupBy yields the groups in the order of their names.
func groupBy(cards []Card, name func(Card) string) iter.Seq2[string, []Card] {
	groups := map[string][]Card{}
	for _, c := range cards {
		groups[name(c)] = append(groups[name(c)], c)
	}
	return func(yield func(string, []Card) bool) {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}
