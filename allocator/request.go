package allocator

import "slices"

// Request is a workload that wants a node. One with no demand for cards is valid.
type Request struct {
	Key Key
	// UID tells a workload from an earlier one of the same name.
	UID        string
	Containers []Container
	Policy     Policy
	// Priority matters only to preemption, where higher displaces lower.
	Priority int32
	Host     Host
	// Gang names the group of its namespace that the workload is evicted with. [Engine.AllocateGang] sets it.
	Gang string
}

// Container is a part of a workload. Its name may be empty, except among several init containers.
type Container struct {
	Name    string
	Role    Role
	Demands []Demand
}

// Role says when a container runs, and so which others it shares the cards with.
type Role uint8

// The roles of a container.
const (
	App     Role = iota // runs beside the other app containers and the sidecars
	Init                // runs before the app containers, beside the sidecars alone
	Sidecar             // runs throughout
)

// Demand asks for cards of one kind. Amounts are for each card.
type Demand struct {
	Kind  string
	Count int
	// MemoryMiB wins over MemoryPercent. With neither, the demand is for a card's whole memory.
	MemoryMiB     int64
	MemoryPercent int64
	// Cores is a percentage. 100 needs an idle card, and 0 reserves none.
	Cores int64
	// Profile names a way to cut the card, in the backend's own terms, such as "3g.20gb".
	Profile string
	// Modes lists the modes that a card may be in. Like every list here, an empty one constrains nothing.
	Modes []string
	// Models and AvoidModels match parts of a card's model in any case, or all of it under ExactModels.
	Models, AvoidModels []string
	ExactModels         bool
	IDs, AvoidIDs       []string
	// SameNUMA wants all the cards on one NUMA node.
	SameNUMA bool
	// Exclusive wants idle cards, and keeps everyone else off them.
	Exclusive bool
}

// Memory is the MiB that the demand asks of a card with this much in all.
func (d Demand) Memory(whole int64) int64 {
	switch {
	case d.MemoryMiB > 0:
		return d.MemoryMiB
	case d.MemoryPercent > 0:
		return whole * d.MemoryPercent / 100
	default:
		return whole
	}
}

// Policy says which node and cards to prefer. A field left empty takes the engine's default.
type Policy struct {
	Node NodePolicy
	Card CardPolicy
}

// NodePolicy chooses among the nodes that fit.
type NodePolicy string

// The node policies.
const (
	BinpackNodes NodePolicy = "binpack" // the fullest node; the default
	SpreadNodes  NodePolicy = "spread"  // the emptiest node
	// LeastFragmentation chooses the node and cards where the request destroys least of the room that later
	// ones could use, counting host CPU and memory. It expects more of what the engine holds, or the mix of [WithMix].
	// It scores every node that fits, and is quickest as the engine's default, which then keeps count of the mix.
	LeastFragmentation NodePolicy = "least-fragmentation"
)

// CardPolicy chooses among a node's cards that pass the checks.
type CardPolicy string

// The card policies.
const (
	SpreadCards   CardPolicy = "spread"         // the emptiest cards; the default
	BinpackCards  CardPolicy = "binpack"        // the fullest cards
	TopologyAware CardPolicy = "topology-aware" // the best-connected cards, by Node.Links
	Mutex         CardPolicy = "mutex"          // as if every demand were Exclusive
)

// Clone returns a copy that shares no memory with r.
func (r Request) Clone() Request { return *r.clone() }

func (r *Request) clone() *Request {
	if len(r.Containers) != 1 || len(r.Containers[0].Demands) != 1 {
		copied := *r
		copied.Containers = slices.Clone(r.Containers)
		for i := range copied.Containers {
			demands := slices.Clone(r.Containers[i].Demands)
			for j := range demands {
				demands[j].cloneLists()
			}
			copied.Containers[i].Demands = demands
		}
		return &copied
	}
	// The usual request takes one allocation instead of three.
	usual := &struct {
		request    Request
		containers [1]Container
		demands    [1]Demand
	}{*r, [1]Container(r.Containers), [1]Demand(r.Containers[0].Demands)}
	usual.demands[0].cloneLists()
	usual.request.Containers, usual.containers[0].Demands = usual.containers[:], usual.demands[:]
	return &usual.request
}

func (d *Demand) cloneLists() {
	for _, list := range [...]*[]string{&d.Modes, &d.Models, &d.AvoidModels, &d.IDs, &d.AvoidIDs} {
		*list = slices.Clone(*list)
	}
}
