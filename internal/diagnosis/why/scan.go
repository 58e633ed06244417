package why

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/internal/input/manifest"
	"github.com/accelfit/accelfit/internal/input/plaintext"
	"github.com/accelfit/accelfit/reason"
)

// subject is a pod, or an object of another kind.
type subject struct {
	// pod is namespace/name, a bare name, or empty. The kind is in lower case, and empty for a pod.
	pod, kind string
}

func subjectOf(kind, namespace, name string) subject {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	if kind == "pod" {
		kind = ""
	}
	return subject{qualify(namespace, name), kind}
}

// title is the name as explain takes it.
func (s subject) title() string {
	if s.kind == "" {
		return s.pod
	}
	namespace, name := path.Split(s.pod)
	return namespace + s.kind + "/" + name
}

// remark is one message about a subject, whatever form it came in.
type remark struct {
	subject
	// event is the event's reason, such as FilteringFailed, and from is its source, where the text gives them.
	event, from, message string
}

// These stand for the event of a remark that comes from the pod itself. The message of boundTo is its node.
const (
	boundTo = "spec.nodeName"
	isReady = "status.conditions[Ready]"
)

type scanner struct {
	remarks  []remark
	warnings []string
	// name and namespace are those of the last kubectl describe, or of the last command line.
	name, namespace string
	// margin is the indent of describe's own fields. A volume has a Name too, further in.
	margin int
	// rows are those of the list of events that is being read.
	rows []row
}

// scan cuts the text at each prompt and fence, since one paste may hold the output of several commands.
func scan(text []byte) *scanner {
	s := &scanner{}
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		if plaintext.IsPrompt(line[:min(len(line), 512)]) && !mentionsScheduling(string(line)) {
			s.segment(text[start:end])
			s.command(string(line))
			start = end + len(line)
		}
		end += len(line)
	}
	s.segment(text[start:])
	return s
}

var (
	namespaceFlag = regexp.MustCompile(`\s(?:-n|--namespace)[ =]?([\w-]+)`)
	podArgument   = regexp.MustCompile(`\s(?:describe|get)\s+(?:-n \S+ )?(?:pods?|po)[ /](\w[\w.-]*)`)
	structured    = regexp.MustCompile(`(?m)^[\s-]*(?:apiVersion|involvedObject|status|conditions):|"(?:apiVersion|involvedObject|conditions|FailedNodes)"\s*:`)
)

func (s *scanner) command(line string) {
	if strings.Contains(line, " ") {
		s.name, s.namespace = capture(podArgument, line), capture(namespaceFlag, line)
	}
}

// capture returns the first group that took part in the match.
func capture(form *regexp.Regexp, text string) string {
	if parts := form.FindStringSubmatch(text); parts != nil {
		return cmp.Or(parts[1:]...)
	}
	return ""
}

func qualify(namespace, name string) string {
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return name
	}
	return namespace + "/" + name
}

// segment reads objects where it can. A fragment that does not parse still gives up its messages line by line.
func (s *scanner) segment(text []byte) {
	s.margin = math.MaxInt
	var err error
	before, events := len(s.remarks), false
	if structured.Match(text[:min(len(text), 4096)]) {
		events = bytes.Contains(text, []byte("involvedObject")) || bytes.Contains(text, []byte("regarding"))
		err = manifest.Split(bytes.NewReader(text), s.object)
		s.endList()
		if err == nil && (events || len(s.remarks) > before) {
			return
		}
		s.remarks = s.remarks[:before]
	}
	if events {
		s.warnings = append(s.warnings, fmt.Sprintf("the events cannot be parsed (%v), so their refusals are told together, whatever the pod", err))
	}
	for line := range unfold(string(text)) {
		if !events || !assignedForm.MatchString(line) && !successForm.MatchString(line) {
			s.line(line)
		}
	}
	s.endList()
}

type reference struct{ Kind, Namespace, Name string }

type condition struct{ Type, Status, Reason, Message string }

type containerStatus struct{ State struct{ Waiting condition } }

// object reads an Event of either API group, the status of a Pod or a workload, or an extender's reply.
func (s *scanner) object(raw manifest.Object) error {
	var o struct {
		Kind, Reason, Message, Note                       string
		ReportingComponent, ReportingController           string
		LastTimestamp, DeprecatedLastTimestamp, EventTime string
		Series                                            struct{ LastObservedTime string }
		Source                                            struct{ Component string }
		Metadata, InvolvedObject, Regarding               reference
		FailedNodes                                       map[string]string
		Spec                                              struct{ NodeName string }
		Status                                            struct {
			Reason, Message                          string
			Conditions                               []condition
			InitContainerStatuses, ContainerStatuses []containerStatus
		}
	}
	_ = json.Unmarshal(raw.JSON, &o) // a field of another type is some other kind's
	if message := cmp.Or(o.Message, o.Note); message != "" {
		about := cmp.Or(o.InvolvedObject, o.Regarding)
		s.addEvent(remark{subjectOf(about.Kind, about.Namespace, about.Name), o.Reason, cmp.Or(o.Source.Component, o.ReportingComponent, o.ReportingController), message},
			cmp.Or(o.Series.LastObservedTime, o.LastTimestamp, o.DeprecatedLastTimestamp, o.EventTime))
	}
	for node, tally := range o.FailedNodes {
		s.add(remark{message: reason.Line{Code: reason.NodeUnfitPod, Node: node, Reason: tally}.String()})
	}
	about := subjectOf(o.Kind, o.Metadata.Namespace, o.Metadata.Name)
	if o.Spec.NodeName != "" {
		s.add(remark{about, boundTo, "", o.Spec.NodeName})
	}
	conditions := slices.Concat(o.Status.Conditions, []condition{{Reason: o.Status.Reason, Message: o.Status.Message}})
	for _, c := range slices.Concat(o.Status.InitContainerStatuses, o.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting.Message != "" {
			conditions = append(conditions, condition{Message: waiting.Reason + ": " + waiting.Message})
		}
	}
	for _, c := range conditions {
		switch {
		case c.Type == "Ready" && c.Status == "True":
			s.add(remark{subject: about, event: isReady})
		case c.Message != "" && (c.Type == "" || c.Type == "PodScheduled" || about.kind != ""):
			s.add(remark{about, c.Reason, "", c.Message})
		}
	}
	return nil
}

func (s *scanner) add(r remark) {
	r.pod, r.message = cmp.Or(r.pod, qualify(s.namespace, s.name)), strings.TrimSpace(r.message)
	s.remarks = append(s.remarks, r)
}

var foldedKey = regexp.MustCompile(`^[\s-]*(?:message|note): `)

// unfold yields the lines, with a message that YAML has folded as one.
func unfold(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var message strings.Builder
		indent := 0
		for line := range strings.Lines(text) {
			own := len(line) - len(strings.TrimLeft(line, " -"))
			if message.Len() > 0 && own > indent {
				message.WriteString(" " + strings.TrimSpace(line))
				continue
			}
			if message.Len() > 0 && !yield(message.String()) {
				return
			}
			message.Reset()
			if foldedKey.MatchString(line) {
				indent = own
				message.WriteString(strings.TrimSpace(line))
			} else if !yield(strings.TrimRight(line, " \n")) {
				return
			}
		}
		yield(message.String())
	}
}

var (
	describeField = regexp.MustCompile(`^( *)(Name|Namespace|Node|Reason|Message): +(\S.*)$`)
	readyRow      = regexp.MustCompile(`^\s*Ready\s+True$`)
	listHeader    = regexp.MustCompile(`^\s*(?:(?:NAMESPACE\s+)?LAST SEEN|Events:)`)
	// podRow is a row of kubectl get pods: namespace, name, status.
	podRow = regexp.MustCompile(`^\s*(?:([a-z0-9-]+)\s+)?([a-z0-9.-]+)\s+\d+/\d+\s+([A-Z]\S+)\s+\d+\s`)
	// tableRow is a row of kubectl get events or kubectl events: namespace, age, reason, object, message.
	tableRow = regexp.MustCompile(`^\s*(?:([a-z0-9-]+)\s+)??(?:(?:\d+[smhdy]\w*(?: \(x.*?\))?|<\w+>|\d{4}-\S+)\s+)?(?:Normal|Warning)\s+(\S+)\s+([A-Za-z][\w.-]*)/(\S+)\s+(.*)$`)
	// describeRow has the reason, age, source and message. The source may be blank, so it is a word that stands apart or is a component's.
	describeRow = regexp.MustCompile(`\b(?:Normal|Warning)\s+([A-Z]\S+)\s+(?:(?:\d+[smhdy]\w*|<\w+>)(?: \(x.*?\))?\s+)?` +
		`(?:([\w./-]+)(?:, \S+)?(?:  |\t)|(\S*(?:scheduler|kubelet|controller|admission)\S*) )?(.*)$`)
	logField = regexp.MustCompile(`\b(pod|object|namespace|reason|message|err|kind)=("(?:[^"\\]|\\.)*"|\S+)`)
)

func (s *scanner) line(line string) {
	if parts := describeField.FindStringSubmatch(line); parts != nil && len(parts[1]) <= s.margin {
		s.margin = len(parts[1])
		s.described(parts[2], parts[3])
		return
	}
	if listHeader.MatchString(front(line)) {
		s.endList()
	}
	if readyRow.MatchString(line) {
		s.add(remark{event: isReady})
	}
	if !mentionsScheduling(line) {
		return
	}
	if parts := podRow.FindStringSubmatch(front(line)); parts != nil {
		s.add(remark{subject: subjectOf("", cmp.Or(parts[1], s.namespace), parts[2]), event: parts[3], message: parts[3]})
	} else if !strings.Contains(line, "Normal") && !strings.Contains(line, "Warning") {
		s.logged(line)
	} else if parts := tableRow.FindStringSubmatch(line); parts != nil {
		s.addRow(remark{subjectOf(parts[3], cmp.Or(parts[1], s.namespace), parts[4]), parts[2], "", parts[5]}, strings.TrimSuffix(line, parts[5]))
	} else if parts := describeRow.FindStringSubmatch(line); parts != nil {
		s.addRow(remark{event: parts[1], from: parts[2] + parts[3], message: strings.TrimRight(parts[4], "*`")}, strings.TrimSuffix(line, parts[4]))
	} else {
		s.logged(line)
	}
}

func (s *scanner) described(field, value string) {
	switch {
	case field == "Name" && !strings.Contains(value, " "):
		s.name, s.namespace = value, ""
	case field == "Namespace":
		s.namespace = value
	case field == "Node":
		node, _, _ := strings.Cut(value, "/")
		if node == "<none>" {
			s.add(remark{})
		} else {
			s.add(remark{event: boundTo, message: node})
		}
	case mentionsScheduling(value):
		s.add(remark{message: value})
	}
}

// logged reads a log line. Any other line has none of the fields, and is its own message.
func (s *scanner) logged(line string) {
	fields := map[string]string{}
	for _, parts := range logField.FindAllStringSubmatch(line, 16) {
		value, err := strconv.Unquote(parts[2])
		if err != nil {
			value = parts[2]
		}
		fields[parts[1]] = value
	}
	about := subjectOf(fields["kind"], fields["namespace"], cmp.Or(fields["pod"], fields["object"]))
	if message := cmp.Or(fields["message"], fields["err"]); message != "" {
		s.add(remark{about, fields["reason"], "", message})
	} else {
		s.add(remark{subject: about, message: line})
	}
}
