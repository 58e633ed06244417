// Package podadvice words package advice in a pod's own terms, and turns it into patches that it has checked.
package podadvice

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

// Query is one pod to advise.
type Query struct {
	Codec  *hami.Codec
	Engine *allocator.Engine
	// Pod must have the annotations, limits and requests of the object that is to be patched.
	Pod hami.Pod
	// Defaults are the limits of cards that a container will be given where it states none.
	Defaults map[string]string
	// Nodes are those that Kubernetes would let the pod use. An empty list allows none.
	Nodes []allocator.Key
	// Where is how the summary speaks of those nodes. The default is "this cluster as it stands".
	Where string
	// NodesFor gives the nodes of a running pod. Without it, no pod is advised to move.
	NodesFor func(allocator.WorkloadID) []allocator.Key
	// Ties are the pod's own, and TiesOf gives those of a pod that runs. They keep its own job, and a node's own pods, from being evicted.
	Ties   podrules.Ties
	TiesOf func(allocator.WorkloadID) (ties podrules.Ties, running bool)
	// Protect, if set, tells further pods that must not be named for eviction.
	Protect func(allocator.Allocation) bool
	// Private keeps other namespaces' pods out of the result. Advice that needs them gone has text alone.
	Private bool
	// MaxPlans, above 0, is passed to [advice.MaxPlans].
	MaxPlans int
}

// NotNow is the summary of [advice.NotNow].
const NotNow = "it does not fit now, but would if other pods ended"

// Result is what there is to say to the pod's owner.
type Result struct {
	Verdict advice.Verdict
	// Summary is the verdict as a clause, and says so if the search stopped early.
	Summary string
	// Notes are what the pod names and cannot have, such as a stale UUID.
	Notes []string
	// Advice has the least disturbing first.
	Advice     []Advice
	Incomplete bool
}

// Advice is one way to make the pod fit.
type Advice struct {
	Text string
	Node string
	// Steps has a patch or evictions that are enough by themselves.
	Steps
	// Together has them instead when they need each other, or a change to the cluster that Text names.
	Together *Steps
	// Move has the node on which each evicted pod fits, if they all fit elsewhere.
	Move map[string]string
	// Cordon has the nodes to keep closed until those pods run again.
	Cordon []string
}

// Steps are the parts of an advice that a program can carry out.
type Steps struct {
	Patch []Operation
	Evict []string
}

// Operation is one step of a JSON Patch (RFC 6902).
type Operation struct {
	Op   string `json:"op"`
	Path string `json:"path"`
	// Value is a string or a map of strings, and nil in a removal.
	Value any `json:"value,omitempty"`
}

// Find advises a pod, and settles for what it has once the context ends. The error of a malformed pod matches [allocator.ErrInvalid].
func Find(ctx context.Context, q Query) (Result, error) {
	request, err := q.request(q.Pod)
	if err != nil {
		return Result{}, err
	}
	q.Engine = q.Engine.Clone() // so that the patches are checked in the state that they were found in
	found, err := advice.Find(q.Engine, request, append(q.options(), advice.WithContext(ctx))...)
	if err != nil && found.Verdict == "" {
		return Result{}, err
	}
	result := Result{Verdict: found.Verdict, Summary: q.summary(found), Notes: q.notes(found.Findings), Advice: []Advice{}, Incomplete: found.Incomplete}
	for _, a := range found.Advice {
		if worded, ok := q.translate(a); ok && !slices.ContainsFunc(result.Advice, func(old Advice) bool { return old.Text == worded.Text }) {
			result.Advice = append(result.Advice, worded)
		}
	}
	return result, nil
}

// request reads the pod, or an edit of it, with the defaults filled in.
func (q *Query) request(pod hami.Pod) (allocator.Request, error) {
	all, inits := slices.Concat(pod.InitContainers, pod.Containers), len(pod.InitContainers)
	for i := 0; i < len(all) && len(q.Defaults) > 0; i++ {
		limits := maps.Clone(q.Defaults)
		maps.Copy(limits, all[i].Limits)
		all[i].Limits = limits
	}
	pod.InitContainers, pod.Containers = all[:inits], all[inits:]
	return q.Codec.Request(pod)
}

func (q *Query) options() []advice.Option {
	opts := []advice.Option{advice.OnlyNodes(q.Nodes...), advice.Protect(q.protects), advice.MoveTo(func(a allocator.Allocation) []allocator.Key {
		if q.NodesFor == nil {
			return nil
		}
		return q.NodesFor(a.ID())
	})}
	for _, names := range q.Codec.Names() {
		opts = append(opts, advice.MemoryUnit(names.Kind, names.MemoryFactor))
	}
	if q.MaxPlans > 0 {
		opts = append(opts, advice.MaxPlans(q.MaxPlans))
	}
	return opts
}

// names has, of two spellings, the one that the pod uses.
func (q *Query) names(kind string) hami.Names {
	for _, names := range q.Codec.Names() {
		if names.Kind != kind {
			continue
		}
		if q.Pod.Annotations[names.IDs] == "" {
			names.IDs = cmp.Or(names.OtherIDs, names.IDs)
		}
		if q.Pod.Annotations[names.AvoidIDs] == "" {
			names.AvoidIDs = cmp.Or(names.OtherAvoidIDs, names.AvoidIDs)
		}
		return names
	}
	return hami.Names{Kind: kind, Count: kind} // a vendor without a backend is known by its resource
}

// translate reports false for advice that a pod cannot express.
func (q *Query) translate(a advice.Advice) (Advice, bool) {
	edit := newEditor(q, a)
	if !edit.follow() || !q.fits(edit.pod, a) {
		return Advice{}, false
	}
	worded := Advice{Text: q.sentence(edit.said, a), Node: a.Allocation.Node.Short(), Cordon: cordons(a)}
	steps := Steps{Patch: edit.patch}
	if !q.Private || !slices.ContainsFunc(a.Victims, func(v advice.Victim) bool { return v.Key.Namespace != a.Allocation.Key.Namespace }) {
		steps.Evict, worded.Move = evictions(a)
	}
	switch alone := len(a.Cluster) == 0 && (len(a.Changes) == 0 || len(a.Victims) == 0); {
	case alone:
		worded.Steps = steps
	case len(steps.Patch)+len(steps.Evict) > 0:
		worded.Together = &steps
	}
	return worded, true
}

// fits reads the edited pod afresh, with HAMi's defaults, and plans it on the advice's node.
func (q *Query) fits(pod hami.Pod, a advice.Advice) bool {
	if len(a.Changes) == 0 {
		return true // package advice has planned this very request
	}
	request, err := q.request(pod)
	if err != nil {
		return false
	}
	e := q.Engine
	if len(a.Cluster)+len(a.Victims) > 0 {
		e = e.Clone()
		if a.Apply(e) != nil {
			return false
		}
	}
	_, err = e.Plan(request, allocator.OnlyNodes(a.Allocation.Node))
	return err == nil
}

func (q *Query) summary(r advice.Result) string {
	text := map[advice.Verdict]string{
		advice.Fits:    "it fits",
		advice.NotNow:  NotNow,
		advice.Never:   "it never fits " + cmp.Or(q.Where, "this cluster as it stands") + ", even empty",
		advice.Unknown: "it does not fit now",
	}[r.Verdict]
	if r.Incomplete {
		return fmt.Sprintf("%s (the search stopped early, so there may be better advice)", text)
	}
	return text
}
