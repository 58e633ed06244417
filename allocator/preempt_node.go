package allocator

import (
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/victims"
)

// eviction shows package victims one node at a time, and takes victims off a private copy of it.
type eviction struct {
	*decision
	census *victimCensus
	// spenders may be taken on any node, to free a quota. Trimmed is set if there are more, and smaller, than these.
	spenders      []*victim
	lowestSpender int32
	trimmed       bool

	crowded, cleared *node
	candidates       []*victim
	out              []bool
	// overhead turns the fitter's steps into those of this search.
	overhead int64
}

func newEviction(d *decision, census *victimCensus) *eviction {
	e := &eviction{decision: d, census: census, overhead: -d.fitter.spent(), lowestSpender: math.MaxInt32}
	if !census.freeQuota {
		return e
	}
	// No card is larger than this, so the request cannot hold more.
	var card Resources
	for pool := range d.scope.pools() {
		for i := range pool.classes {
			card = card.most(pool.classes[i].Capacity)
		}
	}
	lacking := func(q *keyedQuota) Resources { return q.lack(card.times(int64(d.request.cards()))) }
	if slices.ContainsFunc(d.quotas, func(q keyedQuota) bool { return lacking(&q) != Resources{} }) {
		all := census.spenders(d.quotas)
		e.spenders = largest(all, d.quotas, lacking)
		e.trimmed = len(e.spenders) < len(all)
	}
	for _, v := range e.spenders {
		e.lowestSpender = min(e.lowestSpender, v.Level)
	}
	return e
}

// try returns the node's cheapest victims, as places in e.candidates, if they beat all that the search has found.
func (e *eviction) try(search *victims.Search, n *node) []int {
	if least, possible := e.leastCost(n); !possible || !search.MightBeat(least) || e.cancelled() {
		return nil
	}
	candidates := e.census.among(nil, n.holdings)
	for _, v := range e.spenders {
		if !slices.ContainsFunc(v.members, func(h *holding) bool { return h.Node == n.Key }) {
			candidates = append(candidates, v)
		}
	}
	candidates = e.census.withRests(candidates, e.quotas)
	if candidates = slices.DeleteFunc(candidates, func(v *victim) bool { return !search.Admits(v.Cost) }); len(candidates) == 0 {
		return nil
	}
	if victims.Exhausted(e.Spent()) {
		e.fitter.allow(0)
	}
	e.enter(n, candidates)
	return search.Try(e, numbered(candidates), victims.NodeSteps)
}

// leastCost reads no holding of the usual node, since fetching them is most of the cost of trying it.
func (e *eviction) leastCost(n *node) (_ victims.Cost, possible bool) {
	level := e.lowestSpender
	cards, possible := e.fitter.fewestCleared(n)
	if cards > 0 {
		level = math.MaxInt32
	}
	if len(n.holdings) > 0 && (e.census.anyPriority || n.tenancy.lowest < e.census.priority) {
		level = min(level, e.census.levelOf(n.tenancy.lowest))
	}
	return victims.Cost{Level: level, Count: (max(cards, 1)-1)/n.widest() + 1}, possible && level < math.MaxInt32
}

// enter puts the last node's victims back, and turns to another, if any.
func (e *eviction) enter(n *node, candidates []*victim) {
	for v, out := range e.out {
		if out {
			e.countInQuotas(v, 1)
		}
	}
	if e.candidates, e.out = candidates, make([]bool, len(candidates)); n != nil {
		e.crowded, e.cleared = n, n.copy()
	}
}

func (e *eviction) countInQuotas(v int, sign int64) {
	for _, h := range e.candidates[v].members {
		e.quotas.count(h, sign)
	}
}

func (e *eviction) SetOut(v int, out bool) {
	if e.out[v] == out {
		return
	}
	e.out[v] = out
	sign, move := int64(1), e.cleared.add
	if out {
		sign, move = -1, e.cleared.remove
	}
	e.countInQuotas(v, sign)
	for _, h := range e.candidates[v].members {
		if h.Node == e.cleared.Key {
			move(h)
		}
	}
}

func (e *eviction) Fits() bool {
	e.overhead += int64(1 + len(e.cleared.holdings)/4)
	result := e.fitter.fit(e.cleared)
	e.incomplete = e.incomplete || result == stopped
	return result == fitted
}

func (e *eviction) Spent() int64 { return e.fitter.spent() + e.overhead }

// quotaCard is the first of the numbers under which quotas pass for cards, to be cleared like them.
const quotaCard = maxCards

func (e *eviction) Shares(v int) (shares []victims.Share) {
	for _, h := range e.candidates[v].members {
		for _, s := range h.shares {
			if h.Node != e.crowded.Key || s.card < 0 {
				continue
			}
			at := slices.IndexFunc(shares, func(known victims.Share) bool { return known.Card == int(s.card) })
			if at < 0 {
				at, shares = len(shares), append(shares, victims.Share{Card: int(s.card)})
			}
			for i, amount := range s.amounts() {
				shares[at].Amounts[i] += amount
			}
		}
	}
	for i := 0; len(e.spenders) > 0 && i < len(e.quotas); i++ {
		if held := e.candidates[v].heldOf(&e.quotas[i]); held != (Resources{}) {
			shares = append(shares, victims.Share{Card: quotaCard + i, Amounts: held.amounts()})
		}
	}
	return shares
}

func (e *eviction) Shortages() (all []victims.Shortage) {
	for _, short := range e.fitter.shortages(e.crowded, e.cleared) {
		lacking := make([]victims.Share, len(short.cards))
		for i, card := range short.cards {
			lacking[i] = victims.Share{Card: card.at, Amounts: card.amounts()}
		}
		all = append(all, victims.Shortage{Needed: short.needed, Lacking: lacking})
	}
	for i := 0; len(e.spenders) > 0 && i < len(e.quotas); i++ {
		crowded := e.quotas[i]
		for v, out := range e.out {
			if out {
				crowded.used = crowded.used.Add(e.candidates[v].heldOf(&crowded))
			}
		}
		all = append(all, victims.Shortage{Needed: 1, Lacking: []victims.Share{{Card: quotaCard + i, Amounts: e.fitter.quotaLack(&crowded).amounts()}}})
	}
	return all
}

func (r Resources) amounts() [3]int64 { return [3]int64{r.Slots, r.MemoryMiB, r.Cores} }
