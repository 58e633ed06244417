package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/render/phrase"
)

// mostScores is how many of the nodes that fit keep a row of their own.
const mostScores = 3

// surveyRow is the nodes with one result, and the cards of the one that is Shown.
type surveyRow struct {
	phrase.Row
	Nodes []allocator.Key
	Shown allocator.Key
	// Chosen is set if the user asked for that node.
	Open, Chosen bool
}

// Survey has the nodes that come nearest first.
func (e explanation) Survey(a *explain.Answer) (rows []surveyRow) {
	fit, unfit, excluded := phrase.Rows(&a.Survey)
	best := min(mostScores, len(fit))
	if !a.Chosen {
		best = 0
	}
	for i := best; a.Chosen && i < len(fit); i++ {
		fit[i].Result = "fits"
	}
	distances := map[string]int{}
	for i, n := range a.Unfit {
		distances[unfit[i].Result] = overview.Distance(n.Tally)
	}
	folded := phrase.Fold(unfit)
	slices.SortStableFunc(folded, func(a, b phrase.Row) int { return cmp.Compare(distances[a.Result], distances[b.Result]) })
	chosen := slices.IndexFunc(unfit, func(r phrase.Row) bool { return r.Key.Short() == e.Form.Get("node") })
	for i, r := range slices.Concat(fit[:best], phrase.Fold(fit[best:]), folded, phrase.Fold(excluded)) {
		row := surveyRow{Row: r, Nodes: slices.Concat([]allocator.Key{r.Key}, r.Others), Shown: r.Key, Open: i == 0 && len(fit) == 0 && chosen < 0}
		if chosen >= 0 && unfit[chosen].Result == r.Result {
			row.Shown, row.Cards, row.Open, row.Chosen = unfit[chosen].Key, unfit[chosen].Cards, true, true
		}
		rows = append(rows, row)
	}
	return rows
}

// usedAndAsked tells by its sign, and not only its tone, whether the sum passes the total.
func usedAndAsked(used, asked, total int64) phrase.Finding {
	if used+asked > total {
		return phrase.Finding{Tone: phrase.Bad, Text: fmt.Sprintf("%d + %d > %d", used, asked, total)}
	}
	return phrase.Finding{Text: fmt.Sprintf("%d + %d ≤ %d", used, asked, total)}
}
