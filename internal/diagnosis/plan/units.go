package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/relocate"
	"github.com/accelfit/accelfit/internal/wording"
)

// gatherUnits sorts the running pods into what moves together. One that is being deleted goes by itself, and is left alone.
func (w *world) gatherUnits() {
	budgets := w.gatherBudgets()
	var running []*dump.Pod
	for i := range w.Pods {
		if p := &w.Pods[i]; p.Kind != "Pod" {
			w.owners[ownerKey{p.Key.Namespace, dump.Owner{Kind: p.Kind, Name: p.Key.Name}}] = p
		} else if p.Holds() && !p.Deleted {
			running = append(running, p)
		}
	}
	slices.SortStableFunc(running, func(a, b *dump.Pod) int { return a.Key.Compare(b.Key) })
	for _, p := range running {
		gang := w.gangOf(p)
		u, known := w.unitOf[gang]
		if !known {
			u, w.units, w.movers = len(w.units), append(w.units, relocate.Unit{}), append(w.movers, party{gang: gang})
		}
		if gang.Name != "" {
			w.unitOf[gang] = u
		}
		held, _ := w.Engine.Allocation(p.Key, p.UID)
		why := w.whyPinned(p)
		if w.Node(held.Node) == nil {
			why = "its node, " + p.NodeName + ", is not in the input"
		} else if len(held.Grants) == 0 && w.stillAsks(p) { // the empty grant makes it count as a holder
			held.Grants, why = []allocator.Grant{{}}, cmp.Or(why, "it asks for cards, and no annotation of HAMi's says which it holds")
		}
		unit := &w.units[u]
		unit.Members, w.movers[u].pods = append(unit.Members, held), append(w.movers[u].pods, p)
		if why != "" && unit.Pinned == nil {
			unit.Pinned = &podError{p, errors.New(why)}
		}
	}
	for u := range w.units {
		unit, movers := &w.units[u], &w.movers[u]
		unit.Clings, unit.Pinned = movers.clings(), cmp.Or(unit.Pinned, w.failsJob(movers.pods, movers.pods), overBudget(movers.pods, budgets[movers.pods[0].Key.Namespace]))
		if len(movers.pods) < w.groups[movers.gang].Min {
			unit.Pinned = cmp.Or(unit.Pinned, errTooFew)
		}
	}
}

// stillAsks reports whether a pod wants cards of any maker, or through DRA, once its init containers have ended.
func (w *world) stillAsks(p *dump.Pod) bool {
	later := *p
	later.InitContainers = slices.DeleteFunc(slices.Clone(p.InitContainers), func(c hami.Container) bool { return !c.Sidecar })
	return explain.WantsCards(w.Codec, &later)
}

type ownerKey struct {
	namespace string
	dump.Owner
}

func (w *world) whyPinned(p *dump.Pod) string {
	switch {
	case p.Fault != nil:
		return "it is malformed: " + p.Fault.Error()
	case p.Ties.OfNode():
		return "it belongs to its node, as a DaemonSet's or a static pod"
	case !p.Controlled:
		return "no controller would start it again"
	case len(p.Claims) > 0:
		return "it has devices through a DRA claim, which is not judged"
	}
	for _, owner := range p.Owners {
		if o := w.owners[ownerKey{p.Key.Namespace, owner}]; o != nil && o.PinnedTo != "" {
			return o.Title() + " holds its pods to a node with nodeName"
		}
	}
	return ""
}

// jobOf returns the pod's Job, if the input has it and evictions can make it fail.
func (w *world) jobOf(p *dump.Pod) *dump.Pod {
	for _, owner := range p.Owners {
		if o := w.owners[ownerKey{p.Key.Namespace, owner}]; o != nil && o.Retries != nil {
			return o
		}
	}
	return nil
}

// failsJob is an error if a Job of these pods cannot bear the loss of those that are evicted, among which they are.
func (w *world) failsJob(pods, evicted []*dump.Pod) error {
	lost := map[*dump.Pod]int{}
	for _, p := range pods {
		job := w.jobOf(p)
		if job == nil || lost[job] > 0 {
			continue
		}
		for _, other := range evicted {
			if w.jobOf(other) == job {
				lost[job]++
			}
		}
		if lost[job] > *job.Retries {
			return &podError{p, fmt.Errorf("%s would fail, since its backoffLimit and podFailurePolicy let it lose %s", job.Title(), wording.Count(*job.Retries, "more pod"))}
		}
	}
	return nil
}

// budget is a disruption budget as it stands between two steps of a plan, when every replacement is ready.
type budget struct {
	*dump.Budget
	evictions int
	healthy   bool
}

func isReady(p *dump.Pod) bool { return p.Holds() && !p.Unready && !p.Deleted && p.Phase != "Pending" }

func (w *world) gatherBudgets() map[string][]budget {
	pods, budgets := map[string][]*dump.Pod{}, map[string][]budget{}
	for i := range w.Pods {
		if p := &w.Pods[i]; len(w.Budgets) > 0 && p.Exists() && !p.Finished() {
			pods[p.Key.Namespace] = append(pods[p.Key.Namespace], p)
		}
	}
	for i := range w.Budgets {
		b, all, ready := budget{Budget: &w.Budgets[i]}, 0, 0
		for _, p := range pods[b.Key.Namespace] {
			if !b.Pods.Matches(p.Facts.Labels) {
				continue
			}
			if all++; isReady(p) {
				ready++
			}
		}
		b.evictions, b.healthy = b.Allows(all, ready)
		budgets[b.Key.Namespace] = append(budgets[b.Key.Namespace], b)
	}
	return budgets
}

// overBudget follows the API server's rules for evicting these pods at once.
func overBudget(pods []*dump.Pod, budgets []budget) error {
	taken := map[int]int{}
	for _, p := range pods {
		covers := func(b budget) bool { return b.Pods.Matches(p.Facts.Labels) }
		at := slices.IndexFunc(budgets, covers)
		if at < 0 || p.Phase == "Pending" {
			continue
		}
		b := budgets[at]
		if slices.ContainsFunc(budgets[at+1:], covers) {
			return &podError{p, fmt.Errorf("PodDisruptionBudget %s and another both cover it, so Kubernetes refuses its eviction", b.Key.Name)}
		}
		if p.Unready && (b.EvictsUnready || b.healthy) {
			continue
		}
		switch taken[at]++; {
		case b.evictions <= 0:
			return &podError{p, fmt.Errorf("PodDisruptionBudget %s allows no eviction", b.Key.Name)}
		case taken[at] > b.evictions:
			return fmt.Errorf("its gang moves whole, and PodDisruptionBudget %s allows only %d to go at once", b.Key.Name, b.evictions)
		}
	}
	return nil
}
