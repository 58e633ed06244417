package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// row is one or more nodes with the same result.
type row struct {
	nodes  []allocator.Key
	result string
	style  term.Style
}

func (e *Explanation) printNodes(p *term.Printer, d *details) {
	fit, cards, kubernetes := e.rows(d)
	if len(fit)+len(cards)+len(kubernetes) == 0 {
		return
	}
	if !e.Verbose && len(fit)+len(cards)+len(kubernetes) > mostRows {
		fit, cards, kubernetes = foldFit(fit), fold(cards), fold(kubernetes)
	}
	table := term.NewTable("NODE", "CARDS", "RESULT")
	add := func(rows []row, most int, rest string) {
		shown, hidden := e.limit(most, len(rows)), 0
		for _, r := range rows[:shown] {
			table.Row(e.cells(r)...)
			if e.Verbose {
				for _, line := range cardTable(d.report.Cards(r.nodes[0])).Lines() {
					table.Note(term.Join(indent, line))
				}
			}
		}
		for _, r := range rows[shown:] {
			hidden += len(r.nodes)
		}
		if hidden > 0 {
			table.Note(term.Dim.Fmt("and %s %s (-v lists all)", wording.Count(hidden, "more node"), rest))
		}
	}
	add(fit, mostRows, "")
	add(cards, mostRows-min(len(fit), mostRows/2), "with other tallies")
	add(kubernetes, max(mostRows/2, mostRows-len(fit)-len(cards)), "that Kubernetes refuses")
	p.Line()
	p.Table(table)
}

func (e *Explanation) rows(d *details) (fit, cards, kubernetes []row) {
	for i, r := range d.fit {
		result := fmt.Sprintf("fits, score %.2f", r.Score.Points())
		if i == 0 {
			result += ", chosen"
		}
		fit = append(fit, row{[]allocator.Key{r.Node}, result, term.Green})
	}
	for _, r := range d.unfit {
		if isHost(r.Tally) {
			kubernetes = append(kubernetes, row{[]allocator.Key{r.Node}, byKubernetes + r.Tally.String(), term.Yellow})
		} else {
			cards = append(cards, row{[]allocator.Key{r.Node}, r.Tally.String(), term.Plain})
		}
	}
	for _, r := range d.scope.refused {
		kubernetes = append(kubernetes, row{[]allocator.Key{r.node}, r.text, term.Yellow})
	}
	return fit, cards, kubernetes
}

// fold joins the rows of equal results, the commonest first. Nodes without cards come last, however many they are.
func fold(rows []row) (folded []row) {
	positions := map[string]int{}
	for _, r := range rows {
		if at, ok := positions[r.result]; ok {
			folded[at].nodes = append(folded[at].nodes, r.nodes...)
		} else {
			positions[r.result], folded = len(folded), append(folded, r)
		}
	}
	weight := func(r row) int {
		if r.result == string(reason.NodeUnregistered) {
			return 0
		}
		return len(r.nodes)
	}
	slices.SortStableFunc(folded, func(a, b row) int { return cmp.Compare(weight(b), weight(a)) })
	return folded
}

// foldFit keeps the best two nodes apart.
func foldFit(rows []row) []row {
	const apart = 2
	if len(rows) <= apart+1 {
		return rows
	}
	for i := range rows[apart:] {
		rows[apart+i].result = "fit"
	}
	return append(rows[:apart], fold(rows[apart:])...)
}

func (e *Explanation) cells(r row) []term.Text {
	name, cards := term.Plain.Of(r.nodes[0].Short()), ""
	for i, key := range r.nodes {
		use, _ := e.Engine.Node(key)
		if own := snapshot.DescribeCards(use.Devices); i == 0 {
			cards = own
		} else if own != cards {
			cards = "various"
			break
		}
	}
	if len(r.nodes) > 1 {
		name = term.Join(name, term.Dim.Fmt(" +%d", len(r.nodes)-1))
	}
	return []term.Text{name, term.Dim.Of(cards), r.style.Of(r.result)}
}

func cardTable(cards []allocator.CardResult) *term.Table {
	if len(cards) == 0 {
		return term.NewTable()
	}
	table := term.NewTable("CARD", "ID", "MiB USED+ASKED", "CORES", "SLOTS", "FAILS")
	for _, c := range cards {
		amount := func(used, asked, total int64) term.Text {
			if used+asked > total {
				return term.Red.Fmt("%d+%d/%d", used, asked, total)
			}
			return term.Plain.Fmt("%d+%d/%d", used, asked, total)
		}
		fails := term.Green.Of("nothing, counted as " + string(c.Code))
		if len(c.Failed) > 0 {
			codes := make([]string, len(c.Failed))
			for i, code := range c.Failed {
				codes[i] = string(code)
			}
			fails = term.Plain.Of(strings.Join(codes, ", "))
		}
		table.Row(term.Plain.Fmt("%d", c.Index), term.Dim.Of(c.ID), amount(c.Used.MemoryMiB, c.Asked.MemoryMiB, c.Capacity.MemoryMiB),
			amount(c.Used.Cores, c.Asked.Cores, c.Capacity.Cores), amount(c.Used.Slots, c.Asked.Slots, c.Capacity.Slots), fails)
	}
	return table
}
