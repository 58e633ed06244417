// Package mig is the backend of NVIDIA cards in MIG mode, which are cut into instances of fixed profiles at fixed places.
//
// A demand names a profile, or gets the smallest that covers its memory. A demand for a card's whole
// memory gets the largest. The count is of instances, so one card may give several.
package mig

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// Mode is the mode of a MIG card, whose kind is [nvidia.Kind].
const Mode = "mig"

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

// Types keeps an init container's instance, since the device plugin makes all of a pod's at once and ends them with the pod.
func (backend) Types() []allocator.Type {
	return []allocator.Type{{Kind: nvidia.Kind, Mode: Mode, Instances: true, InitHold: allocator.InitKept}}
}

func (backend) Validate(allocator.Demand) error { return nil }

// Charge keeps the amounts asked apart from the profile's, since a profile's
// cores are rounded up and seven of the smallest come to more than 100.
func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	spec, _ := class.Spec.(Spec)
	asked := allocator.Resources{Slots: 1, MemoryMiB: d.Memory(class.Capacity.MemoryMiB), Cores: d.Cores}
	var at int
	switch {
	case d.Profile != "":
		if at = slices.IndexFunc(spec.Profiles, func(p Profile) bool { return p.Name == d.Profile }); at < 0 {
			return allocator.Charge{}, reason.CardTypeMismatch
		}
		named := &spec.Profiles[at]
		if (d.MemoryMiB > 0 || d.MemoryPercent > 0) && asked.MemoryMiB > named.MemoryMiB {
			return allocator.Charge{}, reason.ModeNotFit
		}
		asked.MemoryMiB = named.MemoryMiB
		return allocator.Charge{Resources: named.resources(), Profile: named.Name, Asked: asked}, reason.None
	case asked.MemoryMiB == class.Capacity.MemoryMiB:
		at = len(spec.Profiles) - 1
		asked.MemoryMiB = spec.Profiles[at].MemoryMiB
	default:
		at = slices.IndexFunc(spec.Profiles, func(p Profile) bool { return p.MemoryMiB >= asked.MemoryMiB })
	}
	if at < 0 {
		return allocator.Charge{Resources: asked}, reason.None // the memory check or Place will refuse it
	}
	least := spec.Profiles[at].resources()
	for i := at + 1; i < len(spec.Profiles); i++ { // Place may move up to a profile with more memory and fewer cores
		least.Cores = min(least.Cores, spec.Profiles[i].Cores)
	}
	return allocator.Charge{Resources: least, Profile: spec.Profiles[at].Name, Asked: asked}, reason.None
}

// Place offers the free placements of the first profile, from the charged one up, that has any.
func (backend) Place(ways []allocator.Grant, card allocator.Card, d allocator.Demand, charge allocator.Charge) ([]allocator.Grant, reason.Code) {
	spec, _ := card.Spec.(Spec)
	use, start := spec.useOf(card), len(ways)
	charged := slices.IndexFunc(spec.Profiles, func(p Profile) bool { return p.Name == charge.Profile })
	if charged < 0 {
		return ways, reason.CardMigTopologyInfeasible
	}
	for _, profile := range spec.Profiles[charged:] {
		if d.Profile != "" && profile.Name != d.Profile || !use.allows(profile) {
			continue
		}
		for _, place := range profile.Placements {
			if place.Fits(use.taken) {
				ways = append(ways, allocator.Grant{Resources: profile.resources(), Profile: profile.Name, Placement: place})
			}
		}
		slices.SortStableFunc(ways[start:], func(a, b allocator.Grant) int {
			return spec.compareRoom(use.taken|b.Placement.Mask(), use.taken|a.Placement.Mask())
		})
		return ways, reason.None
	}
	return ways, reason.CardMigTopologyInfeasible
}

// Limit is the memory of the largest profile that has a free placement.
func (backend) Limit(card allocator.Card) int64 {
	spec, _ := card.Spec.(Spec)
	use := spec.useOf(card)
	for _, profile := range slices.Backward(spec.Profiles) {
		if use.allows(profile) {
			return profile.MemoryMiB
		}
	}
	return -1
}

// compareRoom favours the mask with more free placements of the largest profile where the two differ.
func (s Spec) compareRoom(a, b topology.Mask) int {
	for i := len(s.Profiles) - 1; i >= 0; i-- {
		if order := cmp.Compare(s.Profiles[i].free(a), s.Profiles[i].free(b)); order != 0 {
			return order
		}
	}
	return 0
}

type use struct {
	taken topology.Mask
	media bool
}

func (s Spec) useOf(card allocator.Card) (u use) {
	for _, g := range card.Grants() {
		if g.Placement.Size == 0 {
			return use{taken: ^topology.Mask(0)} // an instance could be anywhere
		}
		u.taken |= g.Placement.Mask()
		for _, group := range s.Groups {
			if !g.Placement.Fits(group.Mask()) {
				u.taken |= ^group.Mask()
			}
		}
		u.media = u.media || hasMedia(g.Profile)
	}
	return u
}

func (u use) allows(p Profile) bool { return p.free(u.taken) > 0 && (!u.media || !hasMedia(p.Name)) }
