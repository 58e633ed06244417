package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// story is all that the text says of one pod.
type story struct {
	subject
	// codes has the refused nodes of each code that is named, and nodes has the codes of each refused node.
	codes   map[reason.Code]map[string]bool
	nodes   map[string][]reason.Code
	tallies map[string]string
	groups  []Group
	// cardNodes has the codes of single cards by node. Those refuse the node only if the log does not call it fitting.
	cardNodes map[string][]reason.Code
	fitting   map[string]bool
	closest   map[reason.Code]shortfall
	// unclaimed has the codes of an old log that no line has given a node yet.
	unclaimed []reason.Code
	troubles  []sighting

	// offered is the most nodes of any attempt, and tried is those of the attempt that groups is from.
	offered, tried int
	chosen, placed string
	// by is who gave the last verdict.
	by string
	// filtered is set by HAMi's own events or log, and reached by its reasons in anyone's.
	filtered, reached bool
	// bound is set when the pod itself shows its node, which no event overrules. Nor does one overrule that it is ready.
	bound, ready bool
	// bindFailed is set while a failed bind is the last thing heard of the pod.
	bindFailed bool
}

// sighting is a trouble, and the words in which the text tells it.
type sighting struct {
	*trouble
	message string
}

type shortfall struct {
	free, asked int64
	unit        string
}

func newStory(about subject) *story {
	return &story{subject: about, codes: map[reason.Code]map[string]bool{}, nodes: map[string][]reason.Code{}, tallies: map[string]string{},
		cardNodes: map[string][]reason.Code{}, fitting: map[string]bool{}, closest: map[reason.Code]shortfall{}}
}

func (s *story) name(code reason.Code) {
	if s.codes[code] == nil {
		s.codes[code] = map[string]bool{}
	}
}

func (s *story) refuse(node string, code reason.Code) {
	if node == "" {
		return
	}
	codes := s.nodes[node]
	if code != reason.None {
		s.name(code)
		if !s.codes[code][node] {
			s.codes[code][node] = true
			codes = append(codes, code)
		}
	}
	s.nodes[node] = codes
}

// startOver forgets how far earlier attempts came, or an earlier pod of the name, when a refusal follows them.
func (s *story) startOver() {
	s.chosen, s.bindFailed = "", false
	if !s.bound {
		s.placed = ""
		s.forget(NotStarted)
	}
}

// trouble keeps the fullest wording, since one failure is often told twice.
func (s *story) trouble(t *trouble, message string) {
	s.bindFailed = s.bindFailed || t.outcome == NotBound
	if t.outcome == Refused {
		s.startOver()
	}
	if at := slices.IndexFunc(s.troubles, func(old sighting) bool { return old.code == t.code }); at < 0 {
		s.troubles = append(s.troubles, sighting{t, message})
	} else if len(message) > len(s.troubles[at].message) {
		s.troubles[at].message = message
	}
}

func (s *story) forget(outcome Outcome) {
	s.troubles = slices.DeleteFunc(s.troubles, func(t sighting) bool { return t.outcome == outcome && !t.final })
}

func (s *story) troubled(outcome Outcome) bool {
	return slices.ContainsFunc(s.troubles, func(t sighting) bool { return t.outcome == outcome })
}

func (s *story) conclude() Pod {
	for node, codes := range s.cardNodes {
		for _, code := range codes {
			if _, refused := s.nodes[node]; refused || !s.fitting[node] {
				s.refuse(node, code)
			}
		}
	}
	for _, code := range s.unclaimed {
		if code != reason.AllocatedCardsInsufficientRequest { // a card that passed is no failure until its node is refused
			s.name(code)
		}
	}
	if s.ready {
		s.forget(NotStarted)
	}
	p := Pod{Pod: s.title(), Outcome: s.outcome(), Node: cmp.Or(s.placed, s.chosen), Offered: s.offered}
	if !s.filtered && !s.reached && (p.Outcome == Refused || p.Outcome == Held) {
		p.By = s.by
	}
	p.Unfit, p.Groups = s.join()
	p.Reasons = slices.Concat(s.troubleReasons(), s.codeReasons(p.Unfit), kubernetesReasons(s.groups))
	p.Checklist = s.checklist(p.Outcome)
	return p
}

func (s *story) outcome() Outcome {
	switch {
	case s.troubled(NotStarted):
		return NotStarted
	case s.placed != "":
		return Placed
	case s.bindFailed:
		return NotBound
	case s.chosen != "" || len(s.fitting) > 0 && s.codes[reason.NoAvailableNode] == nil:
		return Chosen
	case s.filtered || s.reached || len(s.groups) > 0 || s.tried > 0 || s.troubled(Refused):
		return Refused
	case s.troubled(NotCreated):
		return NotCreated
	case s.troubled(Held):
		return Held
	default:
		return Waiting
	}
}

// troubleReasons quotes each trouble's message, less a log line's header.
func (s *story) troubleReasons() (reasons []Reason) {
	for _, t := range s.troubles {
		r := Reason{Code: t.code, Meaning: t.meaning, Remedy: t.remedy}
		if at := klogHeader.FindStringIndex(front(t.message)); at != nil {
			t.message = t.message[at[1]:]
		}
		if t.message != string(t.code) {
			r.Detail = fmt.Sprintf("%.*s", maxReason, t.message)
		}
		reasons = append(reasons, r)
	}
	return reasons
}

var unknownCode = reason.Entry{
	Meaning: "accelfit does not know this code. It may come from a newer HAMi.",
	Remedy:  "Run accelfit explain on the cluster for the figures behind the refusal.",
}

func (s *story) codeReasons(tallies map[string]string) (reasons []Reason) {
	for _, code := range slices.Sorted(maps.Keys(s.codes)) {
		if code == reason.NoAvailableNode && len(s.codes) > 1 {
			continue // it only closes the others
		}
		entry, known := reason.Lookup(code)
		if code == "CardUnhealthy" { // as HAMi spells it for MetaX
			entry, known = reason.Lookup(reason.CardNotHealth)
		}
		if !known {
			entry = unknownCode
		}
		r := Reason{Code: code, Nodes: slices.Sorted(maps.Keys(s.codes[code])), Meaning: entry.Meaning, Remedy: entry.Remedy}
		if best, ok := s.closest[code]; ok {
			r.Detail = fmt.Sprintf("The closest card has %d%s free, and the pod asks for %d.", best.free, best.unit, best.asked)
		}
		if code == reason.AllocatedCardsInsufficientRequest {
			r.Detail = s.mostPassed(tallies)
		}
		reasons = append(reasons, r)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return reasons
}

// mostPassed reads the one numerator that counts cards that passed.
func (s *story) mostPassed(tallies map[string]string) string {
	most := 0
	texts := slices.Collect(maps.Values(tallies))
	for _, g := range s.groups {
		texts = append(texts, g.Reason)
	}
	for _, text := range texts {
		if tally, err := reason.ParseTally(text); err == nil {
			most = max(most, tally.Cards[reason.AllocatedCardsInsufficientRequest])
		}
	}
	if most == 0 {
		return ""
	}
	return fmt.Sprintf("This fraction counts the cards that passed, not those that failed: the best node could give %s.", wording.Count(most, "card"))
}
