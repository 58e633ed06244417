package hami

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// partlyReadOnly is a format that some nodes have in a form that is not written here.
type partlyReadOnly interface {
	// readOnly names whose form it is, if the node has one.
	readOnly(k *cardKind, n *Node) string
}

// ReadOnly returns the kinds of card on the node whose device plugin wants annotations that [Codec.Annotations] does not write,
// such as Volcano's, each with a sentence that says so. It is empty for most nodes.
// The engine still places on such cards, which suits a report. A scheduler must keep pods that ask for those kinds off the node.
func (c *Codec) ReadOnly(n Node) (whyByKind map[string]string) {
	for _, k := range c.kinds {
		if c.superseded(k, &n) {
			continue
		}
		var whose string
		if partly, ok := k.format.(partlyReadOnly); ok {
			whose = partly.readOnly(k, &n)
		} else if k.ReadOnly != "" {
			if _, registered, _ := k.format.devices(k, &n); registered {
				whose = k.ReadOnly
			}
		}
		if whose != "" {
			if whyByKind == nil {
				whyByKind = map[string]string{}
			}
			whyByKind[k.Kind] = fmt.Sprintf("its %s cards are in the format of %s, which accelfit reads but does not write", k.Kind, whose)
		}
	}
	return whyByKind
}

// revisable is a format in which a holder can reveal more of a node's cards than the node itself does.
type revisable interface {
	reveals(k *cardKind, p *Pod) bool
	revise(k *cardKind, p *Pod, devices []allocator.Device)
}

func (c *Codec) reveals(p *Pod) bool {
	return slices.ContainsFunc(c.kinds, func(k *cardKind) bool {
		format, ok := k.format.(revisable)
		return ok && format.reveals(k, p)
	})
}

// revised returns a copy of a node's cards, in the light of the pod.
func (c *Codec) revised(devices []allocator.Device, p *Pod) []allocator.Device {
	devices = slices.Clone(devices)
	for _, k := range c.kinds {
		if format, ok := k.format.(revisable); ok && format.reveals(k, p) {
			format.revise(k, p, devices)
		}
	}
	return devices
}
