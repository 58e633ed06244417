// Package overview keeps one reading of a cluster, and answers the many questions that a page asks of it.
package overview

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Cluster is one reading. It never changes, so any number of goroutines may ask it.
type Cluster struct {
	// Use covers every node.
	Use capacity.Result
	// Warnings are those of Use, each with what it is about.
	Warnings []Warning
	// Labels are the node labels worth grouping by.
	Labels []string
	// Waiting is worked out on first use.
	Waiting func() (Queue, error)

	dump     *dump.Dump
	snapshot *snapshot.Snapshot
	options  Options
}

// Warning is something wrong that does not stop an answer.
type Warning = snapshot.Warning

// Options hold for every question.
type Options struct {
	plan.Options
	// Policy is the one that the snapshot was loaded with.
	Policy allocator.Policy
}

// New keeps the dump and its snapshot, which must not change afterwards.
func New(d *dump.Dump, s *snapshot.Snapshot, options Options) (_ *Cluster, err error) {
	if len(s.Nodes) == 0 {
		return nil, plan.ErrNoNodes
	}
	options.Cards = true
	c := &Cluster{Warnings: s.Warnings, dump: d, snapshot: s, options: options}
	if c.Use, err = capacity.Measure(s, nil); err != nil {
		return nil, err
	}
	c.Labels, c.Waiting = c.tellingLabels(), sync.OnceValues(c.queue)
	return c, nil
}

// Node is a node's use, and what else is known of it.
type Node struct {
	*capacity.Node
	Labels   map[string]string
	Warnings []Warning
}

// Node finds one by the name that the answers give it.
func (c *Cluster) Node(name string) (Node, error) {
	at := slices.IndexFunc(c.Use.Nodes, func(n capacity.Node) bool { return n.Key.Short() == name })
	if at < 0 {
		return Node{}, errors.New("the input has no node " + name)
	}
	use := &c.Use.Nodes[at]
	return Node{use, c.snapshot.Node(use.Key).Labels, slices.DeleteFunc(slices.Clone(c.Warnings), func(w Warning) bool { return w.Node != use.Key })}, nil
}

// Pod explains a pod or a workload, named as for [explain.Named]. It keeps only the warnings about it.
func (c *Cluster) Pod(ctx context.Context, name string) (explain.Result, error) {
	pods, err := explain.Named(c.snapshot, name, "")
	if err != nil {
		return explain.Result{}, err
	}
	return c.examine(ctx, c.snapshot, pods, func(Warning) bool { return false })
}

// examine keeps the warnings about the pods, and those others that are wanted.
func (c *Cluster) examine(ctx context.Context, s *snapshot.Snapshot, pods []*dump.Pod, wanted func(Warning) bool) (explain.Result, error) {
	narrowed := *s
	narrowed.Warnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(w Warning) bool {
		return !wanted(w) && !slices.ContainsFunc(pods, func(p *dump.Pod) bool { return p.Key == w.Pod })
	})
	return explain.Explain(&narrowed, pods, explain.Options{Context: ctx, Scheduler: c.options.Scheduler, Now: time.Now(), Cards: true})
}

// Drain is [plan.Drain] of nodes whose names are parted by spaces or commas.
func (c *Cluster) Drain(ctx context.Context, nodes string) (plan.Result, error) {
	return plan.Drain(ctx, c.snapshot, strings.Fields(strings.ReplaceAll(nodes, ",", " ")), c.options.Options)
}

// Free is [plan.Free] of a number as it was typed.
func (c *Cluster) Free(ctx context.Context, nodes string) (plan.Result, error) {
	n, err := wholeNumber("the number of nodes", nodes, 1)
	if err != nil {
		return plan.Result{}, err
	}
	return plan.Free(ctx, c.snapshot, int(n), c.options.Options)
}

// Room is [plan.Room].
func (c *Cluster) Room(ctx context.Context, pod string) (plan.Result, error) {
	return plan.Room(ctx, c.snapshot, pod, c.options.Options)
}

// Add is [plan.Add].
func (c *Cluster) Add(ctx context.Context, like string) (plan.Result, error) {
	return plan.Add(ctx, c.snapshot, like, c.options.Options)
}
