package advice

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

const (
	// maxSlots is the most that the engine accepts on a card.
	maxSlots = 10_000
	// maxFixedNodes bounds the nodes on which the fewest fixes are worked out.
	maxFixedNodes = 8
)

// relief is a set of ways in which the cluster gives way, each as far as it can.
type relief uint8

const (
	uncapped relief = 1 << iota
	uncordoned
	split
	repaired
	vacated // of all that may be victims

	cardReliefs = uncordoned | split | repaired
)

func (c ClusterChange) relief() relief {
	switch c.Action {
	case Uncordon:
		return uncordoned
	case Repair:
		return repaired
	default:
		return split
	}
}

func (n flawedNode) under(r relief) []ClusterChange {
	return slices.DeleteFunc(slices.Clone(n.fixes), func(fix ClusterChange) bool { return fix.relief()&r == 0 })
}

// world returns the cluster under a relief. It is kept for later calls, so clone it before a change.
func (s *search) world(r relief) *allocator.Engine {
	if r == 0 {
		return s.engine
	}
	if s.worlds[r] != nil {
		return s.worlds[r]
	}
	// One relief is laid over the world of the others, so that the costly ones are worked out once.
	last := r & -r
	e := s.world(r &^ last).Clone()
	switch last {
	case uncapped:
		for _, q := range s.caps {
			s.check(e.SetQuota(q.Namespace, q.Kind, allocator.Quota{}))
		}
	case vacated:
		s.vacate(e)
	default:
		s.open(e, last, r)
	}
	s.worlds[r] = e
	return e
}

// open applies all the fixes of a relief to each node that has some of the added sort.
func (s *search) open(e *allocator.Engine, added, all relief) {
	for _, n := range s.flawed {
		if len(n.under(added)) > 0 {
			s.check(e.SetNode(fixed(n.Node, n.under(all))))
		}
	}
}

// raiseQuotas finds the lowest caps under which the request fits. The engine comes uncapped, and is left with them.
func (s *search) raiseQuotas(e *allocator.Engine, r allocator.Request) (changes []ClusterChange) {
	for _, q := range s.caps {
		if q.Quota.MemoryMiB != nil {
			changes = append(changes, s.lowestCap(e, r, ClusterChange{Action: RaiseMemoryQuota, Kind: q.Kind, From: *q.Quota.MemoryMiB}, q.Used))
		}
		if q.Quota.Cores != nil {
			changes = append(changes, s.lowestCap(e, r, ClusterChange{Action: RaiseCoreQuota, Kind: q.Kind, From: *q.Quota.Cores}, q.Used))
		}
	}
	return slices.DeleteFunc(changes, func(c ClusterChange) bool { return c.To == c.From })
}

func (s *search) lowestCap(e *allocator.Engine, r allocator.Request, c ClusterChange, used allocator.Resources) ClusterChange {
	a, _ := s.plan(e, r)
	for _, g := range a.Grants {
		used = used.Add(g.Resources)
	}
	enough, unit := used.Cores, int64(1)
	if c.Action == RaiseMemoryQuota {
		enough, unit = used.MemoryMiB, s.unit(c.Kind)
	}
	fitsUnder := func(limit int64) bool {
		c.To = limit
		s.check(c.raiseQuota(e, r.Key))
		_, fits := s.plan(e, r)
		return fits
	}
	if !fitsUnder(c.From) {
		short := highest(c.From/unit, enough/unit+1, func(level int64) bool { return !fitsUnder(level * unit) })
		fitsUnder((short + 1) * unit)
	}
	return c
}

// fixCards finds the fewest fixes on one node. In e they are all made already, and it is used up.
func (s *search) fixCards(e *allocator.Engine, r allocator.Request, allowed relief) (best []ClusterChange, node allocator.Key) {
	var nodes []flawedNode
	for _, n := range s.flawed {
		if n.fixes = n.under(allowed); len(n.fixes) > 0 {
			nodes = append(nodes, n)
		}
	}
	slices.SortStableFunc(nodes, func(a, b flawedNode) int { return cmp.Compare(len(a.fixes), len(b.fixes)) })
	report, err := e.Explain(r, s.scope...)
	if err != nil { // the context has ended, which Find reports beside the finished advice
		return nil, allocator.Key{}
	}
	for tried := 0; len(nodes) > 0 && tried < maxFixedNodes && len(best) != 1; nodes = nodes[1:] {
		if !report.Node(nodes[0].Key).Fits {
			continue
		}
		if fixes := s.fewestFixes(e, r, nodes[0]); tried == 0 || len(fixes) < len(best) {
			best, node = fixes, nodes[0].Key
		}
		tried++
	}
	return best, node
}

// fewestFixes takes back each of a node's fixes, or as much of it as the request can do without.
func (s *search) fewestFixes(e *allocator.Engine, r allocator.Request, n flawedNode) []ClusterChange {
	enough := func(fixes []ClusterChange) bool {
		s.check(e.SetNode(fixed(n.Node, fixes)))
		_, fits := s.plan(e, r, allocator.OnlyNodes(n.Key))
		return fits
	}
	fixes := slices.Clone(n.fixes)
	for i := len(fixes) - 1; i >= 0; i-- {
		if fewer := slices.Concat(fixes[:i], fixes[i+1:]); enough(fewer) {
			fixes = fewer
		} else if fix := &fixes[i]; fix.Action == RaiseSlots {
			fix.To = 1 + highest(fix.From, fix.To, func(slots int64) bool {
				fix.To = slots
				return !enough(fixes)
			})
		}
	}
	return fixes
}
