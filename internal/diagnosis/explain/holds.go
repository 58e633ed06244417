package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/input/dump"
)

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
	{"dra-claim", Unjudged, claimsDevices},
	{"kai", Unjudged, asksKAI},
	{"no-template", Unjudged, hasNoTemplate},
	{"unsupported-maker", Unjudged, asksUnsupportedMaker},
	{"renamed-resource", Unjudged, asksUnderAnotherName},
	{"too-many-replicas", Unjudged, hasTooManyReplicas},
	{"pod-group-search", Unjudged, gangSearchStopped},
	{"rollout-deadlock", Held, deadlocked},
	{"suspended", Held, suspended},
	{"queue", Held, queued},
	{"scheduling-gates", Held, gated},
	{"resource-quota", Held, overQuota},
	{"cannot-create", Held, cannotCreatePods},
	{"pod-group", Held, lacksItsGang},
	{"condition", Held, refusedByKubernetes},
	{"other-scheduler", Held, otherScheduler},
	{causeNotStarted, Held, neverStarted},
}

const causeNotStarted Cause = "not-started"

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

// firstHold gives the clause of the first of these rules that holds for a pod or template by itself.
func (e *explainer) firstHold(p *dump.Pod, c *placement.Candidate, rules ...func(*inquiry) (clause, remedy string)) string {
	q := &inquiry{explainer: e, subject: p, pod: p, candidate: c, request: c.Request}
	for _, find := range rules {
		if clause, _ := find(q); clause != "" {
			return clause
		}
	}
	return ""
}

// conclude sets the outcome, given that of the pod's cards.
func (q *inquiry) conclude(cards Outcome) {
	switch {
	case cards == Fits && len(q.answer.Holds) > 0:
		q.answer.Outcome = Held
	case cards == Fits && q.rehearsed.stuck != nil: // the same search ran out of steps there
		q.answer.Outcome = Undecided
	default:
		q.answer.Outcome = cards
	}
}

func gated(q *inquiry) (clause, remedy string) {
	if len(q.pod.Gates) == 0 {
		return "", ""
	}
	return "no scheduler looks at it until its scheduling gates are removed: " + strings.Join(q.pod.Gates, ", "), "Ask whatever set them, such as a queue."
}

func suspended(q *inquiry) (clause, remedy string) {
	switch w := q.subject; {
	case w.SuspendedBy == "":
		return "", ""
	case w.SuspendedBy == "spec.paused" && len(q.crew.bound()) > 0 && len(q.crew.old) == 0: // a paused Deployment still scales
		return "", ""
	case w.SuspendedBy == "status.state.phase":
		return "it is suspended, and makes no pods while its phase is Aborted", "Resume it: vcctl job resume -N " + w.Key.Name + " -n " + w.Key.Namespace
	case w.Queue != "":
		return "it is suspended, and makes no pods until its queue " + w.Queue + " admits it",
			"Kueue resumes it then. For its place in the queue: kubectl describe workloads.kueue.x-k8s.io -n " + w.Key.Namespace
	default:
		return "it is suspended, and makes no pods while " + w.SuspendedBy + " is true", "Set that field to false."
	}
}

func queued(q *inquiry) (clause, remedy string) {
	remark := q.ticket(q.subject)
	if isTicket(q.subject) {
		remark = q.subject.Refusal
	}
	if remark == (dump.Remark{}) {
		return "", ""
	}
	return "its queue has not admitted it: " + quote(remark), "Wait for the queue's other workloads to end, or raise its quota."
}

// trialScheduler is the name under which the chart runs accelfit beside HAMi.
const trialScheduler = "accelfit-scheduler"

func otherScheduler(q *inquiry) (clause, remedy string) {
	ours := q.options.Scheduler
	admission, _ := q.Admit(q.pod, ours) // a pod that it refuses is malformed, and meets no rule
	theirs := cmp.Or(admission.SchedulerName, q.pod.SchedulerName, ours)
	if theirs == ours || theirs == trialScheduler || q.candidate.Outside || !q.Codec.AsksForCards(q.pod.Pod) || q.asksForReadOnly() {
		return "", ""
	}
	return fmt.Sprintf("its schedulerName is %s, so %s never sees it", theirs, ours),
		fmt.Sprintf("Create it again with the schedulerName %s, or with none and HAMi's webhook running. If %s follows HAMi's rules, give it with --scheduler-name.", ours, theirs)
}
