package hami

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// volcano is how Volcano's vGPU plugin spells NVIDIA cards. They are a kind of their own, since no pod can ask for both.
var volcano = Names{
	Kind: "Volcano-vGPU", Count: "volcano.sh/vgpu-number", Cores: "volcano.sh/vgpu-cores",
	Memory: "volcano.sh/vgpu-memory", MemoryPercent: "volcano.sh/vgpu-memory-percentage",
	Models: "nvidia.com/use-gputype", AvoidModels: "nvidia.com/nouse-gputype",
	IDs: "volcano.sh/vgpu-use-gpuuuid", AvoidIDs: "volcano.sh/vgpu-nouse-gpuuuid", Mode: "volcano.sh/vgpu-mode",
	Allocated: "volcano.sh/vgpu-ids-new", ToAllocate: none, Register: "volcano.sh/node-vgpu-register", Handshake: none, ReadOnly: "Volcano",
}

// volcanoNodeKey is listed among the pod's keys, so that nobody takes it for a misspelt mode.
const volcanoNodeKey = "volcano.sh/vgpu-node"

type volcanoSettings struct{}

func (volcanoSettings) lineup() (lineup, *fault) {
	instances, _ := mig.New().(placing)
	return lineup{backends: []allocator.Backend{volcanoShares{nvidia.New()}, volcanoInstances{instances}},
		kinds: []*cardKind{{Names: volcano, lock: takesNoLock, format: volcanoFormat{}, successor: nvidia.Kind, podKeys: []string{volcanoNodeKey}}}}, nil
}

type placing interface {
	allocator.Backend
	allocator.SpecResolver
	allocator.Placer
	allocator.Limiter
}

// These serve NVIDIA's cards under Volcano's kind.
type (
	volcanoShares    struct{ allocator.Backend }
	volcanoInstances struct{ placing }
)

func (b volcanoShares) Types() []allocator.Type    { return asVolcano(b.Backend.Types()) }
func (b volcanoInstances) Types() []allocator.Type { return asVolcano(b.placing.Types()) }

func asVolcano(types []allocator.Type) []allocator.Type {
	for i := range types {
		types[i].Kind = volcano.Kind
	}
	return types
}

type volcanoFormat struct{ nvidiaFormat }

// demand lets a percentage win over MiB, and has no default cores.
func (volcanoFormat) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryPercent, d.Cores = a.count(k.Count), a.read(k.MemoryPercent, 0, 100, "percent"), a.cores(k)
	if !c.names(k.MemoryPercent) {
		d.MemoryMiB = a.memory(k, 0)
	}
	if !c.names(k.Count) && c.names(k.Memory) {
		d.Count = 1
	}
	return d, a.fault
}

func (v volcanoFormat) complete(k *cardKind, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	for i := range grants {
		grants[i].Resources.MemoryMiB *= k.MemoryFactor
	}
	return v.nvidiaFormat.complete(k, p, n, grants)
}

// checkVolcanoUnit notices a gpuMemoryFactor that is not configured. A shared card's sums hold in any unit, but a geometry is in MiB.
func checkVolcanoUnit(d *allocator.Device) *fault {
	spec, known := mig.Lookup(d.Model)
	if !known || d.Mode != mig.Mode || 3*d.Capacity.MemoryMiB > 2*spec.Profiles[len(spec.Profiles)-1].MemoryMiB {
		return nil
	}
	return &fault{Field: "the memory of MIG card " + d.ID + " in " + annotationField(volcano.Register), Got: fmt.Sprint(d.Capacity.MemoryMiB, " MiB"),
		Want: "that of its model: give Volcano's device configuration, with its gpuMemoryFactor"}
}

// alsoVolcano is for Volcano's own device configuration, whose nvidia section takes the resources from the kind above.
func (k *cardKind) alsoVolcano(c *nvidiaSettings) {
	if c.VolcanoFactor > 0 {
		k.MemoryFactor, k.format = c.VolcanoFactor, volcanoFormat{nvidiaFormat{*c}}
	}
	k.OtherIDs, k.OtherAvoidIDs, k.alsoAllocated = volcano.IDs, volcano.AvoidIDs, volcano.Allocated
	k.podKeys, k.nodeKeys = append(k.podKeys, volcano.Mode, volcanoNodeKey), append(k.nodeKeys, volcano.Register)
}

// underVolcano reports whether the node's cards of the kind are registered with Volcano alone.
func (k *cardKind) underVolcano(n *Node) bool {
	_, registered := n.Annotations[volcano.Register]
	return registered && k.Count == volcano.Count && (k.Register == volcano.Register || n.Annotations[k.Register] == "")
}

func readVolcanoRegister(n *Node, factor int64) (cards []registered, _ *fault) {
	for entry := range strings.SplitSeq(n.Annotations[volcano.Register], ":") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		fields := append(strings.Split(entry, ","), make([]string, 6)...)
		slots, slotsErr := strconv.ParseInt(fields[1], 10, 32)
		memory, memoryErr := strconv.ParseInt(fields[2], 10, 32)
		healthy, healthErr := strconv.ParseBool(fields[4])
		if cmp.Or(slotsErr, memoryErr, healthErr) != nil || checkID("", fields[0]) != nil {
			return nil, badAnnotation(volcano.Register, entry, "ID,slots,MiB,model,health[,mode]: for each card")
		}
		cards = append(cards, registered{ID: fields[0], Index: len(cards), Slots: slots, MemoryMiB: memory * factor, Cores: 100,
			Model: fields[3], Healthy: healthy, Mode: fields[5]})
	}
	return cards, nil
}
