package explain

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// asks describes the pod's cards, even where no scheduler would choose them.
func (q *inquiry) asks() []string {
	request := q.request
	if q.candidate.Outside {
		request, _ = q.Codec.Request(q.pod.Pod) // it has been read once
	}
	if others := otherCards(q.Codec, q.pod); len(others) > 0 && !q.Codec.AsksForCards(q.pod.Pod) {
		return []string{"asks for " + strings.Join(others, ", ") + ", which is not HAMi's and which Kubernetes only counts"}
	}
	return q.describeRequest(&request)
}

// weighCrowdedNodes keeps the verdict from being "never" because of nodes that advice does not look at, and that other pods alone close.
func (q *inquiry) weighCrowdedNodes() {
	a := &q.answer
	if a.Outcome == Unfit && a.Verdict != advice.NotNow && q.candidate.FitsEmpty(q.scope.crowded) {
		a.Verdict, a.Summary = advice.NotNow, podadvice.NotNow
	}
}

// affinityInDoubt reports whether a cause in the pod's condition is its pod affinity, and the input is too little to check that.
func (e *explainer) affinityInDoubt(p *dump.Pod, cause string) bool {
	if !strings.Contains(cause, "affinity rules") {
		return false
	}
	c, err := e.cluster.Candidate(p)
	return err == nil && slices.ContainsFunc(c.Unchecked(), func(gap placement.Gap) bool { return gap.Cause == placement.GapNamespaces })
}

// overQuota is a hold rule.
func overQuota(q *inquiry) (clause, remedy string) {
	refusal := q.candidate.Quota()
	switch {
	case refusal == nil:
		return "", ""
	case refusal.Unstated == "":
		remedy = "Raise the quota, ask for less, or wait for pods of the namespace to end."
	default:
		remedy = "State it in every container. If a LimitRange gives it a default, add that to the input."
	}
	return "the API server will refuse it: " + refusal.Error(), remedy
}

// optedOut is a note rule.
func optedOut(q *inquiry) []string {
	if !q.candidate.Outside || !q.Codec.AsksForCards(q.pod.Pod) {
		return nil
	}
	return say("The label hami.io/webhook: ignore, on the pod or its namespace, sends it to the default scheduler, which counts what nodes offer and knows no cards. "+
		"To have cards from HAMi, remove the label or set its schedulerName to %s.", q.options.Scheduler)
}

// notChecked is a note rule. It speaks only where the cards fit, since nothing unchecked could let a pod in. Advice has a note of its own.
func notChecked(q *inquiry) []string {
	gaps := q.unchecked()
	if len(gaps) == 0 || len(q.answer.Fit) == 0 {
		return nil
	}
	return say("Not checked, so Kubernetes may refuse it for these: %s.", strings.Join(gaps, "; "))
}

// unchecked lists what the input is too little to judge, of the pod or of any that its workload has yet to place.
func (q *inquiry) unchecked() (texts []string) {
	gaps := q.candidate.Unchecked()
	for _, s := range q.steps {
		gaps = append(gaps, s.candidate.Unchecked()...)
	}
	for _, gap := range gaps {
		if !slices.Contains(texts, gap.Text) {
			texts = append(texts, gap.Text)
		}
	}
	return texts
}
