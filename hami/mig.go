package hami

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/mig"
)

const migAllocationsKey = "hami.io/vgpu-mig-allocations"

type migProfile struct {
	Name       string               `json:"name"`
	MemoryMiB  int64                `json:"memoryMB"`
	Cores      int64                `json:"core"`
	Slices     int                  `json:"sliceCount"`
	Placements []topology.Placement `json:"placements"`
}

func migSpec(profiles []migProfile) (spec mig.Spec) {
	for _, p := range profiles {
		spec.Profiles = append(spec.Profiles, mig.Profile(p))
	}
	return spec
}

type migInstance struct {
	Container int                `json:"containerIndex"`
	Device    int                `json:"deviceIndex"`
	Card      string             `json:"gpuUUID"`
	Profile   string             `json:"profile"`
	Placement topology.Placement `json:"placement"`
}

func (nvidiaFormat) annotate(_ *cardKind, p *placement) *fault {
	var instances []migInstance
	for i, grants := range p.containers {
		for j, g := range grants {
			if g.Placement.Size > 0 {
				instances = append(instances, migInstance{i, j, g.DeviceID, g.Profile, g.Placement})
			}
		}
	}
	if len(instances) == 0 {
		return nil
	}
	return setJSON(p, migAllocationsKey, instances)
}

// complete pairs each card's grants with its instances in order, since HAMi numbers containers in more than one way.
func (n nvidiaFormat) complete(k *cardKind, p *Pod, node *allocator.Node, grants []allocator.Grant) (doubt *usageFault) {
	text := p.Annotations[migAllocationsKey]
	var instances []migInstance
	var unreadable *fault
	if text != "" {
		unreadable = decodeJSON(migAllocationsKey, text, &instances)
		if unreadable = cmp.Or(unreadable, within("the number of entries in "+annotationField(migAllocationsKey), int64(len(instances)), 0, maxGrants)); unreadable != nil {
			instances = nil
		}
	}
	slices.SortStableFunc(instances, func(a, b migInstance) int {
		return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(a.Device, b.Device))
	})
	for i := range grants {
		g := &grants[i]
		uncut, _, _ := strings.Cut(g.DeviceID, "[") // older versions put a template and a position after the ID
		device := cmp.Or(findDevice(node, g.DeviceID), findDevice(node, uncut))
		if device == nil || device.Mode != mig.Mode {
			continue
		}
		card, written := device.ID, g.DeviceID
		g.DeviceID = card
		if spec, _ := device.Spec.(mig.Spec); len(spec.Groups) > 0 {
			if !n.holdInGeometry(g, written, device) {
				doubt = doubt.and(&usageFault{badAnnotation(k.Allocated, written, "ID[geometry-position], of a geometry that the device configuration has for "+device.Model), []string{card}})
			}
			continue
		}
		f := cmp.Or(unreadable, badAnnotation(migAllocationsKey, text, "an entry for each instance on MIG card "+card))
		if at := slices.IndexFunc(instances, func(in migInstance) bool { return in.Card == card }); at >= 0 {
			if f = instances[at].check(device, node.Key); f == nil {
				g.Profile, g.Placement = instances[at].Profile, instances[at].Placement
			}
			instances = slices.Delete(instances, at, at+1)
		}
		if f != nil {
			doubt = doubt.and(&usageFault{f, []string{card}})
		}
	}
	return doubt
}

// check accepts a profile that the card no longer offers, as long as the instance lies on the card.
func (in migInstance) check(card *allocator.Device, node allocator.Key) *fault {
	spec, _ := card.Spec.(mig.Spec)
	if len(spec.Profiles) == 0 {
		spec, _ = mig.Lookup(card.Model)
	}
	var all topology.Mask
	legal := true
	for _, profile := range spec.Profiles {
		for _, place := range profile.Placements {
			all |= place.Mask()
		}
		if profile.Name == in.Profile {
			legal = slices.Contains(profile.Placements, in.Placement)
		}
	}
	// The last memory slice may be in no profile that the card still offers.
	width := (bits.Len64(uint64(all)) + 3) / 4 * 4
	if legal && in.Placement.Valid() && int(in.Placement.Start)+int(in.Placement.Size) <= width {
		return nil
	}
	return &fault{Field: annotationField(migAllocationsKey), Got: in.describe(),
		Want: fmt.Sprintf("a placement of that profile on card %s of %s", card.ID, nodeName(node))}
}

func (in migInstance) describe() string {
	return fmt.Sprintf("%.40q at slice %d with size %d", in.Profile, in.Placement.Start, in.Placement.Size)
}

// overlap finds an instance of the pod on the slices of another workload's, or of its own that runs with it.
func overlap(pod allocator.Key, instances []allocator.Grant, n allocator.NodeUse) *fault {
	for _, card := range n.Cards {
		for _, own := range instances {
			if own.DeviceID != card.ID {
				continue
			}
			itself := false
			for holder, other := range card.Grants() {
				mine := holder.Compare(pod) == 0
				if mine && other == own && !itself {
					itself = true
				} else if !own.Placement.Fits(other.Placement.Mask()) && (!mine || runTogether(own, other)) {
					return &fault{Field: annotationField(migAllocationsKey), Got: migInstance{Profile: own.Profile, Placement: own.Placement}.describe(),
						Want: fmt.Sprintf("no overlap with the instance of %s on card %s of %s", podName(holder), card.ID, nodeName(n.Key))}
				}
			}
		}
	}
	return nil
}

func runTogether(a, b allocator.Grant) bool {
	return a.Container == b.Container || a.Role == allocator.Sidecar || b.Role == allocator.Sidecar ||
		a.Role == allocator.App && b.Role == allocator.App
}
