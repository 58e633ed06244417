package why

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

// clues are parts of every line that is worth reading, troubles aside. Looking for them first keeps a long log quick.
var clues = []string{"Card", "Fit", "fit", "NodeInsufficient", "Exclusive", "SearchLimit", "node", "Device type",
	"Filtering", "Schedul", "Binding", "Admission"}

func mentionsScheduling(line string) bool {
	return containsAny(line, clues) || troubleIn(remark{message: line}) != reason.None
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

var (
	eventForm     = regexp.MustCompile(`\d+ nodes ([A-Z]\w+|node unregistered|Device type not found)\(([^()]*)(?:\)(?: and \d+ more)?|$)`)
	noneForm      = regexp.MustCompile(`no available node, (?:\d+ nodes|all node scores) do not meet`)
	successForm   = regexp.MustCompile(`find fit node\(([^()]+)\)`)
	assignedForm  = regexp.MustCompile(`Successfully (?:assigned \S+ to (\S+)|binding node \[(\S+)\])`)
	schedulerForm = regexp.MustCompile(`\b0/(\d{1,9}) nodes are available: (.*?)(?:\.+(?: no new claims| preemption:| [a-z ]+, preemption:|['"\x60]|\s*$)|$)`)
	groupForm     = regexp.MustCompile(`^(\d{1,9}) (.*)$`)
	logHead       = regexp.MustCompile(`"?\b([A-Z]\w+|calcScore:node not fit pod)"? pod=`)
	tallyForm     = regexp.MustCompile(`\d+/\d+ [A-Z]\w+(?:, \d+/\d+ [A-Z]\w+)*`)
	wordForm      = regexp.MustCompile(`\b[A-Z]\w{8,}|node unregistered|Device type not found`)
)

// hear takes in one remark, and reports whether it was about scheduling.
func (s *story) hear(r remark) bool {
	m, trouble := r.message, troubleIn(r)
	switch {
	case r.event == boundTo:
		s.placed, s.bound = m, true
	case trouble != reason.None:
		s.trouble(trouble, m)
	case s.hearLog(m) || s.hearPlacement(m) || s.hearRefusal(m):
		s.filtered = s.filtered || r.event == "FilteringFailed"
	case r.event == "FilteringFailed" || r.event == "FailedScheduling":
		s.trouble(reason.Code(r.event), m)
	default:
		return false
	}
	return true
}

func (s *story) hearPlacement(message string) bool {
	if parts := assignedForm.FindStringSubmatch(message); parts != nil {
		s.placed = strings.Trim(parts[1]+parts[2], `'",`)
		return true
	}
	if node := capture(successForm, message); node != "" {
		s.chosen, s.filtered = node, true
		return true
	}
	return false
}

func (s *story) hearRefusal(message string) (heard bool) {
	for _, parts := range eventForm.FindAllStringSubmatch(message, -1) {
		s.hearEvent(parts[0], reason.Code(parts[1]), parts[2])
		heard = true
	}
	if text := noneForm.FindString(message); text != "" {
		if nodes, err := reason.ParseNoneAvailable(text); err == nil {
			s.offered = max(s.offered, nodes)
			s.name(reason.NoAvailableNode)
		} else {
			s.name(reason.NoNodeScore)
		}
		s.filtered, heard = true, true
		s.startOver()
	}
	if parts := schedulerForm.FindStringSubmatch(message); parts != nil {
		total, _ := strconv.Atoi(parts[1])
		s.offered = max(s.offered, total)
		s.startOver()
		s.hearGroups(parts[2])
		return true
	}
	return heard || s.hearFragment(message)
}

// hearEvent also takes an event that was cut short or edited, for the names that are whole.
func (s *story) hearEvent(text string, code reason.Code, list string) {
	event, err := reason.ParseEvent(text)
	if err != nil {
		event.Nodes = strings.Split(list, ",")
		if !strings.Contains(text, ")") {
			event.Nodes = event.Nodes[:len(event.Nodes)-1]
		}
	}
	s.filtered = true
	s.name(code)
	for _, name := range event.Nodes {
		name = strings.TrimSpace(name)
		if strings.Trim(name, ".…") != "" {
			s.refuse(name, code)
		}
	}
}

// hearGroups reads "1 3/8 A, 5/8 B, 2 4/4 C". A part that opens with a whole number and a space starts
// a group of that many nodes, and any other part goes on with the group before it.
func (s *story) hearGroups(list string) {
	s.groups = nil // the latest attempt replaces the others
	for part := range strings.SplitSeq(list, ", ") {
		if parts := groupForm.FindStringSubmatch(part); parts != nil {
			nodes, _ := strconv.Atoi(parts[1])
			s.groups = append(s.groups, Group{nodes, parts[2]})
		} else if last := len(s.groups) - 1; last >= 0 && len(s.groups[last].Reason) < maxReason {
			s.groups[last].Reason += ", " + part
		} else {
			s.groups = append(s.groups, Group{0, part})
		}
	}
	for _, g := range s.groups {
		s.nameAll(g.Reason)
		s.reached = s.reached || isHAMis(g.Reason)
	}
}

func isHAMis(text string) bool {
	return isKnownTally(text) || text == string(reason.NodeUnfitPod) || text == "node not fit pod" || tallyForm.MatchString(text)
}

// hearFragment takes a tally or a code that stands alone, as in a question to a colleague.
func (s *story) hearFragment(message string) bool {
	for _, tally := range tallyForm.FindAllString(message, maxFragments) {
		if group := (Group{0, tally}); isKnownTally(tally) && len(s.groups) < maxFragments && !slices.Contains(s.groups, group) {
			s.groups = append(s.groups, group)
		}
	}
	heard := s.nameAll(message)
	s.reached = s.reached || heard
	return heard
}

func isKnownTally(text string) bool {
	_, err := reason.ParseTally(text)
	return err == nil
}

func (s *story) nameAll(text string) (found bool) {
	for _, word := range wordForm.FindAllString(text, -1) {
		if entry, ok := reason.Lookup(reason.Code(word)); ok && entry.Scope != reason.LogScope {
			s.name(entry.Code)
			found = true
		}
	}
	return found
}

func (s *story) hearLog(message string) bool {
	at := logHead.FindStringSubmatchIndex(message)
	if at == nil {
		return false
	}
	head := strings.Replace(message[at[2]:at[3]], "calcScore:node not fit pod", string(reason.NodeUnfitPod), 1)
	line, err := reason.ParseLine(head + " pod=" + message[at[1]:])
	if err != nil {
		return false
	}
	s.filtered = true
	switch line.Code {
	case reason.NodeFitPod:
		s.fitting[line.Node] = true
	case reason.NodeUnfitPod:
		s.refuse(line.Node, reason.None)
		if tally, err := reason.ParseTally(line.Reason); err == nil {
			for _, code := range tally.Codes() {
				s.refuse(line.Node, code)
			}
			line.Reason = tally.String()
		}
		s.nameAll(line.Reason)
		if line.Node != "" && line.Reason != "" {
			s.tallies[line.Node] = line.Reason
		}
	default:
		s.hearCard(line)
	}
	return true
}

// hearCard keeps the card that came closest.
func (s *story) hearCard(line reason.Line) {
	s.name(line.Code)
	if line.Node != "" {
		s.cardNodes[line.Node] = append(s.cardNodes[line.Node], line.Code)
	}
	figures := map[string]int64{}
	for _, f := range line.Figures {
		figures[f.Name] = f.Value
	}
	for _, form := range []struct {
		code              reason.Code
		noun, asked, unit string
	}{{reason.CardInsufficientMemory, "memory", "request memory", " MiB"}, {reason.CardInsufficientCore, "core", "request cores", "% of its cores"}} {
		total, ok := figures["device total "+form.noun]
		free := total - figures["device used "+form.noun]
		asked, stated := figures[form.asked]
		if best, seen := s.closest[line.Code]; ok && stated && line.Code == form.code && (!seen || free > best.free) {
			s.closest[line.Code] = shortfall{free, asked, form.unit}
		}
	}
}
