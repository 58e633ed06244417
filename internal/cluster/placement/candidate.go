package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

const defaultScheduler = "default-scheduler"

// Candidate is a pod that seeks a node. Its answers follow the state as that changes.
type Candidate struct {
	// Request is what the engine decides on. It has no cards if the pod is Outside.
	Request allocator.Request
	// Outside marks a pod that opts out of HAMi and so goes to the default scheduler, to which cards are resources like any other.
	Outside bool

	state *State
	// written is the pod as it was given, and pod has what admission adds.
	written, pod *dump.Pod
	// counted are the resources that kube-scheduler counts, CPU and memory aside, and cards those that count HAMi's cards.
	counted, cards []need
	census         *census
}

// need is an amount of a resource, which may count a kind of card.
type need struct {
	resource, kind string
	amount         int64
}

// Candidate reads a pod or a template. For a pod that runs, it stands for another like it.
// An error is the reason for which the API server or HAMi's webhook would refuse the pod.
func (s *State) Candidate(p *dump.Pod) (*Candidate, error) {
	c, err := s.admit(p)
	if err != nil {
		return nil, err
	}
	c.Outside = s.snapshot.OptsOut(p) && cmp.Or(p.SchedulerName, defaultScheduler) == defaultScheduler && s.scheduler != defaultScheduler
	c.readNeeds()
	if c.Outside {
		for i := range c.Request.Containers {
			c.Request.Containers[i].Demands = nil
		}
	}
	return c, nil
}

func (c *Candidate) readNeeds() {
	amounts := podrules.Amounts(&c.pod.Pod)
	kinds := c.state.snapshot.Codec.Names()
	for _, name := range amounts.Names() {
		n := need{resource: name, amount: amounts.Request(name)}
		if n.amount == 0 || name == "cpu" || name == "memory" {
			continue
		}
		if at := slices.IndexFunc(kinds, func(k hami.Names) bool { return k.Count == name }); at >= 0 {
			n.kind = kinds[at].Kind
			c.cards = append(c.cards, n)
		}
		if c.Outside || !c.state.managed[name] && !c.ofUnservedMaker(name) {
			c.counted = append(c.counted, n)
		}
	}
}

// ofUnservedMaker reports whether the resource has the domain of cards that no backend serves. Those are known by their resource.
func (c *Candidate) ofUnservedMaker(resource string) bool {
	domain, _, _ := strings.Cut(resource, "/")
	return slices.ContainsFunc(c.Request.Containers, func(container allocator.Container) bool {
		return slices.ContainsFunc(container.Demands, func(d allocator.Demand) bool { return strings.HasPrefix(d.Kind, domain+"/") })
	})
}

// Signature is equal for two candidates that every rule here treats alike, but for what their containers state.
// It holds what the labels mean and not the labels, which tell the pods of one StatefulSet apart.
func (c *Candidate) Signature() string {
	t := c.pod.Facts
	t.Labels = nil
	var facts []string
	for _, n := range slices.Concat(c.counted, c.cards) {
		facts = append(facts, fmt.Sprint(n))
	}
	repellers, doubtful := c.state.neighbours.repelling(c.pod)
	for _, r := range repellers {
		facts = append(facts, r.key)
	}
	for _, term := range slices.Concat(t.Affinity, t.AntiAffinity) {
		facts = append(facts, fmt.Sprint(term.Pods.Matches(c.pod.Facts.Labels)))
	}
	facts = append(facts, c.pod.Key.Namespace, c.pod.PinnedTo, fmt.Sprint(doubtful, c.Outside, c.pod.Requests, c.pod.Limits, c.Quota()))
	return encode(t) + encode(c.pod.Rules) + encode(facts)
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return string(text)
}
