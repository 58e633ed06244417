package allocator

import (
	"cmp"
	"errors"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/victims"
)

// bargain is the cheapest victims that let one more member onto a node, and how many members they make room for in all.
type bargain struct {
	held    []*holding
	cost    victims.Cost
	members int
}

// compare goes by the victims for each member, of those that are still to be placed.
func (b *bargain) compare(other *bargain, wanted int) int {
	return cmp.Or(cmp.Compare(b.cost.LastResorts, other.cost.LastResorts), cmp.Compare(b.cost.Level, other.cost.Level),
		cmp.Compare(b.cost.Count*min(other.members, wanted), other.cost.Count*min(b.members, wanted)), cmp.Compare(b.cost.Count, other.cost.Count))
}

// evictGreedily places the members in turn in each domain, evicting as it must, and returns the cheapest domain's victims.
// Priorities up to the level count as equal, since no lower one makes room for all.
func (p *gangEviction) evictGreedily(order []int, level int32) (best map[WorkloadID]bool, domain int) {
	// Of an order that placed more than the minimum, the needed members and the last, which are the smallest, are enough.
	order = slices.Clone(order)
	for at := 0; len(order) > p.Least && at < len(order); {
		if p.Members[order[at]].Needed {
			at++
		} else {
			order = slices.Delete(order, at, at+1)
		}
	}
	search, undo := victims.New(), errors.New("undo")
	for i := range p.Domains {
		p.Enter(p.Domains[i].Nodes)
		_ = p.ledger.atomically(func() error {
			if taken := p.evictFor(order, level, search); taken != nil {
				best, domain = taken, i
			}
			p.held = nil
			return undo
		})
	}
	return best, domain
}

// evictFor is nil unless it beats all that the search has found.
func (p *gangEviction) evictFor(order []int, level int32, search *victims.Search) map[WorkloadID]bool {
	taken, total := map[WorkloadID]bool{}, victims.Nothing()
	var bargains map[int32]*bargain // by slot, for the class in hand
	for at := 0; at < len(order); {
		member := order[at]
		if bargains == nil {
			bargains = map[int32]*bargain{}
		}
		if w, fits := p.Preferred(member, true); fits {
			if !p.Hold(w) {
				return nil
			}
			if delete(bargains, w.slot); at+1 < len(order) && p.Members[order[at+1]].Class != p.Members[member].Class {
				bargains = nil
			}
			at++
			continue
		}
		b := p.bestBargain(member, len(order)-at, level, bargains)
		if b == nil || !search.MightBeat(total.Plus(b.cost)) {
			return nil
		}
		total = total.Plus(b.cost)
		for _, h := range b.held {
			delete(bargains, p.ledger.nodeOf(h).slot)
			taken[h.ID()] = p.ledger.releaseID(h.ID())
		}
	}
	search.Best = total
	return taken
}

// bestBargain trusts what is known of the other nodes, and works the best one's out afresh, since a quota or a gang may have changed it.
func (p *gangEviction) bestBargain(member, wanted int, level int32, known map[int32]*bargain) *bargain {
	d, census := p.begin(member, true), p.census()
	census.level = max(census.level, level)
	e, nodes, fresh := newEviction(d, census), d.scope.nodes(), map[int32]bool{}
	for !p.failed() {
		var best *node
		for _, n := range nodes {
			if _, ok := known[n.slot]; !ok {
				known[n.slot], fresh[n.slot] = e.bargainOn(n, wanted), true
			}
			if b := known[n.slot]; b != nil && (best == nil || b.compare(known[best.slot], wanted) < 0) {
				best = n
			}
		}
		if best == nil {
			break
		}
		if fresh[best.slot] {
			p.end(d)
			return known[best.slot]
		}
		delete(known, best.slot)
	}
	p.end(d)
	return nil
}

// bargainOn is nil if no victims let the request onto the node.
func (e *eviction) bargainOn(n *node, wanted int) *bargain {
	search := victims.New()
	evicted := e.try(search, n)
	if evicted == nil {
		return nil
	}
	b := &bargain{held: takenOf(e.candidates, evicted), cost: search.Best}
	e.enter(nil, nil)
	freed := map[*node]*node{}
	for _, h := range b.held {
		e.quotas.count(h, -1)
		if home := e.scope.ledger.nodeOf(h); home.present() && e.request.Key.Sees(home.Key) && e.scope.allowed.has(home.slot) {
			if freed[home] == nil {
				freed[home] = home.copy()
			}
			freed[home].remove(h)
		}
	}
	for _, cleared := range freed {
		here, _ := e.fitter.mostCopies(cleared, wanted)
		b.members += here
	}
	for _, h := range b.held {
		e.quotas.count(h, 1)
	}
	b.members = max(b.members, 1)
	return b
}
