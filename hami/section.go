package hami

import (
	"cmp"

	"github.com/accelfit/accelfit/allocator"
)

// renames is the section of a maker whose row has its kinds. It only names their resources, and no count turns a kind off.
type renames struct {
	row *maker

	Count  *string `json:"resourceCountName"`
	Memory *string `json:"resourceMemoryName"`
	Cores  *string `json:"resourceCoreName"`
	// These are of the row's second kind, which is the first one's cards when they are shared.
	SharedCount  *string `json:"resourceVCountName"`
	SharedMemory *string `json:"resourceVMemoryName"`
	SharedCores  *string `json:"resourceVCoreName"`

	MemoryFactor int64 `json:"memoryFactor"`
}

func (s *renames) lineup() (lineup, *fault) {
	offered := lineup{backends: []allocator.Backend{s.row.backend}}
	f := within(s.row.section+".memoryFactor", s.MemoryFactor, 0, maxMemoryMiB)
	for i, k := range s.row.kinds {
		key, names := "resourceCountName", [...]*string{s.Count, s.Memory, s.Cores}
		if i > 0 {
			key, names = "resourceVCountName", [...]*string{s.SharedCount, s.SharedMemory, s.SharedCores}
		}
		for j, own := range [...]*string{&k.Count, &k.Memory, &k.Cores} {
			if names[j] != nil && *own != "" {
				*own = *names[j]
			}
		}
		if k.scalable {
			k.MemoryFactor = s.MemoryFactor
		}
		if k.Count != "" {
			offered.kinds, f = append(offered.kinds, &k), cmp.Or(f, required(s.row.section+"."+key, k.Count))
		}
	}
	return offered, f
}
