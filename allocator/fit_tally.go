package allocator

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// examine runs every check of the engine's on the card, even past the first that fails, and the caller's if none does.
// The ways are scratch, and last until the next check.
func (f *fitter) examine(s *step, at int, v *verdict) []Grant {
	ways := f.examineBuiltIn(s, at, v)
	if v.failed == 0 {
		v.rule = f.checkOwn(s, at)
		v.failed = failsRule.when(v.rule != reason.None)
	}
	return ways
}

func (f *fitter) examineBuiltIn(s *step, at int, v *verdict) []Grant {
	view, mark := f.view(s, at), len(f.ways)
	if v.failed = f.checkCard(s, at, view); v.failed&failsClass != 0 {
		v.class = f.priceOf(s, at).verdict.class
	}
	// The last rule adds nothing about a card that cannot be charged or has not the memory.
	if v.failed&(failsType|failsClass|failsSlots|failsMemory) != 0 || v.failed != 0 && !s.quote.ruled {
		return nil
	}
	ways, code := f.checkRule(f.ways, s, at, view)
	f.ways, v.rule = ways[:mark], code
	v.failed |= failsRule.when(code != reason.None)
	return ways[mark:]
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

// tally is a [reason.Tally] that takes no allocation to make.
type tally struct {
	node  reason.Code
	parts []tallyPart
	total int
}

type tallyPart struct {
	code  reason.Code
	cards int
}

func (t *tally) add(code reason.Code, cards int) {
	t.total += cards
	for i := range t.parts {
		if t.parts[i].code == code {
			t.parts[i].cards += cards
			return
		}
	}
	t.parts = append(t.parts, tallyPart{code, cards})
}

func (f *fitter) sumUp(node reason.Code, cards []countedCard) *tally {
	f.sum.node, f.sum.parts, f.sum.total = node, f.sum.parts[:0], 0
	for i := range cards {
		f.sum.add(cards[i].code, 1)
	}
	return &f.sum
}

// tallyOfChecks is for a step on which only checkCard has a say. It is nil if enough cards pass.
func (f *fitter) tallyOfChecks(s *step) *tally {
	const passes = failsRule // which no card fails here
	var cards [16]int16
	var firsts failures
	for at := s.section.from; at < s.section.to; at++ {
		failed := f.checkCard(s, at, f.node.cards[at].view()) | passes
		cards[failed.first()]++
		firsts |= failed & -failed
	}
	if int(cards[passes.first()]) >= s.Count {
		return nil
	}
	sum, v := f.sumUp(reason.None, nil), verdict{rule: reason.AllocatedCardsInsufficientRequest}
	for ; firsts != 0; firsts &= firsts - 1 {
		sum.add(v.code(firsts), int(cards[firsts.first()]))
	}
	return sum
}

func (t *tally) public() reason.Tally {
	if t.node != reason.None || t.total == 0 {
		return reason.Tally{Node: t.node}
	}
	cards := make(map[reason.Code]int, len(t.parts))
	for _, part := range t.parts {
		cards[part.code] = part.cards
	}
	return reason.Tally{Cards: cards, Total: t.total}
}

// examineAll leaves the verdict on each of the node's cards of the kind in f.examined, and lists those that pass in f.passed.
func (f *fitter) examineAll(s *step) {
	f.examined, f.passed = slices.Grow(f.examined[:0], s.section.size())[:s.section.size()], f.passed[:0]
	for i := range f.examined {
		c := &f.examined[i]
		c.at = s.section.from + i
		if f.examine(s, c.at, &c.verdict); c.verdict.failed == 0 {
			f.passed = append(f.passed, c.at)
		}
	}
}

// countCards counts each card that has just been examined once, for a step that fails.
// The shortfall is the code of those that pass, if that is known.
func (f *fitter) countCards(s *step, shortfall reason.Code) []countedCard {
	cards, passed := f.examined, f.passed
	switch {
	case shortfall != reason.None:
	case len(passed) > 0 && (s.quota != nil || s.quote.instances):
		if inTurn, enough := f.countInTurn(s); enough {
			shortfall = f.groupingFault(s, passed)
		} else {
			cards = inTurn
		}
	case len(passed) >= s.Count:
		shortfall = f.groupingFault(s, passed)
	}
	shortfall = cmp.Or(shortfall, reason.AllocatedCardsInsufficientRequest)
	for i := range cards {
		if c := &cards[i]; c.verdict.failed == 0 {
			c.code = shortfall
		} else {
			c.code = c.verdict.code(c.verdict.failed)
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
		var v verdict
		ways := f.examine(s, at, &v)
		cards[at-s.section.from] = countedCard{at: at, verdict: v}
		for v.failed == 0 && len(f.draft.picks)-picked < s.Count {
			f.push(s, at, ways[0])
			if !f.node.cards[at].class.driver.Instances {
				break
			}
			ways = f.examine(s, at, &v)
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
