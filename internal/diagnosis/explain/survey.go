package explain

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// survey asks every node, and returns what the pod would be given.
func (q *inquiry) survey() (allocator.Allocation, error) {
	if q.seats == nil {
		q.scope = q.scopeOf(q.candidate, q.options.Node)
	} else { // its PodGroup leaves it no choice
		q.scope = &scope{planOptions: []allocator.PlanOption{allocator.OnlyNodes(q.seats[0].Node)}}
	}
	report, err := q.Engine.Explain(q.request, q.scope.planOptions...)
	if err != nil {
		return allocator.Allocation{}, err
	}
	a := &q.answer
	q.conclude(outcomeOf(report)) // it may change: a search that is held to fewer nodes has other steps to spend
	a.Chosen, a.Closing = a.Outcome == Fits, report.Summary()
	for result := range report.Nodes() {
		q.addNode(report, result)
	}
	a.Excluded = append(a.Excluded, q.scope.excluded...)
	if report.Fits() && q.seats != nil {
		return q.seats[0], nil
	}
	if report.Fits() {
		sortBestFirst(a.Fit, report.Node(report.Allocation.Node))
		return report.Allocation, nil
	}
	a.Recorded, a.Events = report.Events(), report.Events(reason.WithNodeCodes)
	slices.SortStableFunc(a.Events, func(a, b reason.Event) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return allocator.Allocation{}, nil
}

func outcomeOf(report allocator.Report) Outcome {
	switch {
	case report.Fits():
		return Fits
	case report.Incomplete:
		return Undecided
	default:
		return Unfit
	}
}

func (q *inquiry) addNode(report allocator.Report, result allocator.NodeResult) {
	a, node := &q.answer, q.describe(result.Node)
	switch code := result.Tally.Node; {
	case result.Fits:
		a.Fit = append(a.Fit, FitNode{node, result.Score})
	case code == reason.NodeInsufficientCPU || code == reason.NodeInsufficientMemory:
		a.Excluded = append(a.Excluded, ExcludedNode{node, Exclusion{Cause: HostFull, ByKubernetes: true, Text: string(code)}})
	case q.options.Cards:
		a.Unfit = append(a.Unfit, UnfitNode{Node: node, Tally: result.Tally, Cards: cardsOf(report.Cards(result.Node))})
	default:
		a.Unfit = append(a.Unfit, UnfitNode{Node: node, Tally: result.Tally})
	}
}

func cardsOf(results []allocator.CardResult) []Card {
	cards := make([]Card, len(results))
	for i, c := range results {
		cards[i] = Card{ID: c.ID, Container: c.Container, Index: c.Index, Capacity: c.Capacity, Used: c.Used, Asked: c.Asked, Code: c.Code, Failed: c.Failed}
	}
	return cards
}

// sortBestFirst goes by the distance from the chosen node's score, which is right whether the policy takes the highest or the lowest.
func sortBestFirst(nodes []FitNode, chosen allocator.NodeResult) {
	distance := func(n FitNode) allocator.Score {
		if n.Key == chosen.Node {
			return -1
		}
		return max(n.Score-chosen.Score, chosen.Score-n.Score)
	}
	slices.SortStableFunc(nodes, func(a, b FitNode) int { return cmp.Compare(distance(a), distance(b)) })
}
