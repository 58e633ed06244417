package allocator

// Resources is an amount of one card. A slot is a place for one sharer, and cores are a percentage unless [Type.CountsCores] is set.
type Resources struct{ Slots, MemoryMiB, Cores int64 }

// Add returns r + other.
func (r Resources) Add(other Resources) Resources {
	return Resources{r.Slots + other.Slots, r.MemoryMiB + other.MemoryMiB, r.Cores + other.Cores}
}

// Sub returns r - other.
func (r Resources) Sub(other Resources) Resources { return r.Add(other.times(-1)) }

func (r Resources) times(n int64) Resources {
	return Resources{r.Slots * n, r.MemoryMiB * n, r.Cores * n}
}

func (r Resources) most(other Resources) Resources {
	return Resources{max(r.Slots, other.Slots), max(r.MemoryMiB, other.MemoryMiB), max(r.Cores, other.Cores)}
}

func (r Resources) least(other Resources) Resources {
	return Resources{min(r.Slots, other.Slots), min(r.MemoryMiB, other.MemoryMiB), min(r.Cores, other.Cores)}
}

// Host is an amount of a node's own CPU and memory. On a node, a field left at zero is not checked.
type Host struct{ MilliCPU, MemoryBytes int64 }

func (h Host) add(other Host, times int64) Host {
	return Host{h.MilliCPU + times*other.MilliCPU, h.MemoryBytes + times*other.MemoryBytes}
}
