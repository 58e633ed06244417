package hami

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/neuron"
)

const (
	neuronIDsKey       = "AWS_NEURON_IDS"
	neuronResourceKey  = "NEURON_RESOURCE_TYPE"
	neuronAllocatedKey = "NEURON_ALLOCATED"
	neuronTimeKey      = "NEURON_ALLOC_TIME"
	neuronNodeKey      = "aws.amazon.com/predicate-node"
)

type neuronFormat struct{ carved }

func (n neuronFormat) devices(k *cardKind, node *Node) ([]allocator.Device, bool, *fault) {
	devices, ok, f := n.carved.devices(k, node)
	if !ok {
		return nil, false, f
	}
	cores, f := node.capacity(k.Cores, maxSlots, "cores")
	each := max(cores/int64(len(devices)), 1)
	spec := neuron.Spec{Ring: strings.Contains(strings.ToLower(node.Labels["node.kubernetes.io/instance-type"]), "inf")}
	for i := range devices {
		devices[i].Capacity, devices[i].Spec = allocator.Resources{Slots: each, Cores: each}, spec
	}
	return devices, true, f
}

// demand takes cores two to a device.
func (neuronFormat) demand(k *cardKind, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	if c.names(k.Count) {
		return allocator.Demand{Count: int(a.read(k.Count, 1, maxCount, "devices"))}, a.fault
	}
	cores := a.read(k.Cores, 1, 2*maxCount, "cores")
	if cores > 1 && cores%2 == 1 {
		return allocator.Demand{}, badValue(c.field(k.Cores), fmt.Sprint(cores), "1 or an even number, since each device gives two")
	}
	return allocator.Demand{Count: int(cores+1) / 2, Cores: min(cores, 2)}, a.fault
}

func (neuronFormat) totals(k *cardKind, d allocator.Demand) map[string]int64 {
	if d.Cores == 0 {
		return map[string]int64{k.Count: int64(d.Count)}
	}
	return map[string]int64{k.Cores: int64(d.Count) * d.Cores}
}

// annotate writes a grant's cores as a mask, and lists the devices or the cores as each container asked.
func (neuronFormat) annotate(k *cardKind, p *placement) *fault {
	f := p.findCards(k)
	var ids []string
	for i, grants := range p.containers {
		byCore := slices.ContainsFunc(p.asked[i].Demands, func(d allocator.Demand) bool { return k.isAskedBy(d) && d.Cores > 0 })
		for _, g := range grants {
			card := p.cards[g.DeviceID]
			if !byCore {
				ids = append(ids, strconv.Itoa(card.Index))
				continue
			}
			p.annotations[neuronResourceKey] = k.Cores
			for core := range int(g.Placement.Size) {
				ids = append(ids, strconv.Itoa(card.Index*int(card.Capacity.Cores)+int(g.Placement.Start)+core))
			}
		}
	}
	p.respell(k, func(g *allocator.Grant) { g.Resources.Cores = int64(g.Placement.Mask()) })
	p.annotations[neuronIDsKey], p.annotations[neuronAllocatedKey] = strings.Join(ids, ","), "false"
	p.annotations[neuronTimeKey], p.annotations[neuronNodeKey] = p.nanoseconds(), p.node.Key.Name
	return f
}

// complete turns each mask back into cores. HAMi writes two for a whole device, however many it has.
func (neuronFormat) complete(k *cardKind, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	containers := p.containers()
	for i := range grants {
		g := &grants[i]
		mask := uint64(g.Resources.Cores)
		whole := slices.ContainsFunc(containers, func(c located) bool { return c.Name == g.Container && c.names(k.Count) })
		if device := findDevice(n, g.DeviceID); device != nil && (whole || mask == 0) {
			mask = 1<<device.Capacity.Cores - 1
		}
		first := bits.TrailingZeros64(cmp.Or(mask, 1))
		g.Placement = topology.Placement{Start: uint8(first), Size: uint8(bits.Len64(mask) - first)}
		g.Resources.Cores = int64(g.Placement.Size)
	}
	return nil
}
