package reason

import (
	"fmt"
	"maps"
	"net/url"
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
	return fmt.Sprintf("%d nodes %s(%s)%s", len(e.Nodes)+e.More, e.Code, strings.Join(names, ","), omitted(e.More))
}

// Shorten leaves out the last nodes until the text has at most limit bytes, or names no node.
func (e Event) Shorten(limit int) Event {
	kept := longestWithin(limit, len(e.Nodes), func(n int) string {
		return Event{e.Code, e.Nodes[:n], e.More + len(e.Nodes) - n}.String()
	})
	return Event{e.Code, e.Nodes[:kept], e.More + len(e.Nodes) - kept}
}

// ParseEvent reads the text of [Event.String].
func ParseEvent(text string) (Event, error) {
	head, rest, _ := strings.Cut(strings.TrimSpace(text), " nodes ")
	code, rest, _ := strings.Cut(rest, "(")
	list, tail, closed := strings.Cut(rest, ")")
	count, ok := parseCount(head)
	if !ok || !closed {
		return Event{}, fmt.Errorf("event %q: want the form 2 nodes %s(node-a,node-b)", text, CardInsufficientMemory)
	}
	event := Event{Code: Code(code)}
	if !hasScope(event.Code, CardScope) && !refusesNode(event.Code) {
		return Event{}, fmt.Errorf("event %q: %q is not a code that refuses a node", text, code)
	}
	for _, field := range splitList(list) {
		name, err := unescape(field)
		if err != nil {
			return Event{}, fmt.Errorf("event %q: %w", text, err)
		}
		event.Nodes = append(event.Nodes, name)
	}
	event.More = count - len(event.Nodes)
	if event.More < 0 || tail != omitted(event.More) {
		return Event{}, fmt.Errorf("event %q: it counts %d nodes and names %d", text, count, len(event.Nodes))
	}
	return event, nil
}

// NoneAvailable gives the event that closes a refusal: "no available node, 3 nodes do not meet".
func NoneAvailable(nodes int) string {
	return strings.Replace(string(NoAvailableNode), "N", strconv.Itoa(nodes), 1)
}

// ParseNoneAvailable reads the text of [NoneAvailable], and returns its count of nodes.
func ParseNoneAvailable(text string) (int, error) {
	before, after, _ := strings.Cut(string(NoAvailableNode), "N")
	count, opens := strings.CutPrefix(strings.TrimSpace(text), before)
	count, ends := strings.CutSuffix(count, after)
	nodes, ok := parseCount(count)
	if !opens || !ends || !ok {
		return 0, fmt.Errorf("event %q: want the form %s", text, NoAvailableNode)
	}
	return nodes, nil
}

func omitted(nodes int) string {
	if nodes == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", nodes)
}

// longestWithin returns the most items, up to all, whose text has at most limit bytes.
func longestWithin(limit, all int, text func(items int) string) int {
	if len(text(all)) <= limit {
		return all
	}
	kept := 0
	for kept+1 < all && len(text(kept+1)) <= limit {
		kept++
	}
	return kept
}

func splitList(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// escape percent-encodes what would let a name pass for a separator. Kubernetes' names have none of it.
func escape(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b >= 0x7f || strings.IndexByte(`%,:;()"`, b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

func unescape(field string) (string, error) {
	name, err := url.PathUnescape(field)
	if err != nil || name == "" {
		return "", fmt.Errorf("%q is not a node's name", field)
	}
	return name, nil
}
