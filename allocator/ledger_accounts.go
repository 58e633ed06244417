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

// countSupply adds what is free on a node to the accounts, or takes it out. The node may be nil.
func (l *ledger) countSupply(n *node, sign int64) {
	if n == nil {
		return
	}
	for i := range n.sections {
		for rank := range n.sections[i].pool.classes {
			own := n.supply(&n.sections[i], rank)
			same := func(s *supply) bool { return s.class == own.class && s.idle == own.idle }
			l.supplies.Update(hash.Scramble(own.class.hash+uint64(own.idle)), same, func(s *supply) bool {
				*s = supply{own.class, own.idle, s.nodes + sign, s.cards + sign*own.cards, s.free + sign*own.free}
				return s.nodes > 0
			})
		}
	}
}

func (n *node) supply(s *section, rank int) supply {
	own := supply{class: &s.pool.classes[rank], nodes: 1}
	for i := s.from; i < s.to; i++ {
		if c := &n.cards[i]; c.class == own.class {
			own.cards, own.free, own.idle = own.cards+1, own.free+int64(c.usable), own.idle+int(c.usable)/waste.Whole
		}
	}
	return own
}
