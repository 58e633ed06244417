package allocator

import (
	"slices"

	"github.com/accelfit/accelfit/topology"
)

// Allocation is what one workload holds, or would hold.
type Allocation struct {
	Key  Key
	UID  string
	Node Key
	// Grants follow the order of the request's containers and demands.
	Grants   []Grant
	Host     Host
	Priority int32
	Gang     string
	// Request is what was asked for. [Engine.Restore] accepts nil, and such a workload is never advised to move.
	Request *Request
}

// Grant is one container's share of one card.
type Grant struct {
	Container string
	DeviceID  string
	Resources Resources
	// Kind is the card's. [Engine.Restore] fills it in when it is empty.
	Kind string
	// Profile and Placement say how the card is cut, where the backend cuts it.
	Profile   string
	Placement topology.Placement
	Role      Role
	// Exclusive keeps every other container off the card.
	Exclusive bool
}

func (a *Allocation) clone() Allocation {
	copied := *a
	copied.Grants = slices.Clone(a.Grants)
	if a.Request != nil {
		copied.Request = a.Request.clone()
	}
	return copied
}

func compareHoldings(a, b *holding) int {
	return a.ID().Compare(b.ID())
}

// footprint adds up one workload's grants on one card.
type footprint struct {
	sidecars, apps Resources
	inits          []initShare
}

type initShare struct {
	container string
	Resources
}

func (f *footprint) add(role Role, container string, amount Resources) {
	switch role {
	case App:
		f.apps = f.apps.Add(amount)
	case Sidecar:
		f.sidecars = f.sidecars.Add(amount)
	case Init:
		at := slices.IndexFunc(f.inits, func(s initShare) bool { return s.container == container })
		if at < 0 {
			at, f.inits = len(f.inits), append(f.inits, initShare{container: container})
		}
		f.inits[at].Resources = f.inits[at].Add(amount)
	}
}

// total counts init containers one at a time, since each ends before the next starts.
func (f *footprint) total() Resources {
	peak := f.apps
	for _, init := range f.inits {
		peak = peak.most(init.Resources)
	}
	return peak.Add(f.sidecars)
}
