package ascend

import (
	"math"

	"github.com/accelfit/accelfit/allocator"
)

// budget is an amount of a chip's AI cores and AI CPUs.
type budget struct{ cores, cpus int64 }

func (b budget) covers(cost budget) bool { return cost.cores <= b.cores && cost.cpus <= b.cpus }

// left is what the card's grants leave of a chip with these AI cores.
func (c *Chip) left(card *allocator.Card, cores int64) budget {
	left := budget{math.MaxInt64, math.MaxInt64}
	if cores > 0 {
		left.cores = cores - card.Sum(func(g allocator.Grant) int64 { return c.cost(g.Profile, g.Resources.MemoryMiB, cores).cores })
	}
	if c.AICPUs > 0 {
		left.cpus = c.AICPUs - card.Sum(func(g allocator.Grant) int64 { return c.cost(g.Profile, g.Resources.MemoryMiB, cores).cpus })
	}
	return left
}

func (c *Chip) heldWhole(card *allocator.Card) bool {
	for _, g := range card.Grants() {
		if g.Profile == "" && g.Resources.MemoryMiB >= c.WholeMiB {
			return true
		}
	}
	return false
}

// cost is what a grant takes of the budgets. One that names no template is known by its memory, and else is a whole chip.
func (c *Chip) cost(profile string, memory, cores int64) budget {
	if profile == Soft {
		return budget{}
	}
	var sized *Template
	for i := range c.Templates {
		t := &c.Templates[i]
		if t.Name == profile {
			return budget{t.AICores, t.AICPUs}
		}
		if sized == nil && t.MemoryMiB >= memory && t.suits(cores) {
			sized = t
		}
	}
	if sized == nil {
		return budget{cores, c.AICPUs}
	}
	return budget{sized.AICores, sized.AICPUs}
}
