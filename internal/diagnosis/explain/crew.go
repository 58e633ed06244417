package explain

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// crew is the pods that a workload has, and those that it lacks.
type crew struct {
	roles []role
	// old are the pods of an earlier template that are still on their nodes, and ending those of any that are being deleted.
	old, ending []*dump.Pod
	// floor is how many of the replicas must run at all times. The old pods go only as far as it allows.
	floor, replicas int
	// strategy is the setting behind the floor. It is empty if there is none, or the input lacks the workload.
	strategy string
}

// role is the pods of one template.
type role struct {
	template       *dump.Pod
	bound, waiting []*dump.Pod
	// done counts those that an operator's workload has seen end, and does not make again.
	done int
}

func (r *role) missing() int { return max(r.template.Replicas-len(r.bound)-len(r.waiting)-r.done, 0) }

func (c *crew) follow(w *dump.Pod) {
	c.replicas, c.floor, c.strategy = w.Replicas, w.Replicas-w.Strategy.Unavailable, w.Strategy.Text
}

func (c *crew) bound() (pods []*dump.Pod) {
	for i := range c.roles {
		pods = append(pods, c.roles[i].bound...)
	}
	return pods
}

// needsJudging reports whether the workload lacks pods, or has several that wait and may not all find room.
func (c *crew) needsJudging() bool {
	waiting := 0
	for i := range c.roles {
		if waiting += len(c.roles[i].waiting); waiting > 1 || c.roles[i].missing() > 0 {
			return true
		}
	}
	return false
}

// roster sorts the pods of a snapshot into crews.
type roster struct {
	snapshot *snapshot.Snapshot
	families
}

func newRoster(s *snapshot.Snapshot) roster { return roster{s, newFamilies(s.Pods)} }

// replacesItsPods reports whether a changed template ends the pods of the one before.
func replacesItsPods(w *dump.Pod) bool {
	return w.Kind == "Deployment" || w.Kind == "StatefulSet" || w.Kind == "DaemonSet"
}

func (r roster) crewOf(w *dump.Pod) *crew {
	c := &crew{}
	c.follow(w)
	for _, template := range w.Templates() {
		c.roles = append(c.roles, role{template: template})
	}
	pods := r.podsOf(idOf(w))
	if len(pods) == 0 && w.Submitted && !dump.IsBuiltIn(w.Kind) {
		pods = r.adopted(w)
	}
	newest := r.newestReplicaSet(w, pods)
	for _, p := range pods {
		var to *role
		if newest == "" || replicaSet(p) == newest {
			to = r.roleOf(p, w, c.roles)
		}
		c.add(p, w, to)
	}
	if w.Kind == "StatefulSet" { // the highest ordinal goes first
		slices.SortFunc(c.old, func(a, b *dump.Pod) int { return cmp.Or(len(b.Key.Name)-len(a.Key.Name), b.Key.Compare(a.Key)) })
	}
	return c
}

// add takes a pod in the role that it fills, which is nil if it comes from an earlier template.
func (c *crew) add(p, w *dump.Pod, to *role) {
	switch {
	case p.Finished():
		if to != nil && w.Submitted && !dump.IsBuiltIn(w.Kind) && p.Phase == "Succeeded" {
			to.done++
		}
	case p.Deleted:
		if p.Holds() {
			c.ending = append(c.ending, p)
		}
	case to != nil && p.Holds():
		to.bound = append(to.bound, p)
	case to != nil:
		to.waiting = append(to.waiting, p)
	case p.Holds() && replacesItsPods(w):
		c.old = append(c.old, p)
	}
}

// newestReplicaSet is that of a Deployment's waiting pod. It tells the old pods even where we see no difference in them.
func (r roster) newestReplicaSet(w *dump.Pod, pods []*dump.Pod) string {
	for _, p := range pods {
		if w.Kind == "Deployment" && needsNode(p) && r.madeFrom(p, w) {
			return replicaSet(p)
		}
	}
	return ""
}

// roleOf trusts a submitted workload's pods to be its present ones wherever Kubernetes says so or keeps them so, since admission may have changed them.
func (r roster) roleOf(p, w *dump.Pod, roles []role) *role {
	tests := []func(p, template *dump.Pod) bool{r.madeFrom}
	switch {
	case !w.Submitted:
	case w.UpToDate && replacesItsPods(w), w.Kind == "Job" && len(roles) == 1 && needsNode(p): // it may be a file that was saved and edited
		tests = append(tests, r.placedAlike)
	case !replacesItsPods(w):
		tests = append(tests, r.asksAlike, func(_, _ *dump.Pod) bool { return true })
	}
	for _, test := range tests {
		for i := range roles {
			if (len(roles) == 1 || roles[i].missing() > 0) && test(p, roles[i].template) {
				return &roles[i]
			}
		}
	}
	return nil
}

// rolloutOf is the crew of a Deployment's waiting pod, with that pod alone to place. It is nil unless pods of another ReplicaSet are there.
func (r roster) rolloutOf(p *dump.Pod) *crew {
	id := ownerID(p, dump.Owner{Kind: "Deployment", Name: ownerOfKind(p, "Deployment")})
	if id.key.Name == "" || !needsNode(p) {
		return nil
	}
	c := &crew{roles: []role{{template: p}}}
	own := &c.roles[0]
	for _, sibling := range r.podsOf(id) {
		switch {
		case !sibling.Holds():
		case replicaSet(sibling) == replicaSet(p):
			own.bound = append(own.bound, sibling)
			if sibling.Phase != "Pending" {
				c.floor++
			}
		case sibling.Deleted:
			c.ending = append(c.ending, sibling)
		default:
			c.old = append(c.old, sibling)
			c.floor++ // the controller has ended all that it may
		}
	}
	c.replicas = c.floor
	if w := r.latest[id]; w != nil {
		c.follow(w)
	}
	if len(c.old)+len(c.ending) == 0 {
		return nil
	}
	return c
}
