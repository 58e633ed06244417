package web

import (
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

// cell gives the classes that draw a card: how many thirds are used, and how many are stranded if a tenth or more is.
func cell(c capacity.Card) string {
	third := func(part, whole int64) int64 { return min(1+percent(part, whole)/34, 3) }
	memory := third(c.Used.MemoryMiB, c.Capacity.MemoryMiB)
	switch {
	case c.State != capacity.Ready:
		return string(c.State)
	case percent(c.Stranded.MemoryMiB, c.Capacity.MemoryMiB) >= 10:
		return fmt.Sprint("u", memory, " s", third(c.Stranded.MemoryMiB, c.Capacity.MemoryMiB))
	case c.Used.Slots == 0:
		return "u0"
	case c.Largest.Slots == 0:
		return "u4"
	default:
		return fmt.Sprint("u", max(memory, third(c.Used.Cores, c.Capacity.Cores)))
	}
}

// percent never gives 0 for some, nor 100 for less than all.
func percent(part, whole int64) int64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return max(part*100/whole, 1)
}

// allocated is the percentage of the memory, or of the slots where the cards state no memory.
func allocated(t capacity.Totals) int64 {
	if t.Capacity.MemoryMiB == 0 {
		return percent(t.Used.Slots, t.Capacity.Slots)
	}
	return percent(t.Used.MemoryMiB, t.Capacity.MemoryMiB)
}

// size is for sums, where the last MiB would only slow the reader.
func size(mib int64) string {
	switch {
	case mib == 0:
		return "0"
	case mib < 1<<10:
		return fmt.Sprint(mib, " MiB")
	case mib < 1<<20:
		return fmt.Sprintf("%.0f GiB", float64(mib)/(1<<10))
	default:
		return fmt.Sprintf("%.1f TiB", float64(mib)/(1<<20))
	}
}

// describeNode is a tile in words, for a pointer that rests on it and for a screen reader.
func describeNode(n *capacity.Node) string {
	parts := []string{fmt.Sprintf("%s: %d%% allocated", n.Key.Short(), allocated(n.Total))}
	if n.Total.IdleCards > 0 {
		parts = append(parts, fmt.Sprint(n.Total.IdleCards, " idle"))
	}
	if n.Total.StrandedMiB > 0 {
		parts = append(parts, size(n.Total.StrandedMiB)+" stranded")
	}
	for _, c := range n.Cards {
		if c.State != capacity.Ready {
			parts = append(parts, fmt.Sprint("card ", c.Index, " ", c.State))
		}
	}
	return strings.Join(append(parts, n.Restrictions...), ", ")
}

// bar is a gauge in percent. The stranded part lies at its far end.
type bar struct{ Used, Stranded, StrandedFrom int64 }

func newBar(used, stranded, total int64) bar {
	return bar{min(percent(used, total), 100), percent(stranded, total), 100 - percent(stranded, total)}
}
