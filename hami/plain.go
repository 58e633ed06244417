package hami

import "github.com/accelfit/accelfit/allocator"

// plain is the format of a card with no rules of its own: it is listed in a register annotation, and asked for by count, memory and cores.
type plain struct{}

func (plain) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	return k.registered(n, func(*registered, *allocator.Device) *fault { return nil })
}

func (plain) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryMiB, d.Cores = a.count(k.Count), a.memory(k, 0), a.cores(k)
	return d, a.needing(k.Count)
}

func (plain) modes(*cardKind, *Pod, *allocator.Demand) *fault                          { return nil }
func (plain) admit(*cardKind, *located, allocator.Demand, *Additions)                  {}
func (plain) annotate(*cardKind, *placement) *fault                                    { return nil }
func (plain) complete(*cardKind, *Pod, *allocator.Node, []allocator.Grant) *usageFault { return nil }
