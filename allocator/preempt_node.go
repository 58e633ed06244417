package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/victims"
)

// eviction shows package victims one node at a time, and takes victims off a private copy of it.
type eviction struct {
	*decision
	crowded, cleared *node
	candidates       []*victim
	out              []bool
	// overhead turns the fitter's steps into those of this search.
	overhead int64
}

func (e *eviction) enter(n *node, candidates []*victim) []victims.Victim {
	for v, out := range e.out { // put the quotas right
		if out {
			e.countInQuotas(v, 1)
		}
	}
	e.crowded, e.cleared, e.candidates, e.out = n, n.copy(), candidates, make([]bool, len(candidates))
	numbered := make([]victims.Victim, len(candidates))
	for i, v := range candidates {
		numbered[i] = victims.Victim{Level: v.level, Members: len(v.members)}
		for _, s := range v.members[0].shares {
			numbered[i].Size += s.MemoryMiB
		}
	}
	return numbered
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
	return all
}

func (r Resources) amounts() [3]int64 { return [3]int64{r.Slots, r.MemoryMiB, r.Cores} }
