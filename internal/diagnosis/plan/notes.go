package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

const mostNamed = 3

// notes says what bears on the pods that move or start, and was not checked.
func (w *world) notes(r *Result) (notes []string) {
	starts := map[allocator.Key]bool{}
	for _, s := range r.Starts {
		starts[s.Pod] = true
	}
	pods := slices.Clone(w.moved)
	var ending []string
	for i := range w.Pods {
		if p := &w.Pods[i]; starts[p.Key] && !p.Holds() && w.candidates[p] != nil {
			pods = append(pods, p)
		} else if p.Deleted && p.Holds() && w.Codec.AsksForCards(p.Pod) {
			ending = append(ending, p.Key.String())
		}
	}
	var gaps []string
	concerned := map[string][]string{}
	for _, p := range pods {
		for _, gap := range w.unchecked(p) {
			if concerned[gap] = append(concerned[gap], p.Key.String()); len(concerned[gap]) == 1 {
				gaps = append(gaps, gap)
			}
		}
	}
	for _, gap := range gaps {
		notes = append(notes, fmt.Sprintf("Not checked for %s: %s.", wording.Some(concerned[gap], mostNamed), gap))
	}
	if len(ending) > 0 {
		notes = append(notes, "Pods that are being deleted are not moved, and are taken to keep their cards: "+wording.Some(ending, mostNamed)+". Plan again once they have ended.")
	}
	if len(r.Moves) > 0 && len(w.Budgets) == 0 {
		notes = append(notes, "The input has no PodDisruptionBudgets, so none was checked.")
	}
	return notes
}

func (w *world) unchecked(p *dump.Pod) (gaps []string) {
	for _, gap := range w.candidates[p].Unchecked() {
		gaps = append(gaps, gap.Text)
	}
	if !w.Codec.AsksForCards(p.Pod) {
		gaps = append(gaps, "the node that kube-scheduler would pick for a pod without cards")
	} else if p.Holds() && cmp.Or(p.SchedulerName, w.options.Scheduler) != w.options.Scheduler {
		gaps = append(gaps, "the node that its own scheduler, "+p.SchedulerName+", would pick")
	}
	if p.Holds() {
		gaps = append(gaps, w.uncheckedOfEviction(p)...)
	}
	if gang := w.gangOf(p); gang.Name != "" && w.groups[gang].Key != gang {
		gaps = append(gaps, "the size and topology of its PodGroup, which the input lacks")
	}
	if len(p.Gates) > 0 || p.SuspendedBy != "" {
		gaps = append(gaps, "when it will be released to the scheduler")
	}
	return gaps
}

func (w *world) uncheckedOfEviction(p *dump.Pod) (gaps []string) {
	switch kind, owner := p.Owners[0].Kind, w.owners[ownerKey{p.Key.Namespace, p.Owners[0]}]; {
	case !slices.ContainsFunc(p.Owners, func(o dump.Owner) bool { return dump.IsBuiltIn(o.Kind) }):
		gaps = append(gaps, "what its "+kind+" does on losing a pod")
	case kind == "Job" && owner == nil:
		gaps = append(gaps, "the backoffLimit of its Job, which the input lacks")
	case kind == "StatefulSet" && owner != nil && !owner.UpToDate: // a ReplicaSet's template never changes under its pods
		gaps = append(gaps, "whether its StatefulSet, which may have a newer template, would ask for the same again")
	}
	if held, _ := w.Engine.Allocation(p.Key, p.UID); slices.ContainsFunc(w.Node(held.Node).Rules.Taints, isUnreachable) {
		gaps = append(gaps, "whether it ends, which takes a kubelet that answers or the taint node.kubernetes.io/out-of-service")
	}
	return gaps
}

func isUnreachable(t noderules.Taint) bool { return t.Key == "node.kubernetes.io/unreachable" }

// leftBehind names the pods without cards that stay on nodes that a plan empties.
func (w *world) leftBehind(r *Result) (notes []string) {
	var names []string
	for u := range w.units {
		for i, m := range w.units[u].Members {
			if p := w.movers[u].pods[i]; len(m.Grants) == 0 && !p.Ties.OfNode() && slices.Contains(r.Cordon, m.Node) && !slices.Contains(w.moved, p) {
				names = append(names, p.Key.String())
			}
		}
	}
	if len(names) > 0 {
		notes = append(notes, "Pods without cards stay, until kubectl drain --ignore-daemonsets evicts them: "+wording.Some(names, mostNamed)+".")
	}
	return notes
}

// outOfService names the freed nodes that could not be put to use as they are.
func (w *world) outOfService(freed []allocator.Key) []string {
	faulty := slices.DeleteFunc(slices.Clone(freed), func(node allocator.Key) bool {
		use, _ := w.Engine.Node(node)
		return !capacity.IsClosed(w.Node(node)) && !slices.ContainsFunc(use.Devices, func(d allocator.Device) bool { return d.Unhealthy || d.Cordoned })
	})
	if len(faulty) == 0 {
		return nil
	}
	return []string{"These count as freed, though they are cordoned or not ready, or have cards that are out of service: " + some(faulty) + "."}
}
