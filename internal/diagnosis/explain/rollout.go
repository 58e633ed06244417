package explain

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// findDeadlock returns the step that would end a rollout's wait for its own old pods, or nothing if it waits for something else.
func (q *inquiry) findDeadlock() string {
	const recreate = "Set the Deployment's strategy to type: Recreate"
	c := q.crew
	if q.rehearsed.stuck == nil || len(q.rehearsed.gone) == len(c.old)+len(c.ending) || q.try(0).stuck != nil {
		return ""
	}
	switch oneDown := c.replicas - 1; {
	case q.subject.Kind == "StatefulSet":
		return "Scale the StatefulSet to 0, and back once it has the new template"
	case q.subject.Kind == "DaemonSet":
		return "Set the DaemonSet's rollingUpdate to maxSurge: 0 with maxUnavailable: 1"
	case oneDown < c.floor && q.try(oneDown).stuck == nil:
		return recreate + ", or its rollingUpdate to maxSurge: 0 with maxUnavailable: 1"
	default:
		return recreate
	}
}

// deadlocked is a hold rule.
func deadlocked(q *inquiry) (clause, remedy string) {
	if q.deadlock == "" {
		return "", ""
	}
	holders := slices.DeleteFunc(slices.Clone(q.crew.old), func(p *dump.Pod) bool { return slices.Contains(q.rehearsed.gone, p) })
	strategy := "a rolling update"
	if q.crew.strategy != "" {
		strategy += " with " + q.crew.strategy
	}
	return fmt.Sprintf("its rollout is deadlocked: the room that it needs is held by its own old pods (%s), which %s ends only once a new one runs",
		wording.Some(keys(holders), 2), strategy), q.deadlock + ". Old pods then end first, so fewer serve meanwhile."
}

// madeWay is a note rule.
func madeWay(q *inquiry) []string {
	if len(q.rehearsed.gone) == 0 || q.rehearsed.stuck != nil {
		return nil
	}
	how := "which are ending or are replaced"
	if q.crew.strategy != "" {
		how = "as its strategy (" + q.crew.strategy + ") has it"
	}
	return say("It fits once its old pods have gone, %s: %s.", how, wording.Some(keys(q.rehearsed.gone), 2))
}

// takenAsUnchanged is a note rule.
func takenAsUnchanged(q *inquiry) []string {
	if q.crew == nil || q.subject.Submitted || q.answer.Replicas.Bound == 0 {
		return nil
	}
	return say("Its running pods are taken to stay, since their images, commands, variables, resources, labels and annotations match the template. " +
		"A change to anything else would replace them, and is not judged.")
}
