package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// maxAdvised bounds the search for advice, in nodes summed over the different pods.
const maxAdvised = 20_000

// advise seeks what would make the pod fit on the nodes that it may use.
func (q *inquiry) advise() error {
	if len(q.scope.allowed) == 0 || q.candidate.Outside {
		if len(q.scope.allowed) == 0 && q.scope.closedByKubernetes() { // crowded nodes are weighed afterwards
			q.answer.Verdict = advice.Never
		}
		return nil
	}
	if q.advised > maxAdvised {
		q.note("advice-limit", "No advice was sought, since so many different pods wait. Name this one to get it.")
		return nil
	}
	q.advised += len(q.scope.allowed)
	found, err := podadvice.Find(q.options.Context, podadvice.Query{
		Codec: q.Codec, Engine: q.Engine, Pod: q.candidate.Patchable(), Defaults: q.candidate.DefaultCards(),
		Nodes: q.scope.allowed, Where: q.where(), NodesFor: q.nodesFor, Protect: q.needs, Ties: q.pod.Ties, TiesOf: q.tiesOf,
	})
	if err != nil {
		return err
	}
	a := &q.answer
	a.Verdict, a.Summary, a.Advice = found.Verdict, found.Summary, found.Advice
	a.Incomplete = a.Incomplete || found.Incomplete
	for i := range a.Advice {
		q.locate(&a.Advice[i].Steps)
		q.locate(a.Advice[i].Together)
	}
	if guarded := q.guarded(a.Advice); len(guarded) > 0 {
		q.note("disruption-budget", "A PodDisruptionBudget allows no eviction of "+wording.Some(guarded, 2)+" now. accelfit plan room keeps to the budgets.")
	}
	q.noteUncheckedAdvice()
	if own := q.ownJobInTheWay(); len(own) > 0 {
		q.note("own-job", fmt.Sprintf("No eviction is advised, since pods of its own job hold the room that it needs (%s). Add cards, or run fewer of them at once.", wording.Some(keys(own), 2)))
	}
	if slices.ContainsFunc(a.Notes, func(n Note) bool { return n.Cause == causeOtherPlugin }) && len(a.Events) == 1 {
		return nil // that note says better why no node has the cards
	}
	for _, clause := range found.Notes {
		q.note("asks-for-the-absent", wording.Sentence(clause))
	}
	return nil
}

// noteUncheckedAdvice tells what may tie the pod, or one that is to move, to other nodes than the advice has for it.
func (q *inquiry) noteUncheckedAdvice() {
	if gaps := q.unchecked(); len(gaps) > 0 && len(q.answer.Advice) > 0 {
		q.note("not-checked", "The advice did not check "+strings.Join(gaps, "; ")+".")
	}
	moved := map[string]bool{}
	for _, a := range q.answer.Advice {
		for name := range a.Move {
			moved[name] = true
		}
	}
	var tied []*dump.Pod
	for i := 0; i < len(q.Pods) && len(moved) > 0; i++ {
		if p := &q.Pods[i]; p.Holds() && moved[p.Key.String()] {
			if c, err := q.cluster.Candidate(p); err == nil && len(c.Unchecked()) > 0 {
				tied = append(tied, p)
			}
		}
	}
	if len(tied) > 0 {
		q.note("not-checked", "A move of "+wording.Some(keys(tied), 2)+" may fail, for volumes or other rules that were not checked.")
	}
}

// guarded lists the pods that the advice would evict, and that a budget with nothing to spare covers.
func (e *explainer) guarded(all []podadvice.Advice) (names []string) {
	evicted := map[string]bool{}
	for _, a := range all {
		for _, name := range slices.Concat(a.Evict, cmp.Or(a.Together, &podadvice.Steps{}).Evict) {
			evicted[name] = true
		}
	}
	for i := 0; i < len(e.Pods) && len(evicted) > 0 && len(e.Budgets) > 0; i++ {
		p := &e.Pods[i]
		if evicted[p.Key.String()] && slices.ContainsFunc(e.readBudgets(), func(b trial.Budget[*dump.Pod]) bool { return b.Allows <= 0 && b.Covers(p) }) {
			names = append(names, p.Key.String())
		}
	}
	return names
}

// ownJobInTheWay lists the running pods of a pod's own job, if it would not fit beside them even with all others gone.
func (q *inquiry) ownJobInTheWay() (own []*dump.Pod) {
	if q.subject.Kind != "Pod" || q.answer.Verdict != advice.NotNow || q.deadlock != "" || len(q.startedJobs(q.pod)) == 0 {
		return nil
	}
	var others []allocator.Allocation
	for _, n := range q.Nodes {
		for _, p := range n.Pods {
			if p.Key.Namespace == q.pod.Key.Namespace && p.Ties.SameJob(q.pod.Ties) && !p.Deleted {
				own = append(own, p)
			} else {
				others = append(others, allocator.Allocation{Key: p.Key, UID: p.UID})
			}
		}
	}
	if _, err := q.Engine.Plan(q.request, allocator.OnlyNodes(q.scope.allowed...), allocator.Without(others...)); err == nil || errors.Is(err, allocator.ErrSearchLimit) {
		return nil
	}
	return own
}

// adviseCrew corrects what was found for one pod, where others of its workload need room as well.
func (q *inquiry) adviseCrew() {
	a, r := &q.answer, q.answer.Replicas
	if r.Wanted <= 1 || q.deadlock != "" {
		return
	}
	if !q.fitsIfEmpty() {
		a.Verdict, a.Summary = advice.Never, fmt.Sprintf("its %d pods together never fit %s, even empty", r.Wanted, cmp.Or(q.where(), "this cluster as it stands"))
	}
	if lacking := r.Wanted - r.Room; lacking > 1 && len(a.Advice) > 0 {
		a.Summary += fmt.Sprintf(". Advice that names a node was tried for one more pod, and %d lack room", lacking)
	}
	if r.Room > 0 && len(r.Parts) == 0 && q.subject.Kind != "DaemonSet" && len(q.crew.old) == 0 && (q.podGroup == nil || r.Room >= q.podGroup.summary.Min) {
		a.Advice = slices.Insert(a.Advice, 0, podadvice.Advice{Text: fmt.Sprintf("run %s at once in place of %d", wording.Count(r.Room, "pod"), r.Wanted)})
	}
}

// locate makes a patch on a pod into one on the object as it was given. Steps that it has no place for are left to the advice's words.
func (q *inquiry) locate(steps *podadvice.Steps) {
	if steps == nil {
		return
	}
	template, sameName := q.pod, func(a, b hami.Container) bool { return a.Name == b.Name }
	if q.evidence != nil {
		template = q.evidence.template
	}
	alike := slices.EqualFunc(q.pod.Containers, template.Containers, sameName) && slices.EqualFunc(q.pod.InitContainers, template.InitContainers, sameName)
	for i := range steps.Patch {
		pointer, ok := template.Locate(steps.Patch[i].Path)
		if !ok || !alike {
			*steps = podadvice.Steps{}
			return
		}
		steps.Patch[i].Path = pointer
	}
}

// where keeps the summary from speaking of the whole cluster when the pod was held to a part of it.
func (q *inquiry) where() string {
	switch {
	case q.options.Node != "":
		return "this node as it stands"
	case len(q.scope.excluded) > 0:
		return "the nodes that Kubernetes allows it"
	default:
		return ""
	}
}

// nodesFor lists where a running pod may move. One that a cordon does not stop would come back, and one that is ending goes nowhere.
func (e *explainer) nodesFor(id allocator.WorkloadID) []allocator.Key {
	if p := e.runningPod(id); p != nil && !p.Deleted && !p.Rules.IgnoresCordon() {
		if c, err := e.cluster.Candidate(p); err == nil {
			return e.scopeOf(c, "").allowed
		}
	}
	return nil
}

// needs tells the pods without which this one could not be placed.
func (q *inquiry) needs(a allocator.Allocation) bool {
	p := q.runningPod(a.ID())
	return p != nil && q.candidate.Needs(p)
}

// tiesOf gives none for a pod that is ending for good, so that advice may wait even for one of the pod's own job.
func (e *explainer) tiesOf(id allocator.WorkloadID) (_ podrules.Ties, running bool) {
	p := e.runningPod(id)
	if p == nil || p.Deleted && !p.Ties.OfNode() {
		return podrules.Ties{}, p != nil
	}
	return p.Ties, true
}

type job struct {
	namespace string
	podrules.Owner
}

// startedJobs lists the pod's jobs that have a running pod. Advice spares those, so only pods that agree in them share an answer.
func (e *explainer) startedJobs(p *dump.Pod) (started []podrules.Owner) {
	if e.started == nil {
		e.started = map[job]bool{}
		for i := range e.Pods {
			if other := &e.Pods[i]; other.Holds() {
				for _, owner := range other.Ties.Jobs {
					e.started[job{other.Key.Namespace, owner}] = true
				}
			}
		}
	}
	for _, owner := range p.Ties.Jobs {
		if e.started[job{p.Key.Namespace, owner}] {
			started = append(started, owner)
		}
	}
	return started
}

func (e *explainer) runningPod(id allocator.WorkloadID) *dump.Pod {
	if e.running == nil {
		e.running = map[allocator.WorkloadID]*dump.Pod{}
		for i := range e.Pods {
			if p := &e.Pods[i]; p.Holds() {
				e.running[workloadID(p)] = p
			}
		}
	}
	return e.running[id]
}
