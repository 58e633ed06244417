package explain

import (
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Unplaced lists what each subject has yet to place: a pod itself, or a workload's waiting pods and its template once for each that it lacks.
// A template is listed no more than most times.
func Unplaced(s *snapshot.Snapshot, subjects []*dump.Pod, most int) []*dump.Pod {
	return newRoster(s).unplaced(subjects, most)
}

func (r roster) unplaced(subjects []*dump.Pod, most int) (pods []*dump.Pod) {
	for _, subject := range subjects {
		if subject.Kind == "Pod" {
			pods = append(pods, subject)
			continue
		}
		for _, role := range r.crewOf(subject).roles {
			pods = slices.Concat(pods, role.waiting, slices.Repeat([]*dump.Pod{role.template}, min(role.missing(), most)))
		}
	}
	return pods
}
