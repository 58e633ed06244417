package hami

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/allocator"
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

func sum(a, b allocator.Host) allocator.Host {
	return allocator.Host{MilliCPU: a.MilliCPU + b.MilliCPU, MemoryBytes: a.MemoryBytes + b.MemoryBytes}
}

func most(a, b allocator.Host) allocator.Host {
	return allocator.Host{MilliCPU: max(a.MilliCPU, b.MilliCPU), MemoryBytes: max(a.MemoryBytes, b.MemoryBytes)}
}

// host is what kube-scheduler counts for the pod, where an init container runs beside the sidecars listed before it.
func (p *Pod) host() (allocator.Host, *fault) {
	var running, peak allocator.Host
	for _, c := range p.containers() {
		own, f := readHost("requests", c.Requests, c.Limits)
		if f != nil {
			if _, own := readHost("", c.Requests, nil); own == nil {
				f.Field = strings.Replace(f.Field, "requests", "limits", 1)
			}
			f.Field = fmt.Sprintf("spec.%s[%d].resources.%s", c.list, c.index, f.Field)
			return allocator.Host{}, f
		}
		if peak = most(peak, sum(running, own)); c.role != allocator.Init {
			running = sum(running, own)
		}
	}
	stated, statedFault := readHost("spec.resources.requests", p.Requests, nil)
	overhead, overheadFault := readHost("spec.overhead", p.Overhead, nil)
	peak = allocator.Host{MilliCPU: cmp.Or(stated.MilliCPU, peak.MilliCPU), MemoryBytes: cmp.Or(stated.MemoryBytes, peak.MemoryBytes)}
	return sum(peak, overhead), cmp.Or(statedFault, overheadFault)
}
