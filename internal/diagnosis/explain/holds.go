package explain

import "strings"

// holdRules each look for one thing that keeps a pod from starting although its cards may fit, or that keeps us from telling.
// They run for every pod, before its cards are looked at, so they must be cheap. The first that holds gives the headline.
// What one reads of the pod belongs in its [explainer.signature].
var holdRules = []struct {
	cause Cause
	// outcome is [Held] or [Unjudged].
	outcome Outcome
	// find gives the parts of a [Hold], or no clause.
	find func(*inquiry) (clause, remedy string)
}{
	{"scheduling-gates", Held, gated},
	{"resource-quota", Held, overQuota},
}

// findHolds notes every rule that holds, and reports whether the pod's cards can be judged.
func (q *inquiry) findHolds() (judged bool) {
	judged = true
	for _, rule := range holdRules {
		if clause, remedy := rule.find(q); clause != "" {
			q.answer.Holds = append(q.answer.Holds, Hold{rule.cause, clause, remedy})
			judged = judged && rule.outcome != Unjudged
		}
	}
	return judged
}

// conclude sets the outcome, given that of the pod's cards.
func (q *inquiry) conclude(cards Outcome) {
	q.answer.Outcome = cards
	if cards == Fits && len(q.answer.Holds) > 0 {
		q.answer.Outcome = Held
	}
}

func gated(q *inquiry) (clause, remedy string) {
	if len(q.pod.Gates) == 0 {
		return "", ""
	}
	return "no scheduler looks at it until its scheduling gates are removed: " + strings.Join(q.pod.Gates, ", "), "Ask whatever set them, such as a queue."
}
