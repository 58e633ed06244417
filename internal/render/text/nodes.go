package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const (
	barWidth   = 10
	sliceWidth = 7
	mostDrawn  = 8 // nodes drawn card by card; more get a line each
)

// Nodes draws every card, or every node where there are many and verbose is off.
func Nodes(p *term.Printer, r capacity.Result, verbose bool) {
	s := screen{p, verbose}
	s.warnings(r.Warnings, mostWarnings)
	var nodes []capacity.Node
	var bare []string
	for _, n := range r.Nodes {
		if len(n.Cards) > 0 {
			nodes = append(nodes, n)
		} else {
			bare = append(bare, n.Key.Short())
		}
	}
	if len(nodes) > mostDrawn {
		s.summary(r, len(nodes))
	}
	if verbose || len(nodes) <= mostDrawn {
		for _, n := range nodes {
			s.node(&n)
		}
	} else {
		s.overview(nodes)
	}
	if len(nodes) <= mostDrawn && (len(nodes) > 1 || len(r.ByNamespace) > 0) {
		s.summary(r, len(nodes))
	}
	if len(bare) > 0 {
		s.Gap()
		s.Wrap(nil, term.Dim, "No cards registered: "+wording.Some(bare, mostDrawn))
	}
}

// bar never draws a card that is in use as empty, nor one with room as full.
func bar(used, total int64) term.Text {
	if total <= 0 {
		return term.Dim.Of(strings.Repeat(" ", barWidth))
	}
	filled, style := int(min(used*barWidth/total, barWidth)), term.Green
	switch {
	case used >= total:
		style = term.Red
	case used*4 >= total*3:
		style = term.Yellow
	case used > 0:
		filled = max(filled, 1)
	}
	return term.Join(style.Of(strings.Repeat("█", filled)), term.Dim.Of(strings.Repeat("░", barWidth-filled)))
}

func gauge(used, total int64) term.Text {
	return term.Join(bar(used, total), term.Plain.Fmt(" %*d/%d", len(fmt.Sprint(total)), used, total))
}

func (s screen) node(n *capacity.Node) {
	s.Gap()
	s.Line(term.Bold.Of(n.Key.Short()), term.Plain.Of("  "+n.Hardware+"  "), term.Yellow.Of(strings.Join(n.Restrictions, ", ")))
	mixed := slices.ContainsFunc(n.Cards, func(c capacity.Card) bool { return c.Model != n.Cards[0].Model })
	table := term.NewTable("CARD", "MEMORY (MiB)", "CORES", "SLOTS", "HELD BY")
	for _, c := range n.Cards {
		name := fmt.Sprint(c.Index)
		if s.verbose {
			name += " " + c.ID
		}
		if mixed {
			name += " " + c.Model
		}
		table.Row(term.Plain.Of(name), gauge(c.Used.MemoryMiB, c.Capacity.MemoryMiB), gauge(c.Used.Cores, c.Capacity.Cores),
			gauge(c.Used.Slots, c.Capacity.Slots), s.holders(&c))
		if c.Slices > 0 {
			table.Note(term.Join(term.Plain.Of("      "), drawSlices(&c)))
		}
	}
	s.Table(table)
	s.totals(n.ByKind)
}

func (s screen) holders(c *capacity.Card) term.Text {
	var names []string
	for _, h := range c.Holders {
		name := h.Pod.String()
		if s.verbose {
			name += fmt.Sprintf(" (%s, %s)", cmp.Or(h.Profile, fmt.Sprint(h.Holds.MemoryMiB, " MiB")), phrase.Cores(h.Holds.Cores, c.HoldsCoreCount))
		}
		if s.verbose || !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	holders := term.Plain.Of(wording.Some(names, s.limit(2, len(names))))
	if c.State != capacity.Ready {
		return term.Join(term.Red.Of(string(c.State)), term.Plain.Of(" "), holders)
	}
	return holders
}

// drawSlices puts each instance over the memory slices that it covers.
func drawSlices(c *capacity.Card) (drawn term.Text) {
	for _, stretch := range c.Stretches() {
		if stretch.Holder == nil {
			drawn = term.Join(drawn, term.Dim.Of("   ·   "))
			continue
		}
		label, room := stretch.Holder.Profile, stretch.Slices*sliceWidth-len("[]")
		if len(label) > room {
			label, _, _ = strings.Cut(label, ".")
		}
		padded := strings.Repeat(" ", max(room-len(label), 0)/2) + label
		drawn = term.Join(drawn, term.Cyan.Fmt("[%-*.*s]", room, room, padded))
	}
	return drawn
}

func (s screen) totals(byKind []capacity.Totals) {
	for _, t := range byKind {
		lead := "  "
		if len(byKind) > 1 {
			lead += t.Name + ": "
		}
		s.Line(term.Plain.Of(lead), term.Dim.Of("Largest request: "), term.Plain.Of(phrase.Largest(&t)),
			term.Dim.Of("   Idle cards: "), term.Plain.Fmt("%d", t.IdleCards), term.Dim.Of("   Stranded: "), term.Plain.Of(phrase.Stranded(&t)))
	}
}

func (s screen) overview(nodes []capacity.Node) {
	table := term.NewTable("NODE", "CARDS", "MEMORY", "CORES", "SLOTS", "LARGEST REQUEST", "STRANDED")
	for _, n := range nodes {
		t, remarks := &n.Total, n.Restrictions
		if t.UnhealthyCards > 0 {
			remarks = append([]string{wording.Count(t.UnhealthyCards, "unhealthy card")}, remarks...)
		}
		table.Row(term.Plain.Of(n.Key.Short()), term.Dim.Of(n.Hardware),
			bar(t.Used.MemoryMiB, t.Capacity.MemoryMiB), bar(t.Used.Cores, t.Capacity.Cores), bar(t.Used.Slots, t.Capacity.Slots),
			term.Plain.Of(phrase.Largest(t)), term.Plain.Fmt("%d MiB", t.StrandedMiB), term.Yellow.Of(strings.Join(remarks, ", ")))
	}
	table.Note(term.Dim.Of("Name a node, or add -v, for each card."))
	s.Gap()
	s.Table(table)
}
