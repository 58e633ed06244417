package workload

import (
	"math"

	"github.com/accelfit/accelfit/allocator"
)

// Flat is the unit of cost: what is free on every card, in one array.
// No design that visits every card can decide faster than its Scan.
type Flat struct {
	free   []allocator.Resources
	scores []float64
	counts [][outcomes]uint8
}

// What a scan counts a card under.
const (
	passed = iota
	noSlot
	noMemory
	noCores
	outcomes
)

// Flatten copies the use of an engine's nodes, which must have 8 cards each.
func Flatten(engine *allocator.Engine) *Flat {
	f := &Flat{}
	for node := range engine.Nodes() {
		f.scores = append(f.scores, node.Score.Points())
		for _, card := range node.Cards {
			f.free = append(f.free, card.Free())
		}
	}
	f.counts = make([][outcomes]uint8, len(f.scores))
	return f
}

// Scan counts each card under its first failure, and returns the fullest node with enough cards, or -1.
func (f *Flat) Scan(cards int, memory, cores int64) int {
	winner, fullest := -1, math.Inf(-1)
	for n, score := range f.scores {
		var counts [outcomes]uint8
		for _, free := range f.free[n*cardsPerNode:][:cardsPerNode] {
			switch {
			case free.Slots <= 0:
				counts[noSlot]++
			case free.MemoryMiB < memory:
				counts[noMemory]++
			case free.Cores < cores:
				counts[noCores]++
			default:
				counts[passed]++
			}
		}
		if f.counts[n] = counts; int(counts[passed]) >= cards && score > fullest {
			winner, fullest = n, score
		}
	}
	return winner
}
