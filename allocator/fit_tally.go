package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// examine runs every check on the card, even past the first that fails.
// The ways are scratch, and last until the next check.
func (f *fitter) examine(s *step, at int) ([]Grant, verdict) {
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

// refusal says why the node does not fit: a code for the whole node, or else the first step
// that fails when each takes its preferred cards. The earlier steps' picks are left in place.
func (f *fitter) refusal(n *node) (reason.Code, *step) {
	f.enter(n)
	if code := f.checkHost(); code != reason.None {
		return code, nil
	}
	for i := range f.steps {
		s := &f.steps[i]
		if code := f.checkCount(s); code != reason.None {
			return code, nil
		}
		if i == len(f.steps)-1 || f.try(f.steps[i:i+1], f.search.allowance) != fitted {
			return reason.None, s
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
func (f *fitter) countCards(s *step) []countedCard {
	cards := make([]countedCard, 0, s.section.size())
	var passed []int
	for at := s.section.from; at < s.section.to; at++ {
		_, v := f.examine(s, at)
		cards = append(cards, countedCard{at: at, verdict: v})
		if v.failed == 0 {
			passed = append(passed, at)
		}
	}
	shortfall := reason.AllocatedCardsInsufficientRequest
	if s.quota != nil || s.quote.instances {
		if inTurn, enough := f.countInTurn(s); enough {
			shortfall = f.groupingFault(s, passed)
		} else {
			cards = inTurn
		}
	} else if len(passed) >= s.Count {
		shortfall = f.groupingFault(s, passed)
	}
	for i := range cards {
		cards[i].code = shortfall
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
