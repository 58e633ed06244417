package explain

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// isTicket reports whether the object keeps a workload's place in a queue of Kueue's or Volcano's.
func isTicket(p *dump.Pod) bool { return p.Kind == "Workload" || p.Kind == "PodGroup" }

// objectID names an object whatever its version: a manifest and the live object share one.
type objectID struct {
	kind string
	key  allocator.Key
}

func idOf(p *dump.Pod) objectID { return objectID{p.Kind, p.Key} }

func ownerID(p *dump.Pod, owner dump.Owner) objectID {
	return objectID{owner.Kind, allocator.Key{Namespace: p.Key.Namespace, Name: owner.Name}}
}

// families knows who made whom.
type families struct {
	// latest has each object as it was given last.
	latest   map[objectID]*dump.Pod
	children map[objectID][]*dump.Pod
}

func newFamilies(pods []dump.Pod) families {
	f := families{map[objectID]*dump.Pod{}, map[objectID][]*dump.Pod{}}
	for i := range pods {
		p := &pods[i]
		if p.Kind != "Pod" || !p.Holds() { // a pod that runs owns nothing that we ask about
			f.latest[idOf(p)] = p
		}
		for _, owner := range p.Owners {
			f.children[ownerID(p, owner)] = append(f.children[ownerID(p, owner)], p)
		}
	}
	return f
}

// owner returns the first of its owners that is in the input, or nil.
func (f families) owner(p *dump.Pod) *dump.Pod {
	for _, owner := range p.Owners {
		if found := f.latest[ownerID(p, owner)]; found != nil {
			return found
		}
	}
	return nil
}

// podsOf lists the pods that a workload has made, through any workloads between.
func (f families) podsOf(id objectID) (pods []*dump.Pod) {
	seen := map[*dump.Pod]bool{}
	for queue := []objectID{id}; len(queue) > 0; queue = queue[1:] {
		for _, child := range f.children[queue[0]] {
			switch {
			case seen[child]:
			case child.Kind == "Pod":
				pods = append(pods, child)
			default:
				queue = append(queue, idOf(child))
			}
			seen[child] = true
		}
	}
	return pods
}

// adopted finds the pods of an operator's workload when the object between them is not in the input, as a RayJob's RayCluster often is not.
// Operators start that object's name with the workload's.
func (f families) adopted(w *dump.Pod) (pods []*dump.Pod) {
	if twin := (objectID{"Deployment", w.Key}); w.Kind == "Rollout" && f.latest[twin] == nil { // Argo names its ReplicaSets as a Deployment does
		return f.podsOf(twin)
	}
	for id := range f.children {
		named := id.key.Name == w.Key.Name || strings.HasPrefix(id.key.Name, w.Key.Name+"-")
		if named && id.key.Namespace == w.Key.Namespace && f.latest[id] == nil && id.kind != w.Kind && !dump.IsBuiltIn(id.kind) {
			pods = append(pods, f.podsOf(id)...)
		}
	}
	slices.SortStableFunc(pods, func(a, b *dump.Pod) int { return a.Key.Compare(b.Key) })
	return slices.Compact(pods)
}

// ticket returns a queue's word on a workload or a pod, or on its owner. It is zero if the input has none.
func (f families) ticket(p *dump.Pod) dump.Remark {
	ids := []objectID{idOf(p)}
	for _, owner := range p.Owners {
		ids = append(ids, ownerID(p, owner))
	}
	for _, id := range ids {
		for _, child := range f.children[id] {
			if isTicket(child) && !child.Finished() {
				return child.Refusal
			}
		}
	}
	return dump.Remark{}
}

// spokenFor reports whether another object of the input says better what a submitted workload waits for.
// That is the one nearer to the pods, but for a ReplicaSet or a queue's ticket, which people do not write.
func (f families) spokenFor(w *dump.Pod) bool {
	unwritten := func(p *dump.Pod) bool { return p.Kind == "ReplicaSet" || isTicket(p) }
	if unwritten(w) {
		return f.owner(w) != nil || isTicket(w) && w.Refusal == dump.Remark{}
	}
	return slices.ContainsFunc(f.children[idOf(w)], func(child *dump.Pod) bool { return child.Kind != "Pod" && !unwritten(child) })
}

// replicaSet names the one that made a pod, or is empty.
func replicaSet(p *dump.Pod) string { return ownerOfKind(p, "ReplicaSet") }

func ownerOfKind(p *dump.Pod, kind string) string {
	if at := slices.IndexFunc(p.Owners, func(o dump.Owner) bool { return o.Kind == kind }); at >= 0 {
		return p.Owners[at].Name
	}
	return ""
}
