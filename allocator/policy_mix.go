package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// mostShapes bounds the work that least-fragmentation does for each decision, however varied the requests are.
const mostShapes = 512

// mix counts requests by shape, in the shapes' order. What it counts decides its content, and not the order of counting.
type mix []weighted

type weighted struct {
	*shape
	count int
}

// shape is one demand, with its part of its workload's host CPU and memory. A Count of 0 is a workload without cards.
type shape struct {
	Demand
	host Host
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

// shapesOf leaves out init containers, which soon end.
func shapesOf(r *Request, host Host) []shape {
	var demands []Demand
	for _, c := range r.Containers {
		for _, d := range c.Demands {
			if c.Role != Init && d.checkRanges() == nil { // Restore takes any request
				d.IDs, d.AvoidIDs, d.SameNUMA, d.Exclusive = nil, nil, false, d.Exclusive || r.Policy.Card == Mutex
				demands = append(demands, d)
			}
		}
	}
	return sharingHost(demands, host)
}

// shapes are those of the request, or else of the grants.
func (h *holding) shapes() []shape {
	if h.Request != nil {
		return shapesOf(h.Request, h.Host)
	}
	var demands []Demand
	for i, g := range h.Grants {
		d := Demand{Kind: g.Kind, Count: 1, MemoryMiB: max(g.Resources.MemoryMiB, 1), Cores: min(g.Resources.Cores, 100), Exclusive: g.Exclusive}
		switch {
		case g.Role == Init:
		case len(demands) > 0 && g.Container == h.Grants[i-1].Container && g.Kind == h.Grants[i-1].Kind:
			demands[len(demands)-1].Count++
		default:
			demands = append(demands, d)
		}
	}
	return sharingHost(demands, h.Host)
}

func sharingHost(demands []Demand, host Host) []shape {
	if len(demands) == 0 {
		return []shape{{host: host}}
	}
	shapes, parts := make([]shape, len(demands)), int64(len(demands))
	for i, d := range demands {
		shapes[i] = shape{d, Host{host.MilliCPU / parts, host.MemoryBytes / parts}}
	}
	return shapes
}

func (m *mix) count(shapes []shape, sign int) {
	for i := range shapes {
		s := &shapes[i]
		at, found := slices.BinarySearchFunc(*m, s, func(w weighted, s *shape) int { return w.compare(s) })
		if !found {
			*m = slices.Insert(*m, at, weighted{shape: s})
		}
		if (*m)[at].count += sign; (*m)[at].count == 0 {
			*m = slices.Delete(*m, at, at+1)
		}
	}
}

// newMix counts many shapes at once.
func newMix(shapes []shape) (m mix) {
	all := make([]*shape, len(shapes))
	for i := range shapes {
		all[i] = &shapes[i]
	}
	slices.SortFunc(all, (*shape).compare)
	for _, s := range all {
		if last := len(m) - 1; last >= 0 && m[last].compare(s) == 0 {
			m[last].count++
		} else {
			m = append(m, weighted{s, 1})
		}
	}
	return m
}

func (m mix) total() (requests int) {
	for _, w := range m {
		requests += w.count
	}
	return requests
}

// thinned takes evenly spaced requests from a mix of too many shapes.
func (m mix) thinned() mix {
	if len(m) <= mostShapes {
		return m
	}
	var sample mix
	total, passed := int64(m.total()), int64(0)
	for _, w := range m {
		before := passed * mostShapes / total
		passed += int64(w.count)
		if hits := passed*mostShapes/total - before; hits > 0 {
			sample = append(sample, weighted{w.shape, int(hits)})
		}
	}
	return sample
}

// expectedMix is the caller's mix, or else what the engine holds and the request itself.
func (d *decision) expectedMix() mix {
	if d.config.mix != nil {
		return d.config.mix
	}
	l := d.scope.ledger
	m := slices.Clone(l.mix)
	if !l.learns {
		var shapes []shape
		for h := range l.holdings.All() {
			shapes = append(shapes, h.shapes()...)
		}
		m = newMix(shapes)
	}
	for _, h := range d.scope.gone {
		m.count(h.shapes(), -1)
	}
	m.count(shapesOf(d.request.clone(), d.request.Host), 1)
	return m.thinned()
}
