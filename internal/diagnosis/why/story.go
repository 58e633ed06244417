package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// story is all that the text says of one pod.
type story struct {
	pod string
	// codes has the refused nodes of each code that is named, and nodes has the codes of each refused node.
	codes   map[reason.Code]map[string]bool
	nodes   map[string][]reason.Code
	tallies map[string]string
	groups  []Group
	// cardNodes has the codes of single cards by node. Those refuse the node only if the log does not call it fitting.
	cardNodes map[string][]reason.Code
	fitting   map[string]bool
	closest   map[reason.Code]shortfall
	troubles  map[reason.Code]string

	offered        int
	chosen, placed string
	// filtered is set by HAMi's own events or log, and reached by its reasons in anyone's.
	filtered, reached bool
	// bound is set when the pod itself shows its node, which no event overrules.
	bound bool
	// bindFailed is set while a failed bind is the last thing heard of the pod.
	bindFailed bool
}

type shortfall struct {
	free, asked int64
	unit        string
}

func newStory(pod string) *story {
	return &story{pod: pod, codes: map[reason.Code]map[string]bool{}, nodes: map[string][]reason.Code{}, tallies: map[string]string{},
		cardNodes: map[string][]reason.Code{}, fitting: map[string]bool{}, closest: map[reason.Code]shortfall{}, troubles: map[reason.Code]string{}}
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
	}
}

// trouble keeps the fullest wording, since one failure is often told twice.
func (s *story) trouble(code reason.Code, message string) {
	s.bindFailed = s.bindFailed || code == bindingFailed
	if old, ok := s.troubles[code]; !ok || len(message) > len(old) {
		s.troubles[code] = message
	}
}

func (s *story) conclude() Pod {
	for node, codes := range s.cardNodes {
		for _, code := range codes {
			if _, refused := s.nodes[node]; refused || !s.fitting[node] {
				s.refuse(node, code)
			}
		}
	}
	p := Pod{Pod: s.pod, Outcome: s.outcome(), Node: cmp.Or(s.placed, s.chosen), Offered: s.offered}
	p.Unfit, p.Groups = s.join()
	p.Reasons = slices.Concat(s.troubleReasons(), s.codeReasons(p.Unfit), kubernetesReasons(s.groups))
	if !s.filtered && !s.reached && len(s.troubles) == 0 && s.placed == "" {
		p.Checklist = neverFiltered
	} else if p.Outcome == Refused && !slices.ContainsFunc(p.Reasons, func(r Reason) bool { return isFailure(r.Code) }) {
		p.Checklist = noCodes
	}
	return p
}

func (s *story) outcome() Outcome {
	_, notStarted := s.troubles[admissionError]
	switch {
	case notStarted:
		return NotStarted
	case s.placed != "":
		return Placed
	case s.bindFailed:
		return NotBound
	case s.chosen != "" || len(s.fitting) > 0 && s.codes[reason.NoAvailableNode] == nil:
		return Chosen
	case s.filtered || s.reached || len(s.groups) > 0:
		return Refused
	default:
		return Waiting
	}
}

// join gives a node the tally of kube-scheduler's that has the same codes, where only one has. The other groups stay nameless.
func (s *story) join() (nodes map[string]string, nameless []Group) {
	alike, groups := map[string][]string{}, map[string]int{}
	nodes = map[string]string{}
	for node, codes := range s.nodes {
		set := joinCodes(codes)
		alike[set] = append(alike[set], node)
		nodes[node] = set
	}
	sets := make([]string, len(s.groups))
	for i, g := range s.groups {
		if tally, err := reason.ParseTally(g.Reason); err == nil {
			sets[i] = joinCodes(tally.Codes())
			groups[sets[i]]++
		}
	}
	for i, g := range s.groups {
		named := alike[sets[i]]
		switch {
		case sets[i] != "" && groups[sets[i]] == 1 && len(named) == g.Nodes && len(named) > 0:
			for _, node := range named {
				nodes[node] = g.Reason
			}
		case g.Reason != string(reason.NodeUnfitPod) || len(s.nodes) == 0:
			nameless = append(nameless, g)
		}
	}
	maps.Copy(nodes, s.tallies)
	return nodes, nameless
}

func joinCodes(codes []reason.Code) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = string(code)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func (s *story) troubleReasons() (reasons []Reason) {
	for _, code := range slices.Sorted(maps.Keys(s.troubles)) {
		reasons = append(reasons, explainTrouble(code, s.troubles[code]))
	}
	return reasons
}

func (s *story) codeReasons(tallies map[string]string) (reasons []Reason) {
	for _, code := range slices.Sorted(maps.Keys(s.codes)) {
		if code == reason.NoAvailableNode && len(s.codes) > 1 {
			continue // it only closes the others
		}
		entry, known := reason.Lookup(code)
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
