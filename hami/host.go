package hami

import (
	"cmp"
	"fmt"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/amount"
)

// maxHostAmount is 64 TiB of memory, and more CPU than any machine has.
const maxHostAmount = 1 << 46

// readHost reads cpu and memory, each from the fallback where the first map lacks it.
func readHost(field string, amounts, fallback map[string]string) (host allocator.Host, f *fault) {
	read := func(name string, scale int64) int64 {
		text := cmp.Or(amounts[name], fallback[name], "0")
		value, _, ok := quantity(text, scale)
		if !ok || value < 0 || value > maxHostAmount {
			f, value = cmp.Or(f, badValue(field+"["+name+"]", text, "a quantity from 0 to 64Ti")), 0
		}
		return value
	}
	host = allocator.Host{MilliCPU: read("cpu", 1000), MemoryBytes: read("memory", 1)}
	return host, f
}

// host is what kube-scheduler counts for the pod.
func (p *Pod) host() (allocator.Host, *fault) {
	amounts := amount.Pod{Own: amount.Resources{Requests: p.Requests, Limits: p.Limits}, Overhead: p.Overhead}
	for _, c := range p.containers() {
		if f := checkHost(c.Requests, c.Limits); f != nil {
			f.Field = fmt.Sprintf("spec.%s[%d].resources.%s", c.list, c.index, f.Field)
			return allocator.Host{}, f
		}
		amounts.Containers = append(amounts.Containers, amount.Resources{Requests: c.Requests, Limits: c.Limits, Ends: c.role == allocator.Init})
	}
	if f := checkHost(p.Requests, p.Limits); f != nil {
		f.Field = "spec.resources." + f.Field
		return allocator.Host{}, f
	}
	_, f := readHost("spec.overhead", p.Overhead, nil)
	return allocator.Host{MilliCPU: amounts.Request("cpu"), MemoryBytes: amounts.Request("memory")}, f
}

// checkHost checks the requests, and the limits that stand in for them.
func checkHost(requests, limits map[string]string) *fault {
	_, f := readHost("requests", requests, nil)
	if f == nil {
		_, f = readHost("limits", requests, limits)
	}
	return f
}
