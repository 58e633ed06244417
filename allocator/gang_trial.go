package allocator

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// gangTrial shows package gang a private ledger.
type gangTrial struct {
	gang.Budget
	config   *config
	ledger   *ledger
	requests []Request // those that are held first, since they must be placed, and then the largest
	members  []gang.Member
	named    bool // some member selects cards by ID
	// rankers are made once, since a forecast looks at the whole cluster.
	rankers map[NodePolicy]ranker

	domains []domain
	allowed *nodeSet
	err     error
}

// domain is the nodes that a gang may be spread over.
type domain struct {
	value string
	nodes nodeSet
	score Score // the nodes' mean
}

type way struct{ Allocation }

func newGangTrial(c *config, l *ledger, g *Gang, opts []PlanOption) *gangTrial {
	t := &gangTrial{config: c, ledger: l, requests: slices.Clone(g.Members), rankers: map[NodePolicy]ranker{}, allowed: &nodeSet{}}
	for _, opt := range opts {
		for i := range opt.without {
			t.release(opt.without[i].ID())
		}
	}
	held := map[Key]bool{}
	for i := range t.requests {
		r := &t.requests[i]
		r.Gang, held[r.Key], t.named = g.Name, t.release(r.ID()), t.named || c.tellsCardsApart(r)
	}
	slices.SortStableFunc(t.requests, func(a, b Request) int {
		sizeA, sizeB := a.size(), b.size()
		return cmp.Or(cmp.Compare(hash.Bit(held[b.Key]), hash.Bit(held[a.Key])), slices.Compare(sizeB[:], sizeA[:]))
	})
	for i := range t.requests {
		r := &t.requests[i]
		t.members = append(t.members, gang.Member{Needed: held[r.Key], Repeats: i > 0 && r.asksAs(&t.requests[i-1])})
	}
	t.allowed.load(l, g.key(), opts)
	t.domains = t.divide(g.Within)
	return t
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

// asksAs reports whether two requests differ in nothing that decides whether they fit.
func (r *Request) asksAs(other *Request) bool {
	return r.Host == other.Host && r.Policy == other.Policy && reflect.DeepEqual(r.Containers, other.Containers)
}

// divide lists the label's values in the order of the node policy. With no label, or no node that has it, there is one.
func (t *gangTrial) divide(label string) []domain {
	if label == "" {
		return []domain{{nodes: *t.allowed}}
	}
	d := t.begin(0)
	slots, sums := map[string][]int32{}, map[string]Score{}
	for _, n := range d.scope.nodes() {
		if value, ok := n.Labels[label]; ok {
			slots[value], sums[value] = append(slots[value], n.slot), sums[value]+n.score
		}
	}
	spread := d.request.Policy.or(t.config.policy).Node == SpreadNodes
	d.end()
	if len(slots) == 0 {
		return []domain{{nodes: nodeSet{few: true}}}
	}
	domains := make([]domain, len(slots))
	for i, value := range slices.Sorted(maps.Keys(slots)) {
		domains[i] = domain{value: value, score: sums[value] / Score(len(slots[value]))}
		domains[i].nodes.fill(t.ledger, slots[value])
	}
	slices.SortStableFunc(domains, func(a, b domain) int {
		if spread {
			return cmp.Compare(a.score, b.score)
		}
		return cmp.Compare(b.score, a.score)
	})
	return domains
}

func (t *gangTrial) release(id WorkloadID) bool {
	h := t.ledger.held(id)
	if h != nil {
		t.ledger.release(h)
	}
	return h != nil
}

func (t *gangTrial) begin(member int) *decision {
	r := &t.requests[member]
	d := t.config.begin(t.ledger, r, []PlanOption{{set: t.allowed}})
	d.allowance = max(d.allowance, leastNodeSteps) / 4 // a gang makes many decisions
	d.fitter.allow(d.allowance)
	d.ranker = t.rankers[r.Policy.Node]
	d.rank()
	t.rankers[r.Policy.Node] = d.ranker
	return d
}

func (t *gangTrial) Enter(domain int) { t.allowed = &t.domains[domain].nodes }

func (t *gangTrial) Preferred(member int) (w way, fits bool) {
	const overhead = 64 // of a decision, a hold and a release
	d := t.begin(member)
	if fits = d.decide(); fits {
		var err error
		w.Allocation, err = d.allocation()
		t.err, fits = cmp.Or(t.err, err), err == nil
	}
	t.Left -= overhead + d.fitter.spent()
	t.Incomplete = t.Incomplete || !fits && d.incomplete
	d.end()
	return w, fits
}

func (t *gangTrial) EachWay(member int, accept func(way) bool) (accepted bool) {
	d, twins := t.begin(member), idleTwins{}
	nodes := d.scope.nodes()
	t.Left -= int64(len(nodes))
	for i := 0; i < len(nodes) && !accepted && t.Left > 0; i++ {
		n := t.ledger.nodes[nodes[i].slot] // placing and taking out others may have swapped it for a copy
		if !t.named && twins.met(n) {
			continue
		}
		before := d.fitter.spent()
		ways, complete := d.fitter.eachWay(n, int(min(t.Left, mostNodeSteps/8)), t.named)
		t.Left -= d.fitter.spent() - before
		t.Incomplete = t.Incomplete || !complete
		accepted = slices.ContainsFunc(ways, func(grants []Grant) bool { return accept(way{d.request.granted(n.Key, grants)}) })
	}
	d.end()
	return accepted
}

func (t *gangTrial) Most(member, wanted int) int {
	d := t.begin(member)
	copies, byQuota := 0, 0
	for _, n := range d.scope.nodes() {
		here, allowed := d.fitter.mostCopies(n, wanted)
		copies, byQuota = copies+here, max(byQuota, allowed)
		if copies >= wanted && byQuota == wanted {
			break
		}
	}
	t.Left -= int64(d.scope.size()) + d.fitter.spent()/4
	d.end()
	return min(copies, byQuota)
}

func (t *gangTrial) With(w way, then func() bool) bool {
	if err := t.ledger.hold(&w.Allocation); err != nil {
		t.err = err
		return false
	}
	reached := then()
	t.release(w.ID())
	return reached
}

func (w way) Hash() uint64 {
	var sum uint64
	for i := range w.Grants {
		g := &w.Grants[i]
		sum += hash.Of(hash.Text(g.DeviceID), hash.Text(g.Container), uint64(g.Role), hash.Bit(g.Exclusive), g.hashShape())
	}
	return hash.Of(sum, hash.Text(w.Node.Namespace), hash.Text(w.Node.Name), uint64(w.Host.MilliCPU), uint64(w.Host.MemoryBytes))
}
