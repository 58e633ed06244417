// Package enflame is the backend of Enflame cards: sliced by DRS, or whole.
//
// A DRS card has one slot for each slice, and a grant holds its profile's slices as slots. A demand gets one
// profile on one card: the one that it names, as "3g.20gb" or "3g", or the smallest that covers its memory and cores.
package enflame

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/internal/specs"
)

// The kinds of card.
const (
	DRS = "Enflame" // cut into slices
	GCU = "GCU"     // granted whole
)

// Spec is the [allocator.Device.Spec] of a DRS card. A card with none gets [S60].
type Spec struct {
	Profiles []Profile
	// AcceptGB reads a demand's MemoryMiB as GB when it is at most twice the largest profile's GB, as HAMi does.
	AcceptGB bool
}

// Profile is one size of DRS instance.
type Profile struct {
	Name      string
	Slices    int64
	MemoryMiB int64
}

// S60 returns the profiles of the S60, a card of 6 slots, 40960 MiB and 100 cores.
func S60() Spec {
	return Spec{Profiles: []Profile{{"1g.6gb", 1, 6 << 10}, {"3g.20gb", 3, 20 << 10}, {"6g.40gb", 6, 40 << 10}}}
}

const (
	maxProfiles  = 64
	maxSlices    = 64
	maxMemoryMiB = 1 << 24
)

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

func (backend) Types() []allocator.Type {
	return []allocator.Type{{Kind: DRS}, {Kind: GCU, InitHold: allocator.InitReused}}
}

// Pair keeps a workload's DRS instances on one card, since a pod's annotations can name only one.
func (backend) Pair(class allocator.Class, a, b allocator.Grant) bool {
	return class.Kind != DRS || a.DeviceID == b.DeviceID
}

// ResolveSpec returns a copy with the smallest profile first.
func (backend) ResolveSpec(class allocator.Class) (any, error) {
	spec, err := specs.Read[Spec](class)
	if err != nil {
		return nil, err
	}
	if class.Kind == DRS && len(spec.Profiles) == 0 {
		spec.Profiles = S60().Profiles
	}
	if len(spec.Profiles) > maxProfiles {
		return nil, &allocator.FieldError{Field: "spec.profiles", Got: fmt.Sprint(len(spec.Profiles), " long"), Want: fmt.Sprint("at most ", maxProfiles)}
	}
	for i, p := range spec.Profiles {
		if p.Name == "" || p.Slices < 1 || p.Slices > maxSlices || p.MemoryMiB < 1 || p.MemoryMiB > maxMemoryMiB {
			return nil, &allocator.FieldError{Field: fmt.Sprintf("spec.profiles[%d]", i), Got: fmt.Sprintf("%.40q with %d slices and %d MiB", p.Name, p.Slices, p.MemoryMiB),
				Want: fmt.Sprintf("a name, 1 to %d slices and 1 to %d MiB", maxSlices, maxMemoryMiB)}
		}
	}
	spec.Profiles = slices.SortedFunc(slices.Values(spec.Profiles), func(a, b Profile) int {
		return cmp.Or(cmp.Compare(a.Slices, b.Slices), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Name, b.Name))
	})
	return spec, nil
}

func (backend) Validate(d allocator.Demand) error {
	switch {
	case d.Kind == DRS && d.Count > 1:
		return &allocator.FieldError{Field: "count", Got: strconv.Itoa(d.Count), Want: "1, since a container gets one DRS profile on one card"}
	case d.Kind == GCU && d.Profile != "":
		return &allocator.FieldError{Field: "profile", Got: fmt.Sprintf("%.80q", d.Profile), Want: "none, since a GCU is granted whole"}
	}
	return nil
}

// Charge asks for no cores, since a profile's are rounded up and six of the smallest come to more than 100.
func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if class.Kind == GCU {
		whole := class.Capacity
		whole.Slots, whole.MemoryMiB = max(whole.Slots, 1), max(whole.MemoryMiB, d.MemoryMiB) // more than it has fails the memory check
		return allocator.Charge{Resources: whole}, reason.None
	}
	spec, _ := class.Spec.(Spec)
	largest := spec.Profiles[len(spec.Profiles)-1]
	memory := d.Memory(largest.MemoryMiB)
	switch {
	case d.MemoryMiB == 0 && d.MemoryPercent == 0 && (d.Profile != "" || d.Cores > 0):
		memory = 0
	case spec.AcceptGB && d.MemoryMiB > 0 && d.MemoryMiB <= 2*(largest.MemoryMiB>>10):
		memory <<= 10
	}
	for _, p := range spec.Profiles {
		cores := (100*p.Slices + largest.Slices - 1) / largest.Slices
		if p.MemoryMiB >= memory && cores >= d.Cores && p.isCalled(d.Profile) {
			asked := allocator.Resources{Slots: p.Slices, MemoryMiB: p.MemoryMiB}
			return allocator.Charge{Resources: asked.Add(allocator.Resources{Cores: cores}), Profile: p.Name, Asked: asked}, reason.None
		}
	}
	return allocator.Charge{}, reason.ModeNotFit
}

func (p Profile) isCalled(name string) bool {
	return name == "" || name == p.Name || name == strconv.FormatInt(p.Slices, 10)+"g"
}
