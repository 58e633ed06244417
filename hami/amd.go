package hami

import (
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// oldAMDTag names the cards of HAMi 2.7 to 2.9, which grants them whole, has no register, and takes each for an MI300X.
const oldAMDTag = "AMDGPU"

// amdSettings is the file's amd section. That of those versions names a count and no cores.
type amdSettings struct{ renames }

func (s *amdSettings) decode(text []byte, unmarshal func([]byte, any) error) error {
	return unmarshal(text, &s.renames) // so that an error has the file's path to a field and not Go's
}

func (s *amdSettings) lineup() (lineup, *fault) {
	offered, f := s.renames.lineup()
	for _, k := range offered.kinds {
		k.format = amdFormat{old: s.Count != nil && s.Cores == nil}
	}
	return offered, f
}

type amdFormat struct {
	plain
	old bool
}

// devices needs the kubelet to know of the cards, since the annotation outlives its device plugin.
func (a amdFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	if slots, f := n.capacity(k.Count, maxSlots, "slots"); slots == 0 {
		return nil, false, f
	}
	if a.readOnly(k, n) != "" {
		return carved{tag: oldAMDTag, each: allocator.Resources{Slots: 1, MemoryMiB: 192000, Cores: 100}}.devices(k, n)
	}
	return plain{}.devices(k, n)
}

func (a amdFormat) readOnly(k *cardKind, n *Node) string {
	if count, _ := n.capacity(k.Count, maxSlots, "slots"); a.old && count > 0 && n.Annotations[k.Register] == "" {
		return "HAMi before 2.10"
	}
	return ""
}

// complete closes the cards of a node on which an old holder cannot be found, since any of them may be its own.
func (a amdFormat) complete(k *cardKind, _ *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	for _, g := range grants {
		if strings.Contains(g.DeviceID, "-"+oldAMDTag+"-") && findDevice(n, g.DeviceID) == nil && (!a.old || len(n.Devices) > 0) {
			doubt := &usageFault{fault: badAnnotation(k.Allocated, g.DeviceID, "a registered card, or else the device configuration of HAMi 2.7 to 2.9, which wrote that")}
			for _, card := range n.Devices {
				if card.Kind == k.Kind {
					doubt.cards = append(doubt.cards, card.ID)
				}
			}
			return doubt
		}
	}
	return nil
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
