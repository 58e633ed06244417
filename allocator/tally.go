package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// judge runs every check on the card, even past the first that fails.
// The ways are scratch, and last until the next check.
func (p *planner) judge(s *step, at int) ([]Grant, verdict) {
	view, mark := p.view(s, at), len(p.ways)
	v := s.quote.prices[p.node.cards[at].rank].verdict
	v.failed = p.checkCard(s, at, view)
	// The last rule adds nothing about a card that cannot be charged or has not the memory.
	if v.failed&(failsType|failsClass|failsSlots|failsMemory) != 0 {
		return nil, v
	}
	ways, code := p.checkRule(p.ways, s, at, view)
	p.ways, v.rule = ways[:mark], code
	v.failed |= failsRule.when(code != reason.None)
	return ways[mark:], v
}

// refusal says why the node does not fit: a code for the whole node, or else the first step
// that fails when each takes its preferred cards. The earlier steps' picks are left in place.
func (p *planner) refusal(n *node) (reason.Code, *step) {
	p.enter(n)
	if code := p.checkHost(); code != reason.None {
		return code, nil
	}
	for i := range p.steps {
		s := &p.steps[i]
		if code := p.checkCount(s); code != reason.None {
			return code, nil
		}
		if i == len(p.steps)-1 || !p.try(p.steps[i:i+1], p.search.allowance) {
			return reason.None, s
		}
	}
	return reason.None, nil
}

// judged is one card's part in a tally.
type judged struct {
	at      int
	verdict verdict
	// code is what the card is counted under, which for a card that passed is why that was not enough.
	code reason.Code
}

// judgeAll counts each of the node's cards of the kind once, for a step that fails.
func (p *planner) judgeAll(s *step) []judged {
	cards := make([]judged, 0, s.section.to-s.section.from)
	var passed []int
	for at := s.section.from; at < s.section.to; at++ {
		_, v := p.judge(s, at)
		cards = append(cards, judged{at: at, verdict: v})
		if v.failed == 0 {
			passed = append(passed, at)
		}
	}
	shortfall := reason.AllocatedCardsInsufficientRequest
	if s.quota.capped() || s.quote.instances {
		if inTurn, enough := p.judgeInTurn(s); enough {
			shortfall = p.groupingFault(s, passed)
		} else {
			cards = inTurn
		}
	} else if len(passed) >= s.Count {
		shortfall = p.groupingFault(s, passed)
	}
	for i := range cards {
		cards[i].code = shortfall
		if v := cards[i].verdict; v.failed != 0 {
			cards[i].code = v.code(v.failed)
		}
	}
	return cards
}

// judgeInTurn takes each card that passes, in the policy's order, so that the later ones meet what is left of the quota.
func (p *planner) judgeInTurn(s *step) (cards []judged, enough bool) {
	var order []int
	for at := s.section.from; at < s.section.to; at++ {
		order = append(order, at)
	}
	p.sortByPolicy(s, order)
	cards = make([]judged, len(order))
	picked := len(p.picks)
	for _, at := range order {
		ways, v := p.judge(s, at)
		cards[at-s.section.from] = judged{at: at, verdict: v}
		for v.failed == 0 && len(p.picks)-picked < s.Count {
			p.push(s, at, ways[0])
			if !p.node.cards[at].class.driver.Instances {
				break
			}
			ways, v = p.judge(s, at)
		}
	}
	enough = len(p.picks)-picked == s.Count
	p.dropPicks(picked)
	return cards, enough
}

// groupingFault is the code for cards that are enough in number, and do not go together.
func (p *planner) groupingFault(s *step, passed []int) reason.Code {
	for passed = slices.Clone(passed); len(passed) > 0; {
		group := passed
		if s.SameNUMA {
			group = p.firstNUMA(passed)
		}
		passed = passed[len(group):]
		switch chooser := p.chooserOf(group); {
		case s.SameNUMA && (chooser == nil || len(group) < s.Count):
		case chooser != nil && len(p.choose(chooser, s, group)) > 0:
			return reason.AllocatedCardsInsufficientRequest
		default:
			return reason.CardNotFoundCustomFilterRule
		}
	}
	return reason.NumaNotFit
}

// tally is the reason of a node on which the request has just failed to fit.
func (p *planner) tally(n *node) reason.Tally {
	if p.search.stopped {
		return reason.Tally{Node: reason.SearchLimitReached}
	}
	code, s := p.refusal(n)
	if s == nil {
		return reason.Tally{Node: code}
	}
	tally := reason.Tally{Cards: map[reason.Code]int{}, Total: s.section.to - s.section.from}
	for _, card := range p.judgeAll(s) {
		tally.Cards[card.code]++
	}
	return tally
}
