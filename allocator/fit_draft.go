package allocator

import (
	"iter"
)

// step is one demand of one container.
type step struct {
	*Demand
	container *Container
	number    int
	first     int // of its grants in the allocation
	exclusive bool
	selects   bool // by ID
	unserved  bool // no backend has the kind
	// distinct is set when later steps may tell its picks from another step's equal ones.
	distinct bool
	quota    *quota // before this request; nil where there is no cap

	// These are of the node being tried.
	section   *section
	quote     *quote
	completed bool // the step has had all its cards at least once in this try
}

func appendSteps(steps []step, c *config, r *Request, quotas quotas) []step {
	mutex := r.Policy.or(c.policy).Card == Mutex
	for _, role := range [...]Role{Sidecar, Init, App} {
		first := 0
		for container, d := range r.demands() {
			if container.Role == role {
				exclusive := d.Exclusive || mutex
				steps = append(steps, step{Demand: d, container: container, number: len(steps), first: first, exclusive: exclusive,
					distinct: exclusive || role == Init || container.Align != "" || len(c.cardChecks) > 0,
					selects:  d.selectsCards(), unserved: len(c.drivers[d.Kind]) == 0, quota: quotas.of(d.Kind)})
			}
			first += d.Count
		}
	}
	return steps
}

// sees reports whether the pick is held while this step's container runs.
func (s *step) sees(p *pick) bool {
	return p.step.container == s.container || p.counted == Sidecar || p.counted == App && s.container.Role == App
}

// ofOneContainer returns the first steps, as far as they have one container.
func ofOneContainer(steps []step) []step {
	count := 1
	for count < len(steps) && steps[count].container == steps[0].container {
		count++
	}
	return steps[:count]
}

// draft is the grants that a request has been given so far, on the node being tried.
type draft struct {
	workload Key
	picks    []pick
	top      [maxCards]int32 // each card's last pick, counted from 1
}

// pick is one grant of a draft.
type pick struct {
	Grant
	step    *step
	card    int
	counted Role
	below   int32     // the pick before it on the card
	spent   Resources // by the request on this kind, up to and including this pick; kept only under a quota
}

func (d *draft) add(p pick) {
	p.below = d.top[p.card]
	d.picks = append(d.picks, p)
	d.top[p.card] = int32(len(d.picks))
}

// cut undoes all picks but the first ones.
func (d *draft) cut(keep int) {
	for last := len(d.picks) - 1; last >= keep; last-- {
		d.top[d.picks[last].card] = d.picks[last].below
	}
	d.picks = d.picks[:keep]
}

// hiding runs look as if the last picks had not been made.
func (d *draft) hiding(last int, look func()) {
	all := d.picks
	d.cut(len(all) - last)
	look()
	for _, p := range all[len(d.picks):] {
		d.add(p)
	}
}

func (d *draft) on(at int) iter.Seq[*pick] {
	return func(yield func(*pick) bool) {
		for next := d.top[at]; next != 0; next = d.picks[next-1].below {
			if !yield(&d.picks[next-1]) {
				return
			}
		}
	}
}

// bySteps yields each step with its picks, which must be complete.
func (d *draft) bySteps(steps []step) iter.Seq2[*step, []pick] {
	return func(yield func(*step, []pick) bool) {
		picks := d.picks
		for i := range steps {
			if !yield(&steps[i], picks[:steps[i].Count]) {
				return
			}
			picks = picks[steps[i].Count:]
		}
	}
}

func (d *draft) footprintOn(at int) (sum footprint, exclusive bool) {
	for pick := range d.on(at) {
		sum.add(pick.counted, pick.Container, pick.Resources)
		exclusive = exclusive || pick.Exclusive
	}
	return sum, exclusive
}

func (d *draft) taken(at int) (_ Resources, exclusive bool) {
	if d.top[at] == 0 {
		return Resources{}, false
	}
	sum, exclusive := d.footprintOn(at)
	return sum.total(), exclusive
}

// spentWith is what the request would hold of the step's kind with one more grant on the card.
func (f *fitter) spentWith(s *step, at int, more Resources) Resources {
	d := &f.draft
	var spent Resources
	for i := len(d.picks) - 1; i >= 0; i-- {
		if d.picks[i].Kind == s.Kind {
			spent = d.picks[i].spent
			break
		}
	}
	sum, _ := d.footprintOn(at)
	before := sum.total()
	sum.add(f.counted(s, at), s.container.Name, more)
	return spent.Add(sum.total().Sub(before))
}

func (f *fitter) counted(s *step, at int) Role {
	return f.node.cards[at].class.driver.counted(s.container.Role)
}

// view is a card as one step sees it.
type view struct {
	free          Resources
	inUse, locked bool
}

// view is the card with nothing picked.
func (c *card) view() view { return view{c.free, !c.idle(), c.exclusive > 0} }

// enter turns to a node, with nothing picked.
func (f *fitter) enter(n *node) {
	f.draft.cut(0)
	f.node = n
	for i := range f.steps {
		s := &f.steps[i]
		s.section = n.section(s.Kind)
		if s.section != nil {
			f.quotes.price(s, s.section.pool)
		}
	}
}

func (f *fitter) push(s *step, at int, way Grant) {
	p := pick{step: s, card: at, counted: f.counted(s, at), Grant: Grant{Container: s.container.Name, DeviceID: f.node.cards[at].device.ID, Resources: way.Resources,
		Kind: s.Kind, Profile: way.Profile, Placement: way.Placement, Role: s.container.Role, Exclusive: s.exclusive}}
	if s.quota != nil {
		p.spent = f.spentWith(s, at, way.Resources)
	}
	f.draft.add(p)
}

func (f *fitter) view(s *step, at int) view {
	v := f.node.cards[at].view()
	for pick := range f.draft.on(at) {
		if !s.sees(pick) {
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
func (f *fitter) card(s *step, at int) Card {
	card := f.node.card(at)
	card.Used, card.draft, card.step = card.Capacity.Sub(f.view(s, at).free), &f.draft, s
	return card
}
