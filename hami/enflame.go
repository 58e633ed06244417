package hami

import (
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
		lock: takesNoLock, format: carved{tag: enflame.GCU, each: allocator.Resources{Slots: 1, MemoryMiB: 100, Cores: 100}},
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
