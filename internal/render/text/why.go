package text

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

const (
	mostStories   = 5
	mostStoryRows = 8
)

// Why tells each pod that has a problem, and names those that were placed.
// A code is explained once, and verbose also tells the pods that were placed.
func Why(p *term.Printer, r why.Result, verbose bool) {
	s := screen{p, verbose}
	s.warnings(r.Warnings, mostStoryRows)
	var told []why.Pod
	var placed []string
	for _, pod := range r.Pods {
		if pod.Outcome == why.Placed && !verbose && len(r.Pods) > 1 {
			placed = append(placed, pod.Pod+" on "+pod.Node)
		} else {
			told = append(told, pod)
		}
	}
	shown, explained := s.limit(mostStories, len(told)), map[reason.Code]bool{}
	for _, pod := range told[:shown] {
		s.story(&pod, explained)
	}
	if shown < len(told) {
		s.Gap()
		s.More(len(told) - shown)
	}
	if len(placed) > 0 {
		s.Gap()
		s.Wrap(term.Green.Of("Placed: "), term.Plain, wording.Some(placed, mostStoryRows))
	}
	if first := r.Pods[0]; first.Outcome.Pending() {
		s.Gap()
		s.Line(term.Dim.Of("For the figures, and the changes that would make it fit: "), term.Plain.Of("accelfit explain "+first.Pod))
	}
}

func storyHeadline(pod *why.Pod) term.Text {
	switch {
	case pod.Outcome == why.Refused && pod.By != "" && pod.Offered > 1:
		return term.Red.Fmt("was refused by %s on all %d nodes", pod.By, pod.Offered)
	case pod.Outcome == why.Refused && pod.By != "":
		return term.Red.Of("was refused by " + pod.By)
	case pod.Outcome == why.Refused && pod.Offered > 1:
		return term.Red.Fmt("was refused by all %d nodes", pod.Offered)
	case pod.Outcome == why.Refused:
		return term.Red.Of("was refused")
	case pod.Outcome == why.NotBound:
		return term.Red.Of("fits, but could not be bound to " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == why.NotStarted:
		return term.Red.Of("was placed, but could not start on " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == why.NotCreated:
		return term.Red.Of("was refused at admission")
	case pod.Outcome == why.Held:
		return term.Yellow.Of("is held back by " + cmp.Or(pod.By, "its queue or its own suspension"))
	case pod.Outcome == why.Chosen:
		return term.Green.Of("fits on " + cmp.Or(pod.Node, "a node"))
	case pod.Outcome == why.Placed:
		return term.Green.Of("was placed on " + pod.Node)
	default:
		return term.Yellow.Of("has no verdict from a scheduler in this text")
	}
}

func (s screen) story(pod *why.Pod, explained map[reason.Code]bool) {
	s.Gap()
	s.Line(term.Bold.Of(cmp.Or(pod.Pod, "The pod")), term.Plain.Of(" "), storyHeadline(pod))
	s.refusals(pod)
	for _, r := range pod.Reasons {
		if explained[r.Code] {
			r.Meaning, r.Remedy = "", ""
		}
		explained[r.Code] = true
		s.reason(r)
	}
	s.List(pod.Checklist.Because+" Check:", term.Yellow, pod.Checklist.Checks, len(pod.Checklist.Checks))
}

// reason draws the parts that it has, or nothing.
func (s screen) reason(r why.Reason) {
	if r.Meaning == "" && r.Detail == "" {
		return
	}
	title := term.Bold.Of(string(r.Code))
	if len(r.Nodes) > 0 {
		title = term.Join(title, term.Dim.Of(" on "+wording.Some(r.Nodes, 3)))
	}
	s.Line()
	s.Line(indent, title)
	for _, prose := range []string{r.Meaning, r.Detail} {
		if prose != "" {
			s.Wrap(term.Join(indent, indent), term.Plain, prose)
		}
	}
	if r.Remedy != "" {
		s.Wrap(term.Cyan.Of("    Fix: "), term.Plain, r.Remedy)
	}
}

func (s screen) refusals(pod *why.Pod) {
	rows := s.namedRefusals(pod.Unfit)
	for _, g := range pod.Groups {
		count := "not named"
		if g.Nodes > 0 {
			count = wording.Count(g.Nodes, "node")
		}
		rows = append(rows, []term.Text{term.Dim.Of(count), term.Plain.Of(g.Reason)})
	}
	if len(rows) == 0 {
		return
	}
	table, shown := term.NewTable("NODE", "REASON"), s.limit(mostStoryRows, len(rows))
	for _, row := range rows[:shown] {
		table.Row(row...)
	}
	s.Line()
	s.Table(table)
	s.More(len(rows) - shown)
}

// namedRefusals has a row for each node, or for each reason where the nodes are many.
func (s screen) namedRefusals(reasons map[string]string) (rows [][]term.Text) {
	nodes, alike := slices.Sorted(maps.Keys(reasons)), map[string][]string{}
	for _, node := range nodes {
		alike[reasons[node]] = append(alike[reasons[node]], node)
	}
	for _, node := range nodes {
		row := []string{node}
		if !s.verbose && len(nodes) > mostStoryRows {
			row = alike[reasons[node]]
		}
		if row[0] == node {
			rows = append(rows, []term.Text{andOthers(node, len(row)-1), term.Plain.Of(cmp.Or(reasons[node], "no reason given"))})
		}
	}
	return rows
}
