package reason

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Success is the event of a pod that was placed.
type Success struct {
	Node  string
	Unfit int
	Fit   []Scored
	// More counts the fitting nodes that [Success.Shorten] left out.
	More int
}

// Scored is a node that fits, and its score.
type Scored struct {
	Node  string
	Score float64
}

// String gives "find fit node(node-c), 2 nodes not fit, 1 nodes fit(node-c:4.70)".
func (s Success) String() string {
	fit := make([]string, len(s.Fit))
	for i, f := range s.Fit {
		fit[i] = fmt.Sprintf("%s:%.2f", escape(f.Node), f.Score)
	}
	return fmt.Sprintf("find fit node(%s), %d nodes not fit, %d nodes fit(%s)%s",
		escape(s.Node), s.Unfit, len(s.Fit)+s.More, strings.Join(fit, ","), omitted(s.More))
}

// Shorten leaves out the last fitting nodes until the text has at most limit bytes, or lists none.
func (s Success) Shorten(limit int) Success {
	first := func(n int) Success { return Success{s.Node, s.Unfit, s.Fit[:n], s.More + len(s.Fit) - n} }
	return first(longestWithin(limit, len(s.Fit), func(n int) string { return first(n).String() }))
}

var successForm = regexp.MustCompile(`^find fit node\(([^()]*)\), (\d{1,9}) nodes not fit, (\d{1,9}) nodes fit\(([^()]*)\)(.*)$`)

// ParseSuccess reads the text of [Success.String].
func ParseSuccess(text string) (Success, error) {
	parts := successForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Success{}, fmt.Errorf("event %q: want the form find fit node(a), 2 nodes not fit, 1 nodes fit(a:4.70)", text)
	}
	node, err := unescape(parts[1])
	if err != nil {
		return Success{}, fmt.Errorf("event %q: %w", text, err)
	}
	success := Success{Node: node}
	success.Unfit, _ = parseCount(parts[2])
	for _, field := range splitList(parts[4]) {
		name, figure, _ := strings.Cut(field, ":")
		name, err := unescape(name)
		score, ok := parseScore(figure)
		if err != nil || !ok {
			return Success{}, fmt.Errorf("event %q: %q is not a node and its score", text, field)
		}
		success.Fit = append(success.Fit, Scored{name, score})
	}
	count, _ := parseCount(parts[3])
	success.More = count - len(success.Fit)
	if success.More < 0 || parts[5] != omitted(success.More) {
		return Success{}, fmt.Errorf("event %q: it counts %d fitting nodes and names %d", text, count, len(success.Fit))
	}
	return success, nil
}

func parseScore(text string) (float64, bool) {
	score, err := strconv.ParseFloat(text, 64)
	return score, err == nil && !math.IsNaN(score) && !math.IsInf(score, 0)
}
