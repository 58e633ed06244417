package text

import (
	"fmt"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const mostAdvice = 5

// Explain tells the answers that were examined in full, and lists the others.
func Explain(p *term.Printer, r explain.Result, verbose bool) {
	s := screen{p, verbose}
	s.result(r)
	s.Line()
	s.Line(term.Dim.Of(phrase.DeviceConfig(r.DeviceConfig)))
}

func (s screen) result(r explain.Result) {
	// They come first, so that the output ends with what to do.
	if len(r.Warnings) > 0 {
		s.warnings(r.Warnings, mostWarnings)
		s.Line()
	}
	if len(r.Answers) == 0 {
		s.Line(term.Plain.Of(phrase.NothingWaits(&r)))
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

func (s screen) answer(a *explain.Answer) {
	s.Line(term.Bold.Of(phrase.Title(a)), term.Plain.Of(" "), styled(phrase.Headline(a)))
	if a.Err != nil {
		s.Wrap(indent, term.Plain, a.Err.Error())
	}
	for _, line := range append([]string{phrase.PodGroup(a), phrase.Replicas(a)}, a.Asks...) {
		if line != "" {
			s.Wrap(indent, term.Plain, line)
		}
	}
	s.grants(&a.Details)
	s.survey(&a.Survey)
	s.events(&a.Survey)
	if a.Outcome == explain.Fits && a.Replicas.Wanted <= 1 && a.PodGroup == nil {
		s.Line()
		s.Line(indent, term.Plain.Of(phrase.Copies(a.MoreCopies)))
	}
	s.notes(a)
	s.preemption(a.Preemption)
	s.advice(&a.Details)
	s.List("What to do", term.Yellow, phrase.Remedies(a), len(a.Holds))
}

func (s screen) grants(d *explain.Details) {
	if len(d.Grants) == 0 {
		return
	}
	table := term.NewTable("CONTAINER", "CARD", "MEMORY", "CORES")
	for _, g := range d.Grants {
		table.Row(term.Plain.Of(g.Container), term.Plain.Of(g.DeviceID),
			term.Plain.Fmt("%d MiB", g.Resources.MemoryMiB), term.Plain.Of(phrase.Cores(g.Resources.Cores, d.CountsCores[g.Kind])), term.Plain.Of(phrase.Cut(d, g)))
	}
	s.Line()
	s.Table(table)
}

func (s screen) notes(a *explain.Answer) {
	var notes []string
	for _, note := range a.Notes {
		notes = append(notes, note.Text)
	}
	s.List(phrase.NotesHeading(a), term.Yellow, notes, len(notes))
}

func (s screen) preemption(p *explain.Preemption) {
	if p == nil {
		return
	}
	s.Heading("Whom it would preempt")
	s.Wrap(indent, term.Plain, phrase.Preemption(p))
	if len(p.Victims) == 0 {
		return
	}
	table, shown := term.NewTable("POD", "NODE", "PRIORITY"), s.limit(mostAdvice, len(p.Victims))
	for _, v := range p.Victims[:shown] {
		table.Row(term.Plain.Of(v.Key.String()), term.Plain.Of(v.Node), term.Plain.Fmt("%d", v.Priority))
	}
	s.Table(table)
	s.More(len(p.Victims) - shown)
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
		s.Wrap(indent, term.Plain, phrase.NoAdvice)
	}
}

// otherAnswers counts their pods, and gives a line to those that were surveyed.
func (s screen) otherAnswers(answers []explain.Answer) {
	outcomes, table := map[explain.Outcome]int{}, term.NewTable()
	for i := range answers {
		a := &answers[i]
		outcomes[a.Outcome] += len(a.Pods)
		if a.Depth != explain.Decided {
			table.Row(term.Plain.Of(phrase.Title(a)), styled(phrase.Cause(a)))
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
