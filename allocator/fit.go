package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
	"github.com/accelfit/accelfit/internal/effort"
	"github.com/accelfit/accelfit/reason"
)

// fitter fits one request on one node at a time, and changes nothing in the ledger.
//
// The methods in this file are its whole surface. Policies, gangs and preemption use nothing else of it,
// and a test keeps it so. The rest is in checks.go and fit_*.go.
type fitter struct {
	request *Request
	// containers is the first of those that the steps and quotes were made for.
	containers *Container
	// steps are in the order of placing: sidecars, init containers, apps.
	steps []step
	// byLinks and fullestFirst are what the policies want of cards.
	byLinks, fullestFirst bool
	policy                Policy
	ownChecks             []func(Request, Card) reason.Code
	ownScores             []func(Request, Card) int64

	node   *node // the one being tried
	draft  draft
	quotes quoteBook
	search search

	// Stacks, each cut back by the call that grew it.
	ways  []Grant
	order []int
	// Scratch for one sort, and for one call to a backend.
	ranked []rankedCard
	cards  []Card
	// Scratch for one tally.
	examined []countedCard
	passed   []int
	sum      tally
}

// outcome is how a node answers a request.
type outcome uint8

const (
	refused outcome = iota
	fitted
	stopped // the search ran out of steps, so the request may fit all the same
)

// load starts on a request as [terms] has it. The fitter keeps both arguments, and sees later changes to the quotas.
func (f *fitter) load(c *config, r *Request, quotas quotas) {
	policy := r.Policy.or(c.policy)
	f.request, f.draft.workload = r, r.Key
	var containers *Container
	if len(r.Containers) > 0 {
		containers = &r.Containers[0]
	}
	if containers != nil && containers == f.containers && policy == f.policy && f.quotes.used <= mostKeptQuotes {
		for i := range f.steps {
			f.steps[i].quota = quotas.of(f.steps[i].Kind)
		}
	} else {
		f.containers, f.policy, f.byLinks = containers, policy, policy.Card == TopologyAware
		f.fullestFirst = policy.Card == BinpackCards || policy.Node.rules().fullestCards
		f.steps = appendSteps(f.steps[:0], c, r, quotas)
		f.ownChecks, f.ownScores = c.cardChecks, c.cardScores
		f.quotes.reset()
	}
	f.search = search{named: len(f.ownChecks) > 0 || r.selectsCards()}
}

// allow sets the steps that a search may take on each node. With none, every fit is greedy.
func (f *fitter) allow(steps int) { f.search.allowance = steps }

// drawOn has the backtracking paid for from a meter, unless that is nil.
func (f *fitter) drawOn(m *effort.Meter) { f.search.meter = m }

// spent counts the steps taken since load, so that a search across nodes can keep a budget of its own.
func (f *fitter) spent() int64 { return f.search.spent }

// charge sets what spent gives, after work whose real steps depend on more than the state.
func (f *fitter) charge(spent int64) { f.search.spent = spent }

// fit gives every demand its cards on the node.
// The greedy answer is the first branch of the search, so a request that greedy can place costs no more than that.
func (f *fitter) fit(n *node) outcome {
	f.enter(n)
	if !f.admits() || f.overfull() {
		return refused
	}
	if greedy := f.try(f.steps, 0); greedy != stopped {
		return greedy
	}
	if f.hopeless() {
		return refused
	}
	return f.backtrack()
}

// fitCheapest is fit for a policy with its own view of cards. Cost is asked of each card that could serve
// a request for one, and else of the one answer that fit gives. It may call taken.
func (f *fitter) fitCheapest(n *node, cost func() float64) (float64, outcome) {
	f.enter(n)
	if f.choosesOneCard() {
		return f.pickCheapest(cost)
	}
	if result := f.fit(n); result != fitted {
		return 0, result
	}
	return cost(), fitted
}

// eachWay lists the distinct ways to fit the node, and reports whether the steps sufficed to find them all.
// Cards that look alike count as one, unless someone else may name them.
func (f *fitter) eachWay(n *node, steps int, named bool) (ways [][]Grant, complete bool) {
	f.search.named = f.search.named || named
	if result := f.fit(n); result != fitted {
		return nil, result == refused
	}
	states := map[uint64]bool{}
	f.search.found = func() bool {
		if state := f.state(); !states[state] {
			states[state] = true
			ways = append(ways, f.grants(nil))
		}
		return false
	}
	f.draft.cut(0)
	result := f.try(f.steps, steps)
	f.search.found = nil
	return ways, result != stopped
}

// repeat picks exactly these grants again, one for each card asked for, or says why it cannot.
func (f *fitter) repeat(n *node, grants []Grant) *objection {
	f.enter(n)
	if code := f.checkHost(); code != reason.None {
		return &objection{code: code}
	}
	for i := range f.steps {
		s := &f.steps[i]
		if objection := f.repeatStep(s, grants[s.first:][:s.Count]); objection != nil {
			return objection
		}
		if len(ofOneContainer(f.steps[i:])) == 1 && !f.canAlign(f.steps[i:], nil, 0) {
			return &objection{code: reason.AlignmentNotFit}
		}
	}
	return nil
}

// grants gives the last fit's grants, in the order of the request's containers.
func (f *fitter) grants(into []Grant) []Grant {
	into = slices.Grow(into[:0], len(f.draft.picks))[:len(f.draft.picks)]
	for s, picks := range f.draft.bySteps(f.steps) {
		for i := range picks {
			into[s.first+i] = picks[i].Grant
		}
	}
	return into
}

// taken is what the last fit holds of a card, and whether it shares the card with nobody.
func (f *fitter) taken(at int) (_ Resources, exclusive bool) { return f.draft.taken(at) }

// bonus is what the backends give the node for the last fit.
func (f *fitter) bonus() (total Score) {
	if !f.node.favoured {
		return 0
	}
	for s, picks := range f.draft.bySteps(f.steps) {
		total += f.bonusOf(s, picks)
	}
	return total + f.nodeBonus()
}

// mostBonus is an upper bound on the node's bonus. It is false if the backend has said that no set of its cards will do.
func (f *fitter) mostBonus(n *node) (most Score, possible bool) {
	f.enter(n)
	for i := range f.steps {
		s := &f.steps[i]
		switch {
		case s.section == nil:
			return 0, false
		case s.Count < 2 || s.Count >= len(s.section.sets):
			most += s.quote.maxBonus
		case s.section.sets[s.Count].possible:
			most += min(s.quote.maxBonus, max(s.section.sets[s.Count].bonus, 0))
		default:
			return 0, false
		}
	}
	return most, true
}

// tally is why a node that fit has refused does not fit. It lasts until the next.
func (f *fitter) tally(n *node) *tally {
	code, s := f.refusal(n)
	if s == nil {
		return f.sumUp(code, nil)
	}
	f.examineAll(s)
	return f.sumUp(reason.None, f.countCards(s, code))
}

// plainTally is fit and tally in one look at each card, for a node that cannot serve the first demand. It is nil for any other.
func (f *fitter) plainTally(n *node) *tally {
	f.enter(n)
	if code := f.checkHost(); code != reason.None {
		return f.sumUp(code, nil)
	}
	if len(f.steps) == 0 {
		return nil
	}
	s := &f.steps[0]
	if code := f.checkCount(s); code != reason.None {
		return f.sumUp(code, nil)
	}
	if s.quota == nil && !s.quote.ruled && !s.quote.instances && !s.quote.worded && len(f.ownChecks) == 0 {
		return f.tallyOfChecks(s)
	}
	if f.examineAll(s); len(f.passed) >= s.fewestCards() {
		return nil
	}
	return f.sumUp(reason.None, f.countCards(s, reason.None))
}

// cardResults gives the cards behind the tally.
func (f *fitter) cardResults(n *node) (results []CardResult) {
	code, s := f.refusal(n)
	if s == nil {
		return nil
	}
	f.examineAll(s)
	for _, counted := range f.countCards(s, code) {
		card := f.card(s, counted.at)
		results = append(results, CardResult{Device: card.Device, Used: card.Used, Container: s.container.Name,
			Asked: f.priceOf(s, counted.at).Asked, Code: counted.code, Failed: counted.verdict.codes()})
	}
	return results
}

// need sets what a node of the pool must have free, and is false if no node of the pool can fit.
// It speaks only of the pool's kind, of which it also gives the largest bonus.
func (f *fitter) need(p *pool, need *index.Need) (bonus Score, possible bool) {
	need.Reset(f.request.Host.MilliCPU, f.request.Host.MemoryBytes)
	var quota *quota
	for i := range f.steps {
		s := &f.steps[i]
		if s.Kind != p.kind {
			continue
		}
		if !f.quotes.price(s, p).possible {
			return 0, false
		}
		s.require(need)
		bonus, quota = bonus+s.quote.maxBonus, s.quota
	}
	return bonus, quota == nil || quota.allows(f.leastHeld(p.kind))
}

// chargesExactly reports whether a request for one card takes just its charge, in the pool that need was last asked about.
func (f *fitter) chargesExactly() bool { return !f.steps[0].quote.ruled }

// chargeOn is that charge on one class of the pool, if the class can serve it.
func (f *fitter) chargeOn(rank int) (_ Resources, exclusive, serves bool) {
	s := &f.steps[0]
	return s.quote.prices[rank].Resources, s.exclusive, s.quote.prices[rank].verdict.failed == 0
}

// mostCopies is an upper bound, up to wanted, on the copies of the request that the node could hold together,
// and another on the copies that the quotas would allow on nodes like it. It leaves out the caller's checks, to which copies may differ.
func (f *fitter) mostCopies(n *node, wanted int) (here, byQuota int) {
	f.enter(n)
	if here = f.mostCopiesHere(wanted); here == 0 {
		return 0, 0
	}
	return here, f.copiesWithinQuota(wanted)
}

// exactCopies is the copies, up to wanted, that the node takes in turn, if that can be had by arithmetic. Quotas must be lifted.
func (f *fitter) exactCopies(n *node, wanted int) (_ int, exact bool) {
	f.enter(n)
	if len(f.steps) > 1 || len(f.ownChecks) > 0 {
		return 0, false
	}
	for i := range f.steps {
		if s := &f.steps[i]; s.Count > 1 || s.quote.ruled || s.quote.grouped || s.quote.instances || f.aligns(s) || f.claimsBoards(s) ||
			s.quote.leastHeld.check("") != nil {
			return 0, false
		}
	}
	return f.mostCopiesHere(wanted), true
}

// mostHeld is an upper bound on what the request would hold of a kind on the node last tried, and whether it always holds just that.
func (f *fitter) mostHeld(kind string) (most Resources, even bool) {
	for i := range f.steps {
		if s := &f.steps[i]; s.Kind == kind {
			most = most.Add(s.quote.mostHeld.times(int64(s.Count)))
		}
	}
	return most, most == f.leastHeld(kind)
}

// floor is the least that the request takes of the node last tried, which it must be able to fit.
func (f *fitter) floor() floor {
	if len(f.steps) == 0 {
		return floor{host: f.request.Host}
	}
	return f.floorOf(&f.steps[len(f.steps)-1])
}

// fewestCleared is a lower bound on the cards that must lose a holder for the request to fit. It is false if no eviction would do.
func (f *fitter) fewestCleared(n *node) (cards int, possible bool) {
	if f.enter(n); !f.counts(f.steps) {
		return 0, false
	}
	for i := range f.steps {
		own, possible := f.cardsToClear(&f.steps[i])
		if !possible {
			return 0, false
		}
		cards = max(cards, own)
	}
	return cards, true
}

// quotaLack is how far, at the least, the request would pass the quota on the node last tried.
func (f *fitter) quotaLack(q *keyedQuota) Resources { return q.lack(f.leastHeld(q.kind)) }

// shortages says what each demand lacks on a crowded node. Cleared is that node with room made, which must fit.
func (f *fitter) shortages(crowded, cleared *node) []shortage {
	f.enter(cleared)
	all := make([]shortage, len(f.steps))
	for i := range f.steps {
		all[i] = f.shortageOf(&f.steps[i], crowded)
	}
	return all
}
