package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// podGroup is a PodGroup of the input, judged as a whole when a member is first asked about.
type podGroup struct {
	*dump.Group
	// subjects are the pods and workloads that may have members in it.
	subjects []*dump.Pod

	gang
	candidates map[*dump.Pod]*placement.Candidate
	// seats has the room of each waiting pod, and of each template's copies. There is none unless the minimum fits.
	seats map[*dump.Pod][]allocator.Allocation
	// refusal is why the minimum does not fit, in the words of the plugin's event.
	refusal error
	summary PodGroup
	// preemption is kept once it has been sought.
	preemption *preemption
}

// gangLabel names the PodGroup that the plugin starts the pod with, if any.
func gangLabel(p *dump.Pod) string { return p.Facts.Labels[podrules.GroupLabel] }

func groupKey(p *dump.Pod) allocator.Key {
	return allocator.Key{Namespace: p.Key.Namespace, Name: p.Ties.Group}
}

// newPodGroups finds each PodGroup's pods, and the workloads that are yet to make some.
func newPodGroups(r roster) map[allocator.Key]*podGroup {
	s, groups := r.snapshot, map[allocator.Key]*podGroup{}
	for i := range s.Groups {
		groups[s.Groups[i].Key] = &podGroup{Group: &s.Groups[i]}
	}
	for i := 0; i < len(s.Pods) && len(groups) > 0; i++ {
		p := &s.Pods[i]
		for _, template := range p.Templates() {
			g := groups[groupKey(template)]
			if g != nil && (p.Holds() && !p.Deleted || needsNode(p) && r.waits(p)) && (len(g.subjects) == 0 || g.subjects[len(g.subjects)-1] != p) {
				g.subjects = append(g.subjects, p)
			}
		}
	}
	for _, g := range groups {
		slices.SortStableFunc(g.subjects, func(a, b *dump.Pod) int { return a.Key.Compare(b.Key) })
		g.subjects = latestVersions(g.subjects)
	}
	return groups
}

// members lists what a PodGroup waits for, or failing that the pods that it runs.
func members(s *snapshot.Snapshot, key allocator.Key) ([]*dump.Pod, error) {
	all := newPodGroups(newRoster(s))[key].subjects
	if len(all) == 0 {
		return nil, fmt.Errorf("podgroup %s has no member in the input: add its pods, or a workload whose template has the label %s", key, podrules.GroupLabel)
	}
	if waiting := slices.DeleteFunc(slices.Clone(all), (*dump.Pod).Holds); len(waiting) > 0 {
		return waiting, nil
	}
	return all, nil
}

// podGroupOf returns the judged PodGroup of a pod or template that seeks a node, or nil.
func (e *explainer) podGroupOf(p *dump.Pod) *podGroup {
	g := e.groups[groupKey(p)]
	// Other schedulers make a PodGroup of one for every pod.
	if g == nil || p.Finished() || g.Group.Min <= 1 && g.Fault == nil && gangLabel(p) == "" {
		return nil
	}
	if g.candidates == nil {
		malformed := e.muster(g)
		g.refusal = cmp.Or(g.Fault, malformed, g.Absentees())
		e.arrange(g)
	}
	return g
}

// muster sorts the members as the plugin does. It returns the fault of a member without which the gang is too small.
func (e *explainer) muster(g *podGroup) (malformed error) {
	g.gang = gang{Name: g.Key.Name, Min: max(g.Group.Min, 1), Levels: g.Group.Levels}
	g.candidates = map[*dump.Pod]*placement.Candidate{}
	for _, p := range e.unplaced(g.subjects, maxRehearsed) {
		switch {
		case p.Ties.Group != g.Name || len(p.Gates) > 0:
			continue
		case p.Holds():
			held, _ := e.Snapshot.Engine.Allocation(p.Key, p.UID)
			g.Keep(held)
			continue
		case g.candidates[p] == nil:
			candidate, err := e.admit(p)
			if err != nil {
				malformed = fmt.Errorf("a member is malformed: %w", err)
				continue
			}
			g.candidates[p] = candidate
		}
		m := member{Pod: p, Request: g.candidates[p].Request}
		if m.Request.Gang = g.Name; p.Kind != "Pod" {
			m.Request.Key.Name = fmt.Sprintf("pod %d of %s", len(g.Waiting)+1, p.Key.Name)
		}
		if e.pinned[p] {
			m.Only = e.options.Node
		}
		g.Waiting = append(g.Waiting, m)
	}
	if g.Absentees() == nil {
		return nil
	}
	return malformed
}

func (e *explainer) arrange(g *podGroup) {
	g.summary = PodGroup{Key: g.Key, Min: max(g.Group.Min, 1)}
	bound := len(g.Staying) + g.summary.Min - g.gang.Min
	g.summary.Members, g.summary.Room = bound+len(g.Waiting), bound
	if g.refusal != nil {
		return
	}
	search, stop := bench{explainer: e, candidates: g.candidates}.start(e.Snapshot.Engine)
	defer stop()
	plan, err := search.Arrange(g.gang)
	if short := shortfall(err); short != nil {
		g.summary.Room += short.Fit - len(g.Staying)
	}
	if g.refusal = err; err != nil {
		return
	}
	g.seats = map[*dump.Pod][]allocator.Allocation{}
	for _, placed := range plan.Placed {
		g.seats[placed.Pod] = append(g.seats[placed.Pod], placed.Allocation)
		g.summary.Nodes = append(g.summary.Nodes, placed.Node.Short())
	}
	g.summary.Room += len(plan.Placed)
	g.summary.Nodes = slices.Compact(slices.Sorted(slices.Values(g.summary.Nodes)))
}

func shortfall(err error) (short *trial.Shortfall) {
	errors.As(err, &short)
	return short
}

// joinPodGroup finds the subject's room in its PodGroup, or the PodGroup that has none for it.
// In a rollout the old pods count as members, so the strategy is left to decide.
func (q *inquiry) joinPodGroup() {
	if q.crew != nil && len(q.crew.old) > 0 {
		return
	}
	steps := q.steps
	if q.crew == nil {
		steps = []step{{pod: q.pod, count: 1}}
	}
	for i := range steps {
		s := &steps[i]
		g := q.podGroupOf(s.pod)
		if g == nil || g.candidates[s.pod] == nil || s.node != "" {
			continue
		}
		if len(g.seats[s.pod]) >= s.count {
			s.seats = g.seats[s.pod][:s.count]
		}
		if !q.unseated {
			q.podGroup, q.unseated = g, s.seats == nil
		}
	}
	if q.subject.Kind == "Pod" {
		q.seats = steps[0].seats
	}
	// Those with seats go first, so that no other takes one.
	slices.SortStableFunc(q.steps, func(a, b step) int { return cmp.Compare(min(len(b.seats), 1), min(len(a.seats), 1)) })
	if q.podGroup != nil {
		q.answer.PodGroup = &q.podGroup.summary
	}
}

// gangSearchStopped is a hold rule.
func gangSearchStopped(q *inquiry) (clause, remedy string) {
	if !q.unseated || !errors.Is(q.podGroup.refusal, context.DeadlineExceeded) {
		return "", ""
	}
	return fmt.Sprintf("the search for the room of its PodGroup %s ran out of time", q.podGroup.Name),
		"Explain that PodGroup alone. If it is still too slow, so is the plugin: narrow its nodes, or drop its members' anti-affinity."
}

// lacksItsGang is a hold rule.
func lacksItsGang(q *inquiry) (clause, remedy string) {
	g := q.podGroup
	switch {
	case !q.unseated || errors.Is(g.refusal, context.DeadlineExceeded):
		return "", ""
	case g.summary.Room >= g.summary.Min && (g.refusal == nil || shortfall(g.refusal) != nil):
		return fmt.Sprintf("its PodGroup %s has room for only %d of its %d members", g.Name, g.summary.Room, g.summary.Members),
			"That is enough to run, and the rest join as room appears."
	case shortfall(g.refusal) != nil:
		remedy = "Make room for the rest, or lower its minMember."
		if len(g.gang.Levels) > 0 && g.gang.Levels[0].Required {
			remedy = "Make room for the rest, lower its minMember, or drop its " + podrules.RequiredTopologyKey + "."
		}
	case g.Absentees() != nil && g.Fault == nil:
		remedy = "Create the rest, or add them to the input. Or lower its minMember."
	default:
		remedy = "Mend what that names."
	}
	return fmt.Sprintf("its PodGroup %s cannot start: %v", g.Name, g.refusal), remedy
}

// podGroupAbsent is a note rule.
func podGroupAbsent(q *inquiry) []string {
	if gangLabel(q.pod) == "" || q.groups[groupKey(q.pod)] != nil || len(q.answer.Fit) == 0 {
		return nil
	}
	return say("Its PodGroup %s is not in the input, so it was judged without the other members. Add kubectl get podgroups -A -o yaml.", q.pod.Ties.Group)
}
