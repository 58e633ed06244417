package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// gangTrial shows package gang a ledger that is private, or in a transaction.
type gangTrial struct {
	gang.Problem[way]
	config   *config
	ledger   *ledger
	gang     *Gang
	contexts contexts

	// staying are the members that keep what they hold, and requests the others, in the gang's order.
	staying  []Allocation
	requests []Request
	classes  []*memberClass
	named    bool // some member tells cards apart that look alike
	// settled is the ways of the last placement, in the order in which they were found to fit.
	settled []way
	// hasty is set once the search of some node has run out of steps, of which it has more among fewer nodes.
	hasty bool

	// values has each domain's value of the narrowest required label. Scattered is set if there can be no domain.
	values    []string
	scattered bool
	// allowed is what the options allow every member, and entered the part of that which is being tried.
	allowed, within nodeSet
	entered         *nodeSet
	held            []way
	steps           int64
	err             error
}

type way struct {
	Allocation
	slot int32
}

func (w way) Slot() int32 { return w.slot }

func (w way) Hash() uint64 {
	var sum uint64
	for i := range w.Grants {
		g := &w.Grants[i]
		sum += hash.Of(hash.Text(g.DeviceID), hash.Text(g.Container), uint64(g.Role), hash.Bit(g.Exclusive), g.hashShape())
	}
	return hash.Of(sum, uint64(w.slot), uint64(w.Host.MilliCPU), uint64(w.Host.MemoryBytes))
}

func newGangTrial(c *config, l *ledger, g *Gang, opts []PlanOption) *gangTrial {
	t := &gangTrial{config: c, ledger: l, gang: g, contexts: appendContexts(nil, opts)}
	t.Cluster, t.Budget, t.Distinct = t, &gang.Budget{}, len(c.cardChecks) > 0
	l.releaseWithout(opts)
	t.enrol()
	t.allowed.load(l, Key{Namespace: g.key().Namespace}, opts)
	t.classify(opts)
	t.scattered = !t.divide()
	return t
}

// failed reports whether the trial has met an error, after which no member fits and so every search soon ends.
func (t *gangTrial) failed() bool {
	t.err = cmp.Or(t.err, t.contexts.err())
	return t.err != nil
}

// place leaves the gang held in the ledger, or some of it if it returns an error.
func (t *gangTrial) place() (GangPlacement, error) {
	if t.scattered && !t.failed() {
		return GangPlacement{}, t.refusal(gang.Outcome[way]{})
	}
	t.Budget.Incomplete = false
	return t.settle(t.Place())
}

func (t *gangTrial) settle(best gang.Outcome[way]) (GangPlacement, error) {
	placed := make(map[Key]Allocation, len(t.gang.Members))
	for _, a := range t.staying {
		placed[a.Key] = a
	}
	t.settled = best.Ways
	for _, w := range best.Ways {
		placed[w.Key], t.err = w.Allocation, cmp.Or(t.err, t.ledger.holdOn(t.ledger.nodes[w.slot], &w.Allocation))
	}
	switch {
	case t.failed():
		return GangPlacement{}, t.err
	case !best.Reaches(t.Least):
		return GangPlacement{}, t.refusal(best)
	}
	placement := GangPlacement{Domain: t.values[best.Domain], Incomplete: best.Loose || t.Budget.Incomplete && len(placed) < len(t.gang.Members)}
	for i := range t.gang.Members {
		key := t.gang.Members[i].Key.Normal()
		if a, ok := placed[key]; ok {
			placement.Allocations = append(placement.Allocations, a)
		} else {
			placement.Unplaced = append(placement.Unplaced, key)
		}
	}
	return placement, nil
}

// refusal explains an outcome whose members are held.
func (t *gangTrial) refusal(best gang.Outcome[way]) error {
	e := &GangError{Gang: t.gang.key(), Fit: len(t.staying) + len(best.Members), Min: cmp.Or(t.gang.Min, len(t.gang.Members)),
		Domain: t.values[best.Domain], Incomplete: t.Budget.Incomplete, scattered: t.scattered}
	if required, _ := t.gang.levels(); len(required) > 0 {
		e.Within = required[len(required)-1].Label
	}
	if t.scattered {
		e.Next = t.staying[0].Key
		return e
	}
	t.Enter(t.Domains[best.Domain].Nodes)
	for _, class := range t.classes {
		for _, m := range class.members {
			if slices.Contains(best.Members, m) || !best.Whole && !t.Members[m].Needed {
				continue
			}
			d := t.begin(m, false)
			fits := d.decide()
			e.Next, e.Report = d.request.Key, d.report()
			if t.end(d); !fits {
				return cmp.Or(t.err, error(e))
			}
		}
	}
	return e
}

func (t *gangTrial) begin(member int, tightest bool) *decision {
	r, class := t.requests[member], t.classes[t.Members[member].Class]
	// The steps do not count a forecast, which costs as much as hundreds of placements.
	if policy := r.Policy.or(t.config.policy); tightest || t.Hurried && policy.Node == LeastFragmentation {
		r.Policy = policy
		if r.Policy.Node = BinpackNodes; r.Policy.Card == SpreadCards {
			r.Policy.Card = BinpackCards
		}
	}
	d := t.config.begin(t.ledger, &r, []PlanOption{{set: t.nodesFor(class)}})
	d.contexts = append(d.contexts, t.contexts...)
	return d
}

func (t *gangTrial) end(d *decision) {
	const overhead = 64 // of a decision, a hold and a release
	t.spend(overhead + d.fitter.spent())
	t.err = d.end(t.err)
}

func (t *gangTrial) spend(steps int64) { t.Budget.Left, t.steps = t.Budget.Left-steps, t.steps+steps }

func (t *gangTrial) Enter(nodes []int32) {
	if t.entered = &t.allowed; nodes != nil {
		t.entered = &t.within
		t.within.fill(t.ledger, nodes)
	}
	for _, class := range t.classes {
		if class.entered = class.own; class.own != nil && nodes != nil {
			class.entered = &nodeSet{}
			class.entered.fill(t.ledger, slices.DeleteFunc(slices.Clone(nodes), func(slot int32) bool { return !class.own.has(slot) }))
		}
	}
}

func (t *gangTrial) nodesFor(class *memberClass) *nodeSet { return cmp.Or(class.entered, t.entered) }

func (t *gangTrial) wayOf(d *decision, member int, n *node, grants []Grant) way {
	t.err = cmp.Or(t.err, d.checkGrants(grants))
	return way{t.requests[member].granted(n.Key, grants), n.slot}
}

func (t *gangTrial) Preferred(member int, tightest bool) (w way, fits bool) {
	if t.failed() {
		return w, false
	}
	d := t.begin(member, tightest)
	if fits = d.decide(); fits {
		w = t.wayOf(d, member, d.best.node, d.best.grants)
	}
	t.Budget.Incomplete, t.hasty = t.Budget.Incomplete || !fits && d.incomplete, t.hasty || d.incomplete
	t.end(d)
	return w, fits
}

func (t *gangTrial) EachWay(member int, accept func(way) bool) (accepted bool) {
	d, twins := t.begin(member, false), idleTwins{}
	// The index changes as others are placed, so it is read first.
	nodes := slices.SortedFunc(d.candidates(), func(a, b *node) int { return a.Key.Compare(b.Key) })
	t.spend(int64(4 * len(nodes)))
	for i := 0; i < len(nodes) && !accepted && t.Budget.Left > 0 && !t.failed(); i++ {
		n := t.ledger.nodes[nodes[i].slot] // placing and taking out others may have swapped it for a copy
		if !t.named && !t.hasOwnNodes() && twins.met(n) {
			continue
		}
		before := d.fitter.spent()
		ways, complete := d.fitter.eachWay(n, int(min(t.Budget.Left, mostNodeSteps/8)), t.named)
		t.spend(d.fitter.spent() - before)
		t.Budget.Incomplete = t.Budget.Incomplete || !complete
		accepted = slices.ContainsFunc(ways, func(grants []Grant) bool { return accept(t.wayOf(d, member, n, grants)) })
	}
	t.err = d.end(t.err)
	return accepted
}

func (t *gangTrial) hasOwnNodes() bool {
	return slices.ContainsFunc(t.classes, func(c *memberClass) bool { return c.own != nil })
}

func (t *gangTrial) Hold(w way) bool {
	if t.err != nil {
		return false
	}
	if t.err = t.ledger.holdOn(t.ledger.nodes[w.slot], &w.Allocation); t.err == nil {
		t.held = append(t.held, w)
	}
	return t.err == nil
}

func (t *gangTrial) Drop() {
	last := len(t.held) - 1
	t.ledger.releaseID(t.held[last].ID())
	t.held = t.held[:last]
}
