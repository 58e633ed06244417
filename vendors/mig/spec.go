package mig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/internal/specs"
)

const (
	maxProfiles  = 64
	maxMemoryMiB = 1 << 24
)

// Spec is the [allocator.Device.Spec] of a MIG card. A card with none gets that of [Lookup].
// Prefer what the node reports, since a profile's memory varies with the driver.
type Spec struct {
	Profiles []Profile
	// Groups is for a card that is cut into one of a few fixed geometries, as under Volcano, and keeps to it while any instance is in use.
	// Number the instances of all the geometries from 0 to at most 63, and give each profile its numbers as placements of size 1.
	// A group is then the range of one geometry's numbers. Leave it out for a card that is cut freely.
	Groups []topology.Placement `json:",omitempty"`
}

// Extent returns how many memory slices the profiles' placements span, and the memory of the largest profile.
// With Groups the slices are 0, since the placements are then only numbers.
func (s Spec) Extent() (memorySlices int, largestMiB int64) {
	for _, profile := range s.Profiles {
		largestMiB = max(largestMiB, profile.MemoryMiB)
		for _, place := range profile.Placements {
			if len(s.Groups) == 0 {
				memorySlices = max(memorySlices, int(place.Start+place.Size))
			}
		}
	}
	return memorySlices, largestMiB
}

// Profile is one shape of instance.
type Profile struct {
	Name      string
	MemoryMiB int64
	// Cores is its percentage of the card's compute slices.
	Cores int64
	// Slices counts compute slices. Placements are in memory slices.
	Slices     int
	Placements []topology.Placement
}

func (p *Profile) resources() allocator.Resources {
	return allocator.Resources{Slots: 1, MemoryMiB: p.MemoryMiB, Cores: p.Cores}
}

func (p *Profile) free(taken topology.Mask) (placements int) {
	for _, place := range p.Placements {
		if place.Fits(taken) {
			placements++
		}
	}
	return placements
}

// hasMedia tells a profile that takes the media engines, of which a card has one set.
func hasMedia(profile string) bool { return strings.Contains(profile, "+me") }

// ResolveSpec returns a copy with the profiles in the order of choosing: least memory, then fewest slices.
func (backend) ResolveSpec(class allocator.Class) (any, error) {
	spec, err := specs.Read[Spec](class)
	if err != nil {
		return nil, err
	}
	if err := spec.checkGroups(); err != nil {
		return nil, err
	}
	if len(spec.Profiles) == 0 {
		var known bool
		if spec, known = Lookup(class.Model); !known {
			return nil, &allocator.FieldError{Field: "spec.profiles", Got: "empty", Want: fmt.Sprintf("the card's, since none are built in for %.80q", class.Model)}
		}
	}
	if len(spec.Profiles) > maxProfiles {
		return nil, &allocator.FieldError{Field: "spec.profiles", Got: fmt.Sprint(len(spec.Profiles), " long"), Want: fmt.Sprint("at most ", maxProfiles)}
	}
	profiles, width := slices.Clone(spec.Profiles), spec.width(class.Model)
	for i := range profiles {
		p := &profiles[i]
		p.Placements = slices.SortedFunc(slices.Values(p.Placements), func(a, b topology.Placement) int { return cmp.Compare(a.Start, b.Start) })
		if got, want := p.fault(profiles[:i], width, spec.Groups); want != "" {
			return nil, &allocator.FieldError{Field: fmt.Sprintf("spec.profiles[%d] (%.40s)", i, p.Name), Got: got, Want: want}
		}
	}
	slices.SortFunc(profiles, func(a, b Profile) int {
		return cmp.Or(cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Slices, b.Slices), cmp.Compare(a.Name, b.Name))
	})
	return Spec{profiles, slices.Clone(spec.Groups)}, nil
}

func (s Spec) checkGroups() error {
	if len(s.Groups) > 0 && len(s.Profiles) == 0 {
		return &allocator.FieldError{Field: "spec.profiles", Got: "empty", Want: "those that the groups hold"}
	}
	var covered topology.Mask
	for i, group := range s.Groups {
		if !group.Valid() || !group.Fits(covered) {
			return &allocator.FieldError{Field: fmt.Sprintf("spec.groups[%d]", i), Got: fmt.Sprintf("at %d with size %d", group.Start, group.Size),
				Want: "some of the 64 places, and none of another group's"}
		}
		covered |= group.Mask()
	}
	return nil
}

// width is the card's memory slices, where a profile of the whole card or else the model tells that.
func (s Spec) width(model string) int {
	if len(s.Groups) > 0 {
		return 64
	}
	for _, p := range s.Profiles {
		if p.Cores == 100 && len(p.Placements) == 1 && p.Placements[0].Start == 0 {
			return int(p.Placements[0].Size)
		}
	}
	if builtIn, ok := Lookup(model); ok {
		return builtIn.width("")
	}
	return 64
}

func (p *Profile) fault(earlier []Profile, width int, groups []topology.Placement) (got, want string) {
	switch {
	case p.Name == "" || slices.ContainsFunc(earlier, func(e Profile) bool { return e.Name == p.Name }):
		return fmt.Sprintf("named %.40q", p.Name), "a name of its own"
	case p.MemoryMiB <= 0 || p.MemoryMiB > maxMemoryMiB:
		return fmt.Sprint(p.MemoryMiB, " MiB"), fmt.Sprint("1 to ", maxMemoryMiB)
	case p.Cores < 0 || p.Cores > 100:
		return fmt.Sprint(p.Cores, " cores"), "0 to 100"
	}
	var covered topology.Mask
	for _, place := range p.Placements {
		got = fmt.Sprintf("placed at %d with size %d", place.Start, place.Size)
		if !place.Valid() || int(place.Start)+int(place.Size) > width {
			return got, fmt.Sprintf("a placement within the card's %d slices", width)
		}
		if len(groups) > 0 && !slices.ContainsFunc(groups, func(group topology.Placement) bool { return place.Fits(^group.Mask()) }) {
			return got, "a placement within one group"
		}
		if !place.Fits(covered) {
			return got, "placements that do not overlap"
		}
		covered |= place.Mask()
	}
	return "", ""
}
