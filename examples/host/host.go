package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors"
)

// host keeps its own list of nodes and its own loop over them, as kube-scheduler and Volcano do.
type host struct {
	engine *allocator.Engine
	nodes  []allocator.Key
}

func newHost(nodes []allocator.Node) (*host, error) {
	engine, err := allocator.New(vendors.All(), allocator.WithCardCheck(apartFromItsGroup))
	if err != nil {
		return nil, err
	}
	h := &host{engine: engine}
	for _, n := range nodes {
		err, h.nodes = errors.Join(err, engine.SetNode(n)), append(h.nodes, n.Key)
	}
	return h, err
}

// apartFromItsGroup keeps two replicas, such as web-0 and web-1, off one card.
func apartFromItsGroup(r allocator.Request, card allocator.Card) reason.Code {
	for holder := range card.Grants() {
		if holder != r.Key && group(holder) == group(r.Key) {
			return "CardHasSameGroup"
		}
	}
	return reason.None
}

func group(pod allocator.Key) allocator.Key {
	pod.Name, _, _ = strings.Cut(pod.Name, "-")
	return pod
}

// verdict is the filter's and the score's answer for one node.
type verdict struct {
	plan       allocator.Allocation
	preference float64 // 0 if the pod does not fit
	reason     string
	// resolvable is set where evicting pods could help.
	resolvable bool
	err        error
}

func (h *host) judge(pod allocator.Request, node allocator.Key) verdict {
	report, err := h.engine.Explain(pod, allocator.OnlyNodes(node))
	if report.Fits() {
		return verdict{plan: report.Allocation, preference: report.Preference(node)}
	}
	return verdict{reason: report.Reason(node), resolvable: report.FitsIfEmpty(node), err: err}
}

func (h *host) judgeAll(pod allocator.Request) []verdict {
	const workers = 16
	verdicts := make([]verdict, len(h.nodes))
	var done sync.WaitGroup
	for worker := range workers {
		done.Add(1)
		go func() {
			defer done.Done()
			for i := worker; i < len(h.nodes); i += workers {
				verdicts[i] = h.judge(pod, h.nodes[i])
			}
		}()
	}
	done.Wait()
	return verdicts
}

// schedule reserves the best node. If no node fits, it returns each one's verdict.
func (h *host) schedule(pod allocator.Request) (allocator.Allocation, []verdict, error) {
	for {
		verdicts, best := h.judgeAll(pod), verdict{}
		for _, v := range verdicts {
			if v.err != nil {
				return allocator.Allocation{}, nil, v.err
			}
			if v.preference > best.preference {
				best = v
			}
		}
		if best.preference == 0 {
			return allocator.Allocation{}, verdicts, nil
		}
		if err := h.engine.Commit(best.plan); !errors.Is(err, allocator.ErrStale) {
			return best.plan, nil, err
		}
		// Another pod took the room since the filter ran.
	}
}

// victimsOn takes all pods of a lower priority off a copy of the node, and puts back those that it can, the highest first.
func (h *host) victimsOn(node allocator.Key, pod allocator.Request) (victims []allocator.Allocation, enough bool) {
	snapshot := h.engine.CloneNodes(node)
	fits := func() bool {
		_, err := snapshot.Plan(pod)
		return err == nil
	}
	lower := slices.DeleteFunc(snapshot.AllocationsOn(node), func(a allocator.Allocation) bool { return a.Priority >= pod.Priority })
	slices.SortStableFunc(lower, func(a, b allocator.Allocation) int { return cmp.Compare(b.Priority, a.Priority) })
	for _, a := range lower {
		snapshot.Release(a.Key, a.UID)
	}
	if !fits() {
		return nil, false
	}
	for _, a := range lower {
		if snapshot.Restore(a) != nil || !fits() {
			snapshot.Release(a.Key, a.UID)
			victims = append(victims, a)
		}
	}
	return victims, true
}

// preempt returns the victims of the node that has fewest, which is none if room has come free since the filter ran.
func (h *host) preempt(pod allocator.Request, verdicts []verdict) (fewest []allocator.Allocation) {
	found := false
	for i, v := range verdicts {
		if !v.resolvable {
			continue
		}
		if victims, enough := h.victimsOn(h.nodes[i], pod); enough && (!found || len(victims) < len(fewest)) {
			fewest, found = victims, true
		}
	}
	return fewest
}
