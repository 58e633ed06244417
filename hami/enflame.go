package hami

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/enflame"
)

const (
	drsCapacityKey   = "enflame.com/gcu-drs-capacity"
	drsContainersKey = "assigned-containers"
	drsAssignedKey   = "enflame.com/gcu-assigned"
	drsSizeKey       = "enflame.com/gcu-request-size"
)

func enflameVendors(c EnflameConfig) []vendor {
	drs := Names{Kind: enflame.DRS, Count: c.ResourceNameDRSGCU, Memory: c.ResourceNameGCUMemory, Cores: c.ResourceNameGCUCore,
		MemoryFactor: 1, IDs: "enflame.com/use-gpuuuid", AvoidIDs: "enflame.com/nouse-gpuuuid"}
	drs.Allocated, _ = grantKeys("enflame-vgpu")
	written := []string{drsContainersKey, drsSizeKey, drsAssignedKey,
		drsAssignedKey + "-time", drsAssignedKey + "-id", drsAssignedKey + "-index", drsAssignedKey + "-minor"}
	whole := Names{Kind: enflame.GCU, Count: c.ResourceNameGCU, MemoryFactor: 1}
	whole.Allocated, whole.ToAllocate = grantKeys("enflame-gcu")
	return []vendor{{drs, enflame.New(), []string{drsCapacityKey}, written, drsFormat{}}, {whole, enflame.New(), nil, nil, gcuFormat{}}}
}

type gcuFormat struct{}

func (gcuFormat) devices(v *vendor, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Capacity[v.Count]
	if !ok {
		return nil, false, nil
	}
	count, f := wholeNumber(func() string { return "status.capacity[" + v.Count + "]" }, text, 0, maxCount, "cards")
	for i := range int(count) {
		devices = append(devices, allocator.Device{ID: fmt.Sprintf("%s-GCU-%d", n.Key.Name, i), Index: i, Kind: v.Kind, Model: v.Kind,
			Capacity: allocator.Resources{Slots: 1, MemoryMiB: 100, Cores: 100}})
	}
	return devices, count > 0, f
}

func (gcuFormat) demand(v *vendor, _ *Pod, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	count := a.count(v.Count)
	return allocator.Demand{Count: count}, a.fault
}

func (gcuFormat) complete(*vendor, *Pod, *allocator.Node, []allocator.Grant) *usageFault { return nil }
func (gcuFormat) annotate(*vendor, *placement) *fault                                    { return nil }

type drsFormat struct{}

// drsCapacity is the node's annotation. Its numbers come bare or as strings.
type drsCapacity struct {
	Devices []struct {
		Index    json.Number `json:"index"`
		Minor    json.Number `json:"minor"`
		Capacity json.Number `json:"capacity"`
	} `json:"devices"`
	ProfileIDs map[string]json.Number `json:"profiles"`
}

var drsProfileName = regexp.MustCompile(`^([1-9]\d?)g\.([1-9]\d{0,2})gb$`)

func drsCardID(node allocator.Key, index json.Number) string {
	return node.Name + "-enflame-drs-" + index.String()
}

func (drsFormat) devices(v *vendor, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Annotations[drsCapacityKey]
	if !ok {
		return nil, false, nil
	}
	var capacity drsCapacity
	if f := decodeJSON(drsCapacityKey, text, &capacity); f != nil {
		return nil, true, f
	}
	spec, memory := enflame.Spec{AcceptGB: true}, int64(0)
	for _, name := range slices.Sorted(maps.Keys(capacity.ProfileIDs)) {
		parts := drsProfileName.FindStringSubmatch(name)
		if parts == nil {
			return nil, true, badValue(annotationField(drsCapacityKey)+".profiles", name, "a name such as 3g.20gb")
		}
		slicesHeld, _ := strconv.ParseInt(parts[1], 10, 64)
		gb, _ := strconv.ParseInt(parts[2], 10, 64)
		spec.Profiles, memory = append(spec.Profiles, enflame.Profile{Name: name, Slices: slicesHeld, MemoryMiB: gb << 10}), max(memory, gb<<10)
	}
	if len(spec.Profiles) == 0 && len(capacity.Devices) > 0 {
		return nil, true, badAnnotation(drsCapacityKey, text, "at least one profile")
	}
	for i, card := range capacity.Devices {
		index, indexErr := strconv.ParseUint(card.Index.String(), 10, 31)
		slots, slotsErr := strconv.ParseUint(card.Capacity.String(), 10, 31)
		if indexErr != nil || slotsErr != nil {
			return nil, true, badValue(fmt.Sprintf("%s.devices[%d]", annotationField(drsCapacityKey), i),
				fmt.Sprintf("index %s, capacity %s", card.Index, card.Capacity), "two whole numbers")
		}
		devices = append(devices, allocator.Device{ID: drsCardID(n.Key, card.Index), Index: int(index), Kind: v.Kind, Model: v.Kind, Spec: spec,
			Capacity: allocator.Resources{Slots: int64(slots), MemoryMiB: memory, Cores: 100}})
	}
	return devices, true, nil
}

func (drsFormat) demand(v *vendor, _ *Pod, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	count, memory, cores := a.read(v.Count, 1, maxCount, "slices"), a.memory(v, 1), a.read(v.Cores, 1, 100, "percent")
	if count > 0 {
		return allocator.Demand{Count: 1, Profile: strconv.FormatInt(count, 10) + "g"}, a.fault
	}
	return allocator.Demand{Count: 1, MemoryMiB: memory, Cores: cores}, a.fault
}

// complete gives each grant the slices of the smallest profile that covers its memory.
func (drsFormat) complete(_ *vendor, _ *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	for i := range grants {
		g := &grants[i]
		device := findDevice(n, g.DeviceID)
		if device == nil {
			continue
		}
		spec, _ := device.Spec.(enflame.Spec)
		g.Resources.Slots = device.Capacity.Slots
		for _, p := range spec.Profiles {
			if p.MemoryMiB >= g.Resources.MemoryMiB && p.Slices <= g.Resources.Slots {
				g.Profile, g.Resources.Slots = p.Name, p.Slices
			}
		}
	}
	return nil
}

type drsAssignment struct {
	Allocated   bool   `json:"allocated"`
	Slices      int64  `json:"request"`
	ProfileID   string `json:"profileID"`
	ProfileName string `json:"profileName"`
}

func (drsFormat) annotate(_ *vendor, p *placement) *fault {
	var capacity drsCapacity
	if f := decodeJSON(drsCapacityKey, p.node.Annotations[drsCapacityKey], &capacity); f != nil {
		return f
	}
	grants, assigned := p.grants(), map[string]drsAssignment{}
	for _, g := range grants {
		assigned[g.Container] = drsAssignment{false, g.Resources.Slots, capacity.ProfileIDs[g.Profile].String(), g.Profile}
	}
	for _, card := range capacity.Devices {
		if drsCardID(p.node.Key, card.Index) != grants[0].DeviceID {
			continue
		}
		minor := card.Minor
		if minor == "" {
			minor = card.Index
		}
		maps.Copy(p.annotations, map[string]string{
			drsAssignedKey:            "false",
			drsAssignedKey + "-time":  strconv.FormatInt(p.now.UnixNano(), 10),
			drsAssignedKey + "-id":    card.Index.String(),
			drsAssignedKey + "-index": card.Index.String(),
			drsAssignedKey + "-minor": minor.String(),
			drsSizeKey:                strconv.FormatInt(grants[0].Resources.Slots, 10),
		})
		return setJSON(p, drsContainersKey, assigned)
	}
	return badValue("grants[0].deviceID", grants[0].DeviceID, "a DRS card of "+nodeName(p.node.Key))
}
