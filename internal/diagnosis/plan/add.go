package plan

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// proofLooks bounds the looks at a node, for one pod each, that are spent on trying every smaller number of nodes.
const proofLooks = 2_000_000

// Add finds the fewest nodes like one that would run all that waits, or all of it that any number would.
func Add(ctx context.Context, s *snapshot.Snapshot, like string, options Options) (Result, error) {
	model, err := findNode(s, like)
	if err != nil {
		return Result{}, err
	}
	if use, _ := s.Engine.Node(model.Key); len(use.Cards) == 0 || model.Unreadable {
		return Result{}, fmt.Errorf("node %s has no registered cards that can be read, so more like it would not help", like)
	}
	betweenRuns := func(p *dump.Pod) bool { return p.Kind == "CronJob" && p.Submitted } // a run that waits is listed by itself
	pods := explain.Unplaced(s, slices.DeleteFunc(explain.Waiting(s, options.Namespace), betweenRuns), maxWanted+1)
	most := len(pods) // a node for each, and for each pod that may take one first
	for i := range s.Pods {
		if p := &s.Pods[i]; len(pods) > 0 && waits(p) && !slices.Contains(pods, p) {
			most++
		}
	}
	grown, added, err := s.Grown(model, min(most, maxWanted))
	if err != nil {
		return Result{}, err
	}
	w, err := newWorld(ctx, grown, options)
	if err != nil {
		return Result{}, err
	}
	var r Result
	hopeful, stuck, err := w.sortOut(slices.DeleteFunc(slices.Clone(pods), func(p *dump.Pod) bool {
		_, err := w.candidate(p)
		if err != nil && p.Submitted { // somebody else's mistake is no fault in the question
			r.Stuck = append(r.Stuck, Stuck{Pod: p.Key, Why: "it is malformed: " + err.Error()})
		}
		return err != nil && p.Submitted
	}))
	if err != nil {
		return Result{}, err
	}
	w.enqueue(hopeful)
	r.Stuck = append(r.Stuck, stuck...)
	var proven bool
	r.Add, proven = fewestNodes(len(added), proofLooks/(len(pods)*len(grown.Nodes)+1), func(n int) (left, used int) {
		return w.tryWithout(ctx, s, added[n:])
	})
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	w.state.RemoveNodes(added[r.Add:])
	grown.Nodes = slices.DeleteFunc(grown.Nodes, func(n *snapshot.Node) bool { return slices.Contains(added[r.Add:], n.Key) })
	for _, p := range w.open(everyone) {
		for _, pod := range slices.Compact(slices.Clone(p.pods)) {
			r.Stuck = append(r.Stuck, Stuck{Pod: pod.Key, Why: w.why(pod, p.refusal)})
		}
	}
	r.Stuck = slices.Compact(r.Stuck)
	r.Met, r.Incomplete, r.Starts = len(r.Stuck) == 0, !proven, w.starts()
	r.Headline = addHeadline(&r, like, options.Namespace, len(pods))
	r, err = w.finish(r)
	r.Before = slices.DeleteFunc(r.Before, func(n capacity.Node) bool { return s.Node(n.Key) == nil })
	return r, err
}

// tryWithout counts the pods that would still wait without these of the new nodes, and the new nodes that would be used.
func (w *world) tryWithout(ctx context.Context, before *snapshot.Snapshot, spare []allocator.Key) (left, used int) {
	w.suppose(func() {
		w.state.RemoveNodes(spare)
		for _, p := range w.open(func(*party) bool { return ctx.Err() == nil }) {
			left += len(p.pods)
		}
		fresh := map[allocator.Key]bool{}
		for _, a := range w.started {
			if before.Node(a.Node) == nil {
				fresh[a.Node] = true
			}
		}
		used = len(fresh)
	})
	return left, used
}

func addHeadline(r *Result, like, namespace string, waiting int) string {
	gain := fmt.Sprintf("With %s like %s, %s would start.", wording.Count(r.Add, "more node"), like, wording.Count(len(r.Starts), "waiting pod"))
	switch {
	case waiting == 0 && namespace != "":
		return "Nothing in the namespace " + namespace + " waits for cards."
	case waiting == 0:
		return "Nothing waits for cards."
	case r.Met && r.Add == 0:
		return "No node is needed: all that waits has room."
	case len(r.Starts) == 0:
		return "No number of nodes like " + like + " would start anything that waits."
	case !r.Met:
		return gain + " No number of them runs all that waits."
	default:
		return gain
	}
}

// fewestNodes finds the smallest number that leaves no more pods waiting than the most does. The replay also says how many it used.
func fewestNodes(most, proofTries int, replay func(n int) (left, used int)) (fewest int, proven bool) {
	floor, used := replay(most)
	enough := func(n int) bool { left, _ := replay(n); return left <= floor }
	if fewest = most; used < most && enough(used) {
		fewest = used
	}
	if fewest > 0 && enough(fewest-1) {
		fewest = sort.Search(fewest-1, enough)
	}
	// More nodes can make a greedy scheduler do worse, so a smaller number may still be enough.
	n := fewest - 2
	for ; n >= 0 && proofTries > 0; n, proofTries = n-1, proofTries-1 {
		if enough(n) {
			fewest = n
		}
	}
	return fewest, n < 0
}
