// Package plan says how to drain nodes, free some, make room for a pod, or how many nodes to add.
// Each answer has been replayed under the scheduler's policy and Kubernetes' rules.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/relocate"
	"github.com/accelfit/accelfit/internal/wording"
)

// Options are what a plan needs beside the cluster.
type Options struct {
	// Scheduler is the schedulerName under which HAMi or accelfit runs.
	Scheduler string
	// Namespace is where a pod's name is looked for.
	Namespace string
	// KubectlFlags go into each command, so that it reaches the cluster that was read.
	KubectlFlags []string
	// Cards fills in [Result.Before] and [Result.After].
	Cards bool
}

// Drain says where the pods with cards on these nodes would go.
func Drain(ctx context.Context, s *snapshot.Snapshot, names []string, options Options) (Result, error) {
	if len(names) == 0 {
		return Result{}, errors.New("name the nodes to drain")
	}
	var nodes []allocator.Key
	for _, name := range names {
		n, err := findNode(s, name)
		if err != nil {
			return Result{}, err
		}
		if !slices.Contains(nodes, n.Key) {
			nodes = append(nodes, n.Key)
		}
	}
	w, err := newWorld(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	w.enqueue(nil)
	found, err := relocate.Drain(ctx, w.problem(), nodes)
	if err != nil {
		return Result{}, err
	}
	r, which := w.readEmptying(found), some(found.Cordon)
	r.Headline = fmt.Sprintf("%s can be drained of pods with cards, with %s.", which, wording.Count(len(r.Moves), "move"))
	if !r.Met {
		r.Headline = fmt.Sprintf("%s cannot be drained: %s can move, and %s would stay.", which, wording.Count(len(r.Moves), "pod"), wording.Count(len(r.Stuck), "pod"))
	}
	return w.finish(r)
}

// Free finds the fewest moves that leave n nodes with cards, and no pod that holds any.
func Free(ctx context.Context, s *snapshot.Snapshot, n int, options Options) (Result, error) {
	if n < 1 {
		return Result{}, fmt.Errorf("the number of nodes to free is %d, want 1 or more", n)
	}
	w, err := newWorld(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	var candidates []allocator.Key
	largest := map[allocator.Key]int64{}
	for use := range s.Engine.Nodes() {
		if len(use.Cards) > 0 && !s.Node(use.Key).Unreadable {
			candidates = append(candidates, use.Key)
		}
		for _, card := range use.Cards {
			for _, g := range card.Grants() {
				largest[use.Key] = max(largest[use.Key], g.Resources.MemoryMiB)
			}
		}
	}
	// Of nodes that take as many moves, the one with the smaller pods is easier to empty.
	slices.SortStableFunc(candidates, func(a, b allocator.Key) int { return cmp.Compare(largest[a], largest[b]) })
	w.enqueue(nil)
	found, err := relocate.Free(ctx, w.problem(), n, candidates)
	if err != nil {
		return Result{}, err
	}
	r := w.readEmptying(found)
	switch goal := wording.Count(n, "node"); {
	case r.Met:
		r.Headline = fmt.Sprintf("%s can be freed with %s: %s.", goal, wording.Count(len(r.Moves), "move"), some(r.Cordon))
		r.Notes = append(r.Notes, w.outOfService(r.Cordon)...)
	case found.Met:
		r.Headline, r.Incomplete = "The fewest moves that free "+goal+" would let a waiting pod onto "+some(r.Cordon)+".", true
	case n > len(candidates):
		r.Headline, r.Stuck = fmt.Sprintf("No moves free %s: the cluster has %d with cards.", goal, len(candidates)), nil
	default:
		r.Headline = "No moves were found that free " + goal + "."
	}
	return w.finish(r)
}

func findNode(s *snapshot.Snapshot, name string) (*snapshot.Node, error) {
	for _, n := range s.Nodes {
		if n.Key.Short() == name || n.Key.String() == name || "node/"+n.Key.Short() == name {
			return n, nil
		}
	}
	return nil, fmt.Errorf("the input has no node %s", name)
}

func some(nodes []allocator.Key) string { return wording.Some(shortNames(nodes), 5) }

func shortNames(nodes []allocator.Key) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Short())
	}
	return names
}
