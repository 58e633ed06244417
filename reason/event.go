package reason

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Event lists the nodes that were refused with one code.
type Event struct {
	Code  Code
	Nodes []string
	// More counts the nodes that [Event.Shorten] left out.
	More int
}

// EventOption changes which events [Events] makes.
type EventOption int

// WithNodeCodes adds events for what has no fraction, such as NodeInsufficientDevice.
// HAMi makes none for those, which hides the cause.
const WithNodeCodes EventOption = 1

// Events groups refused nodes by code. Events are sorted by code, and their nodes by name.
func Events(nodes map[string]Tally, opts ...EventOption) []Event {
	byCode := map[Code][]string{}
	for name, tally := range nodes {
		if tally.Node != None && !slices.Contains(opts, WithNodeCodes) {
			continue
		}
		for _, code := range tally.Codes() {
			byCode[code] = append(byCode[code], name)
		}
	}
	var events []Event
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		slices.Sort(byCode[code])
		events = append(events, Event{Code: code, Nodes: byCode[code]})
	}
	return events
}

// String gives "2 nodes CardInsufficientMemory(node-a,node-b)".
func (e Event) String() string {
	names := make([]string, len(e.Nodes))
	for i, name := range e.Nodes {
		names[i] = escape(name)
	}
	return fmt.Sprintf("%d nodes %s(%s)%s", len(e.Nodes)+e.More, e.Code.text(), strings.Join(names, ","), omitted(e.More))
}

// Shorten leaves out the last nodes until the text has at most limit bytes, or names no node.
func (e Event) Shorten(limit int) Event {
	first := func(n int) Event { return Event{e.Code, e.Nodes[:n:n], e.More + len(e.Nodes) - n} }
	return first(longestWithin(limit, len(e.Nodes), func(n int) string { return first(n).String() }))
}

// ParseEvent reads the text of [Event.String].
func ParseEvent(text string) (Event, error) { return parse("event", text, parseEvent) }

func parseEvent(text string) (event Event, err error) {
	head, rest, _ := strings.Cut(text, " nodes ")
	code, list, opens := strings.Cut(rest, "(")
	count, ok := parseCount(head)
	if !ok || !opens {
		return event, fmt.Errorf("want the form 2 nodes %s(node-a,node-b)", CardInsufficientMemory)
	}
	if event.Code = parseCode(code); !event.Code.CountsCards() && !refusesNode(event.Code) {
		return event, fmt.Errorf("%.80q is not a code that refuses a node", code)
	}
	event.Nodes, event.More, err = parseList(list, count, unescape)
	return event, err
}

// NoneAvailable gives the event that closes a refusal: "no available node, 3 nodes do not meet".
func NoneAvailable(nodes int) string {
	return strings.Replace(string(NoAvailableNode), "N", strconv.Itoa(nodes), 1)
}

// ParseNoneAvailable reads the text of [NoneAvailable], and returns its count of nodes.
func ParseNoneAvailable(text string) (int, error) {
	return parse("event", text, func(text string) (int, error) {
		before, after, _ := strings.Cut(string(NoAvailableNode), "N")
		count, opens := strings.CutPrefix(text, before)
		count, ends := strings.CutSuffix(count, after)
		nodes, ok := parseCount(count)
		if !opens || !ends || !ok {
			return 0, fmt.Errorf("want the form %s", NoAvailableNode)
		}
		return nodes, nil
	})
}
