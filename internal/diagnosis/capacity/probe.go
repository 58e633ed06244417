package capacity

import (
	"fmt"
	"sort"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// probe asks the engine what one card can still give, so that every vendor's rules hold.
type probe struct {
	engine *allocator.Engine
	node   allocator.Key
	card   allocator.Card
	names  hami.Names
}

// plan asks for a part of the card. Each turn is another workload.
func (p probe) plan(turn int, memory, cores int64) (allocator.Allocation, error) {
	demand := allocator.Demand{Kind: p.card.Kind, Count: 1, MemoryMiB: memory, Cores: cores, IDs: []string{p.card.ID}}
	for _, g := range p.card.Grants() { // where a card serves one class at a time, a holder's profile names it
		demand.Quality = max(demand.Quality, g.Profile)
	}
	request := allocator.Request{Key: allocator.Key{Namespace: p.node.Namespace, Name: "probe of " + p.node.Name}, UID: fmt.Sprint(turn),
		Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}}
	return p.engine.Plan(request, allocator.OnlyNodes(p.node))
}

func (p probe) fits(turn int, memory, cores int64) bool {
	_, err := p.plan(turn, memory, cores)
	return err == nil
}

// most returns the largest amount from 1 to limit that fits, or 0.
func most(limit int64, fits func(int64) bool) int64 {
	switch {
	case limit < 1:
		return 0
	case fits(limit):
		return limit
	case !fits(1):
		return 0
	default:
		return int64(sort.Search(int(limit), func(n int) bool { return !fits(int64(n) + 1) }))
	}
}

// bySlot reports whether the card is granted with no word of its memory: by the slot or by the core, or whole.
func (p probe) bySlot() bool { return p.names.Memory == "" && p.card.Used.MemoryMiB == 0 }

// withMemory gives such slots their share of it, which would otherwise pass for free.
func (p probe) withMemory(held allocator.Resources) allocator.Resources {
	if all := p.card.Capacity; p.bySlot() && all.Slots > 0 {
		held.MemoryMiB = all.MemoryMiB * min(held.Slots, all.Slots) / all.Slots
	}
	return held
}

// fill takes the largest request again and again. What is then left is stranded.
func (p probe) fill() (largest, stranded allocator.Resources) {
	free := p.card.Free()
	if p.bySlot() {
		cores := most(min(free.Cores, 100), func(n int64) bool { return p.fits(0, 0, n) })
		if a, err := p.plan(0, 0, cores); err == nil {
			return a.Grants[0].Resources, stranded
		} else if p.card.Used.Slots > 0 {
			return largest, allocator.Resources{MemoryMiB: free.MemoryMiB - p.withMemory(p.card.Used).MemoryMiB}
		}
	}
	for turn := 0; ; turn++ {
		memory := most(free.MemoryMiB, func(n int64) bool { return p.fits(turn, n, 0) })
		a, err := p.plan(turn, memory, 0)
		if memory == 0 || err != nil {
			break
		}
		grant := a.Grants[0]
		if turn == 0 {
			largest = grant.Resources
			if grant.Profile == "" || grant.Resources.Cores == 0 {
				largest.Cores = max(largest.Cores, most(min(free.Cores, 100), func(n int64) bool { return p.fits(turn, memory, n) }))
			}
		}
		if p.card.Used.Slots == 0 {
			return largest, stranded // what a whole card keeps back for itself is not stranded
		}
		if err := p.engine.Commit(a); err != nil {
			return largest, stranded
		}
		defer p.engine.Release(a.Key, a.UID)
		free.MemoryMiB -= grant.Resources.MemoryMiB
	}
	stranded.MemoryMiB = max(free.MemoryMiB, 0)
	if largest.Slots == 0 {
		stranded.Slots, stranded.Cores = max(free.Slots, 0), max(free.Cores, 0)
	}
	return largest, stranded
}
