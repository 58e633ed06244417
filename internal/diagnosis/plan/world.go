package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/relocate"
)

// world is the cluster while a plan is replayed.
type world struct {
	*snapshot.Snapshot
	ctx        context.Context
	options    Options
	state      *placement.State
	candidates map[*dump.Pod]*placement.Candidate
	groups     map[allocator.Key]dump.Group
	owners     map[ownerKey]*dump.Pod
	obstacle   func(*dump.Pod, *placement.Candidate) string
	// unitOf has the gangs with members that run.
	unitOf map[allocator.Key]int
	// movers has the pods of each of the units.
	units  []relocate.Unit
	movers []party
	// queue is what still waits, in the scheduler's order, and is never changed in place. started is what no longer waits.
	queue   []*party
	started []allocator.Allocation
	toil    float64
	// cutShort has the gangs for which the search for room stopped at its limit. It is not made again.
	cutShort map[*party]error
	// moved has the pods that have been evicted.
	moved []*dump.Pod
	// tallied counts the nodes that were looked at to say why pods are stuck.
	tallied int
}

// podError is why one pod of a party cannot be evicted or placed.
type podError struct {
	pod *dump.Pod
	err error
}

func (e *podError) Error() string { return e.err.Error() }
func (e *podError) Unwrap() error { return e.err }

// ErrNoNodes says what to save for a plan.
var ErrNoNodes = errors.New("the input has no nodes: save them with kubectl get nodes,pods,jobs,resourcequotas,poddisruptionbudgets -A -o yaml")

var errComesBack = errors.New("it tolerates the cordon, and would come back")

func newWorld(ctx context.Context, s *snapshot.Snapshot, options Options) (*world, error) {
	if len(s.Nodes) == 0 {
		return nil, ErrNoNodes
	}
	for i := range s.Budgets {
		if b := &s.Budgets[i]; b.Fault != nil { // it may protect any pod
			return nil, b.Blame(b.Fault)
		}
	}
	w := &world{Snapshot: s, ctx: ctx, options: options, state: placement.New(s, options.Scheduler),
		candidates: map[*dump.Pod]*placement.Candidate{}, groups: map[allocator.Key]dump.Group{}, unitOf: map[allocator.Key]int{},
		cutShort: map[*party]error{}, owners: map[ownerKey]*dump.Pod{}, obstacle: explain.Obstacles(s, options.Scheduler)}
	for _, g := range s.Groups {
		if g.Fault != nil {
			return nil, g.Blame(g.Fault)
		}
		w.groups[g.Key] = g
	}
	w.gatherUnits()
	return w, nil
}

// What a waiting party's turn, and a member of a gang with a topology, cost in steps of the search.
const turnToil, levelsToil = 0.25, 4

func (w *world) problem() relocate.Problem {
	return relocate.Problem{World: w, Units: w.units, Nodes: len(w.Nodes), Toil: func() int {
		steps := int(w.toil)
		w.toil -= float64(steps)
		return steps
	}}
}

func (w *world) candidate(p *dump.Pod) (c *placement.Candidate, err error) {
	if c = w.candidates[p]; c == nil {
		c, err = w.state.Candidate(p)
		w.candidates[p] = c
	}
	return c, err
}

func (w *world) Try(fn func() bool) {
	queue, started, moved := w.queue, w.started, w.moved
	w.state.Try(func() bool {
		keep := fn()
		if !keep {
			w.queue, w.started, w.moved = queue, started, moved
		}
		return keep
	})
}

func (w *world) suppose(fn func()) {
	w.Try(func() bool {
		fn()
		return false
	})
}

func (w *world) Cordon(nodes []allocator.Key) {
	w.state.Cordon(nodes)
	w.admit(everyone)
}

func (w *world) Evict(unit int) {
	for i := range w.units[unit].Members {
		w.state.Remove(w.units[unit].Members[i].ID())
	}
	w.moved = append(w.moved, w.movers[unit].pods...)
}

// Replace lets the pods that waited longer go first, unless their priority is lower.
func (w *world) Replace(unit int) ([]allocator.Allocation, error) {
	movers, before := &w.movers[unit], len(w.started)
	if err := w.failsJob(movers.pods, w.moved); err != nil {
		return nil, err
	}
	w.admit(func(p *party) bool { return p.priority() >= movers.priority() && w.couldHelp(unit, p) })
	placed, err := w.place(movers, len(movers.pods))
	if err != nil {
		return nil, err
	}
	for i, a := range placed {
		if slices.Contains(w.state.Cordoned(), a.Node) {
			return nil, &podError{movers.pods[i], errComesBack}
		}
	}
	w.admit(func(p *party) bool { return w.couldHelp(unit, p) })
	return append(placed, w.started[before:]...), nil
}

// couldHelp is false where a move surely gives a waiting party nothing: it frees only cordoned cards, and no gang, quota or affinity is involved.
func (w *world) couldHelp(unit int, waiting *party) bool {
	movers, namespace := w.movers[unit].pods, waiting.pods[0].Key.Namespace
	entangled := func(p *dump.Pod) bool {
		return len(p.Facts.Affinity)+len(p.Facts.AntiAffinity) > 0 || p.Rules.IgnoresCordon()
	}
	return len(movers) > 1 || len(waiting.pods) > 1 || movers[0].Key.Namespace == namespace && len(w.Namespaces[namespace].Quotas) > 0 ||
		entangled(movers[0]) || slices.ContainsFunc(waiting.pods, entangled)
}

func (w *world) Fits(unit int) (err error) {
	w.suppose(func() { _, err = w.place(&w.movers[unit], len(w.movers[unit].pods)) })
	return err
}

// Likeness tells apart the pods of different Jobs, each of which counts its own losses.
func (w *world) Likeness(unit int) string {
	likeness := w.likeness(&w.movers[unit])
	for _, p := range w.movers[unit].pods {
		if job := w.jobOf(p); job != nil {
			likeness += job.Key.String()
		}
	}
	return likeness
}

func (w *world) likeness(p *party) string {
	if p.likeness != "" {
		return p.likeness
	}
	for _, pod := range p.pods {
		c, err := w.candidate(pod)
		if err != nil {
			p.likeness += pod.Key.String()
			continue
		}
		p.likeness += fmt.Sprint(p.gang, pod.Kind, pod.Priority, c.Request.Containers, c.Request.Policy, c.Request.Host) + c.Signature()
	}
	return p.likeness
}

// place puts the party's pods in turn, and keeps them only if at least so many found a node. The error is that of the first that found none.
func (w *world) place(p *party, least int) (placed []allocator.Allocation, refusal error) {
	w.Try(func() bool {
		homes, err := w.withinLevels(p, least)
		if refusal = err; err != nil {
			return false
		}
		for i, pod := range p.pods {
			c, err := w.candidate(pod)
			if err == nil {
				var one []allocator.Allocation
				one, err = c.Place(1, homes[i])
				placed = append(placed, one...)
			}
			if err != nil {
				refusal = cmp.Or(refusal, error(&podError{pod, err}))
			}
			if len(placed)+len(p.pods)-i-1 < least {
				return false
			}
		}
		refusal = nil
		return true
	})
	if refusal != nil {
		return nil, refusal
	}
	return placed, nil
}
