package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// examine runs every check of the engine's on the card, even past the first that fails, and the caller's if none does.
// The ways are scratch, and last until the next check.
func (f *fitter) examine(s *step, at int) ([]Grant, verdict) {
	ways, v := f.examineBuiltIn(s, at)
	if v.failed == 0 {
		v.rule = f.checkOwn(s, at)
		v.failed = failsRule.when(v.rule != reason.None)
	}
	return ways, v
}

func (f *fitter) examineBuiltIn(s *step, at int) ([]Grant, verdict) {
	view, mark := f.view(s, at), len(f.ways)
	v := s.quote.prices[f.node.cards[at].rank].verdict
	v.failed = f.checkCard(s, at, view)
	// The last rule adds nothing about a card that cannot be charged or has not the memory.
	if v.failed&(failsType|failsClass|failsSlots|failsMemory) != 0 {
		return nil, v
	}
	ways, code := f.checkRule(f.ways, s, at, view)
	f.ways, v.rule = ways[:mark], code
	v.failed |= failsRule.when(code != reason.None)
	return ways[mark:], v
}

// refusal says why the node does not fit: a code for the whole node, or else the first step that fails when
// each takes its preferred cards. The earlier steps' picks are left in place. A step has a code only if it is alignment's.
func (f *fitter) refusal(n *node) (reason.Code, *step) {
	f.enter(n)
	if code := f.checkHost(); code != reason.None {
		return code, nil
	}
	for steps := f.steps; len(steps) > 0; {
		own := ofOneContainer(steps)
		steps = steps[len(own):]
		aligned := f.aligns(&own[0])
		if aligned && len(steps) > 0 && f.counts(own) && f.try(own, f.search.allowance) == fitted {
			continue
		}
		f.search.unaligned = true
		code, s := f.firstFailing(own, len(steps) == 0 && !aligned)
		f.search.unaligned = false
		if code != reason.None || s != nil {
			return code, s
		}
		if last := &own[len(own)-1]; aligned {
			f.draft.cut(len(f.draft.picks) - last.Count)
			return reason.AlignmentNotFit, last
		}
	}
	return reason.None, nil
}

// firstFailing serves the steps one by one. If one of them is known to fail, the last is not tried.
func (f *fitter) firstFailing(steps []step, oneFails bool) (reason.Code, *step) {
	for i := range steps {
		if code := f.checkCount(&steps[i]); code != reason.None {
			return code, nil
		}
		if oneFails && i == len(steps)-1 || f.try(steps[i:i+1], f.search.allowance) != fitted {
			return reason.None, &steps[i]
		}
	}
	return reason.None, nil
}

// countedCard is one card's part in a tally.
type countedCard struct {
	at      int
	verdict verdict
	// code is what the card is counted under, which for a card that passed is why that was not enough.
	code reason.Code
}

// countCards counts each of the node's cards of the kind once, for a step that fails.
// The shortfall is the code of those that pass, if that is known.
func (f *fitter) countCards(s *step, shortfall reason.Code) []countedCard {
	cards := make([]countedCard, 0, s.section.size())
	var passed []int
	for at := s.section.from; at < s.section.to; at++ {
		_, v := f.examine(s, at)
		cards = append(cards, countedCard{at: at, verdict: v})
		if v.failed == 0 {
			passed = append(passed, at)
		}
	}
	switch {
	case shortfall != reason.None:
	case s.quota != nil || s.quote.instances:
		if inTurn, enough := f.countInTurn(s); enough {
			shortfall = f.groupingFault(s, passed)
		} else {
			cards = inTurn
		}
	case len(passed) >= s.Count:
		shortfall = f.groupingFault(s, passed)
	}
	for i := range cards {
		cards[i].code = cmp.Or(shortfall, reason.AllocatedCardsInsufficientRequest)
		if v := cards[i].verdict; v.failed != 0 {
			cards[i].code = v.code(v.failed)
		}
	}
	return cards
}

// countInTurn takes each card that passes, in the policy's order, so that the later ones meet what is left of the quota.
func (f *fitter) countInTurn(s *step) (cards []countedCard, enough bool) {
	var order []int
	for at := s.section.from; at < s.section.to; at++ {
		order = append(order, at)
	}
	f.sortByPolicy(s, order)
	cards = make([]countedCard, len(order))
	picked := len(f.draft.picks)
	for _, at := range order {
		ways, v := f.examine(s, at)
		cards[at-s.section.from] = countedCard{at: at, verdict: v}
		for v.failed == 0 && len(f.draft.picks)-picked < s.Count {
			f.push(s, at, ways[0])
			if !f.node.cards[at].class.driver.Instances {
				break
			}
			ways, v = f.examine(s, at)
		}
	}
	enough = len(f.draft.picks)-picked == s.Count
	f.draft.cut(picked)
	return cards, enough
}

// groupingFault is the code for cards that are enough in number, and do not go together.
func (f *fitter) groupingFault(s *step, passed []int) reason.Code {
	for passed = slices.Clone(passed); len(passed) > 0; {
		group := passed
		if s.SameNUMA {
			group = f.firstNUMA(passed)
		}
		passed = passed[len(group):]
		switch chooser := f.chooserOf(group); {
		case s.SameNUMA && (chooser == nil || len(group) < s.Count):
		case chooser != nil && len(f.choose(chooser, s, group)) > 0:
			return reason.AllocatedCardsInsufficientRequest
		default:
			return reason.CardNotFoundCustomFilterRule
		}
	}
	return reason.NumaNotFit
}
