package hami

import "github.com/accelfit/accelfit/allocator"

type amdFormat struct{ plain }

// devices needs the kubelet to know of the cards, since the annotation outlives its device plugin.
func (amdFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	if slots, f := n.capacity(k.Count, maxSlots, "slots"); slots == 0 {
		return nil, false, f
	}
	return plain{}.devices(k, n)
}

func (amdFormat) demand(k *cardKind, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	if a.read(k.Cores, 1, 100, "percent"); a.fault != nil {
		return allocator.Demand{}, a.fault
	}
	return plain{}.demand(k, c)
}

// annotate names each card's model where other makers name the kind.
func (amdFormat) annotate(k *cardKind, p *placement) *fault {
	f := p.findCards(k)
	p.respell(k, func(g *allocator.Grant) {
		if model := p.cards[g.DeviceID].Model; checkID("", model) == nil {
			g.Kind = model
		}
	})
	return f
}
