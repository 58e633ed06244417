package hami

import (
	"fmt"

	"github.com/accelfit/accelfit/allocator"
)

// carved is the format of cards that no annotation lists. They are made from the node's capacity, and named NODE-TAG-INDEX.
type carved struct {
	plain
	tag  string
	each allocator.Resources
}

// devices goes by the count. Where the kind offers cores, it makes a card for each.Cores of them, and shares the memory out.
func (c carved) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, f *fault) {
	var count int64
	if !k.offersCores {
		count, f = n.capacity(k.Count, maxCount, "cards")
	} else if cores, coresFault := n.capacity(k.Cores, maxCount*c.each.Cores, "cores"); cores > 0 {
		var units int64
		units, f = n.capacity(k.Memory, maxCount*maxMemoryMiB/k.MemoryFactor, k.memoryUnit())
		count, c.each.MemoryMiB = (cores+c.each.Cores-1)/c.each.Cores, units*k.MemoryFactor*c.each.Cores/cores
	} else {
		f = coresFault
	}
	for i := range int(count) {
		devices = append(devices, allocator.Device{ID: fmt.Sprintf("%s-%s-%d", n.Key.Name, c.tag, i), Index: i, Kind: k.Kind, Model: k.Kind, Capacity: c.each})
	}
	return devices, count > 0, f
}

// capacity is 0 of a resource that the node does not state.
func (n *Node) capacity(resource string, most int64, unit string) (int64, *fault) {
	text, ok := n.Capacity[resource]
	if !ok {
		return 0, nil
	}
	return wholeNumber(func() string { return "status.capacity[" + resource + "]" }, text, 0, most, unit)
}
