package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const (
	barWidth     = 10
	sliceWidth   = 7
	mostDetailed = 8 // nodes drawn card by card; more get a line each
	mostWarnings = 3
)

// Print draws every card, or every node where there are many and verbose is off.
func (o Output) Print(p *term.Printer, verbose bool) {
	warnings := len(o.Warnings)
	if !verbose {
		warnings = mostWarnings
	}
	p.List("Warnings", term.Yellow, o.Warnings, warnings)
	var all []Card
	var bare []string
	nodes := slices.DeleteFunc(slices.Clone(o.Nodes), func(n Node) bool {
		if all = append(all, n.Cards...); len(n.Cards) == 0 {
			bare = append(bare, n.Node)
		}
		return len(n.Cards) == 0
	})
	if verbose || len(nodes) <= mostDetailed {
		for _, n := range nodes {
			n.print(p, verbose)
		}
	} else {
		printOverview(p, nodes)
	}
	if len(nodes) > 1 {
		p.Heading("All " + wording.Count(len(nodes), "node"))
		printTotals(p, all)
	}
	if len(bare) > 0 {
		p.Gap()
		p.Wrap(nil, term.Dim, "No cards registered: "+wording.Some(bare, mostDetailed))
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

func (n *Node) print(p *term.Printer, verbose bool) {
	p.Gap()
	p.Line(term.Bold.Of(n.Node), term.Plain.Of("  "+n.summary), term.Yellow.Of(strings.TrimRight("  "+strings.Join(n.Restrictions, ", "), " ")))
	mixed := slices.ContainsFunc(n.Cards, func(c Card) bool { return c.Model != n.Cards[0].Model })
	table := term.NewTable("CARD", "MEMORY (MiB)", "CORES", "SLOTS", "HELD BY")
	for _, c := range n.Cards {
		name := fmt.Sprint(c.Index)
		if verbose {
			name += " " + c.ID
		}
		if mixed {
			name += " " + c.Model
		}
		table.Row(term.Plain.Of(name), gauge(c.Used.MemoryMiB, c.Capacity.MemoryMiB), gauge(c.Used.Cores, c.Capacity.Cores),
			gauge(c.Used.Slots, c.Capacity.Slots), c.holders(verbose))
		if c.slices > 0 {
			table.Note(term.Join(term.Plain.Of("      "), c.drawSlices()))
		}
	}
	p.Table(table)
	printTotals(p, n.Cards)
}

func (c *Card) holders(verbose bool) term.Text {
	var names []string
	for _, h := range c.Holders {
		if verbose {
			h.Pod += fmt.Sprintf(" (%s, %d%%)", cmp.Or(h.Profile, fmt.Sprint(h.Holds.MemoryMiB, " MiB")), h.Holds.Cores)
		}
		if verbose || !slices.Contains(names, h.Pod) {
			names = append(names, h.Pod)
		}
	}
	most := 2
	if verbose {
		most = len(names)
	}
	holders := term.Plain.Of(wording.Some(names, most))
	if c.State != "ready" {
		return term.Join(term.Red.Of(c.State), term.Plain.Of(" "), holders)
	}
	return holders
}

// drawSlices puts each instance over the memory slices that it covers.
func (c *Card) drawSlices() (drawn term.Text) {
	for at := 0; at < c.slices; {
		i := slices.IndexFunc(c.Holders, func(h Holder) bool { return h.Placement.Size > 0 && int(h.Placement.Start) == at })
		if i < 0 {
			drawn, at = term.Join(drawn, term.Dim.Of("   ·   ")), at+1
			continue
		}
		size := int(c.Holders[i].Placement.Size)
		label, room := c.Holders[i].Profile, size*sliceWidth-len("[]")
		if len(label) > room {
			label, _, _ = strings.Cut(label, ".")
		}
		padded := strings.Repeat(" ", max(room-len(label), 0)/2) + label
		drawn, at = term.Join(drawn, term.Cyan.Fmt("[%-*.*s]", room, room, padded)), at+size
	}
	return drawn
}

type totals struct {
	capacity, used, stranded, largest snapshot.Amounts
	freeMiB                           int64
	idle                              int
}

func sum(cards []Card) (t totals) {
	for _, c := range cards {
		t.capacity, t.used, t.stranded = t.capacity.Add(c.Capacity), t.used.Add(c.Used), t.stranded.Add(c.Stranded)
		t.freeMiB += max(c.Capacity.MemoryMiB-c.Used.MemoryMiB, 0)
		if cmp.Or(cmp.Compare(c.Largest.MemoryMiB, t.largest.MemoryMiB), cmp.Compare(c.Largest.Cores, t.largest.Cores)) > 0 {
			t.largest = c.Largest
		}
		if c.Used.Slots == 0 && c.Largest.Slots > 0 {
			t.idle++
		}
	}
	return t
}

func (t *totals) describeLargest() string {
	switch {
	case t.largest.Slots == 0:
		return "none"
	case t.largest.Cores == 0:
		return fmt.Sprintf("%d MiB", t.largest.MemoryMiB)
	default:
		return fmt.Sprintf("%d MiB with %d%% cores", t.largest.MemoryMiB, t.largest.Cores)
	}
}

func (t *totals) describeStranded() string {
	text := fmt.Sprintf("%d of %d free MiB", t.stranded.MemoryMiB, t.freeMiB)
	switch {
	case t.stranded.Cores > 0:
		return fmt.Sprintf("%s, and %d cores", text, t.stranded.Cores)
	case t.stranded.MemoryMiB > 0:
		return text
	default:
		return "none"
	}
}

func printTotals(p *term.Printer, cards []Card) {
	byKind := map[string][]Card{}
	for _, c := range cards {
		byKind[c.Kind] = append(byKind[c.Kind], c)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		t, lead := sum(byKind[kind]), "  "
		if len(byKind) > 1 {
			lead += kind + ": "
		}
		p.Line(term.Plain.Of(lead), term.Dim.Of("Largest request: "), term.Plain.Of(t.describeLargest()),
			term.Dim.Of("   Idle cards: "), term.Plain.Fmt("%d", t.idle), term.Dim.Of("   Stranded: "), term.Plain.Of(t.describeStranded()))
	}
}

func printOverview(p *term.Printer, nodes []Node) {
	table := term.NewTable("NODE", "CARDS", "MEMORY", "CORES", "SLOTS", "LARGEST REQUEST", "STRANDED")
	for _, n := range nodes {
		t := sum(n.Cards)
		table.Row(term.Plain.Of(n.Node), term.Dim.Of(n.summary), bar(t.used.MemoryMiB, t.capacity.MemoryMiB), bar(t.used.Cores, t.capacity.Cores),
			bar(t.used.Slots, t.capacity.Slots), term.Plain.Of(t.describeLargest()), term.Plain.Fmt("%d MiB", t.stranded.MemoryMiB),
			term.Yellow.Of(strings.Join(n.Restrictions, ", ")))
	}
	table.Note(term.Dim.Of("Name a node, or add -v, for each card."))
	p.Gap()
	p.Table(table)
}
