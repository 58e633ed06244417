// Package waste estimates how much of a node's free card capacity a mix of requests will never use.
//
// It starts from the measure of Fragmentation Gradient Descent (Weng et al., USENIX ATC 2023), which looks one
// request ahead, and adds what that cannot see. docs/packing.md explains each term. Amounts are thousandths of a card.
package waste

import (
	"cmp"
	"math"
	"slices"
)

// Whole is a whole card.
const Whole = 1000

// The weights of the terms, beside 1 for the remainders. They were tuned on a production trace.
const (
	nextRequestWeight = 0.05
	groupWeight       = 0.05
	cpuWeight         = 0.3
	memoryWeight      = 0.1
	emptinessWeight   = 1.5
	// mostScarce caps the pressure of a demand whose cards have all but run out.
	mostScarce = 20
	// hingeWidth is how gently the host terms set in.
	hingeWidth = 1000
	// patience is how many of the arrivals that share cards a remainder can choose its best filler from.
	patience = 30
	// grain is the step of the table of remainders.
	grain = 10
)

// Demand is a kind of request that a class of card can serve.
type Demand struct {
	// Weight is its share of all requests, those that the class cannot serve included.
	Weight      float64
	Pressure    float64
	Cards, Size int
	MilliCPU    int64
}

// Mix is what later requests will ask of one class of card.
type Mix struct {
	Demands []Demand
	// PerCPU and PerByte are the card capacity that requests use with each unit of the host. 0 means no limit.
	PerCPU, PerByte float64
}

// Pressure says how much sooner than the rest a kind of request will run out of room. It has
// the share of all demand, and can use only the usable part of what is free. It is 0 if that is all of it.
func Pressure(share, usable, free float64) float64 {
	return share * (min((free+Whole)/(usable+Whole), mostScarce) - 1)
}

// Estimator is a Mix made ready for scoring many nodes. It is immutable.
type Estimator struct {
	mix Mix
	// pressure is that of the demands for one card, which any use of the class presses on.
	pressure  float64
	groups    []group
	fillers   []filler
	remainder [Whole/grain + 1]float64
	// These are for Floor.
	singles []singles
	mostCPU int64
}

// group is the demands of one count and size. Room for those up to cpus[i] is worth upTo[i].
type group struct {
	cards, size int
	cpus        []int64
	upTo        []float64
}

// filler is a size, in grains, and the chance that it turns up in time.
type filler struct {
	grains int
	chance float64
}

// New takes over the mix's memory.
func New(mix Mix) *Estimator {
	e := &Estimator{mix: mix}
	slices.SortStableFunc(mix.Demands, func(a, b Demand) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Cards, b.Cards), cmp.Compare(a.MilliCPU, b.MilliCPU))
	})
	cpus, upTo := make([]int64, 0, len(mix.Demands)), make([]float64, 0, len(mix.Demands))
	start, sum, worth, sharing := 0, 0.0, 0.0, 0.0
	for i, d := range mix.Demands {
		sum, worth = sum+d.Weight, worth+nextRequestWeight*d.Weight
		if d.Cards > 1 {
			worth += groupWeight * d.Pressure
		} else {
			e.pressure += d.Pressure
		}
		if last := len(cpus) - 1; last >= start && cpus[last] == d.MilliCPU {
			upTo[last] = worth
		} else {
			cpus, upTo = append(cpus, d.MilliCPU), append(upTo, worth)
		}
		if next := i + 1; next < len(mix.Demands) && mix.Demands[next].Size == d.Size && mix.Demands[next].Cards == d.Cards {
			continue
		}
		e.groups = append(e.groups, group{d.Cards, d.Size, cpus[start:], upTo[start:]})
		e.addSingles(&e.groups[len(e.groups)-1])
		if d.Size < Whole {
			e.addFiller(max((d.Size+grain-1)/grain, 1), sum)
			sharing += sum
		}
		start, sum, worth = len(cpus), 0, 0
	}
	for i := range e.fillers {
		e.fillers[i].chance = 1 - math.Exp(-patience*e.fillers[i].chance/sharing)
	}
	for grains := range e.remainder {
		e.remainder[grains] = e.leftOf(grains)
	}
	return e
}

func (e *Estimator) addFiller(grains int, weight float64) {
	if last := len(e.fillers) - 1; last >= 0 && e.fillers[last].grains == grains {
		e.fillers[last].chance += weight
	} else {
		e.fillers = append(e.fillers, filler{grains, weight})
	}
}

// Node is the waste to expect of a node with these amounts free on its cards of the class, and on its host.
// It reorders free.
func (e *Estimator) Node(free []int, milliCPU, bytes int64) float64 {
	slices.Sort(free)
	total, remainders := 0, 0.0
	for _, f := range free {
		total, remainders = total+f, remainders+e.remainderOf(f)
	}
	all := float64(total)
	return remainders +
		nextRequestWeight*all - e.usableByNext(free, total, milliCPU) +
		cpuWeight*unfed(all, e.mix.PerCPU, milliCPU) +
		memoryWeight*unfed(all, e.mix.PerByte, bytes) +
		emptiness(all)
}

func (e *Estimator) remainderOf(free int) float64 {
	if free >= Whole {
		return 0
	}
	return e.remainder[free/grain] + float64(free%grain)
}

// emptiness is concave, so that ties go to the fuller node.
func emptiness(all float64) float64 { return emptinessWeight * math.Sqrt(all) }

// Toll is the cost of using up this much of the class, which is high where requests can go nowhere else.
func (e *Estimator) Toll(used int) float64 { return e.pressure * e.pressure * float64(used) }

// leftOf is what a card's remainder is expected to come to, when each filler in turn is the best that turns up.
// The smaller remainders must be known.
func (e *Estimator) leftOf(grains int) float64 {
	type option struct{ left, chance float64 }
	options := make([]option, 0, 32)
	for _, f := range e.fillers {
		if f.grains <= grains {
			options = append(options, option{e.remainder[grains-f.grains], f.chance})
		}
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(a.left, b.left) })
	expected, none := 0.0, 1.0
	for _, o := range options {
		expected, none = expected+none*o.chance*o.left, none*(1-o.chance)
	}
	return expected + none*float64(grains*grain)
}

// usableByNext is the worth of the free capacity to the next request, which is nothing where it does not fit.
func (e *Estimator) usableByNext(ascending []int, room int, milliCPU int64) (usable float64) {
	for i := range e.groups {
		g := &e.groups[i]
		for len(ascending) > 0 && ascending[0] < g.size {
			ascending, room = ascending[1:], room-ascending[0]
		}
		if len(ascending) == 0 {
			break
		}
		fed := len(g.cpus)
		for fed > 0 && g.cpus[fed-1] > milliCPU {
			fed--
		}
		if len(ascending) >= g.cards && fed > 0 {
			usable += g.upTo[fed-1] * float64(room)
		}
	}
	return usable
}

// unfed is a smooth max(0, capacity that the host cannot feed).
func unfed(capacity, perUnit float64, units int64) float64 {
	if perUnit == 0 || units == math.MaxInt64 {
		return 0
	}
	excess := capacity - perUnit*float64(units)
	return (excess + math.Sqrt(excess*excess+hingeWidth*hingeWidth)) / 2
}
