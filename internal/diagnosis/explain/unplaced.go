package explain

import (
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Unplaced lists what each subject has yet to place: a pod itself, or a workload's waiting pods and its template once for each that it lacks.
// A template is listed no more than most times. In a rollout the old pods make way for the new, so one new pod is all that needs room.
func Unplaced(s *snapshot.Snapshot, subjects []*dump.Pod, most int) []*dump.Pod {
	return newRoster(s).unplaced(subjects, most)
}

func (r roster) unplaced(subjects []*dump.Pod, most int) (pods []*dump.Pod) {
	for _, subject := range subjects {
		if subject.Kind == "Pod" {
			pods = append(pods, subject)
			continue
		}
		c := r.crewOf(subject)
		for _, role := range c.roles {
			lacking := max(role.missing()-len(c.old), min(role.missing(), 1)-len(role.waiting), 0)
			pods = append(append(pods, role.waiting...), slices.Repeat([]*dump.Pod{role.template}, min(lacking, most))...)
		}
	}
	seen := map[*dump.Pod]bool{}
	return slices.DeleteFunc(pods, func(p *dump.Pod) bool {
		again := seen[p]
		seen[p] = p.Kind == "Pod"
		return again
	})
}

// Obstacles returns a function that says why no room would start a waiting pod or template, or why we cannot tell. It is empty if room is all it needs.
// A gate or a suspension is no obstacle, since a queue lifts it when there is room.
func Obstacles(s *snapshot.Snapshot, scheduler string) func(*dump.Pod, *placement.Candidate) string {
	e := &explainer{Snapshot: s, roster: newRoster(s), options: Options{Scheduler: scheduler}}
	e.groups = newPodGroups(e.roster)
	return func(p *dump.Pod, c *placement.Candidate) string {
		return e.firstHold(p, c, claimsDevices, asksKAI, hasNoTemplate, asksUnsupportedMaker, asksUnderAnotherName, refusedByKubernetes, otherScheduler)
	}
}
