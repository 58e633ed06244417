package placement

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// admit does to a new pod what its namespace's LimitRanges and HAMi's webhook would, and checks it as the API server would.
func (s *State) admit(written *dump.Pod) (*Candidate, error) {
	if written.Fault != nil {
		return nil, written.Fault
	}
	p := *written
	giveDefaults(&p, s.limitRangesFor(&p))
	request, err := s.snapshot.Codec.Request(p.Pod)
	if err != nil {
		return nil, err
	}
	if !p.Holds() { // one that runs may be in the middle of a resize
		if fault := cmp.Or(p.Rules.Check(), podrules.Check(&p.Pod, &p.Facts)); fault != nil {
			fault.Object = p.Title()
			return nil, fault
		}
	}
	admission, err := s.snapshot.Admit(&p, s.scheduler)
	if err != nil {
		return nil, err
	}
	if len(admission.Containers) > 0 {
		editContainers(&p, func(at int, c *hami.Container) { c.Limits = over(admission.Containers[at].Limits, c.Limits) })
	}
	return &Candidate{Request: request, state: s, written: written, pod: &p}, nil
}

// limitRangesFor has none for a pod that exists, which was given its defaults as it was created.
func (s *State) limitRangesFor(p *dump.Pod) []*dump.LimitRange {
	if p.Exists() {
		return nil
	}
	return s.snapshot.Namespaces[p.Key.Namespace].LimitRanges
}

// giveDefaults applies LimitRanges. They come after the API server has filled in requests from limits, which must then stay as they are.
func giveDefaults(p *dump.Pod, ranges []*dump.LimitRange) {
	if len(ranges) > 0 && len(p.Limits) > 0 {
		amounts, filled := podrules.Amounts(&p.Pod), map[string]string{}
		amounts.Overhead = nil
		for _, name := range amounts.Names() {
			if amount.IsPodLevel(name) {
				filled[name] = amount.Format(name, amounts.Request(name))
			}
		}
		p.Requests = over(filled, p.Requests)
	}
	for _, r := range ranges {
		editContainers(p, func(_ int, c *hami.Container) {
			c.Requests = over(r.Defaults.Requests, over(c.Limits, c.Requests))
			c.Limits = over(r.Defaults.Limits, c.Limits)
		})
	}
}

// editContainers edits copies of the containers, the init containers first.
func editContainers(p *dump.Pod, edit func(at int, c *hami.Container)) {
	all, inits := slices.Concat(p.InitContainers, p.Containers), len(p.InitContainers)
	for at := range all {
		edit(at, &all[at])
	}
	p.InitContainers, p.Containers = all[:inits], all[inits:]
}

// over lays the stated amounts over the defaults, and changes neither.
func over(defaults, stated map[string]string) map[string]string {
	if len(defaults) == 0 {
		return stated
	}
	all := maps.Clone(defaults)
	maps.Copy(all, stated)
	return all
}

// Patchable returns the pod as it is written, with the CPU and memory that defaults add as its overhead, where no patch reaches.
func (c *Candidate) Patchable() hami.Pod {
	p := c.written.Pod
	for _, name := range []string{"cpu", "memory"} {
		if added := podrules.Amounts(&c.pod.Pod).Request(name) - podrules.Amounts(&p).Request(name); added > 0 {
			p.Overhead = over(p.Overhead, map[string]string{name: amount.Format(name, added+amount.Of(name, p.Overhead[name]))})
		}
	}
	return p
}

// DefaultCards has the extended resources that LimitRanges will give a new pod's containers, which [Candidate.Patchable] lacks.
func (c *Candidate) DefaultCards() (limits map[string]string) {
	for _, r := range c.state.limitRangesFor(c.written) {
		limits = over(r.Defaults.Limits, limits)
	}
	maps.DeleteFunc(limits, func(name, _ string) bool { return !podrules.IsExtended(name) })
	return limits
}
