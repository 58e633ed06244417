package text

import (
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const (
	mostNodeRows = 6
	mostEvents   = 4
	eventBytes   = 90
)

func (s screen) survey(survey *explain.Survey) {
	if survey.Nodes() == 0 {
		return
	}
	fit, unfit, excluded := phrase.Rows(survey)
	if !s.verbose && survey.Nodes() > mostNodeRows {
		fit, unfit, excluded = foldFit(fit, survey.Chosen), phrase.Fold(unfit), phrase.Fold(excluded)
	}
	table := term.NewTable("NODE", "CARDS", "RESULT")
	s.addRows(table, fit, mostNodeRows, "")
	s.addRows(table, unfit, mostNodeRows-min(len(fit), mostNodeRows/2), "with other tallies")
	s.addRows(table, excluded, max(mostNodeRows/2, mostNodeRows-len(fit)-len(unfit)), "that Kubernetes refuses")
	s.Line()
	s.Table(table)
}

// foldFit keeps the best two nodes apart, if one is chosen.
func foldFit(rows []phrase.Row, chosen bool) []phrase.Row {
	const apart = 2
	if !chosen {
		return phrase.Fold(rows)
	}
	if len(rows) <= apart+1 {
		return rows
	}
	for i := apart; i < len(rows); i++ {
		rows[i].Result = "fit"
	}
	return append(rows[:apart], phrase.Fold(rows[apart:])...)
}

// addRows adds the first rows, and counts the nodes of the rest.
func (s screen) addRows(table *term.Table, rows []phrase.Row, most int, rest string) {
	shown := s.limit(most, len(rows))
	for _, r := range rows[:shown] {
		table.Row(andOthers(r.Key.Short(), len(r.Others)), term.Dim.Of(r.Hardware), styles[r.Tone].Of(r.Result))
		for _, line := range checksTable(r.Cards).Lines() {
			table.Note(term.Join(indent, line))
		}
	}
	hidden := 0
	for _, r := range rows[shown:] {
		hidden += 1 + len(r.Others)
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
			styled(phrase.FailedChecks(c)))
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
