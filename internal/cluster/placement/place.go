package placement

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Place adds up to n pods like the candidate, one after another, each on the node that the scheduler's policy then picks.
// They go to the given nodes alone, or to any if that is nil. For a pod that waits, the first is that pod itself.
// Each gets a UID of its own, by which it can be removed.
//
// If fewer are placed, the error says why the next is not: a [*QuotaError], or the engine's error.
func (c *Candidate) Place(n int, nodes []allocator.Key) (placed []allocator.Allocation, _ error) {
	// The nodes are sifted only once the policy picks one that is closed. A copy never opens a node to the next, so the list only shrinks.
	open := slices.Clone(nodes)
	for len(placed) < n {
		if refusal := c.quotaAfter(len(placed)); refusal != nil {
			return placed, refusal
		}
		a, err := c.plan(open)
		if err == nil && open == nil && c.refuses(a.Node) {
			open = c.withinNodeRules()
			a, err = c.plan(open)
		}
		if err == nil && c.refuses(a.Node) {
			open = slices.DeleteFunc(open, c.refuses)
			a, err = c.plan(open)
		}
		if err == nil {
			err = c.commit(a, len(placed))
		}
		if err != nil {
			return placed, err
		}
		if placed = append(placed, a); c.refuses(a.Node) {
			open = slices.DeleteFunc(open, func(node allocator.Key) bool { return node == a.Node })
		}
	}
	return placed, nil
}

// Count is how many pods like the candidate, itself included, the nodes would take if each were filled in turn. It changes nothing.
// It costs far less than [Candidate.Place] where there are many nodes.
func (c *Candidate) Count(most int, nodes []allocator.Key) (count int) {
	defer c.state.Checkpoint()()
	for i, node := range nodes {
		for count < most && c.quotaAfter(count) == nil && c.Allows(node) {
			a, err := c.plan(nodes[i : i+1])
			if err != nil || c.commit(a, count) != nil {
				break
			}
			count++
		}
	}
	return count
}

// withinNodeRules lists the nodes whose labels and taints allow the pod, and is never nil. Those never change, and many pods share their rules.
func (c *Candidate) withinNodeRules() []allocator.Key {
	s, rules := c.state, encode(c.pod.Rules)
	if s.within[rules] == nil {
		s.within[rules] = []allocator.Key{}
		for _, n := range s.snapshot.Nodes {
			if breaksNodeRules(c, s.hosts[n]) == "" {
				s.within[rules] = append(s.within[rules], n.Key)
			}
		}
	}
	return slices.Clone(s.within[rules])
}

func (c *Candidate) refuses(node allocator.Key) bool { return !c.Allows(node) }

func (c *Candidate) plan(nodes []allocator.Key) (allocator.Allocation, error) {
	request := c.Request
	request.UID = fmt.Sprint("copy ", c.state.placed)
	if nodes == nil { // the engine's index then spares it a visit to each
		return c.state.engine.Plan(request, c.closed()...)
	}
	return c.state.engine.Plan(request, append(c.closed(), allocator.OnlyNodes(nodes...))...)
}

func (c *Candidate) commit(a allocator.Allocation, placed int) error {
	s := c.state
	if err := s.engine.Commit(a); err != nil {
		return err
	}
	r := &resident{c.pod, a.ID(), s.hosts[s.snapshot.Node(a.Node)]}
	s.placed++
	s.record(change{r, 1, c.replaced(placed)})
	return nil
}

// FitsEmpty reports whether the cards, CPU and memory of one of the nodes would take the pod if no pod ran anywhere.
func (c *Candidate) FitsEmpty(nodes []allocator.Key) bool {
	s := c.state
	if len(nodes) == 0 {
		return false
	}
	if s.empty == nil {
		s.empty = s.snapshot.Engine.Clone()
		for a := range s.snapshot.Engine.Allocations() {
			s.empty.Release(a.Key, a.UID)
		}
	}
	_, err := s.empty.Plan(c.Request, allocator.OnlyNodes(nodes...))
	return err == nil
}
