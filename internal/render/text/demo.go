package text

import (
	"cmp"
	"strings"

	"github.com/accelfit/accelfit/internal/demo"
	"github.com/accelfit/accelfit/internal/render/term"
)

// Demo lists what each pod got, and explains the last.
func Demo(p *term.Printer, r demo.Result, verbose bool) {
	table := term.NewTable("POD", "ASKS FOR", "", "", "GETS")
	for _, turn := range r.Turns {
		gets := term.Red.Of("nothing")
		if len(turn.DeviceIDs) > 0 {
			gets = term.Green.Of(turn.Node.Short() + ": " + strings.Join(turn.DeviceIDs, ", "))
		}
		table.Row(term.Plain.Of(turn.Name), term.Plain.Fmt("%d × %s", turn.Cards, cmp.Or(turn.Model, "any")),
			term.Plain.Fmt("%5d MiB", turn.MemoryMiB), term.Plain.Fmt("%d%% cores", turn.Cores), gets)
	}
	p.Line(term.Bold.Fmt("Placing pods on a made-up cluster of %d nodes", r.Explanation.InputNodes))
	p.Table(table)
	p.Line()
	screen{p, verbose}.result(r.Explanation)
}
