package why

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/internal/input/manifest"
	"github.com/accelfit/accelfit/internal/input/plaintext"
	"github.com/accelfit/accelfit/reason"
)

// remark is one message about a pod, whatever form it came in.
type remark struct {
	// pod is namespace/name, a bare name, or empty.
	pod string
	// event is the event's reason, such as FilteringFailed, where the text gives it.
	event, message string
}

// boundTo stands for the event of a remark that comes from the pod itself, and whose message is its node.
const boundTo = "spec.nodeName"

type scanner struct {
	remarks  []remark
	warnings []string
	// name and namespace are those of the last kubectl describe, or of the last command line.
	name, namespace string
	// margin is the indent of describe's own fields. A volume has a Name too, further in.
	margin int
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

func capture(form *regexp.Regexp, text string) string {
	if parts := form.FindStringSubmatch(text); parts != nil {
		return parts[1]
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
}

type reference struct{ Kind, Namespace, Name string }

type condition struct{ Type, Reason, Message string }

// object reads an Event of either API group, a Pod's status, or an extender's reply.
func (s *scanner) object(raw manifest.Object) error {
	var o struct {
		Kind, Reason, Message, Note         string
		Metadata, InvolvedObject, Regarding reference
		FailedNodes                         map[string]string
		Spec                                struct{ NodeName string }
		Status                              struct {
			condition
			Conditions []condition
		}
	}
	_ = json.Unmarshal(raw.JSON, &o) // a field of another type is some other kind's
	if message := cmp.Or(o.Message, o.Note); message != "" {
		if about := cmp.Or(o.InvolvedObject, o.Regarding); about.Kind == "" || about.Kind == "Pod" {
			s.add(qualify(about.Namespace, about.Name), o.Reason, message)
		}
	}
	for node, tally := range o.FailedNodes {
		s.add("", "", reason.Line{Code: reason.NodeUnfitPod, Node: node, Reason: tally}.String())
	}
	if o.Kind != "" && o.Kind != "Pod" {
		return nil
	}
	pod := qualify(o.Metadata.Namespace, o.Metadata.Name)
	if o.Spec.NodeName != "" {
		s.add(pod, boundTo, o.Spec.NodeName)
	}
	for _, c := range append(o.Status.Conditions, o.Status.condition) {
		if c.Message != "" && (c.Type == "" || c.Type == "PodScheduled") {
			s.add(pod, c.Reason, c.Message)
		}
	}
	return nil
}

func (s *scanner) add(pod, event, message string) {
	s.remarks = append(s.remarks, remark{cmp.Or(pod, qualify(s.namespace, s.name)), event, strings.TrimSpace(message)})
}

var foldedKey = regexp.MustCompile(`^[\s-]*(?:message|note): `)

// unfold yields the lines, with a message that YAML has folded as one.
func unfold(text string) func(func(string) bool) {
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
	// tableRow is a row of kubectl get events or kubectl events: namespace, age, reason, object, message.
	tableRow    = regexp.MustCompile(`^\s*(?:([a-z0-9-]+)\s+)??(?:\d+[smhdy]\w*(?: \(x.*?\))?|<\w+>|\d{4}-\S+)\s+(?:Normal|Warning)\s+(\w+)\s+([\w.]+)/(\S+)\s+(.*)$`)
	describeRow = regexp.MustCompile(`^\s*(?:Normal|Warning)\s+(\w+)\s+(?:(?:\d\w*|<\w+>)(?: \(x.*?\))?\s+\S+\s+)?(.*)$`)
	logField    = regexp.MustCompile(`\b(pod|object|namespace|reason|message|err|kind)=("(?:[^"\\]|\\.)*"|\S+)`)
)

func (s *scanner) line(line string) {
	if parts := describeField.FindStringSubmatch(line); parts != nil && len(parts[1]) <= s.margin {
		s.margin = len(parts[1])
		s.described(parts[2], parts[3])
		return
	}
	if !mentionsScheduling(line) {
		return
	}
	if parts := tableRow.FindStringSubmatch(line); parts != nil {
		if strings.EqualFold(parts[3], "pod") {
			s.add(qualify(cmp.Or(parts[1], s.namespace), parts[4]), parts[2], parts[5])
		}
	} else if parts := describeRow.FindStringSubmatch(line); parts != nil {
		s.add("", parts[1], parts[2])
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
			s.add("", "", "")
		} else {
			s.add("", boundTo, node)
		}
	case mentionsScheduling(value):
		s.add("", "", value)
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
	pod := qualify(fields["namespace"], cmp.Or(fields["pod"], fields["object"]))
	switch message := cmp.Or(fields["message"], fields["err"]); {
	case fields["kind"] != "" && fields["kind"] != "Pod":
	case message != "":
		s.add(pod, fields["reason"], message)
	default:
		s.add(pod, "", line)
	}
}
