package text

import (
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const mostAdvice = 5

// Explain tells the answers that were examined in full, and lists the others.
func Explain(p *term.Printer, r explain.Result, verbose bool) {
	s := screen{p, verbose}
	s.result(r)
	s.Line()
	if r.DeviceConfig == "" {
		s.Line(term.Dim.Of("The default device configuration is assumed: no ConfigMap or --device-config-file gave another."))
	} else {
		s.Line(term.Dim.Of("The device configuration is from " + r.DeviceConfig + "."))
	}
}

func (s screen) result(r explain.Result) {
	// They come first, so that the output ends with what to do.
	if len(r.Warnings) > 0 {
		s.warnings(r.Warnings, mostWarnings)
		s.Line()
	}
	if len(r.Answers) == 0 {
		s.Line(term.Plain.Fmt("No pod is waiting for cards, among %s on %s.", wording.Count(r.InputPods, "pod"), wording.Count(r.InputNodes, "node")))
	}
	for i := range r.Answers {
		if r.Answers[i].Depth != explain.Examined {
			s.otherAnswers(r.Answers[i:])
			break
		}
		if i > 0 {
			s.Line()
		}
		s.answer(&r.Answers[i])
	}
}

func title(a *explain.Answer) string {
	title := a.Pods[0].Key.String()
	if kind := a.Pods[0].Kind; kind != "Pod" {
		title = strings.ToLower(kind) + " " + title
	}
	if len(a.Pods) > 1 {
		title += fmt.Sprintf(" (and %d like it)", len(a.Pods)-1)
	}
	return title
}

func headline(a *explain.Answer) term.Text {
	switch {
	case a.Outcome == explain.Malformed:
		return term.Red.Of("is malformed")
	case a.Outcome == explain.Placed:
		return term.Green.Of("is already placed on " + a.Node.Short())
	case a.Outcome == explain.Fits:
		return term.Green.Of("fits on " + a.Fit[0].Key.Short())
	case a.Outcome == explain.Held:
		return term.Yellow.Of("is held back, though its cards fit: " + a.Holds[0].Clause)
	case a.Outcome == explain.Unjudged:
		return term.Yellow.Of("is not judged: " + a.Holds[0].Clause)
	case a.Outcome == explain.Undecided:
		return term.Yellow.Of("found no place before the search stopped")
	case len(a.Holds) > 0:
		return term.Red.Of(describeLack(a) + ", and " + a.Holds[0].Clause)
	default:
		return term.Red.Of(describeLack(a))
	}
}

func describeLack(a *explain.Answer) string {
	switch r := a.Replicas; {
	case r.Room > 0:
		return fmt.Sprintf("has room for only %d of its %d pods", r.Room, r.Wanted)
	case a.Nodes() == 0:
		return "has no node to go to"
	case a.Nodes() == 1:
		return "does not fit"
	default:
		return fmt.Sprintf("fits on none of %d nodes", a.Nodes())
	}
}

func (s screen) answer(a *explain.Answer) {
	s.Line(term.Bold.Of(title(a)), term.Plain.Of(" "), headline(a))
	if a.Err != nil {
		s.Wrap(indent, term.Plain, a.Err.Error())
	}
	s.replicas(a)
	for _, clause := range a.Asks {
		s.Wrap(indent, term.Plain, clause)
	}
	s.grants(&a.Details)
	s.survey(&a.Survey)
	s.events(&a.Survey)
	if a.Outcome == explain.Fits && a.Replicas.Wanted <= 1 {
		s.Line()
		s.Line(indent, term.Plain.Of(describeCopies(a.MoreCopies)))
	}
	s.notes(a)
	s.advice(&a.Details)
	s.holds(a)
}

// replicas counts a workload's pods, and says which of them the lines below are about.
func (s screen) replicas(a *explain.Answer) {
	r := a.Replicas
	if r.Wanted <= 1 || a.Outcome == explain.Unjudged || len(a.Asks)+len(a.Grants) == 0 {
		return
	}
	var parts []string
	for _, part := range r.Parts {
		parts = append(parts, fmt.Sprintf("%s %d of %d", part.Name, part.Room, part.Wanted))
	}
	line := fmt.Sprintf("All %d of its pods have a place", r.Wanted)
	which := "One of them:"
	if r.Room < r.Wanted {
		line, which = fmt.Sprintf("%d of its %d pods have a place", r.Room, r.Wanted), "The next:"
	}
	if len(parts) > 0 {
		line += " (" + strings.Join(parts, ", ") + ")"
	}
	s.Wrap(indent, term.Plain, line+". "+which)
}

func (s screen) grants(d *explain.Details) {
	if len(d.Grants) == 0 {
		return
	}
	table := term.NewTable("CONTAINER", "CARD", "MEMORY", "CORES")
	for _, g := range d.Grants {
		cut := g.Profile
		if g.Placement.Size > 0 && cut != "" && len(d.Annotations) > 0 { // a format that is only read has no slices
			cut += fmt.Sprint(" at slice ", g.Placement.Start)
		}
		table.Row(term.Plain.Of(g.Container), term.Plain.Of(g.DeviceID),
			term.Plain.Fmt("%d MiB", g.Resources.MemoryMiB), term.Plain.Of(describeCores(g.Resources.Cores, d.CountsCores[g.Kind])), term.Plain.Of(cut))
	}
	s.Line()
	s.Table(table)
}

func describeCopies(more int) string {
	switch more {
	case 0:
		return "No further copy would fit."
	case 1:
		return "1 more copy would fit."
	case explain.MaxCopies:
		return fmt.Sprintf("At least %d more copies would fit.", more)
	default:
		return fmt.Sprintf("%d more copies would fit.", more)
	}
}

// holds ends the answer with what to do, and leaves out the clause that the headline has told.
func (s screen) holds(a *explain.Answer) {
	items := make([]string, len(a.Holds))
	for i, hold := range a.Holds {
		items[i] = hold.String()
		if i == 0 && a.Outcome != explain.Undecided {
			items[i] = hold.Remedy
		}
	}
	s.List("What to do", term.Yellow, items, len(items))
}

func (s screen) notes(a *explain.Answer) {
	heading := "Notes"
	if a.Outcome == explain.Fits && a.Pods[0].State == explain.Pending {
		heading = "Why it may be Pending all the same"
	}
	var notes []string
	for _, note := range a.Notes {
		notes = append(notes, note.Text)
	}
	s.List(heading, term.Yellow, notes, len(notes))
}

func (s screen) advice(d *explain.Details) {
	if d.Summary == "" {
		return
	}
	s.Heading("What would make it fit")
	s.Wrap(indent, term.Dim, wording.Sentence(d.Summary))
	shown := s.limit(mostAdvice, len(d.Advice))
	for i, a := range d.Advice[:shown] {
		s.Wrap(term.Cyan.Fmt("%3d. ", i+1), term.Plain, wording.Sentence(a.Text))
	}
	s.More(len(d.Advice) - shown)
	if shown == 0 {
		s.Wrap(indent, term.Plain, "No smaller request, eviction or change to a card was found that would do it.")
	}
}

// otherAnswers counts their pods, and gives a line to those that were surveyed.
func (s screen) otherAnswers(answers []explain.Answer) {
	outcomes, table := map[explain.Outcome]int{}, term.NewTable()
	for i := range answers {
		a := &answers[i]
		outcomes[a.Outcome] += len(a.Pods)
		if a.Depth != explain.Decided {
			table.Row(term.Plain.Of(title(a)), oneLine(a))
		}
	}
	table.Note(term.Dim.Of("Name a pod for its details and advice. -v or -o json tells all of them."))
	heading := fmt.Sprintf("Other waiting pods: %d fit, %d do not", outcomes[explain.Fits]+outcomes[explain.Placed], outcomes[explain.Unfit]+outcomes[explain.Undecided])
	for _, other := range []struct {
		outcome explain.Outcome
		words   string
	}{{explain.Held, "held back"}, {explain.Unjudged, "not judged"}, {explain.Malformed, "malformed"}} {
		if outcomes[other.outcome] > 0 {
			heading += fmt.Sprintf(", %d %s", outcomes[other.outcome], other.words)
		}
	}
	s.Heading(heading)
	s.Table(table)
}

func oneLine(a *explain.Answer) term.Text {
	switch {
	case a.Err != nil:
		return term.Red.Of(a.Err.Error())
	case len(a.Holds) > 0 || a.Replicas.Room > 0:
		return headline(a)
	case len(a.Events) > 0:
		return term.Red.Fmt("%s on %s", a.Events[0].Code, wording.Count(len(a.Events[0].Nodes), "node"))
	case len(a.Fit) == 0 && len(a.Excluded) > 0:
		return term.Red.Of(a.Excluded[0].String())
	default:
		return headline(a)
	}
}
