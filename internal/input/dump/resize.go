package dump

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
)

// countResize makes a bound pod's requests what kube-scheduler counts while it is resized: the most of what each container
// asks for, has, and has been promised. What it asks for does not count if the node can never give it.
func (s *status) countResize(p *hami.Pod) {
	pending, _ := s.condition("True", "PodResizePending")
	count := func(c *hami.Container, statuses []containerStatus) {
		at := slices.IndexFunc(statuses, func(status containerStatus) bool { return string(status.Name) == c.Name })
		if at < 0 || statuses[at].Resources == nil {
			return
		}
		for _, name := range []string{"cpu", "memory"} { // nothing else can be resized
			asked := amount.Of(name, amount.Resources{Requests: c.Requests, Limits: c.Limits}.Request(name))
			counted := max(amount.Of(name, string(statuses[at].Resources.Requests[name])), amount.Of(name, string(statuses[at].AllocatedResources[name])))
			if counted > asked || counted < asked && pending.Reason == "Infeasible" {
				requests := map[string]string{}
				maps.Copy(requests, c.Requests)
				requests[name], c.Requests = amount.Format(name, counted), requests
			}
		}
	}
	if !p.Holds() {
		return
	}
	for i := range p.Containers {
		count(&p.Containers[i], s.ContainerStatuses)
	}
	for i := range p.InitContainers {
		if p.InitContainers[i].Sidecar {
			count(&p.InitContainers[i], s.InitContainerStatuses)
		}
	}
}
