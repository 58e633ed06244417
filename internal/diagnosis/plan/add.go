package plan

import (
	"context"
	"fmt"
	"slices"
	"sort"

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
	if use, _ := s.Engine.Node(model.Key); len(use.Cards) == 0 {
		return Result{}, fmt.Errorf("node %s has no registered cards, so more like it would not help", like)
	}
	pods := explain.Unplaced(s, explain.Waiting(s, options.Namespace), maxWanted+1)
	grown, added, err := s.Grown(model, min(len(pods), maxWanted))
	if err != nil {
		return Result{}, err
	}
	w, err := newWorld(grown, options)
	if err != nil {
		return Result{}, err
	}
	var r Result
	if r.Stuck, err = w.sortOut(pods); err != nil {
		return Result{}, err
	}
	w.enqueue(slices.DeleteFunc(slices.Clone(pods), func(p *dump.Pod) bool { return w.otherScheduler(p) != "" || len(p.Claims) > 0 }))
	leftWith := func(n int) (left int) {
		w.suppose(func() {
			w.state.Withhold(added[n:])
			for _, p := range w.open(func(*party) bool { return ctx.Err() == nil }) {
				left += len(p.pods)
			}
		})
		return left
	}
	fewestLeft := leftWith(len(added))
	r.Add = sort.Search(len(added), func(n int) bool { return leftWith(n) <= fewestLeft })
	// More nodes can make a greedy scheduler do worse, so a smaller number may still be enough.
	n := r.Add - 2
	for tries := proofLooks / (len(pods)*len(grown.Nodes) + 1); n >= 0 && tries > 0; n, tries = n-1, tries-1 {
		if leftWith(n) <= fewestLeft {
			r.Add = n
		}
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	w.state.Withhold(added[r.Add:])
	for _, p := range w.open(everyone) {
		for _, pod := range slices.Compact(slices.Clone(p.pods)) {
			r.Stuck = append(r.Stuck, Stuck{Pod: pod.Key, Why: w.why(pod, p.refusal)})
		}
	}
	r.Stuck = slices.Compact(r.Stuck)
	r.Met, r.Incomplete, r.Starts = len(r.Stuck) == 0, n >= 0, w.starts()
	r.Headline = fmt.Sprintf("With %s more like %s, %s would start.", wording.Count(r.Add, "node"), like, wording.Count(len(r.Starts), "waiting pod"))
	switch {
	case len(pods) == 0:
		r.Headline = "Nothing waits for cards."
	case !r.Met:
		r.Headline += " No number of them runs all that waits."
	}
	r, err = w.finish(r, pods...)
	r.Before = slices.DeleteFunc(r.Before, func(n capacity.Node) bool { return s.Node(n.Key) == nil })
	return r, err
}
