package hami

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Request reads what a pod asks for, with the defaults of HAMi's admission applied. It has every container, the
// init containers first. A resource that counts a maker's cards of no configured kind becomes a demand whose kind is
// the resource's name, which every node refuses as "Device type not found". An error matches [allocator.ErrInvalid].
// Demands of one kind share their lists, so use [allocator.Request.Clone] before you change one in place.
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
		demands, f := c.demands(&container)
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
		demands, f := c.demands(container)
		if f != nil {
			return r, f
		}
		asks = asks || len(demands) > 0
		r.Containers = append(r.Containers, allocator.Container{Name: container.Name, Role: container.role, Demands: demands})
	}
	if !asks {
		return r, nil
	}
	for _, k := range c.kindsAskedBy(&r) {
		if f := k.constrain(p, containers, &r); f != nil {
			return r, f
		}
	}
	r.Policy, f = p.policy()
	return r, f
}

// demands reads the amounts that a container asks for.
func (c *Codec) demands(container *located) (demands []allocator.Demand, _ *fault) {
	for _, k := range c.kindsNamedBy(container) {
		d, f := k.format.demand(k, container)
		if f != nil {
			return nil, f
		}
		if d.Kind = k.Kind; d.Count > 0 {
			demands = append(demands, d)
		}
	}
	unserved, f := c.unservedDemands(container)
	return append(demands, unserved...), f
}

func (c *Codec) kindsAskedBy(r *allocator.Request) (kinds []*cardKind) {
	for _, k := range c.kinds {
		if slices.ContainsFunc(r.Containers, func(c allocator.Container) bool { return slices.ContainsFunc(c.Demands, k.isAskedBy) }) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// constrain adds the pod's annotations to each of its demands of the kind, and has the backend check the result.
func (k *cardKind) constrain(p *Pod, containers []located, r *allocator.Request) *fault {
	constraints, f := k.constraints(p)
	if f != nil {
		return f
	}
	for i := range r.Containers {
		for j, asked := range r.Containers[i].Demands {
			if asked.Kind != k.Kind {
				continue
			}
			d := constraints
			d.Kind, d.Count, d.Profile = asked.Kind, asked.Count, cmp.Or(asked.Profile, d.Profile)
			d.MemoryMiB, d.MemoryPercent, d.Cores = asked.MemoryMiB, asked.MemoryPercent, asked.Cores
			if err := k.backend.Validate(d); err != nil {
				return k.reword(err, &containers[i])
			}
			r.Containers[i].Demands[j] = d
		}
	}
	return nil
}

// reword makes a backend's refusal name the pod's resource in place of the demand's field.
func (k *cardKind) reword(err error, c *located) *fault {
	var refusal *fault
	if !errors.As(err, &refusal) {
		return &fault{Field: c.field(k.Count), Got: "refused", Want: err.Error()}
	}
	name := cmp.Or(map[string]string{"memoryMiB": k.Memory, "cores": k.Cores}[refusal.Field], k.Count)
	return &fault{Field: c.field(name), Got: refusal.Got, Want: refusal.Want}
}
