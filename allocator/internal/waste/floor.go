package waste

import (
	"math"
	"sort"
)

// Floor bounds from below how much a node's waste rises when one request takes part of one card.
// It is exact unless the mix has requests for several cards, or the host is short of CPU for some.
type Floor struct {
	mix             *Mix
	used            float64
	milliCPU, bytes int64
	// fed is the part that the card alone decides, on a host with mostCPU or more free, and starved on any host.
	fed, starved float64
	mostCPU      int64
}

// singles is what room is worth to the demands for one card, up to some size.
type singles struct {
	size         int
	fed, starved float64
}

func (e *Estimator) addSingles(g *group) {
	if g.cards > 1 {
		return
	}
	sum := e.singlesUpTo(g.size)
	sum.size, sum.fed = g.size, sum.fed+g.upTo[len(g.upTo)-1]
	if g.cpus[0] <= 0 {
		sum.starved += g.upTo[0]
	}
	e.singles, e.mostCPU = append(e.singles, sum), max(e.mostCPU, g.cpus[len(g.cpus)-1])
}

func (e *Estimator) singlesUpTo(size int) singles {
	if at := sort.Search(len(e.singles), func(i int) bool { return e.singles[i].size > size }); at > 0 {
		return e.singles[at-1]
	}
	return singles{}
}

// Floor is that of a request which leaves a card with after of its before free, and asks so much of the host.
func (e *Estimator) Floor(before, after int, milliCPU, bytes int64) Floor {
	used, was, is := before-after, e.singlesUpTo(before), e.singlesUpTo(after)
	own := e.remainderOf(after) - e.remainderOf(before) - nextRequestWeight*float64(used) + e.Toll(used)
	return Floor{mix: &e.mix, used: float64(used), milliCPU: milliCPU, bytes: bytes, mostCPU: e.mostCPU,
		fed:     own + was.fed*float64(before) - is.fed*float64(after),
		starved: own + was.starved*float64(before) - is.starved*float64(after)}
}

// OnAny holds for every node with at least this total free on its cards of the class.
func (f *Floor) OnAny(total int) float64 {
	return f.starved + f.emptying(float64(total)) +
		cpuWeight*f.leastUnfed(f.mix.PerCPU, f.milliCPU) + memoryWeight*f.leastUnfed(f.mix.PerByte, f.bytes)
}

// On holds for a node with these amounts free.
func (f *Floor) On(total int, milliCPU, bytes int64) float64 {
	own, all := f.starved, float64(total)
	if milliCPU >= f.mostCPU {
		own = f.fed
	}
	return own + f.emptying(all) +
		cpuWeight*f.moreUnfed(all, f.mix.PerCPU, milliCPU, f.milliCPU) + memoryWeight*f.moreUnfed(all, f.mix.PerByte, bytes, f.bytes)
}

func (f *Floor) emptying(all float64) float64 { return emptiness(all-f.used) - emptiness(all) }

func (f *Floor) moreUnfed(all, perUnit float64, free, asked int64) float64 {
	if free == math.MaxInt64 {
		return 0
	}
	return unfed(all-f.used, perUnit, free-asked) - unfed(all, perUnit, free)
}

// leastUnfed relies on unfed having a slope from 0 to 1.
func (f *Floor) leastUnfed(perUnit float64, asked int64) float64 {
	if perUnit == 0 {
		return 0
	}
	return min(0, perUnit*float64(asked)-f.used)
}
