package text

import (
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/simulate"
	"github.com/accelfit/accelfit/internal/wording"
)

// Simulation shows what was allocated at 100% and at the end or, where pods leave, the mean and the peak.
func Simulation(p *term.Printer, c simulate.Comparison, podsLeave, plotted bool) {
	p.Line(term.Plain.Fmt("%s with %s; %s, asking for %.0f%% of the cards in all",
		wording.Count(c.Nodes, "node"), wording.Count(c.Cards, "card"), wording.Count(c.Arrivals, "pod"), c.Policies[0].Asked))
	p.Line()
	table := term.NewTable("POLICY", "ALLOCATED AT 100%", "AT THE END", "PLACED", "REFUSED")
	if podsLeave {
		table = term.NewTable("POLICY", "MEAN ALLOCATED", "PEAK", "PLACED", "REFUSED")
	}
	for _, r := range c.Policies {
		first, second := r.AtFull, r.AtEnd
		if podsLeave {
			first, second = &r.Mean, r.Peak
		}
		figure := term.Dim.Of("not reached")
		if first != nil {
			figure = term.Plain.Fmt("%.2f%%", *first)
		}
		table.Row(term.Bold.Of(string(r.Policy)), figure, term.Plain.Fmt("%.2f%%", second), term.Plain.Fmt("%d", r.Placed), term.Plain.Fmt("%d", r.Refused))
	}
	p.Table(table)
	if !plotted {
		p.Line()
		p.Line(term.Dim.Of("Add --plot FILE.svg to draw it."))
	}
}
