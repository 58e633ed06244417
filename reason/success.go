package reason

import (
	"errors"
	"fmt"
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
	first := func(n int) Success { return Success{s.Node, s.Unfit, s.Fit[:n:n], s.More + len(s.Fit) - n} }
	return first(longestWithin(limit, len(s.Fit), func(n int) string { return first(n).String() }))
}

// ParseSuccess reads the text of [Success.String], whose scores have two decimals.
func ParseSuccess(text string) (Success, error) { return parse("event", text, parseSuccess) }

func parseSuccess(text string) (success Success, err error) {
	rest, opens := strings.CutPrefix(text, "find fit node(")
	node, rest, _ := strings.Cut(rest, "), ")
	unfit, rest, _ := strings.Cut(rest, " nodes not fit, ")
	fit, list, lists := strings.Cut(rest, " nodes fit(")
	unfitCount, unfitOK := parseCount(unfit)
	fitCount, fitOK := parseCount(fit)
	if !opens || !lists || !unfitOK || !fitOK {
		return success, errors.New("want the form find fit node(a), 2 nodes not fit, 1 nodes fit(a:4.70)")
	}
	if success.Node, err = unescape(node); err != nil {
		return success, err
	}
	success.Unfit = unfitCount
	success.Fit, success.More, err = parseList(list, fitCount, parseScored)
	return success, err
}

func parseScored(field string) (Scored, error) {
	name, figure, _ := strings.Cut(field, ":")
	name, err := unescape(name)
	score, ok := parseScore(figure)
	if err != nil || !ok {
		return Scored{}, fmt.Errorf("%.80q is not a node and its score", field)
	}
	return Scored{name, score}, nil
}
