package advice

import (
	"iter"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// lever is one thing that could give way: a constraint, an amount, or something in the cluster.
type lever struct {
	Change
	// dial and level are an amount's.
	dial  *dial
	level int64
	// relief is set in place of the Change when the cluster gives way.
	relief relief
}

// dial is the range of an amount, in levels of one unit.
type dial struct {
	// asked is the level that leaves the request as it is.
	asked, unit int64
	// marks are levels, highest first, that may fit although a lower one does not.
	marks []int64
	// profiles names each level, where the amount is a profile.
	profiles []string
}

// levers are pulled together, in order.
type levers []lever

func (l lever) same(other lever) bool {
	return l.Field == other.Field && l.Kind == other.Kind && l.dial == other.dial && l.relief == other.relief
}

func (l lever) edits() bool { return l.relief == 0 && (l.dial == nil || l.level < l.dial.asked) }

func (l lever) change() Change {
	switch {
	case l.Field == Profile:
		l.Profile = l.dial.profiles[l.level]
	case l.dial != nil:
		l.To = l.level * l.dial.unit
	}
	return l.Change
}

func (set levers) without(at int) levers { return slices.Concat(set[:at], set[at+1:]) }

func (set levers) dials() levers {
	return slices.DeleteFunc(slices.Clone(set), func(l lever) bool { return l.dial == nil })
}

func (set levers) relief() (all relief) {
	for _, l := range set {
		all |= l.relief
	}
	return all
}

func (set levers) apply(r allocator.Request) allocator.Request {
	r = r.Clone()
	for _, l := range set {
		if l.edits() {
			l.change().apply(&r)
		}
	}
	return r
}

func (c Change) apply(r *allocator.Request) {
	switch {
	case c.Field == HostCPU:
		r.Host.MilliCPU = c.To
	case c.Field == HostMemory:
		r.Host.MemoryBytes = c.To
	case c.Field == Alignment:
		for i := range r.Containers {
			r.Containers[i].Align = ""
		}
	case c.Field.inOneDemand():
		c.lower(&r.Containers[c.Container].Demands[c.Demand])
	default:
		if c.Field == Exclusive && r.Policy.Card == allocator.Mutex {
			r.Policy.Card = allocator.SpreadCards
		}
		for _, d := range demandsOf(r) {
			if c.Kind == d.Kind || c.Field == Exclusive {
				c.drop(d)
			}
		}
	}
}

func (f Field) inOneDemand() bool {
	return f == Memory || f == MemoryPercent || f == Cores || f == Count || f == Profile
}

func (c Change) lower(d *allocator.Demand) {
	switch c.Field {
	case Memory:
		d.MemoryMiB = c.To
	case MemoryPercent:
		d.MemoryPercent = c.To
	case Cores:
		d.Cores = c.To
	case Count:
		d.Count = int(c.To)
	default:
		d.Profile, d.MemoryMiB, d.MemoryPercent = c.Profile, 0, 0
	}
}

func (c Change) drop(d *allocator.Demand) {
	dropped := func(entry string) bool { return slices.Contains(c.Dropped, entry) }
	switch c.Field {
	case Exclusive:
		d.Exclusive = false
	case SameNUMA:
		d.SameNUMA = false
	case AnyProfile:
		if dropped(d.Profile) {
			d.Profile = ""
		}
	default:
		list := listOf(d, c.Field)
		*list = slices.DeleteFunc(*list, dropped)
	}
}

func listOf(d *allocator.Demand, field Field) *[]string {
	switch field {
	case Models:
		return &d.Models
	case AvoidModels:
		return &d.AvoidModels
	case IDs:
		return &d.IDs
	case AvoidIDs:
		return &d.AvoidIDs
	default:
		return &d.Modes
	}
}

// demandsOf yields each demand, with a Change that points at it.
func demandsOf(r *allocator.Request) iter.Seq2[Change, *allocator.Demand] {
	return func(yield func(Change, *allocator.Demand) bool) {
		for i := range r.Containers {
			for j := range r.Containers[i].Demands {
				if d := &r.Containers[i].Demands[j]; !yield(Change{Kind: d.Kind, Container: i, Demand: j}, d) {
					return
				}
			}
		}
	}
}
