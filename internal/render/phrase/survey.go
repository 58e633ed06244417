package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/reason"
)

// Row is one or more nodes with the same result. It is named for the first.
type Row struct {
	explain.Node
	Result string
	Tone   Tone
	Cards  []explain.Card
	// Others are the nodes that were folded into it.
	Others []allocator.Key
	// last sends it to the end when rows are folded.
	last bool
}

// Rows has one for each node of a survey.
func Rows(survey *explain.Survey) (fit, unfit, excluded []Row) {
	for i, n := range survey.Fit {
		result := fmt.Sprintf("fits, score %.2f", n.Score.Points())
		if !survey.Chosen {
			result = "has room"
		} else if i == 0 {
			result += ", chosen"
		}
		fit = append(fit, Row{Node: n.Node, Result: result, Tone: Good})
	}
	for _, n := range survey.Unfit {
		unfit = append(unfit, Row{Node: n.Node, Result: n.Tally.String(), Cards: n.Cards, last: n.Tally.Node == reason.NodeUnregistered})
	}
	for _, n := range survey.Excluded {
		excluded = append(excluded, Row{Node: n.Node, Result: n.String(), Tone: Doubtful})
	}
	return fit, unfit, excluded
}

// Fold joins the rows of equal results, the commonest first.
func Fold(rows []Row) (folded []Row) {
	positions := map[string]int{}
	for _, r := range rows {
		at, seen := positions[r.Result]
		if !seen {
			positions[r.Result] = len(folded)
			folded = append(folded, r)
			continue
		}
		folded[at].Others = append(folded[at].Others, r.Key)
		if folded[at].Hardware != r.Hardware {
			folded[at].Hardware = "various"
		}
	}
	weight := func(r Row) int {
		if r.last {
			return -1
		}
		return len(r.Others)
	}
	slices.SortStableFunc(folded, func(a, b Row) int { return cmp.Compare(weight(b), weight(a)) })
	return folded
}

// FailedChecks lists every check that a card fails.
func FailedChecks(c explain.Card) Finding {
	if len(c.Failed) == 0 {
		return Good.of("nothing, counted as " + string(c.Code))
	}
	codes := make([]string, len(c.Failed))
	for i, code := range c.Failed {
		codes[i] = string(code)
	}
	return Neutral.of(strings.Join(codes, ", "))
}
