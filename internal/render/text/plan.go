package text

import (
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
	"github.com/accelfit/accelfit/internal/render/term"
)

const mostPlanned = 20 // stuck pods, pods that start, and notes

// Plan draws every move and command, since a part of them would be another plan.
func Plan(p *term.Printer, r plan.Result, verbose bool) {
	s, style := screen{p, verbose}, term.Red
	if r.Met {
		style = term.Green
	}
	s.Wrap(nil, style, r.Headline)
	if len(r.Moves) > 0 {
		table := term.NewTable("STEP", "POD", "FROM", "TO")
		for _, m := range r.Moves {
			table.Row(term.Dim.Fmt("%d", m.Step), term.Plain.Of(m.Pod.String()), term.Plain.Of(m.From.Short()), term.Plain.Of(m.To.Short()))
		}
		s.Heading("Moves")
		s.Table(table)
	}
	var stuck, starts []string
	for _, pod := range r.Stuck {
		name := pod.Pod.String()
		if pod.Node.Name != "" {
			name += " on " + pod.Node.Short()
		}
		stuck = append(stuck, name+": "+pod.Why)
	}
	for _, pod := range r.Starts {
		starts = append(starts, pod.Pod.String()+" on "+pod.Node.Short())
	}
	s.List("Stuck", term.Plain, stuck, s.limit(mostPlanned, len(stuck)))
	s.List("Waiting pods that start", term.Plain, starts, s.limit(mostPlanned, len(starts)))
	if len(r.Commands) > 0 {
		s.Heading("Commands, in this order")
	}
	for _, line := range r.Commands {
		s.Line(indent, term.Plain.Of(line))
	}
	s.List("Notes", term.Dim, r.Notes, s.limit(mostPlanned, len(r.Notes)))
	s.warnings(r.Warnings, mostWarnings)
}
