package allocator

import (
	"cmp"
	"iter"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// mostShapes bounds the work that least-fragmentation does for each decision, however varied the requests are.
const mostShapes = 512

// mix counts requests by shape, in the shapes' order. What it counts decides its content, and not the order of counting.
type mix []shape

// shape is one demand, with its part of its workload's host CPU and memory. A Count of 0 is a workload without cards.
type shape struct {
	Demand
	host     Host
	requests int
}

func (s *shape) compareDemand(other *shape) int {
	a, b := &s.Demand, &other.Demand
	if order := cmp.Or(cmp.Compare(a.Count, b.Count), cmp.Compare(a.MemoryMiB, b.MemoryMiB),
		cmp.Compare(a.MemoryPercent, b.MemoryPercent), cmp.Compare(a.Cores, b.Cores)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Profile, b.Profile),
		slices.Compare(a.Modes, b.Modes), slices.Compare(a.Models, b.Models), slices.Compare(a.AvoidModels, b.AvoidModels),
		cmp.Compare(hash.Bit(a.ExactModels), hash.Bit(b.ExactModels)), cmp.Compare(hash.Bit(a.Exclusive), hash.Bit(b.Exclusive)))
}

func (s *shape) compare(other *shape) int {
	return cmp.Or(s.compareDemand(other), cmp.Compare(s.host.MilliCPU, other.host.MilliCPU), cmp.Compare(s.host.MemoryBytes, other.host.MemoryBytes))
}

// lasting yields the demands of the allocation's request, or else such as would give its grants.
// It leaves out init containers, which soon end.
func (a *Allocation) lasting() iter.Seq[Demand] {
	return func(yield func(Demand) bool) {
		if a.Request == nil {
			a.demandsOfGrants(yield)
			return
		}
		for c, d := range a.Request.demands() {
			own := *d
			own.Exclusive = d.Exclusive || a.Request.Policy.Card == Mutex
			if c.Role != Init && !yield(own) {
				return
			}
		}
	}
}

func (a *Allocation) demandsOfGrants(yield func(Demand) bool) {
	for rest := a.Grants; len(rest) > 0; {
		g, count := &rest[0], 1
		for count < len(rest) && rest[count].Container == g.Container && rest[count].Kind == g.Kind {
			count++
		}
		d := Demand{Kind: g.Kind, Count: count, MemoryMiB: max(g.Resources.MemoryMiB, 1), Cores: min(g.Resources.Cores, 100), Exclusive: g.Exclusive}
		if rest = rest[count:]; g.Role != Init && !yield(d) {
			return
		}
	}
}

// hashForm is equal only for allocations with equal shapes.
func (a *Allocation) hashForm() uint64 {
	form := hash.Of(uint64(a.Host.MilliCPU), uint64(a.Host.MemoryBytes))
	for d := range a.lasting() {
		form += hash.Scramble(d.hashShape())
	}
	return form
}

func (d *Demand) hashShape() uint64 {
	flags := hash.Bit(d.ExactModels) | hash.Bit(d.Exclusive)<<1
	sum := hash.Of(uint64(d.Count)<<2|flags, uint64(d.MemoryMiB), uint64(d.MemoryPercent)<<32+uint64(d.Cores)) + hash.Text(d.Kind) + 3*hash.Text(d.Profile)
	for i, list := range [...][]string{d.Modes, d.Models, d.AvoidModels} {
		for _, entry := range list {
			sum = hash.Of(sum, uint64(i), hash.Text(entry))
		}
	}
	return sum
}

// appendShapes adds so many requests like the allocation's.
func (a *Allocation) appendShapes(shapes []shape, requests int) []shape {
	start := len(shapes)
	for d := range a.lasting() {
		if d.checkRanges() == nil { // Restore takes any request
			d.IDs, d.AvoidIDs, d.SameNUMA, d.Quality = nil, nil, false, ""
			shapes = append(shapes, shape{Demand: d})
		}
	}
	if len(shapes) == start {
		shapes = append(shapes, shape{})
	}
	parts := int64(len(shapes) - start)
	for i := start; i < len(shapes); i++ {
		shapes[i].host, shapes[i].requests = Host{a.Host.MilliCPU / parts, a.Host.MemoryBytes / parts}, requests
	}
	return shapes
}

// newMix adds up equal shapes, and takes evenly spaced requests if too many are left.
func newMix(shapes []shape) (m mix) {
	sorted, total := make([]*shape, len(shapes)), 0
	for i := range shapes {
		sorted[i], total = &shapes[i], total+shapes[i].requests
	}
	slices.SortFunc(sorted, (*shape).compare)
	for _, s := range sorted {
		if last := len(m) - 1; last >= 0 && m[last].compare(s) == 0 {
			m[last].requests += s.requests
		} else {
			m = append(m, *s)
		}
	}
	m = slices.DeleteFunc(m, func(s shape) bool { return s.requests == 0 })
	if len(m) <= mostShapes {
		return m
	}
	passed := int64(0)
	for i := range m {
		before := passed * mostShapes / int64(total)
		passed += int64(m[i].requests)
		m[i].requests = int(passed*mostShapes/int64(total) - before)
	}
	return slices.DeleteFunc(m, func(s shape) bool { return s.requests == 0 })
}

// expectedMix is the caller's mix, or else what the engine holds and the request itself.
func (d *decision) expectedMix() mix {
	if d.config.mix != nil {
		return d.config.mix
	}
	shapes := (&Allocation{Request: &d.request, Host: d.request.Host}).appendShapes(nil, 1)
	for form := range d.scope.ledger.forms.All() {
		shapes = form.example.appendShapes(shapes, form.count)
	}
	for _, h := range d.scope.gone {
		shapes = h.appendShapes(shapes, -1)
	}
	return newMix(shapes)
}
