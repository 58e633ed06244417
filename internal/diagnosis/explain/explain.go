// Package explain works out where the pods of a snapshot would go, or why they go nowhere and what would make them fit.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Options shape an explanation.
type Options struct {
	// Context, if set, ends the call with its error: at once in a search, and otherwise before the next pod.
	Context context.Context
	// Node holds the pods to one node, named as the output names it.
	Node string
	// Namespace is the one that the pods were taken from, if they were not from all.
	Namespace string
	// Scheduler is the schedulerName under which HAMi or accelfit runs.
	Scheduler string
	// Now goes into the annotations that hold a time.
	Now time.Time
	// Brief goes past [Decided] only for the few answers that fare worst, since that takes a visit to every node.
	Brief bool
	// Listed stops at [Surveyed], and at [Decided] once 200,000 nodes have been visited. A surveyed answer has its Asks too.
	Listed bool
	// Cards adds each card of each node that lacks them.
	Cards bool
}

// explainer holds what the pods of one call share.
type explainer struct {
	*snapshot.Snapshot
	roster
	// Engine is the snapshot's, but while an inquiry is staged.
	Engine *allocator.Engine
	// cluster is as the snapshot has it. Whatever tries a change there rolls it back.
	cluster  *placement.State
	options  Options
	scopes   map[string]*scope
	hardware map[allocator.Key]string
	running  map[allocator.WorkloadID]*dump.Pod
	started  map[job]bool
	groups   map[allocator.Key]*podGroup
	budgets  []trial.Budget[*dump.Pod]
	// nominees has the waiting pods for which room has been made, by the name of its node.
	nominees map[string][]*dump.Pod
	// pinned has the pods and templates that [Options.Node] holds to one node.
	pinned map[*dump.Pod]bool
	// advised sums the nodes on which advice has been sought, and preempted those on which victims have.
	advised, preempted int
	// searched is the time spent on gangs and victims.
	searched time.Duration
}

// inquiry is one answer in the making, on the evidence of the first of its pods.
type inquiry struct {
	*explainer
	// subject is what was asked about. For a workload, pod is the template or the waiting pod that fares worst.
	subject, pod *dump.Pod
	// candidate is nil for a pod that is malformed.
	candidate *placement.Candidate
	request   allocator.Request
	scope     *scope
	answer    Answer

	// crew is that of a workload, or of a pod in a rollout. The rest is zero without one.
	crew      *crew
	steps     []step
	rehearsed rehearsal
	// evidence is the step of pod.
	evidence *step
	// deadlock is what [inquiry.findDeadlock] found.
	deadlock string

	// podGroup is set if the input has the subject's. Then either seats has the room that it gives pod, or unseated says that some of the subject gets none.
	podGroup *podGroup
	seats    []allocator.Allocation
	unseated bool
}

// Explain judges each pod alone against the snapshot, as if the others were not waiting.
func Explain(s *snapshot.Snapshot, pods []*dump.Pod, options Options) (Result, error) {
	options.Context = cmp.Or(options.Context, context.Background())
	e := &explainer{Snapshot: s, roster: newRoster(s), Engine: s.Engine,
		cluster: placement.New(s, options.Scheduler), options: options, scopes: map[string]*scope{}, hardware: map[allocator.Key]string{}}
	if err := e.checkNodeOption(pods); err != nil {
		return Result{}, err
	}
	e.groups, e.pinned, e.nominees = newPodGroups(e.roster), map[*dump.Pod]bool{}, map[string][]*dump.Pod{}
	for i := range s.Pods {
		if p := &s.Pods[i]; p.Nominated != "" && needsNode(p) {
			e.nominees[p.Nominated] = append(e.nominees[p.Nominated], p)
		}
	}
	if options.Node != "" {
		for _, p := range e.unplaced(pods, 1) {
			e.pinned[p] = true
		}
	}
	inquiries := e.group(pods)
	for _, q := range inquiries {
		if err := options.Context.Err(); err != nil {
			return Result{}, err
		}
		q.decide()
	}
	asked := map[*dump.Pod]bool{}
	for _, p := range pods {
		asked[p] = true
	}
	inquiries = slices.DeleteFunc(inquiries, func(q *inquiry) bool { return q.pod != q.subject && asked[q.pod] && !q.addsToItsPods() })
	slices.SortStableFunc(inquiries, func(a, b *inquiry) int {
		return cmp.Compare(b.answer.Outcome.Status(), a.answer.Outcome.Status())
	})
	result := Result{Warnings: e.warnings(pods), DeviceConfig: s.DeviceConfig, InputNodes: len(s.Nodes), Namespace: options.Namespace}
	for i := range s.Pods {
		if p := &s.Pods[i]; p.Kind == "Pod" && (options.Namespace == "" || p.Key.Namespace == options.Namespace) {
			result.InputPods++
		}
	}
	for rank, q := range inquiries {
		if err := cmp.Or(q.deepen(e.depth(rank, len(inquiries))), options.Context.Err()); err != nil {
			return Result{}, err
		}
		result.Answers = append(result.Answers, q.answer)
	}
	return result, nil
}

func (e *explainer) checkNodeOption(pods []*dump.Pod) error {
	seesIt := func(p *dump.Pod) bool { return len(e.visible(p.Key, e.options.Node)) > 0 }
	if e.options.Node == "" || len(pods) == 0 || slices.ContainsFunc(pods, seesIt) {
		return nil
	}
	return fmt.Errorf("--node: the input has no node %s that %s can use", e.options.Node, pods[0].Title())
}

// depth is how far to go into the answer of that rank, of so many.
func (e *explainer) depth(rank, answers int) Depth {
	const fewAnswers, fewNodes, mostSurveyed, mostVisits = 3, 6, 6, 200_000
	switch {
	case e.options.Listed && rank*len(e.Nodes) < mostVisits:
		return Surveyed
	case e.options.Listed:
		return Decided
	case !e.options.Brief, rank == 0, answers <= fewAnswers && len(e.Nodes) <= fewNodes:
		return Examined
	case rank <= mostSurveyed:
		return Surveyed
	default:
		return Decided
	}
}

// decide finds the outcome, as cheaply as it can.
func (q *inquiry) decide() {
	switch {
	case q.answer.Outcome == Malformed:
		return
	case q.answer.Outcome == Placed:
		if clause, remedy := neverStarted(q); clause != "" {
			q.answer.Outcome, q.answer.Verdict, q.answer.Holds = Held, VerdictHeld, []Hold{{causeNotStarted, clause, remedy}}
		}
		return
	case q.crew != nil:
		q.judgeCrew()
	}
	defer q.stage()()
	if !q.findHolds() {
		q.answer.Outcome, q.answer.Verdict = Unjudged, advice.Unknown
		return
	}
	switch err := q.plan(); {
	case err == nil:
		q.conclude(Fits)
	case !errors.As(err, new(*allocator.UnfitError)):
		q.reject(err)
	case errors.Is(err, allocator.ErrSearchLimit):
		q.answer.Outcome = Undecided
	default:
		q.answer.Outcome = Unfit
	}
}

// addsToItsPods reports whether a workload's answer says more than those of its waiting pods, each judged alone.
func (q *inquiry) addsToItsPods() bool {
	return q.rehearsed.stuck != nil && q.rehearsed.total > 0 || q.rehearsed.total == maxRehearsed ||
		q.subject.SuspendedBy != "" || q.subject.Refusal != dump.Remark{}
}

// reject makes the pod's error its whole answer.
func (q *inquiry) reject(err error) {
	q.answer = Answer{Pods: q.answer.Pods, Depth: q.answer.Depth, Outcome: Malformed, Err: q.pod.Blame(err)}
}

// plan tries the whole cluster first, which the engine's index answers without a visit to every node.
func (q *inquiry) plan() error {
	if q.seats != nil {
		return nil
	}
	if q.options.Node == "" {
		a, err := q.Engine.Plan(q.request)
		if err != nil && !errors.Is(err, allocator.ErrSearchLimit) {
			return err
		}
		if err == nil && q.candidate.Allows(a.Node) {
			return nil
		}
	}
	_, err := q.Engine.Plan(q.request, q.scopeOf(q.candidate, q.options.Node).planOptions...)
	return err
}

// deepen fills in the answer as far as the depth.
func (q *inquiry) deepen(depth Depth) error {
	q.answer.Depth = depth
	if depth == Decided || q.answer.Outcome == Malformed || q.answer.Outcome == Unjudged {
		return nil
	}
	if q.pod.Holds() {
		q.showPlacement()
		return nil
	}
	leave := q.stage()
	planned, err := q.survey()
	if depth == Examined || q.options.Listed {
		q.answer.Asks = q.asks()
	}
	if err == nil && depth == Examined {
		err = q.examine(planned)
	}
	leave()
	if depth == Examined {
		q.weighGangPreemption()
	}
	if q.rehearsed.stuck != nil && q.answer.Verdict == advice.NotNow {
		q.adviseCrew()
	}
	return err
}

// warnings leaves out those about nodes that none of the pods sees, and puts those about the pods first.
func (e *explainer) warnings(pods []*dump.Pod) []string {
	explained, byNamespace := map[allocator.Key]bool{}, map[string]allocator.Key{}
	for _, p := range pods {
		explained[p.Key], byNamespace[p.Key.Namespace] = true, p.Key
	}
	var own, others []string
	for _, w := range e.Warnings {
		// A pod of the node's own namespace sees it if any does. Without one, the zero key stands for all the others.
		seen := len(pods) == 0 || byNamespace[w.Node.Namespace].Sees(w.Node)
		switch {
		case seen && explained[w.Pod]:
			own = append(own, w.Text)
		case seen:
			others = append(others, w.Text)
		}
	}
	return append(own, others...)
}
