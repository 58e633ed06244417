package hami

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

const maxContainers = 128

// Request reads what a pod asks for, with the defaults of HAMi's admission applied. It has every container, the
// init containers first. A resource of a HAMi vendor that has no backend here becomes a demand whose kind is
// the resource's name, which every node refuses as "Device type not found". An error matches [allocator.ErrInvalid].
func (c *Codec) Request(p Pod) (allocator.Request, error) {
	r, f := c.request(&p)
	if f != nil {
		return allocator.Request{}, named(podName(p.Key), f)
	}
	return r, nil
}

// AsksForCards reports whether any container names a resource of a HAMi vendor, rightly or not.
func (c *Codec) AsksForCards(p Pod) bool {
	return slices.ContainsFunc(p.containers(), func(container located) bool {
		demands, f := c.demands(&p, &container)
		return f != nil || len(demands) > 0
	})
}

func (c *Codec) request(p *Pod) (r allocator.Request, f *fault) {
	r = allocator.Request{Key: p.Key, UID: p.UID, Priority: p.Priority}
	containers := p.containers()
	if f = cmp.Or(checkSizes(p.Annotations, c.podKeys), within("the number of containers", int64(len(containers)), 0, maxContainers)); f != nil {
		return r, f
	}
	if r.Host, f = p.host(); f != nil {
		return r, f
	}
	asks := false
	for i := range containers {
		container := &containers[i]
		if slices.ContainsFunc(containers[:i], func(earlier located) bool { return earlier.Name == container.Name }) {
			return r, badValue(fmt.Sprintf("spec.%s[%d].name", container.list, container.index), container.Name, "a name that no other container has")
		}
		demands, f := c.demands(p, container)
		if f != nil {
			return r, f
		}
		asks = asks || len(demands) > 0
		r.Containers = append(r.Containers, allocator.Container{Name: container.Name, Role: container.role, Demands: demands})
	}
	if asks {
		r.Policy, f = p.policy()
	}
	return r, f
}

func (c *Codec) demands(p *Pod, container *located) (demands []allocator.Demand, _ *fault) {
	for i := range c.vendors {
		v := &c.vendors[i]
		if !container.names(v.Count, v.Memory, v.MemoryPercent, v.Cores) {
			continue
		}
		d, f := v.demand(v, p, container)
		if f != nil {
			return nil, f
		}
		if d.Count == 0 {
			continue
		}
		d.Kind = v.Kind
		d.Models, d.AvoidModels = p.list(v.Models), p.list(v.AvoidModels)
		d.IDs, d.AvoidIDs = p.list(v.IDs), p.list(v.AvoidIDs)
		// Beside another card policy, mutex is only a constraint.
		d.Exclusive = p.exclusive() && len(p.list(CardPolicyKey)) > 1
		if err := v.backend.Validate(d); err != nil {
			return nil, v.reword(err, container)
		}
		demands = append(demands, d)
	}
	foreign, f := container.foreignDemands(c.vendors)
	return append(demands, foreign...), f
}

// reword makes a backend's refusal name the pod's resource in place of the demand's field.
func (v *vendor) reword(err error, c *located) *fault {
	refusal, ok := errors.AsType[*fault](err)
	if !ok {
		return &fault{Field: c.field(v.Count), Got: "refused", Want: err.Error()}
	}
	name := cmp.Or(map[string]string{"memoryMiB": v.Memory, "cores": v.Cores}[refusal.Field], v.Count)
	return &fault{Field: c.field(name), Got: refusal.Got, Want: refusal.Want}
}

func (p *Pod) list(key string) []string {
	if key == "" {
		return nil
	}
	return splitList(p.Annotations[key])
}

func (p *Pod) exclusive() bool {
	return slices.Contains(p.list(CardPolicyKey), string(allocator.Mutex))
}

// policy takes the first sort key of a list of card policies, unless topology-aware is among them. HAMi's numa key is no policy here.
func (p *Pod) policy() (policy allocator.Policy, _ *fault) {
	switch node := allocator.NodePolicy(strings.TrimSpace(p.Annotations[NodePolicyKey])); node {
	case "", allocator.BinpackNodes, allocator.SpreadNodes:
		policy.Node = node
	default:
		return policy, badAnnotation(NodePolicyKey, string(node), "binpack or spread")
	}
	for _, name := range p.list(CardPolicyKey) {
		switch card := allocator.CardPolicy(name); card {
		case allocator.TopologyAware:
			policy.Card = card
		case allocator.BinpackCards, allocator.SpreadCards:
			policy.Card = cmp.Or(policy.Card, card)
		case allocator.Mutex, "numa":
		default:
			return policy, badAnnotation(CardPolicyKey, name, "binpack, spread, topology-aware or mutex")
		}
	}
	if policy.Card == "" && p.exclusive() {
		policy.Card = allocator.Mutex
	}
	return policy, nil
}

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

func (c *located) foreignDemands(configured []vendor) (demands []allocator.Demand, _ *fault) {
	a := amounts{container: c}
	for _, name := range foreignCounts {
		if count := a.count(name); count > 0 && !slices.ContainsFunc(configured, func(v vendor) bool { return v.Count == name }) {
			demands = append(demands, allocator.Demand{Kind: name, Count: count})
		}
	}
	return demands, a.fault
}
