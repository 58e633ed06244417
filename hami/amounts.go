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
	return k.MemoryFactor * a.read(k.Memory, least, maxMemoryMiB/k.MemoryFactor, "MiB, with no unit,")
}

// unservedDemands reads the counts that a maker's row claims and no configured kind has.
func (c *Codec) unservedDemands(container *located) (demands []allocator.Demand, _ *fault) {
	unserved := map[string]bool{}
	for _, resources := range []map[string]string{container.Limits, container.Requests} {
		for name := range resources {
			if !slices.ContainsFunc(c.kinds, func(k *cardKind) bool { return k.Count == name }) &&
				slices.ContainsFunc(c.table, func(m maker) bool { return m.claims(name) }) {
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
