package allocator

import "slices"

// Clone returns a copy that shares no memory with r.
func (r Request) Clone() Request { return *r.clone() }

func (r *Request) clone() *Request {
	if !isUsual(r.Containers) {
		copied := *r
		copied.Containers = cloneContainers(r.Containers)
		return &copied
	}
	block := &struct {
		Request
		usual
	}{Request: *r}
	block.Containers = block.copy(r.Containers)
	return &block.Request
}

func cloneContainers(containers []Container) []Container {
	if isUsual(containers) {
		return new(usual).copy(containers)
	}
	containers = slices.Clone(containers)
	for i := range containers {
		demands := slices.Clone(containers[i].Demands)
		for j := range demands {
			demands[j].cloneLists()
		}
		containers[i].Demands = demands
	}
	return containers
}

// usual has room for one container with one demand, so that a copy of those takes one allocation.
type usual struct {
	containers [1]Container
	demands    [1]Demand
}

func isUsual(containers []Container) bool {
	return len(containers) == 1 && len(containers[0].Demands) == 1
}

func (u *usual) copy(containers []Container) []Container {
	u.containers[0], u.demands[0] = containers[0], containers[0].Demands[0]
	u.demands[0].cloneLists()
	u.containers[0].Demands = u.demands[:]
	return u.containers[:]
}

// identical tells even a nil list from an empty one, so that a copy of either can stand for the other.
func (c *Container) identical(other *Container) bool {
	return c.Name == other.Name && c.Role == other.Role && c.Align == other.Align && identical(c.Demands, other.Demands, func(a, b *Demand) bool {
		own, theirs := a.lists(), b.lists()
		for i := range own {
			if (*own[i] == nil) != (*theirs[i] == nil) {
				return false
			}
		}
		return a.equal(b)
	})
}

func identical[T any](a, b []T, equal func(a, b *T) bool) bool {
	return (a == nil) == (b == nil) && equalEach(a, b, equal)
}

func (d *Demand) equal(other *Demand) bool {
	theirs := other.lists()
	for i, own := range d.lists() {
		if !slices.Equal(*own, *theirs[i]) {
			return false
		}
	}
	return d.Kind == other.Kind && d.Count == other.Count && d.MemoryMiB == other.MemoryMiB && d.MemoryPercent == other.MemoryPercent && d.Cores == other.Cores &&
		d.Profile == other.Profile && d.Quality == other.Quality && d.ExactModels == other.ExactModels && d.SameNUMA == other.SameNUMA && d.Exclusive == other.Exclusive
}

// equalEach is slices.EqualFunc without the copies.
func equalEach[T any](a, b []T, equal func(a, b *T) bool) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !equal(&a[i], &b[i]) {
			return false
		}
	}
	return true
}

func (d *Demand) lists() [5]*[]string {
	return [...]*[]string{&d.Modes, &d.Models, &d.AvoidModels, &d.IDs, &d.AvoidIDs}
}

func (d *Demand) cloneLists() {
	for _, list := range d.lists() {
		if *list != nil {
			*list = slices.Clone(*list)
		}
	}
}
