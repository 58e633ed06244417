package hami

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// Allocation reads what a bound pod holds on its node from the pod's annotations. A pod without cards
// holds host CPU and memory alone. Init containers' grants are left out once they have ended, unless the node keeps them.
// If the pod's own request cannot be read, the allocation has none.
func (c *Codec) Allocation(p Pod, n allocator.Node) (allocator.Allocation, error) {
	a, f := c.allocation(&p, &n)
	if f != nil {
		return allocator.Allocation{}, named(podName(p.Key), f.fault)
	}
	return a, nil
}

// allocation returns all that can be read, even with a fault.
func (c *Codec) allocation(p *Pod, n *allocator.Node) (a allocator.Allocation, doubt *usageFault) {
	a = allocator.Allocation{Key: p.Key, UID: p.UID, Node: n.Key, Priority: p.Priority}
	if f := checkSizes(p.Annotations, c.podKeys); f != nil {
		return a, doubtsAll(f)
	}
	if r, f := c.request(p); f == nil {
		a.Request, a.Host = &r, r.Host
	} else if host, f := p.host(); f == nil {
		a.Host = host
	} else {
		doubt = doubtsAll(f)
	}
	containers := p.containers()
	for _, k := range c.kinds {
		key := k.Allocated
		if k.alsoAllocated != "" && strings.Count(p.Annotations[k.alsoAllocated], ",") > strings.Count(p.Annotations[key], ",") {
			key = k.alsoAllocated
		}
		text, ok := p.Annotations[key]
		if !ok {
			continue
		}
		entries, f := parseGrants(key, text, k.Kind)
		if f != nil {
			doubt = doubt.and(doubtsAll(f))
			continue
		}
		grants := attribute(entries, containers, k)
		doubt = doubt.and(k.format.complete(k, p, n, grants))
		a.Grants = append(a.Grants, grants...)
	}
	sortByContainer(a.Grants, containers)
	exclusive := p.exclusive()
	for i := range a.Grants {
		a.Grants[i].Exclusive = exclusive
	}
	if p.InitEnded {
		a.Grants = slices.DeleteFunc(a.Grants, func(g allocator.Grant) bool {
			return g.Role == allocator.Init && c.initHold(n, &g) == allocator.InitReturned
		})
	}
	return a, doubt
}

// initHold is that of the grant's type of card.
func (c *Codec) initHold(n *allocator.Node, g *allocator.Grant) allocator.InitHold {
	mode := ""
	if device := findDevice(n, g.DeviceID); device != nil {
		mode = device.Mode
	}
	for _, backend := range c.Backends() {
		for _, t := range backend.Types() {
			if t.Kind == g.Kind && (mode == "" || mode == t.Mode) {
				return t.InitHold
			}
		}
	}
	return allocator.InitReturned
}

// sortByContainer gives grants that were read kind by kind the order of a decision's.
func sortByContainer(grants []allocator.Grant, containers []located) {
	places := make(map[string]int, len(containers))
	for i, c := range containers {
		places[c.Name] = i
	}
	slices.SortStableFunc(grants, func(a, b allocator.Grant) int { return cmp.Compare(places[a.Container], places[b.Container]) })
}

// chargeFor asks the backend what one of the node's cards would give to the demand, which tells how a grant was cut.
func (k *cardKind) chargeFor(n *allocator.Node, id string, d allocator.Demand) (_ allocator.Charge, ok bool) {
	device := findDevice(n, id)
	if device == nil || device.Kind != k.Kind {
		return allocator.Charge{}, false
	}
	class := device.Class()
	if resolver, ok := k.backend.(allocator.SpecResolver); ok {
		var err error
		if class.Spec, err = resolver.ResolveSpec(class); err != nil {
			return allocator.Charge{}, false
		}
	}
	d.Kind, d.Count = k.Kind, 1
	charge, code := k.backend.Charge(class, d)
	return charge, code == reason.None
}

// chargedMiB is the memory that the demand is granted, for a kind whose sizes are the same on every card.
func (k *cardKind) chargedMiB(spec any, d allocator.Demand) int64 {
	charge, _ := k.backend.Charge(allocator.Class{Kind: k.Kind, Spec: spec}, d)
	return charge.Resources.MemoryMiB
}

func findDevice(n *allocator.Node, id string) *allocator.Device {
	if at := slices.IndexFunc(n.Devices, func(d allocator.Device) bool { return d.ID == id }); at >= 0 {
		return &n.Devices[at]
	}
	return nil
}
