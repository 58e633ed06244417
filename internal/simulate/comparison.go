package simulate

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

// Comparison is several policies' results on one schedule.
type Comparison struct {
	Nodes      int      `json:"nodes"`
	Cards      int      `json:"cards"`
	Arrivals   int      `json:"arrivals"`
	Departures string   `json:"departures"`
	Policies   []Result `json:"policies"`
}

// Print shows what was allocated at 100% and at the end or, where pods leave, the mean and the peak.
func (c Comparison) Print(p *term.Printer, podsLeave bool) {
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
}

// Progress is a bar that is drawn only on a terminal.
type Progress struct {
	terminal     io.Writer
	label        string
	total, shown int
}

// NewProgress starts a bar of total steps.
func NewProgress(w io.Writer, label string, total int) *Progress {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(file) {
		w = io.Discard
	}
	return &Progress{w, label, total, -1}
}

const barWidth = 25

// Show redraws the bar when its percentage changes.
func (p *Progress) Show(done int) {
	if percent := 100 * done / p.total; percent != p.shown {
		p.shown = percent
		fmt.Fprintf(p.terminal, "\r%s [%-*s] %3d%%", p.label, barWidth, strings.Repeat("#", percent*barWidth/100), percent)
	}
}

// Clear wipes the bar.
func (p *Progress) Clear() {
	fmt.Fprintf(p.terminal, "\r%*s\r", len(p.label)+barWidth+len(" [] 100%"), "")
}
