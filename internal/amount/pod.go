package amount

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Resources are the amounts that a container states, or a pod as a whole.
type Resources struct {
	Requests, Limits map[string]string
	// Ends marks an init container that is no sidecar.
	Ends bool
}

// Request falls back on the limit, which the API server copies.
func (r Resources) Request(name string) string { return cmp.Or(r.Requests[name], r.Limits[name]) }

func (r Resources) limit(name string) string { return r.Limits[name] }

// Pod is all that a pod states of resources.
type Pod struct {
	// Containers has the init containers first.
	Containers []Resources
	Own        Resources
	Overhead   map[string]string
}

// IsHugePages reports whether the resource is a size of huge pages.
func IsHugePages(name string) bool { return strings.HasPrefix(name, "hugepages-") }

// IsPodLevel reports whether a pod may state the resource for all its containers together.
func IsPodLevel(name string) bool { return name == "cpu" || name == "memory" || IsHugePages(name) }

// Names lists, sorted, the resources that the pod names anywhere.
func (p *Pod) Names() []string {
	names := slices.Collect(maps.Keys(p.Overhead))
	for _, r := range append([]Resources{p.Own}, p.Containers...) {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(r.Requests)), maps.Keys(r.Limits))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Request is what kube-scheduler and a quota count for the pod.
func (p *Pod) Request(name string) int64 {
	total, stated := p.peak(name, Resources.Request)
	own := p.Own.Requests[name]
	if !stated || IsHugePages(name) { // only then does the API server copy the pod's own limit
		own = p.Own.Request(name)
	}
	if own != "" && IsPodLevel(name) {
		total = Of(name, own)
	}
	return total + Of(name, p.Overhead[name])
}

// ContainersRequest is what the containers request between them.
func (p *Pod) ContainersRequest(name string) int64 {
	total, _ := p.peak(name, Resources.Request)
	return total
}

// Limit is what a quota counts for the pod. It is 0 where nothing is limited.
func (p *Pod) Limit(name string) int64 {
	total, _ := p.peak(name, Resources.limit)
	if own := p.Own.Limits[name]; own != "" && IsPodLevel(name) {
		total = Of(name, own)
	}
	if total == 0 {
		return 0
	}
	return total + Of(name, p.Overhead[name])
}

// peak is the most that runs at one time, where an init container runs beside the sidecars listed before it.
func (p *Pod) peak(name string, read func(Resources, string) string) (peak int64, stated bool) {
	var running int64
	for _, c := range p.Containers {
		text := read(c, name)
		own := Of(name, text)
		peak, stated = max(peak, running+own), stated || text != ""
		if !c.Ends {
			running += own
		}
	}
	return peak, stated
}
