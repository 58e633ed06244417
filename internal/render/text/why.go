package text

import (
	"cmp"
	"regexp"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

const (
	mostStories   = 5
	mostStoryRows = 8
)

// podName keeps whatever a shell would act on out of a command that is to be copied.
var podName = regexp.MustCompile(`^\w[\w./-]*$`)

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
		s.Line(term.Dim.Of("For the figures, and the changes that would make it fit: "), term.Plain.Of("accelfit explain "+podName.FindString(first.Pod)))
	}
}

func (s screen) story(pod *why.Pod, explained map[reason.Code]bool) {
	s.Gap()
	s.Line(term.Bold.Of(cmp.Or(pod.Pod, "The pod")), term.Plain.Of(" "), styled(phrase.Story(pod)))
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
	rows := phrase.Refusals(pod, !s.verbose && len(pod.Unfit) > mostStoryRows)
	if len(rows) == 0 {
		return
	}
	table, shown := term.NewTable("NODE", "REASON"), s.limit(mostStoryRows, len(rows))
	for _, row := range rows[:shown] {
		nodes := andOthers(row.Nodes, row.Others)
		if !row.Named {
			nodes = term.Dim.Of(row.Nodes)
		}
		table.Row(nodes, term.Plain.Of(row.Reason))
	}
	s.Line()
	s.Table(table)
	s.More(len(rows) - shown)
}
