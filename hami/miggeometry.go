package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/mig"
)

// HAMi before 2.10, and Volcano, cut a MIG card into one of a few geometries and keep to it while any instance is in use.
// A holder is written ID[geometry-position]. Here every instance of every geometry gets a place of its own, and each geometry is a group.

// knownGeometries is an entry of the configuration's knownMigGeometries.
type knownGeometries struct {
	Models     []string   `json:"models"`
	Geometries []geometry `json:"allowedGeometries"`
}

// geometry is a bare list in HAMi's file, and has a name in Volcano's.
type geometry struct {
	Name  string `json:"group"`
	Sizes []size `json:"geometries"`
}

type size struct {
	Name      string `json:"name"`
	MemoryMiB int64  `json:"memory"`
	Cores     int64  `json:"core"`
	Count     int64  `json:"count"`
}

func (g *geometry) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, &g.Sizes)
	}
	type named geometry
	return json.Unmarshal(text, (*named)(g))
}

func checkGeometries(known []knownGeometries) (f *fault) {
	for i, entry := range known {
		for j, g := range entry.Geometries {
			for k, s := range g.Sizes {
				at := fmt.Sprintf("nvidia.knownMigGeometries[%d].allowedGeometries[%d][%d].", i, j, k)
				f = cmp.Or(f, required(at+"name", s.Name), within(at+"memory", s.MemoryMiB, 1, maxMemoryMiB),
					within(at+"core", s.Cores, 0, 100), within(at+"count", s.Count, 1, maxProfiles))
			}
		}
	}
	return f
}

// configuredGeometries takes the longest name that the model has, so that an H200 does not get the H20's.
func (n nvidiaFormat) configuredGeometries(model string) (geometries []geometry) {
	longest := 0
	for _, entry := range n.Geometries {
		for _, name := range entry.Models {
			if len(name) > longest && strings.Contains(model, name) {
				longest, geometries = len(name), entry.Geometries
			}
		}
	}
	return geometries
}

// geometries falls back on the charts' pattern: as many of each size as fit, with the GB of its name, and a 1g in the seventh that 2g leave.
func (n nvidiaFormat) geometries(model string) []geometry {
	all := n.configuredGeometries(model)
	builtIn, known := mig.Lookup(model)
	if len(all) > 0 || !known {
		return all
	}
	whole := builtIn.Profiles[len(builtIn.Profiles)-1].Slices
	for _, p := range slices.CompactFunc(builtIn.Profiles, func(a, b mig.Profile) bool { return a.Slices == b.Slices }) {
		if whole == 7 && p.Slices == 4 {
			continue
		}
		_, name, _ := strings.Cut(strings.TrimSuffix(p.Name, "gb"), ".")
		gb, _ := strconv.ParseInt(name, 10, 64)
		g := geometry{fmt.Sprint("group", len(all)+1), []size{{p.Name, gb << 10, int64(100 * p.Slices / whole), int64(whole / p.Slices)}}}
		if whole == 7 && p.Slices == 2 {
			g.Sizes = append(g.Sizes, all[0].Sizes[0])
			g.Sizes[1].Count = 1
		}
		all = append(all, g)
	}
	return all
}

// geometryInstance is one instance of one geometry.
type geometryInstance struct {
	size
	place topology.Placement
}

func layOut(geometries []geometry) [][]geometryInstance {
	all, next := make([][]geometryInstance, len(geometries)), uint8(0)
	for i, g := range geometries {
		for _, s := range g.Sizes {
			for range s.Count {
				all[i], next = append(all[i], geometryInstance{s, topology.Placement{Start: next, Size: 1}}), next+1
			}
		}
	}
	return all
}

// cutByGeometry gives a MIG card that registers no profiles those of its model's geometries.
// Their memory is nominal, so where it comes to more than the card has, each is made small enough to be the last one in.
func (n nvidiaFormat) cutByGeometry(d *allocator.Device) *fault {
	spec, isMIG := d.Spec.(mig.Spec)
	if !isMIG || len(spec.Profiles) > 0 {
		return nil
	}
	geometries, total := n.geometries(d.Model), int64(0)
	for _, g := range geometries {
		for _, s := range g.Sizes {
			total += s.Count
		}
	}
	if f := within("the number of instances that nvidia.knownMigGeometries has for card "+d.ID, total, 0, maxProfiles); f != nil {
		return f
	}
	for _, instances := range layOut(geometries) {
		if len(instances) == 0 {
			continue
		}
		excess := -d.Capacity.MemoryMiB
		for _, in := range instances {
			excess += in.MemoryMiB
		}
		for _, in := range instances {
			at := slices.IndexFunc(spec.Profiles, func(p mig.Profile) bool { return p.Name == in.Name })
			if at < 0 {
				at, spec.Profiles = len(spec.Profiles), append(spec.Profiles, mig.Profile{Name: in.Name, MemoryMiB: in.MemoryMiB, Cores: in.Cores})
			}
			p := &spec.Profiles[at]
			p.MemoryMiB, p.Placements = max(min(p.MemoryMiB, in.MemoryMiB-max(excess, 0)), 1), append(p.Placements, in.place)
		}
		spec.Groups = append(spec.Groups, topology.Placement{Start: instances[0].place.Start, Size: uint8(len(instances))})
	}
	d.Spec = spec
	return nil
}

// reveals is true of a holder of the old form.
func (nvidiaFormat) reveals(k *cardKind, p *Pod) bool {
	return strings.Contains(p.Annotations[k.Allocated], "[") && p.Annotations[migAllocationsKey] == ""
}

// revise cuts all the node's cards by geometry if the pod holds one of them, since a node has one device plugin.
func (n nvidiaFormat) revise(k *cardKind, p *Pod, devices []allocator.Device) {
	if slices.ContainsFunc(devices, func(d allocator.Device) bool { return strings.Contains(p.Annotations[k.Allocated], d.ID+"[") }) {
		for i := range devices {
			_ = n.cutByGeometry(&devices[i]) // only a built-in table is left to apply, and those are small
		}
	}
}

var geometryHolder = regexp.MustCompile(`\[([^-\]]+)-(\d{1,2})\]$`)

// holdInGeometry reads the end of a grant's ID, and reports whether the card has such an instance.
func (n nvidiaFormat) holdInGeometry(g *allocator.Grant, id string, card *allocator.Device) bool {
	parts, geometries := geometryHolder.FindStringSubmatch(id), n.geometries(card.Model)
	if parts == nil {
		return false
	}
	position, _ := strconv.Atoi(parts[2])
	at, unnumbered := strconv.Atoi(parts[1])
	if unnumbered != nil {
		at = slices.IndexFunc(geometries, func(g geometry) bool { return g.Name == parts[1] })
	}
	if at < 0 || at >= len(geometries) {
		return false
	}
	instances := layOut(geometries)[at]
	if position >= len(instances) {
		return false
	}
	in := instances[position]
	if unnumbered != nil {
		g.Resources.MemoryMiB = in.MemoryMiB // Volcano writes what was asked
	} else {
		// HAMi's versions list a geometry's sizes in either order, and the memory written tells which.
		otherWay := slices.Clone(instances)
		slices.SortStableFunc(otherWay, func(a, b geometryInstance) int {
			return cmp.Compare(slices.Index(geometries[at].Sizes, b.size), slices.Index(geometries[at].Sizes, a.size))
		})
		off := func(in geometryInstance) int64 {
			return max(in.MemoryMiB-g.Resources.MemoryMiB, g.Resources.MemoryMiB-in.MemoryMiB)
		}
		if other := otherWay[position]; off(other) < off(in) {
			in = other
		}
	}
	g.Profile, g.Placement, g.Resources.MemoryMiB = in.Name, in.place, min(g.Resources.MemoryMiB, card.Capacity.MemoryMiB)
	return true
}
