package hami

import (
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/mthreads"
)

const (
	mthreadsIndexKey = "mthreads.com/gpu-index"
	mthreadsNodeKey  = "mthreads.com/predicate-node"
	mthreadsTimeKey  = "mthreads.com/predicate-time"
)

type mthreadsFormat struct{ carved }

// demand gives whole cards to a container that asks for several or names no memory, whatever else it asks. Admission then states their sums.
func (mthreadsFormat) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	if d.Count, d.Cores = int(a.read(k.Count, 1, maxCount, "cards")), mthreads.Cores; d.Count == 1 && c.names(k.Memory) {
		d.MemoryMiB, d.Cores = a.memory(k, 0), a.read(k.Cores, 0, mthreads.Cores, "cores")
		if text, _ := c.lookup(k.Memory); a.fault == nil && k.chargedMiB(nil, d) != d.MemoryMiB {
			return d, badValue(c.field(k.Memory), text, "2, 4, 8, 16, 32, 64 or 96 units of 512 MiB")
		}
	}
	return d, a.needing(k.Count)
}

func (mthreadsFormat) totals(k *cardKind, d allocator.Demand) map[string]int64 {
	count := int64(d.Count)
	return map[string]int64{k.Count: count, k.Memory: count * k.chargedMiB(nil, d) / k.MemoryFactor, k.Cores: count * d.Cores}
}

func (m mthreadsFormat) admit(k *cardKind, _ *located, d allocator.Demand, add *Additions) {
	if d.MemoryMiB == 0 {
		for resource, amount := range m.totals(k, d) {
			add.setLimit(resource, amount)
		}
	}
}

func (mthreadsFormat) admitPod(_ *Pod, d allocator.Demand) (key, value string) {
	if d.Count == 1 {
		return "", ""
	}
	return "mthreads.com/request-gpu-num", strconv.Itoa(d.Count)
}

func (mthreadsFormat) annotate(k *cardKind, p *placement) *fault {
	f := p.findCards(k)
	p.annotations[mthreadsIndexKey], p.annotations[mthreadsNodeKey], p.annotations[mthreadsTimeKey] = p.lastIndexes(), p.node.Key.Name, p.nanoseconds()
	return f
}
