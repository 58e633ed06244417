package hami

import (
	"fmt"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/enflame"
)

// EnflameConfig is the file's enflame section.
type EnflameConfig struct {
	ResourceNameGCU       string `json:"resourceNameGCU"`
	ResourceNameDRSGCU    string `json:"resourceNameDRSGCU"`
	ResourceNameGCUMemory string `json:"resourceNameGCUMemory"`
	ResourceNameGCUCore   string `json:"resourceNameGCUCore"`
}

func defaultEnflame() EnflameConfig {
	return EnflameConfig{"enflame.com/gcu", "enflame.com/drs-gcu", "enflame.com/gcu-memory", "enflame.com/gcu-core"}
}

func (c *EnflameConfig) lineup() (lineup, *fault) {
	whole := &cardKind{
		Names: Names{
			Kind: enflame.GCU, Count: c.ResourceNameGCU,
			Allocated: allocatedKey("enflame-gcu"), ToAllocate: toAllocateKey("enflame-gcu"), Register: none, Handshake: none,
		},
		lock: takesNoLock, format: gcuFormat{},
	}
	sliced := &cardKind{
		Names: Names{
			Kind: enflame.DRS, Count: c.ResourceNameDRSGCU, Memory: c.ResourceNameGCUMemory, Cores: c.ResourceNameGCUCore, CoresPickMemory: true,
			IDs: "enflame.com/use-gpuuuid", AvoidIDs: "enflame.com/nouse-gpuuuid",
			Allocated: allocatedKey("enflame-vgpu"), ToAllocate: none, Register: drsCapacityKey, Handshake: none,
		},
		lock: takesNoLock, format: drsFormat{},
		placementKeys: []string{drsContainersKey, drsSizeKey, drsAssignedKey,
			drsAssignedKey + "-time", drsAssignedKey + "-id", drsAssignedKey + "-index", drsAssignedKey + "-minor"},
	}
	return lineup{backends: []allocator.Backend{enflame.New()}, kinds: []*cardKind{whole, sliced}}, nil
}

type gcuFormat struct{ plain }

func (gcuFormat) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Capacity[k.Count]
	if !ok {
		return nil, false, nil
	}
	count, f := wholeNumber(func() string { return "status.capacity[" + k.Count + "]" }, text, 0, maxCount, "cards")
	for i := range int(count) {
		devices = append(devices, allocator.Device{ID: fmt.Sprintf("%s-GCU-%d", n.Key.Name, i), Index: i, Kind: k.Kind, Model: k.Kind,
			Capacity: allocator.Resources{Slots: 1, MemoryMiB: 100, Cores: 100}})
	}
	return devices, count > 0, f
}
