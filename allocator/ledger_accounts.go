package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/cow"
	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// accounts are the sums that span nodes. They are always kept, so that a copy of a few nodes has them for the whole cluster.
type accounts struct {
	quotas cow.Table[keyedQuota]
	gangs  cow.Table[roster]
	// forms and supplies are what least-fragmentation forecasts from.
	forms    cow.Table[formCount]
	supplies cow.Table[supply]
}

// roster lists a gang's holdings, in no fixed order.
type roster struct {
	gang    Key
	members []*holding
	epoch   uint64 // of the ledger that may change the list in place
}

// formCount counts the holdings that ask alike, of which it keeps any one.
type formCount struct {
	example *holding
	count   int
}

// supply sums up the cards of one class, on the nodes that have a given number of them idle.
type supply struct {
	class       *class
	idle        int
	nodes       int64
	cards, free int64
}

// count adds a holding to the accounts, or takes it out.
func (l *ledger) count(h *holding, sign int) {
	for _, s := range h.shares {
		l.changeQuota(quotaKey{h.Key.Namespace, h.Grants[s.grant].Kind}, func(q *quota) { q.used = q.used.Add(s.times(int64(sign))) })
	}
	l.forms.Update(h.form, func(*formCount) bool { return true }, func(f *formCount) bool {
		if f.count += sign; sign > 0 {
			f.example = h
		}
		return f.count > 0
	})
	if h.Gang != "" {
		l.countInGang(h, sign)
	}
}

func (h *holding) gang() Key { return Key{h.Key.Namespace, h.Gang} }

func (l *ledger) countInGang(h *holding, sign int) {
	gang := h.gang()
	l.gangs.Update(gang.hash(), func(r *roster) bool { return r.gang == gang }, func(r *roster) bool {
		if epoch := l.epoch.Load(); r.members == nil || r.epoch != epoch {
			*r = roster{gang, slices.Clone(r.members), epoch}
		}
		if sign > 0 {
			r.members = append(r.members, h)
		} else {
			r.members = without(r.members, h)
		}
		return len(r.members) > 0
	})
}

// membersOf includes those on nodes that a copy has left behind.
func (l *ledger) membersOf(gang Key) []*holding {
	if r := l.gangs.Find(gang.hash(), func(r *roster) bool { return r.gang == gang }); r != nil {
		return r.members
	}
	return nil
}

// recountSupplies replaces what was free on a node with what is. The node may be nil, and need not be the same one.
func (l *ledger) recountSupplies(before []supply, n *node) {
	after := n.appendSupplies(make([]supply, 0, 4))
	for i, was := range before {
		if i < len(after) && after[i].class == was.class && after[i].idle == was.idle {
			after[i].add(was, -1)
		} else {
			l.countSupply(was, -1)
		}
	}
	for _, is := range after {
		l.countSupply(is, 1)
	}
}

func (l *ledger) countSupply(own supply, sign int64) {
	same := func(s *supply) bool { return s.class == own.class && s.idle == own.idle }
	l.supplies.Update(hash.Scramble(own.class.hash+uint64(own.idle)), same, func(s *supply) bool {
		s.class, s.idle = own.class, own.idle
		s.add(own, sign)
		return s.nodes > 0
	})
}

func (s *supply) add(other supply, sign int64) {
	s.nodes, s.cards, s.free = s.nodes+sign*other.nodes, s.cards+sign*other.cards, s.free+sign*other.free
}

// appendSupplies adds one for each class of the node, which may be nil.
func (n *node) appendSupplies(all []supply) []supply {
	for i := 0; n != nil && i < len(n.sections); i++ {
		for rank := range n.sections[i].pool.classes {
			all = append(all, n.supply(&n.sections[i], rank))
		}
	}
	return all
}

func (n *node) supply(s *section, rank int) supply {
	var cards, free, idle uint
	for i := s.from; i < s.to; i++ {
		if c := &n.cards[i]; int(c.rank) == rank {
			cards, free, idle = cards+1, free+uint(c.usable), idle+uint(c.usable)/waste.Whole
		}
	}
	return supply{&s.pool.classes[rank], int(idle), 1, int64(cards), int64(free)}
}
