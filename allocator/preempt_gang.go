package allocator

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
	"github.com/accelfit/accelfit/allocator/internal/victims"
)

// Up to fewVictims, every set of them is weighed, within gangSteps. Of more, only those that a greedy pass takes.
const (
	fewVictims = 32
	gangSteps  = 4_000_000
)

// GangPreemption is a plan to make room for a gang.
type GangPreemption struct {
	// Placement has allocations that are ready for [Engine.Commit] once the victims have been released.
	// They are in the order to commit them in, which need not be that of the members.
	// If some members are held already, call [Engine.AllocateGang] then instead, which does not check again those that stay.
	Placement GangPlacement
	// Victims are as those of a [Preemption], except that if Incomplete is set, one of them might be spared.
	Victims []Allocation
	// Incomplete is set when it is not proven that no fewer victims would do.
	Incomplete bool
}

// PreemptGang is [Engine.Preempt] for a gang, within its required levels. It finds victims for the gang's minimum or for nobody,
// and then places as many members as fit. Victims have a lower priority than every member. Even without [FreeQuota], one may be taken
// for its quota on any node that some member could use. If no victims help, it returns the [*GangError] of the cluster as it is.
// It works on a copy, and so keeps no other call waiting.
func (e *Engine) PreemptGang(g Gang, opts ...PlanOption) (GangPreemption, error) {
	if fault := e.drivers.checkGang(&g); fault != nil {
		return GangPreemption{}, fault.of("gang", g.key())
	}
	private := e.Clone()
	if private.ended != nil {
		return GangPreemption{}, private.ended
	}
	p := &gangEviction{gangTrial: newGangTrial(e.config, private.ledger, &g, opts), rules: newEvictionRules(opts)}
	plan, err := p.plan()
	if err == nil {
		plan.Placement.Allocations = p.inCommitOrder()
	}
	return plan, err
}

// inCommitOrder lists the members that stay, and then the others as they were placed.
// Order can matter: a demand for no cores needs some to be free, and a caller's check may be one-sided.
func (p *gangEviction) inCommitOrder() (all []Allocation) {
	for _, a := range p.staying {
		if a.Request == nil { // Commit wants one
			a.Request = p.gang.Members[slices.IndexFunc(p.gang.Members, func(r Request) bool { return r.ID() == a.ID() })].clone()
		}
		all = append(all, a)
	}
	for _, w := range p.settled {
		all = append(all, w.Allocation)
	}
	return all
}

// gangEviction shows package victims a whole ledger.
type gangEviction struct {
	*gangTrial
	rules      evictionRules
	candidates []*victim
	// fitted is how the gang last fitted.
	fitted     gang.Outcome[way]
	incomplete bool
}

func (p *gangEviction) plan() (plan GangPreemption, _ error) {
	place := func() (err error) {
		plan.Placement, err = p.place()
		return err
	}
	var asItIs *GangError
	if err := p.ledger.atomically(place); !errors.As(err, &asItIs) || p.scattered {
		return plan, err
	}
	p.incomplete = asItIs.Incomplete
	taken := p.victims()
	for _, h := range taken {
		p.ledger.releaseID(h.ID())
	}
	for _, p.Hurried = range []bool{false, true} { // the victims were chosen in a hurry
		if len(taken) > 0 && p.ledger.atomically(place) == nil {
			return GangPreemption{plan.Placement, allocationsOf(taken), p.incomplete}, nil
		}
	}
	if p.failed() {
		return plan, p.err
	}
	asItIs.Incomplete = p.incomplete || len(taken) > 0
	return plan, asItIs
}

// aside takes back all that try does to the ledger.
func (p *gangEviction) aside(try func()) {
	base := p.ledger
	p.ledger = base.clone()
	try()
	p.ledger = base
}

func (p *gangEviction) census() *victimCensus {
	priority := int32(math.MaxInt32)
	for i := range p.gang.Members {
		priority = min(priority, p.gang.Members[i].Priority)
	}
	return newVictimCensus(p.ledger, p.rules, p.gang.key(), priority)
}

// victims is nil if none help.
func (p *gangEviction) victims() []*holding {
	all, spenders := p.everyVictim()
	var lowest []int
	p.candidates = all
	if p.aside(func() { lowest = victims.Lowest(p, numbered(all)) }); lowest == nil || p.failed() {
		return nil
	}
	top, emptied, search := all[lowest[len(lowest)-1]].Cost, p.fitted, victims.New()
	if len(all) <= fewVictims {
		return p.cheapest(search, all, gangSteps)
	}
	var enough []*victim
	for _, v := range lowest {
		enough = append(enough, all[v])
	}
	var best []*holding
	if len(enough) <= fewVictims {
		if best = p.cheapest(search, enough, gangSteps); search.Best.Level == top.Level && search.Best.LastResorts == 0 {
			return best
		}
	}
	least := victims.Cost{Level: top.Level, Count: 1}
	if top.LastResorts > 0 {
		least = victims.Cost{LastResorts: 1, Level: math.MinInt32, Count: 1}
	}
	greedy, domain := p.evictGreedily(emptied.Members, least.Level)
	best = orElse(p.cheapestIn(domain, search, having(all, func(h *holding) bool { return greedy[h.ID()] })), best)
	// The greedy pass may miss what is known to do: all of the lowest, on the nodes that the gang then took.
	if search.MightBeat(victims.Cost{LastResorts: least.LastResorts, Level: top.Level, Count: math.MaxInt}) {
		near := having(enough, func(h *holding) bool {
			return spenders[h] || slices.ContainsFunc(emptied.Ways, func(w way) bool { return w.Node == h.Node })
		})
		best = orElse(p.cheapestIn(emptied.Domain, search, near), best)
	}
	p.incomplete = p.incomplete || search.MightBeat(least)
	return best
}

func orElse(held, fallback []*holding) []*holding {
	if held == nil {
		return fallback
	}
	return held
}

func having(candidates []*victim, wanted func(*holding) bool) []*victim {
	return slices.DeleteFunc(slices.Clone(candidates), func(v *victim) bool { return !slices.ContainsFunc(v.members, wanted) })
}

// everyVictim lists those on the nodes where evicting could let some member in, and those that spend the gang's quotas.
func (p *gangEviction) everyVictim() (all []*victim, spenders map[*holding]bool) {
	useful, census := map[*node]bool{}, p.census()
	var caps quotas
	for _, domain := range p.Domains {
		p.Enter(domain.Nodes)
		for _, class := range p.classes {
			d := p.begin(class.members[0], false)
			for _, n := range d.scope.nodes() {
				if !useful[n] {
					_, useful[n] = d.fitter.fewestCleared(n)
				}
			}
			caps = p.ledger.appendQuotas(caps, &d.request)
			p.end(d)
		}
	}
	var held []*holding
	spenders = map[*holding]bool{}
	for _, v := range census.spenders(caps) {
		for _, h := range v.members {
			if spenders[h] = true; !useful[p.ledger.nodeOf(h)] {
				held = append(held, h)
			}
		}
	}
	for n := range useful {
		if useful[n] {
			held = append(held, n.holdings...)
		}
	}
	return census.withRests(census.among(nil, held), caps), spenders
}

// cheapestIn is cheapest for a search that need not be proven, in one domain.
func (p *gangEviction) cheapestIn(domain int, search *victims.Search, candidates []*victim) []*holding {
	all := p.Domains
	p.Domains = all[domain : domain+1]
	defer func() { p.Domains = all }()
	return p.cheapest(search, candidates, victims.NodeSteps)
}

// cheapest is nil unless some of the candidates beat all that the search has found.
func (p *gangEviction) cheapest(search *victims.Search, candidates []*victim, steps int64) []*holding {
	var evicted []int
	p.candidates, p.steps, search.Incomplete = candidates, 0, false
	p.aside(func() { evicted = search.Try(p, numbered(candidates), steps) })
	if p.incomplete = p.incomplete || search.Incomplete; search.Incomplete && search.Loose {
		p.aside(func() { evicted = victims.Trim(p, evicted) })
	}
	return takenOf(candidates, evicted)
}

func (p *gangEviction) SetOut(v int, out bool) {
	for _, h := range p.candidates[v].members {
		if p.spend(16); out {
			p.ledger.releaseID(h.ID())
		} else {
			p.err = cmp.Or(p.err, p.ledger.hold(&h.Allocation))
		}
	}
}

func (p *gangEviction) Fits() bool {
	p.Budget.Incomplete = false
	outcome := p.Try()
	if !outcome.Reaches(p.Least) {
		p.spend(64)
		p.incomplete = p.incomplete || p.Budget.Incomplete
		return false
	}
	p.fitted = outcome
	return true
}

func (p *gangEviction) Spent() int64 { return p.steps }

// A gang has no one set of cards that must be cleared, so there is no bound to be had of these.
func (*gangEviction) Shares(int) []victims.Share    { return nil }
func (*gangEviction) Shortages() []victims.Shortage { return nil }
