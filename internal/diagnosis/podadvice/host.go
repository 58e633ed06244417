package podadvice

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// hostResource is cpu or memory, with the unit that it is lowered in.
type hostResource struct {
	name, suffix string
	unit         int64
	of           func(allocator.Host) int64
}

var (
	hostCPU    = hostResource{"cpu", "m", 1, func(h allocator.Host) int64 { return h.MilliCPU }}
	hostMemory = hostResource{"memory", "Mi", 1 << 20, func(h allocator.Host) int64 { return h.MemoryBytes }}
)

func (r hostResource) text(units int64) string { return fmt.Sprint(units, r.suffix) }

// total is what kube-scheduler counts for a pod. The pod was read before, and only its amounts have changed.
func (e *editor) total(r hostResource, pod hami.Pod) int64 {
	request, _ := e.query.Codec.Request(pod)
	return r.of(request.Host)
}

// lowerHost brings the pod's total down to a limit, at the cost of the containers that request most.
func (e *editor) lowerHost(r hostResource, limit int64) bool {
	if old := e.pod.Requests[r.name]; old != "" {
		units := (limit - e.total(r, hami.Pod{Overhead: e.pod.Overhead})) / r.unit
		e.set(&e.pod.Requests, "/spec/resources/requests", r.name, r.text(units))
		e.said = append(e.said, fmt.Sprintf("lower the pod's %s request from %s to %s", r.name, old, r.text(units)))
		return units > 0
	}
	var asked []int64
	for _, c := range slices.Concat(e.pod.InitContainers, e.pod.Containers) {
		amount := map[string]string{r.name: cmp.Or(c.Requests[r.name], c.Limits[r.name])}
		asked = append(asked, e.total(r, hami.Pod{Containers: []hami.Container{{Requests: amount}}}))
	}
	caps := make([]int64, len(asked))
	over := func() bool {
		trial := newEditor(e.query, e.advice)
		trial.capAt(r, asked, caps)
		return e.total(r, trial.pod) > limit
	}
	common := int64(sort.Search(int(min(limit/r.unit+1, 1<<31-1)), func(units int) bool {
		for i := range caps {
			caps[i] = int64(units)
		}
		return over()
	})) - 1
	for i := range caps {
		caps[i] = common
	}
	// Less than one unit for each container is left to share out.
	for i := range caps {
		caps[i]++
		if over() {
			caps[i]--
		}
	}
	e.capAt(r, asked, caps)
	return common > 0
}

// capAt lowers requests alone, since only they count for placement.
func (e *editor) capAt(r hostResource, asked, caps []int64) {
	for i, units := range caps {
		if c, path := e.container(i); asked[i] > units*r.unit {
			old := cmp.Or(c.Requests[r.name], c.Limits[r.name])
			e.set(&c.Requests, path+"/requests", r.name, r.text(units))
			e.said = append(e.said, fmt.Sprintf("lower the %s request from %s to %s%s", r.name, old, r.text(units), e.within(c)))
		}
	}
}
