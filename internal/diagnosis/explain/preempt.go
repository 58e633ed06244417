package explain

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// preemption is whom the plugin would evict, or a clause on why nobody. It is zero where no pod has a lower priority.
type preemption struct {
	plan   *Preemption
	nobody string
}

// weighPreemption is for a pod that lacks room and nothing else. It sees the cluster as it is staged.
func (q *inquiry) weighPreemption() {
	if q.podGroup != nil || gangLabel(q.pod) != "" || q.answer.Outcome != Unfit || len(q.answer.Holds) > 0 || !q.Codec.AsksForCards(q.pod.Pod) || !q.goesToPlugin() {
		return
	}
	alone := gang{Min: 1, Waiting: []member{{Pod: q.pod, Request: q.request, Only: q.options.Node}}}
	q.tell(q.preempt(alone, map[*dump.Pod]*placement.Candidate{q.pod: q.candidate}))
}

// weighGangPreemption is for a PodGroup that lacks room for its minimum. The cluster must not be staged.
func (q *inquiry) weighGangPreemption() {
	g := q.podGroup
	if !q.unseated || shortfall(g.refusal) == nil || len(g.Staying) >= g.gang.Min || len(q.answer.Holds) > 1 || gangLabel(q.pod) == "" || !q.goesToPlugin() {
		return
	}
	if g.preemption == nil {
		found := q.preempt(g.gang, g.candidates)
		g.preemption = &found
	}
	q.tell(*g.preemption)
}

func (q *inquiry) goesToPlugin() bool {
	return !q.candidate.Outside && !q.asksForReadOnly()
}

func (q *inquiry) tell(found preemption) {
	if q.answer.Preemption = found.plan; found.nobody != "" {
		q.note("no-preemption", found.nobody)
	}
}

func (e *explainer) preempt(g gang, candidates map[*dump.Pod]*placement.Candidate) preemption {
	if at := slices.IndexFunc(g.Waiting, func(m member) bool { return m.Pod.PriorityUnknown }); at >= 0 {
		return preemption{nobody: fmt.Sprintf("Its PriorityClass %s is not in the input, so whom it would preempt was not checked. Add kubectl get priorityclasses -o yaml.",
			g.Waiting[at].Pod.Facts.PriorityClass)}
	}
	if e.preempted > maxAdvised { // the note on advice says so
		return preemption{}
	}
	e.preempted += len(e.Nodes)
	b := bench{explainer: e, candidates: candidates}
	b.mayGo, b.hosts = e.boundBelow(g.Priority())
	if len(b.mayGo) == 0 {
		return preemption{}
	}
	if slices.ContainsFunc(g.Waiting, func(m member) bool { return m.Pod.NeverPreempts }) {
		return preemption{nobody: "It preempts nobody, since its preemptionPolicy, or that of a member of its PodGroup, is Never."}
	}
	engine, hunted := e.withGangs(), e.preyAmong(b.mayGo)
	for _, p := range b.mayGo {
		if p.Deleted {
			engine.Release(p.Key, p.UID)
		}
	}
	search, stop := b.start(engine)
	defer stop()
	search.Usable = e.writable
	plan, err := search.MakeRoom(g, hunted)
	switch {
	case errors.Is(err, trial.ErrNoVictims):
		return preemption{nobody: "It preempts nobody, since " + err.Error() + "."}
	case err != nil:
		return preemption{nobody: "The search for whom it would preempt stopped: " + err.Error() + "."}
	}
	found := &Preemption{Breaches: plan.Breaches(hunted)}
	for _, p := range plan.Victims {
		found.Victims = append(found.Victims, Victim{p.Key, b.hosts[p], p.Priority})
	}
	slices.SortFunc(found.Victims, func(a, b Victim) int { return a.Key.Compare(b.Key) })
	nodes := map[string]bool{}
	for _, placed := range plan.Placed {
		nodes[placed.Node.Short()] = true
	}
	found.Nodes = slices.Sorted(maps.Keys(nodes))
	return preemption{plan: found}
}

// writable keeps the nodes on which the plugin would place the request.
func (e *explainer) writable(r allocator.Request, nodes []string) []string {
	return slices.DeleteFunc(nodes, func(name string) bool {
		return noderules.WhyReadOnly(r, e.Codec.ReadOnly(e.named(name, r.Key.Namespace).Node.Node)) != ""
	})
}

// boundBelow lists the pods of lower priority that have a node, and its name.
func (e *explainer) boundBelow(priority int32) (pods []*dump.Pod, hosts map[*dump.Pod]string) {
	hosts = map[*dump.Pod]string{}
	for _, n := range e.Nodes {
		for _, p := range n.Pods {
			if p.Priority < priority {
				pods, hosts[p] = append(pods, p), n.Key.Short()
			}
		}
	}
	return pods, hosts
}

// withGangs copies the engine, and tells it the gangs of the bound pods, which their placements do not record.
func (e *explainer) withGangs() *allocator.Engine {
	engine := e.Engine.Clone()
	for _, n := range e.Nodes {
		for _, p := range n.Pods {
			if name := gangLabel(p); name != "" {
				if a, held := engine.Allocation(p.Key, p.UID); held {
					a.Gang = name
					_ = engine.Restore(a) // a name that it refuses leaves the pod on its own, as in the plugin
				}
			}
		}
	}
	return engine
}

func (e *explainer) preyAmong(pods []*dump.Pod) prey {
	all := prey{Pods: map[allocator.WorkloadID]*dump.Pod{}, Minimum: func(key allocator.Key) int {
		if g := e.groups[key]; g != nil {
			return max(g.Group.Min, 1)
		}
		return 0
	}}
	for _, p := range pods {
		if !p.Deleted {
			all.Pods[workloadID(p)] = p
		}
	}
	all.Budgets = e.readBudgets()
	return all
}

// readBudgets follows kube-scheduler, which takes an empty selector to cover no pod.
func (e *explainer) readBudgets() []trial.Budget[*dump.Pod] {
	if e.budgets != nil {
		return e.budgets
	}
	byNamespace := map[string][]*dump.Pod{}
	for _, n := range e.Nodes {
		for _, p := range n.Pods {
			byNamespace[p.Key.Namespace] = append(byNamespace[p.Key.Namespace], p)
		}
	}
	e.budgets = []trial.Budget[*dump.Pod]{}
	for i := range e.Budgets {
		given, covered, ready := &e.Budgets[i], map[*dump.Pod]bool{}, 0
		for _, p := range byNamespace[given.Key.Namespace] {
			if given.Pods.Matches(p.Facts.Labels) && len(given.Pods.Requirements) > 0 && len(p.Facts.Labels) > 0 {
				if covered[p] = true; !p.Unready && !p.Deleted {
					ready++
				}
			}
		}
		allows, _ := given.Allows(len(covered), ready)
		e.budgets = append(e.budgets, trial.Budget[*dump.Pod]{Allows: allows, Covers: func(p *dump.Pod) bool { return covered[p] }})
	}
	return e.budgets
}
