package why

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

// clues are parts of every line that is worth reading, troubles aside. Looking for them first keeps a long log quick.
var clues = []string{"Card", "Fit", "fit", "NodeInsufficient", "Exclusive", "SearchLimit", "node", "Device type",
	"Filtering", "Schedul", "Binding", "Admission", "Warning ", "Warning\t", "Normal ", "Normal\t"}

func mentionsScheduling(line string) bool {
	_, _, worded := cutWordedLine(line)
	return worded || containsAny(line, clues) || troubleIn(remark{message: line}) != nil
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

var (
	eventForm     = regexp.MustCompile(`\d+ nodes ([A-Z]\w+|node unregistered|Device type not found)\(([^()]*)(?:\)(?: and \d+ more)?|$)`)
	noneForm      = regexp.MustCompile(`no available node, (?:\d+ nodes|all node scores) do not meet`)
	successForm   = regexp.MustCompile(`find fit node\(([^()]+)\)|Successfully filtered to following nodes: \[([^\]]+)\]`)
	assignedForm  = regexp.MustCompile(`Successfully (?:assigned \S+ to (\S+)|binding node \[(\S+)\]|bound pod to node" .*\bnode="(\S+)")`)
	schedulerForm = regexp.MustCompile(`\b(?:0/(\d{1,9}) nodes are (?:un)?available|all nodes are unavailable): (.*?)(?:\.+(?: no new claims| preemption:| [a-z ]+, preemption:|['"\x60]|\s*$)|$)`)
	groupForm     = regexp.MustCompile(`^(\d{1,9}) (.*)$`)
	tallyForm     = regexp.MustCompile(`\d+/\d+ [A-Z]\w+(?:, \d+/\d+ [A-Z]\w+)*`)
	wordForm      = regexp.MustCompile(`\b[A-Z]\w{8,}|node unregistered|Device type not found`)
)

// hear takes in one remark, and reports whether it was about scheduling.
func (s *story) hear(r remark) bool {
	m, trouble := r.message, troubleIn(r)
	if r.kind != "" && (trouble == nil || !trouble.outcome.beforePod()) && !slices.Contains(verdictEvents, r.event) {
		s.hearProgress(r)
		return false
	}
	switch {
	case r.event == boundTo:
		s.placed, s.bound = m, true
	case trouble != nil:
		s.trouble(trouble, m)
		if trouble.ofGroup {
			s.nameAll(m)
		} else if trouble.outcome == Held { // a batch scheduler may add its count of nodes
			s.hearRefusal(m)
		}
	case s.hearProgress(r):
		return false
	case s.hearLog(m) || s.hearPlacement(m) || s.hearRefusal(m):
		s.filtered = s.filtered || r.event == filteringFailed
	case slices.Contains(verdictEvents, r.event):
		s.hearVerdict(r)
	default:
		return false
	}
	if slices.Contains(verdictEvents, r.event) || trouble != nil && trouble.outcome == Held {
		s.by = cmp.Or(r.from, s.by)
	}
	return true
}

const filteringFailed = "FilteringFailed"

// verdictEvents are the reasons under which schedulers refuse a pod.
var verdictEvents = []string{filteringFailed, "FailedScheduling", "Unschedulable", "PodUnschedulable"}

// isOurScheduler goes by the names under which HAMi and accelfit are usually deployed.
func isOurScheduler(name string) bool { return containsAny(name, []string{"hami", "4pd", "accelfit"}) }

func mayBeDefault(scheduler string) bool { return scheduler == "" || scheduler == "default-scheduler" }

// hearVerdict takes a refusal that has no list of nodes.
func (s *story) hearVerdict(r remark) {
	kubeScheduler := mayBeDefault(r.from) || isOurScheduler(r.from)
	switch _, known := kubernetesRuleFor(r.message); {
	case known && kubeScheduler && r.event != filteringFailed:
		s.startOver()
		s.groups = []Group{{0, r.message}}
	case kubeScheduler && (r.event == filteringFailed || r.event == "FailedScheduling"):
		s.trouble(schedulerError(r.event), r.message)
	default:
		s.trouble(unknownVerdict, r.message)
	}
}

// hearProgress forgets the troubles that a later event shows to be over.
func (s *story) hearProgress(r remark) bool {
	switch r.event {
	case "Resumed", "Admitted":
		s.forget(Held)
	case "Started":
		s.forget(NotStarted)
	case isReady:
		s.ready = true
	default:
		return false
	}
	return true
}

func (s *story) hearPlacement(message string) bool {
	if node := capture(assignedForm, message); node != "" {
		s.placed = strings.Trim(node, `'",`)
		s.forget(Held)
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
		s.tried, _ = strconv.Atoi(parts[1])
		s.offered = max(s.offered, s.tried)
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
	if len(s.groups) == 1 && s.groups[0].Nodes == 0 && !isHAMis(s.groups[0].Reason) { // refused before any node was looked at
		s.groups[0].Nodes = s.tried
	}
	s.groups = slices.DeleteFunc(s.groups, func(g Group) bool { return strings.Trim(g.Reason, ". ") == "" })
	for _, g := range s.groups {
		s.nameAll(g.Reason)
		s.reached = s.reached || isHAMis(g.Reason)
	}
}

func isHAMis(text string) bool {
	return isKnownTally(text) || isCodeless(text) || tallyForm.MatchString(text)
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
