package text

import (
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/reason"
)

// ScopeTitles heads each part of the catalogue, here and in docs/reasons.md.
var ScopeTitles = map[reason.Scope]string{
	reason.CardScope:    "Codes that count cards, in the order of the checks",
	reason.NodeScope:    "Codes that refuse a whole node",
	reason.LogScope:     "Codes that open a log line",
	reason.MessageScope: "Messages without a code",
	why.EventScope:      "Causes other than the cards",
}

// Codes gives each code's meaning and remedy, under the title of its scope if titled.
func Codes(p *term.Printer, entries []reason.Entry, titled bool) {
	for i, entry := range entries {
		if titled && (i == 0 || entries[i-1].Scope != entry.Scope) {
			p.Gap()
			p.Line(term.Dim.Of(strings.ToUpper(ScopeTitles[entry.Scope])))
		}
		p.Heading(string(entry.Code))
		p.Wrap(indent, term.Plain, entry.Meaning)
		p.Wrap(term.Cyan.Of("  Fix: "), term.Plain, entry.Remedy)
	}
}
