package hami

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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

func (a *amounts) memory(v *vendor, least int64) int64 {
	return v.MemoryFactor * a.read(v.Memory, least, maxMemoryMiB/v.MemoryFactor, "MiB, with no unit,")
}

// foreignCounts are the resources with which pods ask for the cards of HAMi's other vendors.
var foreignCounts = []string{
	"amd.com/gpu", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "birentech.com/gpu", "cambricon.com/vmlu", "hygon.com/dcunum",
	"iluvatar.ai/BI-V100-vgpu", "iluvatar.ai/BI-V150-vgpu", "iluvatar.ai/MR-V100-vgpu", "iluvatar.ai/MR-V50-vgpu", "iluvatar.ai/vgpu",
	"kunlunxin.com/vxpu", "kunlunxin.com/xpu", "metax-tech.com/gpu", "metax-tech.com/sgpu", "mthreads.com/vgpu", "vastaitech.com/va",
}

// ascendCount also matches a chip that the configuration lacks.
var ascendCount = regexp.MustCompile(`^huawei\.com/Ascend[0-9A-Za-z]+(-\d+)?$`)

func (c *located) foreignDemands(configured []vendor) (demands []allocator.Demand, _ *fault) {
	foreign := map[string]bool{}
	for _, resources := range []map[string]string{c.Limits, c.Requests} {
		for name := range resources {
			if !slices.ContainsFunc(configured, func(v vendor) bool { return v.Count == name }) &&
				(slices.Contains(foreignCounts, name) || ascendCount.MatchString(name)) {
				foreign[name] = true
			}
		}
	}
	a := amounts{container: c}
	for _, name := range slices.Sorted(maps.Keys(foreign)) {
		if count := a.count(name); count > 0 {
			demands = append(demands, allocator.Demand{Kind: name, Count: count})
		}
	}
	return demands, a.fault
}
