package explain

import (
	"cmp"
	"path"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// maxRehearsed bounds the pods of one workload that are placed in turn.
const maxRehearsed = 5000

// step is so many like pods that a crew has yet to place.
type step struct {
	// pod is one that waits, or else the template.
	pod, template *dump.Pod
	candidate     *placement.Candidate
	count         int
	// node, if set, is the one that a DaemonSet's pod is for.
	node string
	// seats, if set, is the room that their PodGroup has for them.
	seats []allocator.Allocation
}

// succeeds reports whether it takes the place of a DaemonSet's old pod.
func (s *step) succeeds(old *dump.Pod) bool { return s.node != "" && path.Base(s.node) == old.NodeName }

// rehearsal is how far a crew got.
type rehearsal struct {
	// stuck is the step at which a pod found no place, or nil.
	stuck *step
	// placed counts the pods that did, by template.
	placed map[*dump.Pod]int
	total  int
	// gone are the workload's own pods that made way.
	gone []*dump.Pod
}

// plot lists the crew's steps. A workload that is scaled to no pod with cards is judged on one.
func (q *inquiry) plot() error {
	for i := range q.crew.roles {
		r := &q.crew.roles[i]
		for _, p := range append(slices.Clone(r.waiting), r.template) {
			candidate, err := q.admit(p)
			if err != nil {
				return err
			}
			q.steps = append(q.steps, q.stepsOf(r, step{pod: p, template: r.template, candidate: candidate, count: 1})...)
		}
	}
	asks := func(r role) bool { return q.Codec.AsksForCards(r.template.Pod) }
	hasPods := func(r role) bool {
		return len(r.bound) > 0 || slices.ContainsFunc(q.steps, func(s step) bool { return s.template == r.template })
	}
	first := q.crew.roles[max(slices.IndexFunc(q.crew.roles, asks), 0)]
	if !hasPods(first) && !slices.ContainsFunc(q.crew.roles, func(r role) bool { return asks(r) && hasPods(r) }) {
		candidate, _ := q.admit(first.template) // it was admitted above
		q.steps = append(q.steps, step{pod: first.template, template: first.template, candidate: candidate, count: 1})
	}
	return nil
}

// stepsOf takes a step of one pod, and gives as many as the role needs of it.
func (q *inquiry) stepsOf(r *role, one step) (steps []step) {
	switch {
	case one.pod.Kind == "Pod":
		return []step{one}
	case one.pod.Kind != "DaemonSet":
		one.count = r.missing()
		return slices.DeleteFunc([]step{one}, func(s step) bool { return s.count == 0 })
	}
	served := map[string]bool{}
	for _, p := range r.bound {
		served[p.NodeName] = true
	}
	for _, n := range q.visible(one.pod.Key, q.options.Node) {
		wants := func(p *dump.Pod) bool { return p.Rules.Refusal(&n.Rules) == "" }
		if wants(one.pod) && !served[n.Key.Name] && !slices.ContainsFunc(r.waiting, wants) {
			one.node = n.Key.Short()
			steps = append(steps, one)
		}
	}
	return steps
}

// rehearse places the crew's pods in turn, and ends its old ones as far as the floor allows. It stops before the given step, if any.
// The caller rolls the cluster back.
func (q *inquiry) rehearse(floor int, until *step) rehearsal {
	r := rehearsal{placed: map[*dump.Pod]int{}}
	end := func(p *dump.Pod) {
		q.cluster.Remove(workloadID(p))
		r.gone = append(r.gone, p)
	}
	for _, p := range q.crew.ending {
		end(p)
	}
	old, bound := slices.Clone(q.crew.old), len(q.crew.bound())
	for i := range q.steps {
		s := &q.steps[i]
		for left := s.count; left > 0 && r.total < maxRehearsed; {
			for ; len(old) > 0 && len(old)+bound+r.total > floor; old = old[1:] {
				end(old[0])
			}
			if s == until {
				return r
			}
			batch := min(left, maxRehearsed-r.total)
			if len(old) > 0 {
				batch = 1
			}
			placed, err := q.place(s, batch)
			r.placed[s.template], r.total, left = r.placed[s.template]+len(placed), r.total+len(placed), left-len(placed)
			if err == nil {
				if at := slices.IndexFunc(old, s.succeeds); at >= 0 {
					end(old[at])
					old = slices.Delete(old, at, at+1)
				}
				continue
			}
			if r.stuck = cmp.Or(r.stuck, s); s.node == "" { // a DaemonSet's pods do not wait for each other
				return r
			}
			break
		}
	}
	return r
}

func (q *inquiry) place(s *step, count int) ([]allocator.Allocation, error) {
	if s.seats != nil {
		return s.candidate.Take(s.seats[:count])
	}
	only := cmp.Or(s.node, q.options.Node)
	if only == "" {
		return s.candidate.Place(count, nil)
	}
	nodes := []allocator.Key{}
	for _, n := range q.visible(s.pod.Key, only) {
		nodes = append(nodes, n.Key)
	}
	return s.candidate.Place(count, nodes)
}

// try rehearses under a floor, and changes nothing.
func (q *inquiry) try(floor int) rehearsal {
	defer q.cluster.Checkpoint()()
	return q.rehearse(floor, nil)
}

// judgeCrew rehearses the crew, and picks the pod on whose evidence the answer is given:
// the one that finds no place, or else one that is held back, or else the first with cards.
func (q *inquiry) judgeCrew() {
	q.rehearsed = q.try(q.crew.floor)
	q.evidence = q.rehearsed.stuck
	for _, telling := range []func(step) bool{
		func(s step) bool {
			return q.firstHold(s.pod, s.candidate, gated, refusedByKubernetes, otherScheduler) != ""
		},
		func(s step) bool { return q.Codec.AsksForCards(s.pod.Pod) },
		func(step) bool { return true },
	} {
		if at := slices.IndexFunc(q.steps, telling); q.evidence == nil && at >= 0 {
			q.evidence = &q.steps[at]
		}
	}
	q.pod, q.candidate, q.request = q.evidence.pod, q.evidence.candidate, q.evidence.candidate.Request
	if q.seats = nil; q.rehearsed.stuck == nil {
		q.seats = q.evidence.seats
	}
	q.deadlock = q.findDeadlock()
	if q.subject.Kind != "Pod" {
		q.answer.Replicas = q.countReplicas()
	}
}

// stage sets the cluster as the pod of the evidence finds it, until leave is called.
func (q *inquiry) stage() (leave func()) {
	if q.evidence == nil {
		return func() {}
	}
	engine, scopes, options, rollBack := q.Engine, q.scopes, q.options, q.cluster.Checkpoint()
	until := q.evidence
	if q.rehearsed.stuck != nil {
		until = nil
	}
	q.rehearse(q.crew.floor, until)
	q.Engine, q.scopes, q.options.Node = q.cluster.Engine(), map[string]*scope{}, cmp.Or(q.evidence.node, options.Node)
	return func() {
		rollBack()
		q.Engine, q.scopes, q.options = engine, scopes, options
	}
}

func (q *inquiry) countReplicas() (all Replicas) {
	for i := range q.crew.roles {
		r := &q.crew.roles[i]
		part := Part{Name: r.template.Part, Wanted: len(r.bound), Room: len(r.bound) + q.rehearsed.placed[r.template]}
		for _, s := range q.steps {
			if s.template == r.template {
				part.Wanted += s.count
			}
		}
		all.Wanted, all.Room, all.Bound = all.Wanted+part.Wanted, all.Room+part.Room, all.Bound+len(r.bound)
		if len(q.crew.roles) > 1 {
			all.Parts = append(all.Parts, part)
		}
	}
	return all
}

// fitsIfEmpty reports whether the whole crew would find room if every other pod ended.
func (q *inquiry) fitsIfEmpty() bool {
	defer q.cluster.Checkpoint()()
	own := map[*dump.Pod]bool{}
	for _, p := range q.crew.bound() {
		own[p] = true
	}
	unlike := slices.CompactFunc(slices.Clone(q.steps), func(a, b step) bool { return a.template == b.template })
	for _, n := range q.Nodes {
		for _, p := range n.Pods {
			if !own[p] && !slices.ContainsFunc(unlike, func(s step) bool { return s.candidate.Needs(p) }) {
				q.cluster.Remove(workloadID(p))
			}
		}
	}
	return q.rehearse(0, nil).stuck == nil
}
