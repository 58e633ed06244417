package allocator

import (
	"iter"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// planner is the scratch memory of one decision. It changes nothing in the ledger.
type planner struct {
	config  *config
	request Request
	policy  Policy
	steps   []step
	// The first quoted of quotes are in use. Those that are no step's current one are set aside.
	quotes   []*quote
	quoted   int
	setAside map[quoteKey]*quote
	scope    scope
	need     index.Need
	packing  packing

	// The node being tried, and what has been picked on it so far.
	node   *node
	picks  []pick
	top    [maxCards]int32 // each card's last pick, counted from 1
	search search

	// Stacks, each cut back by the call that grew it.
	ways   []Grant
	ranked []rankedCard
	order  []int
	// cards is scratch for one call to a backend.
	cards []Card

	best []Grant
}

// step is one demand of one container.
type step struct {
	*Demand
	container *Container
	number    int
	first     int // of its grants in the allocation
	exclusive bool
	unserved  bool  // no backend has the kind
	quota     quota // before this request

	// These are of the node being tried.
	section   *section
	quote     *quote
	completed bool // the step has had all its cards at least once in this try
}

// sees reports whether the other step's container runs while this one's does.
func (s *step) sees(other *step) bool {
	return other.container == s.container || other.container.Role == Sidecar || other.container.Role == App && s.container.Role == App
}

// pick is a grant that the request has been given so far.
type pick struct {
	Grant
	step  *step
	card  int
	below int32     // the pick before it on the card
	spent Resources // by the request on this kind, up to and including this pick; kept only under a quota
}

// view is a card as one step sees it.
type view struct {
	free          Resources
	inUse, locked bool
}

func newPlanner() *planner { return &planner{setAside: map[quoteKey]*quote{}} }

// load starts on a valid request. Its steps go in the order of placing: sidecars, init containers, apps.
func (p *planner) load(c *config, r *Request) {
	p.config, p.request, p.policy = c, *r, r.Policy.or(c.policy)
	p.request.Key = r.Key.Normal()
	p.steps, p.search = p.steps[:0], search{named: r.selectsCards()}
	for _, role := range [...]Role{Sidecar, Init, App} {
		first := 0
		for i := range r.Containers {
			container := &r.Containers[i]
			for j := range container.Demands {
				d := &container.Demands[j]
				if container.Role == role {
					p.steps = append(p.steps, step{Demand: d, container: container, number: len(p.steps), first: first,
						exclusive: d.Exclusive || p.policy.Card == Mutex, unserved: len(c.drivers[d.Kind]) == 0})
				}
				first += d.Count
			}
		}
	}
	p.quoted = 0
	clear(p.setAside)
}

// enter turns to a node, with nothing picked.
func (p *planner) enter(n *node) {
	p.dropPicks(0)
	p.node, p.search.stopped = n, false
	for i := range p.steps {
		s := &p.steps[i]
		if s.section = n.section(s.Kind); s.section != nil {
			p.price(s, s.section.pool)
		}
	}
}

func (p *planner) push(s *step, at int, way Grant) {
	grant := Grant{Container: s.container.Name, DeviceID: p.node.cards[at].device.ID, Resources: way.Resources, Kind: s.Kind,
		Profile: way.Profile, Placement: way.Placement, Role: s.container.Role, Exclusive: s.exclusive}
	var spent Resources
	if s.quota.capped() {
		spent = p.spentWith(s, at, way.Resources)
	}
	p.picks = append(p.picks, pick{grant, s, at, p.top[at], spent})
	p.top[at] = int32(len(p.picks))
}

// dropPicks undoes all picks but the first ones.
func (p *planner) dropPicks(keep int) {
	for last := len(p.picks) - 1; last >= keep; last-- {
		p.top[p.picks[last].card] = p.picks[last].below
	}
	p.picks = p.picks[:keep]
}

func (p *planner) picksOn(at int) iter.Seq[*pick] {
	return func(yield func(*pick) bool) {
		for next := p.top[at]; next != 0; next = p.picks[next-1].below {
			if !yield(&p.picks[next-1]) {
				return
			}
		}
	}
}

func (p *planner) view(s *step, at int) view {
	c := &p.node.cards[at]
	v := view{free: c.free, inUse: !c.idle(), locked: c.exclusive > 0}
	for pick := range p.picksOn(at) {
		if !s.sees(pick.step) {
			continue
		}
		v.free = v.free.Sub(pick.Resources)
		if pick.step != s { // a demand's own instances do not count as sharers
			v.inUse, v.locked = true, v.locked || pick.Exclusive
		}
	}
	return v
}

// card is the card as a backend sees it.
func (p *planner) card(s *step, at int) Card {
	card := p.node.card(at)
	card.Used, card.planner, card.step = card.Capacity.Sub(p.view(s, at).free), p, s
	return card
}

func (p *planner) withinQuota(s *step, at int, more Resources) bool {
	return !s.quota.capped() || s.quota.allows(p.spentWith(s, at, more))
}

// spentWith is what the request would hold of the step's kind with one more grant on the card.
func (p *planner) spentWith(s *step, at int, more Resources) Resources {
	var spent Resources
	for i := len(p.picks) - 1; i >= 0; i-- {
		if p.picks[i].Kind == s.Kind {
			spent = p.picks[i].spent
			break
		}
	}
	var sum footprint
	for pick := range p.picksOn(at) {
		sum.add(pick.Role, pick.Container, pick.Resources)
	}
	before := sum.total()
	sum.add(s.container.Role, s.container.Name, more)
	return spent.Add(sum.total().Sub(before))
}

// grants puts the picks, which must be complete, in the order of the request's containers.
func (p *planner) grants(into []Grant) []Grant {
	into = slices.Grow(into[:0], len(p.picks))[:len(p.picks)]
	picks := p.picks
	for i := range p.steps {
		s := &p.steps[i]
		for j := range s.Count {
			into[s.first+j] = picks[j].Grant
		}
		picks = picks[s.Count:]
	}
	return into
}

func (p *planner) allocation(n *node, grants []Grant) Allocation {
	r := &p.request
	return Allocation{Key: r.Key, UID: r.UID, Node: n.Key, Grants: append([]Grant(nil), grants...),
		Host: r.Host, Priority: r.Priority, Gang: r.Gang, Request: r.clone()}
}
