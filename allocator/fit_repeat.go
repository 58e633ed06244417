package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// objection is why a plan's grants cannot be made again. It has words too where no check covers that.
type objection struct {
	card  string // empty if it is about the node
	code  reason.Code
	words string
}

func (f *fitter) repeatStep(s *step, grants []Grant) *objection {
	if code := f.checkCount(s); code != reason.None {
		return &objection{code: code}
	}
	for _, g := range grants {
		if code, words := f.repick(s, g); code != reason.None {
			return &objection{g.DeviceID, code, words}
		}
	}
	if !f.allowed(s) {
		return &objection{code: reason.CardNotFoundCustomFilterRule}
	}
	return nil
}

func (f *fitter) repick(s *step, g Grant) (_ reason.Code, words string) {
	at := f.node.find(g.DeviceID)
	if at < s.section.from || at >= s.section.to {
		return reason.CardUUIDMismatch, "the node has no such card"
	}
	card := &f.node.cards[at]
	for i := range f.draft.picks {
		switch earlier := &f.draft.picks[i]; {
		case earlier.step != s:
		case earlier.card == at && !card.class.driver.Instances:
			return reason.CardNotFoundCustomFilterRule, "it is granted twice to one demand"
		case s.SameNUMA && f.node.cards[earlier.card].device.NUMA != card.device.NUMA:
			return reason.NumaNotFit, ""
		}
	}
	var v verdict
	ways := f.examine(s, at, &v)
	if v.failed != 0 {
		return v.code(v.failed), ""
	}
	if !slices.ContainsFunc(ways, func(way Grant) bool {
		return way.Resources == g.Resources && way.Profile == g.Profile && way.Placement == g.Placement
	}) {
		return reason.CardNotFoundCustomFilterRule, "it does not offer that grant now"
	}
	f.push(s, at, g)
	return reason.None, ""
}
