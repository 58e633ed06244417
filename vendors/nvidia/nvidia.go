// Package nvidia is the backend of NVIDIA cards that are shared in software, where any amount can be granted.
package nvidia

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// The kind, and the modes that this backend serves. Package mig serves the third.
const (
	Kind     = "NVIDIA"
	HAMiCore = "hami-core" // the default
	MPS      = "mps"
)

type backend struct{}

// New returns the backend.
func New() allocator.Backend { return backend{} }

func (backend) Types() []allocator.Type {
	return []allocator.Type{{Kind: Kind, Mode: HAMiCore}, {Kind: Kind, Mode: MPS}}
}

func (backend) Validate(allocator.Demand) error { return nil }

func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.CardTypeMismatch // only a MIG card has profiles
	}
	held := allocator.Resources{Slots: 1, MemoryMiB: d.Memory(class.Capacity.MemoryMiB), Cores: d.Cores}
	return allocator.Charge{Resources: held}, reason.None
}
