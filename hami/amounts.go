package hami

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// lookup reads a resource from the limits, or else from the requests.
func (c *located) lookup(name string) (string, bool) {
	if text, ok := c.Limits[name]; ok || name == "" {
		return text, ok && name != ""
	}
	text, ok := c.Requests[name]
	return text, ok
}

func (c *located) names(resources ...string) bool {
	return slices.ContainsFunc(resources, func(name string) bool {
		_, ok := c.lookup(name)
		return ok
	})
}

func (c *located) limits(resources ...string) bool {
	return slices.ContainsFunc(resources, func(name string) bool { return c.Limits[name] != "" })
}

func (c *located) field(resource string) string {
	list := "limits"
	if _, ok := c.Limits[resource]; !ok && c.names(resource) {
		list = "requests"
	}
	return fmt.Sprintf("spec.%s[%d].resources.%s[%s]", c.list, c.index, list, resource)
}

// amounts reads a container's resources, and keeps the first fault.
type amounts struct {
	container *located
	fault     *fault
}

// read is 0 for a resource that is not named.
func (a *amounts) read(name string, least, most int64, unit string) int64 {
	text, ok := a.container.lookup(name)
	if !ok {
		return 0
	}
	value, f := wholeNumber(func() string { return a.container.field(name) }, text, least, most, unit)
	a.fault = cmp.Or(a.fault, f)
	return value
}

func (a *amounts) count(name string) int { return int(a.read(name, 0, maxCount, "cards")) }

func (a *amounts) memory(k *cardKind, least int64) int64 {
	return k.MemoryFactor * a.read(k.Memory, least, maxMemoryMiB/k.MemoryFactor, k.memoryUnit())
}

func (k *cardKind) memoryUnit() string {
	if k.MemoryFactor > 1 {
		return fmt.Sprintf("%d MiB, with no unit,", k.MemoryFactor)
	}
	return "MiB, with no unit,"
}

func (a *amounts) cores(k *cardKind) int64 {
	if !a.container.names(k.Cores) {
		return k.defaultCores
	}
	return a.read(k.Cores, 0, 100, "percent")
}

// needing returns the first fault, or else that the container does not name the count.
func (a *amounts) needing(count string) *fault {
	if a.fault == nil && !a.container.names(count) {
		return &fault{Field: a.container.field(count), Got: "missing", Want: "a count beside the memory or cores"}
	}
	return a.fault
}

// CountResources returns the limits that a container must state to ask for the demand's Count, for a caller that changes it.
// For most kinds that is [Names.Count] alone. Some, such as Moore Threads, also state memory or cores as a sum over the cards.
func (c *Codec) CountResources(d allocator.Demand) map[string]int64 {
	at := slices.IndexFunc(c.kinds, func(k *cardKind) bool { return k.isAskedBy(d) })
	if at < 0 {
		return map[string]int64{d.Kind: int64(d.Count)}
	}
	if format, ok := c.kinds[at].format.(totalling); ok {
		totals := format.totals(c.kinds[at], d)
		delete(totals, "") // a resource that the configuration leaves out
		return totals
	}
	return map[string]int64{c.kinds[at].Count: int64(d.Count)}
}

// kindsNamedBy lists, in the codec's order, the kinds of which the container names a resource.
func (c *Codec) kindsNamedBy(container *located) (kinds []*cardKind) {
	for _, resources := range [...]map[string]string{container.Limits, container.Requests} {
		for name := range resources {
			if k := c.byResource[name]; k != nil && !slices.Contains(kinds, k) {
				kinds = append(kinds, k)
			}
		}
	}
	slices.SortFunc(kinds, byKind)
	return kinds
}

// unservedDemands reads the counts that a maker's row claims and no configured kind has.
func (c *Codec) unservedDemands(container *located) (demands []allocator.Demand, _ *fault) {
	unserved := map[string]bool{}
	for _, resources := range []map[string]string{container.Limits, container.Requests} {
		for name := range resources {
			if c.byResource[name] == nil && slices.ContainsFunc(c.table, func(m maker) bool { return m.claims(name) }) {
				unserved[name] = true
			}
		}
	}
	a := amounts{container: container}
	for _, name := range slices.Sorted(maps.Keys(unserved)) {
		if count := a.count(name); count > 0 {
			demands = append(demands, allocator.Demand{Kind: name, Count: count})
		}
	}
	return demands, a.fault
}
