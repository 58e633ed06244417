package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

const (
	mostNodeRows = 6
	mostEvents   = 4
	eventBytes   = 90
)

// nodeRow is one or more nodes with the same result. It is named for the first.
type nodeRow struct {
	explain.Node
	result string
	style  term.Style
	cards  []explain.Card
	// others counts the nodes that were folded into it.
	others int
	// last sends it to the end when rows are folded.
	last bool
}

func (s screen) survey(survey *explain.Survey) {
	if survey.Nodes() == 0 {
		return
	}
	fit, unfit, excluded := nodeRows(survey)
	if !s.verbose && survey.Nodes() > mostNodeRows {
		fit, unfit, excluded = foldFit(fit), fold(unfit), fold(excluded)
	}
	table := term.NewTable("NODE", "CARDS", "RESULT")
	s.addRows(table, fit, mostNodeRows, "")
	s.addRows(table, unfit, mostNodeRows-min(len(fit), mostNodeRows/2), "with other tallies")
	s.addRows(table, excluded, max(mostNodeRows/2, mostNodeRows-len(fit)-len(unfit)), "that Kubernetes refuses")
	s.Line()
	s.Table(table)
}

func nodeRows(survey *explain.Survey) (fit, unfit, excluded []nodeRow) {
	for i, n := range survey.Fit {
		result := fmt.Sprintf("fits, score %.2f", n.Score.Points())
		if i == 0 {
			result += ", chosen"
		}
		fit = append(fit, nodeRow{Node: n.Node, result: result, style: term.Green})
	}
	for _, n := range survey.Unfit {
		unfit = append(unfit, nodeRow{Node: n.Node, result: n.Tally.String(), cards: n.Cards, last: n.Tally.Node == reason.NodeUnregistered})
	}
	for _, n := range survey.Excluded {
		excluded = append(excluded, nodeRow{Node: n.Node, result: n.String(), style: term.Yellow})
	}
	return fit, unfit, excluded
}

// fold joins the rows of equal results, the commonest first.
func fold(rows []nodeRow) (folded []nodeRow) {
	positions := map[string]int{}
	for _, r := range rows {
		at, seen := positions[r.result]
		if !seen {
			positions[r.result] = len(folded)
			folded = append(folded, r)
			continue
		}
		folded[at].others++
		if folded[at].Hardware != r.Hardware {
			folded[at].Hardware = "various"
		}
	}
	weight := func(r nodeRow) int {
		if r.last {
			return -1
		}
		return r.others
	}
	slices.SortStableFunc(folded, func(a, b nodeRow) int { return cmp.Compare(weight(b), weight(a)) })
	return folded
}

// foldFit keeps the best two nodes apart.
func foldFit(rows []nodeRow) []nodeRow {
	const apart = 2
	if len(rows) <= apart+1 {
		return rows
	}
	for i := apart; i < len(rows); i++ {
		rows[i].result = "fit"
	}
	return append(rows[:apart], fold(rows[apart:])...)
}

// addRows adds the first rows, and counts the nodes of the rest.
func (s screen) addRows(table *term.Table, rows []nodeRow, most int, rest string) {
	shown := s.limit(most, len(rows))
	for _, r := range rows[:shown] {
		table.Row(andOthers(r.Key.Short(), r.others), term.Dim.Of(r.Hardware), r.style.Of(r.result))
		for _, line := range checksTable(r.cards).Lines() {
			table.Note(term.Join(indent, line))
		}
	}
	hidden := 0
	for _, r := range rows[shown:] {
		hidden += 1 + r.others
	}
	if hidden > 0 {
		table.Note(term.Dim.Fmt("and %s %s (-v lists all)", wording.Count(hidden, "more node"), rest))
	}
}

// andOthers gives "node-a +3".
func andOthers(name string, others int) term.Text {
	if others == 0 {
		return term.Plain.Of(name)
	}
	return term.Join(term.Plain.Of(name), term.Dim.Fmt(" +%d", others))
}

// checksTable has each card's figures, and every check that it fails.
func checksTable(cards []explain.Card) *term.Table {
	if len(cards) == 0 {
		return term.NewTable()
	}
	table := term.NewTable("CARD", "ID", "MiB USED+ASKED", "CORES", "SLOTS", "FAILS")
	for _, c := range cards {
		table.Row(term.Plain.Fmt("%d", c.Index), term.Dim.Of(c.ID),
			usedAndAsked(c.Used.MemoryMiB, c.Asked.MemoryMiB, c.Capacity.MemoryMiB),
			usedAndAsked(c.Used.Cores, c.Asked.Cores, c.Capacity.Cores),
			usedAndAsked(c.Used.Slots, c.Asked.Slots, c.Capacity.Slots),
			failedChecks(c))
	}
	return table
}

func usedAndAsked(used, asked, total int64) term.Text {
	style := term.Plain
	if used+asked > total {
		style = term.Red
	}
	return style.Fmt("%d+%d/%d", used, asked, total)
}

func failedChecks(c explain.Card) term.Text {
	if len(c.Failed) == 0 {
		return term.Green.Of("nothing, counted as " + string(c.Code))
	}
	codes := make([]string, len(c.Failed))
	for i, code := range c.Failed {
		codes[i] = string(code)
	}
	return term.Plain.Of(strings.Join(codes, ", "))
}

func (s screen) events(survey *explain.Survey) {
	if len(survey.Events) == 0 {
		return
	}
	s.Heading("Events")
	shown := s.limit(mostEvents, len(survey.Events))
	for _, event := range survey.Events[:shown] {
		if !s.verbose {
			event = event.Shorten(eventBytes)
		}
		s.Line(indent, term.Plain.Of(event.String()))
	}
	s.More(len(survey.Events) - shown)
	s.Line(indent, term.Plain.Of(survey.Closing))
}
