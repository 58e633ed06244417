package hami

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// usageFault is a fault in what a running pod holds, and the cards whose use it leaves in doubt.
type usageFault struct {
	*fault
	// cards is empty when that is every card of the node.
	cards []string
}

// Allocation reads what a bound pod holds on its node from the pod's annotations. A pod without cards
// holds host CPU and memory alone. Init containers' grants are left out once they have ended.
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
		return a, &usageFault{fault: f}
	}
	if r, f := c.request(p); f == nil {
		a.Request, a.Host = &r, r.Host
	} else if host, f := p.host(); f == nil {
		a.Host = host
	} else {
		doubt = &usageFault{fault: f}
	}
	for i := range c.vendors {
		v := &c.vendors[i]
		text, ok := p.Annotations[v.Allocated]
		if !ok {
			continue
		}
		entries, f := parseGrants(v.Allocated, text, v.Kind)
		if f != nil {
			doubt = &usageFault{fault: f}
			continue
		}
		grants := attribute(entries, p.containers(), v)
		if f := v.complete(v, p, n, grants); f != nil {
			doubt = doubt.and(f)
		}
		a.Grants = append(a.Grants, grants...)
	}
	exclusive := p.exclusive()
	for i := range a.Grants {
		a.Grants[i].Exclusive = exclusive
	}
	if p.InitEnded {
		a.Grants = slices.DeleteFunc(a.Grants, func(g allocator.Grant) bool { return g.Role == allocator.Init })
	}
	return a, doubt
}

// and keeps the first cause, and the doubts of both.
func (f *usageFault) and(other *usageFault) *usageFault {
	switch {
	case f == nil:
		return other
	case len(f.cards) == 0 || len(other.cards) == 0:
		return &usageFault{fault: f.fault}
	default:
		return &usageFault{f.fault, append(f.cards, other.cards...)}
	}
}

func findDevice(n *allocator.Node, id string) *allocator.Device {
	if at := slices.IndexFunc(n.Devices, func(d allocator.Device) bool { return d.ID == id }); at >= 0 {
		return &n.Devices[at]
	}
	return nil
}
