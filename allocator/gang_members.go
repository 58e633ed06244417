package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// memberClass is the members that ask alike and may use the same nodes.
type memberClass struct {
	members []int
	// own, unless nil, is the nodes that the options allow these members. Entered is those of them in the domain being tried.
	own, entered *nodeSet
}

// enrol sorts the members into those that stay where they are and those to place, and releases the rest of what they hold.
func (t *gangTrial) enrol() {
	required := map[Key]bool{}
	for _, key := range t.gang.Required {
		required[key.Normal()] = true
	}
	t.requests = make([]Request, 0, len(t.gang.Members))
	for _, r := range t.gang.Members {
		r.Key, r.Gang = r.Key.Normal(), t.gang.Name
		h := t.ledger.held(r.ID())
		if h != nil && h.serves(&r, t.ledger.nodeOf(h)) {
			t.keep(h, &r)
			continue
		}
		if h != nil {
			t.ledger.release(h)
		}
		t.requests, t.named = append(t.requests, r), t.named || t.config.tellsCardsApart(&r)
		t.Members = append(t.Members, gang.Member{Needed: h != nil || required[r.Key]})
	}
	t.Least = max(cmp.Or(t.gang.Min, len(t.gang.Members))-len(t.staying), 0)
}

func (t *gangTrial) keep(h *holding, r *Request) {
	a := h.clone()
	if a.Gang, a.Priority = r.Gang, r.Priority; a.Request != nil {
		a.Request = r.clone()
	}
	t.staying, t.err = append(t.staying, a), cmp.Or(t.err, t.ledger.hold(&a))
}

// serves reports whether the holding, which is on the node, is what the request asks for.
func (h *holding) serves(r *Request, n *node) bool {
	if h.Request == nil {
		return h.covers(r, n)
	}
	names := slices.EqualFunc(h.Request.Containers, r.Containers, func(a, b Container) bool { return a.Name == b.Name })
	return names && h.Host == r.Host && h.Request.containersAskAs(r) && (h.Request.Policy.Card == Mutex) == (r.Policy.Card == Mutex)
}

// covers judges a holding that was restored without its request: it has as many cards as the request
// would get, and in all no less of them than they would charge. Of a card that is not known, any amount will do.
func (h *holding) covers(r *Request, n *node) bool {
	grants := slices.DeleteFunc(slices.Clone(h.Grants), func(g Grant) bool { return g.Role == Init })
	var lacking Resources
	for d := range (&Allocation{Request: r}).lasting() {
		for range d.Count {
			at := slices.IndexFunc(grants, func(g Grant) bool { return g.Kind == d.Kind || g.Kind == "" })
			if at < 0 {
				return false
			}
			if card := n.find(grants[at].DeviceID); card >= 0 {
				lacking = lacking.Add(grants[at].lack(n.cards[card].class, &d))
			}
			grants = slices.Delete(grants, at, at+1)
		}
	}
	return len(grants) == 0 && lacking.MemoryMiB <= 0 && lacking.Cores <= 0
}

// lack is by how much the grant falls short of what a card of the class would give the demand.
func (g *Grant) lack(c *class, d *Demand) Resources {
	charge, verdict := checkClass(c, d)
	if verdict.failed&failsClass != 0 {
		charge.Resources = Resources{MemoryMiB: d.MemoryMiB, Cores: d.Cores}
	}
	if g.Profile != "" || charge.Profile != "" { // the cores come with the profile, whether or not they were recorded
		charge.Resources.Cores = g.Resources.Cores
	}
	return charge.Resources.Sub(g.Resources)
}

// hashOwnNodes is equal for members that OnlyNodesFor gives the same nodes, in one option or in several. It is 0 for the others.
func hashOwnNodes(opts []PlanOption) map[Key]uint64 {
	sums := map[Key]uint64{}
	for i := range opts {
		list := uint64(1)
		for j := 0; len(opts[i].members) > 0 && j < len(opts[i].nodes); j++ {
			list += opts[i].nodes[j].Normal().hash()
		}
		for member := range opts[i].members {
			sums[member] += hash.Scramble(list)
		}
	}
	return sums
}

// classify numbers the classes, the largest first.
func (t *gangTrial) classify(opts []PlanOption) {
	known, ownNodes := map[uint64][]*memberClass{}, hashOwnNodes(opts)
	for m := range t.requests {
		r := &t.requests[m]
		lists := ownNodes[r.Key]
		key := hash.Of(lists, r.hashAsk())
		at := slices.IndexFunc(known[key], func(c *memberClass) bool { return r.asksAs(&t.requests[c.members[0]]) })
		if at < 0 {
			class := &memberClass{}
			if lists != 0 {
				class.own = &nodeSet{}
				class.own.load(t.ledger, r.Key, opts)
			}
			at, known[key], t.classes = len(known[key]), append(known[key], class), append(t.classes, class)
		}
		known[key][at].members = append(known[key][at].members, m)
	}
	slices.SortStableFunc(t.classes, func(a, b *memberClass) int {
		sizeA, sizeB := t.requests[a.members[0]].size(), t.requests[b.members[0]].size()
		return slices.Compare(sizeB[:], sizeA[:])
	})
	for number, class := range t.classes {
		for _, m := range class.members {
			t.Members[m].Class = number
		}
	}
}

// size orders members by cards, then memory, cores and host CPU. Memory is reckoned on a nominal card.
func (r *Request) size() [4]int64 {
	const nominalMiB = 80 << 10
	size := [4]int64{3: r.Host.MilliCPU}
	for _, d := range r.demands() {
		count := int64(d.Count)
		size[0], size[1], size[2] = size[0]+count, size[1]+count*d.Memory(nominalMiB), size[2]+count*d.Cores
	}
	return size
}

// hashAsk is equal for requests that ask alike.
func (r *Request) hashAsk() uint64 {
	sum := hash.Of(uint64(r.Host.MilliCPU), uint64(r.Host.MemoryBytes))
	for _, d := range r.demands() {
		sum = hash.Of(sum, d.hashShape())
		for _, id := range slices.Concat(d.IDs, d.AvoidIDs) {
			sum += hash.Text(id)
		}
	}
	return sum
}

// asksAs reports whether two requests differ in nothing that the engine's own rules read.
func (r *Request) asksAs(other *Request) bool {
	return r.Host == other.Host && r.Policy == other.Policy && r.containersAskAs(other)
}

func (r *Request) containersAskAs(other *Request) bool {
	asking := func(r *Request) []Container {
		return slices.DeleteFunc(slices.Clone(r.Containers), func(c Container) bool { return len(c.Demands) == 0 })
	}
	return slices.EqualFunc(asking(r), asking(other), func(a, b Container) bool {
		return a.Role == b.Role && a.Align == b.Align && equalEach(a.Demands, b.Demands, (*Demand).equal)
	})
}
