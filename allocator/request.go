package allocator

import (
	"iter"
)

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
	// Align keeps the container's kinds of device together, such as cards and their network adapters: each NUMA node,
	// or switch, that grants it a device grants it at least one of every kind that it asks for.
	Align Alignment `json:",omitempty"`
}

// Alignment is what a container's devices must have in common. The empty one asks for nothing.
type Alignment string

// The alignments.
const (
	AlignNUMA   Alignment = "numa"
	AlignSwitch Alignment = "switch" // a device with no Switch cannot serve it
)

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
	// Cores is a percentage, unless the backend counts them. 100 needs an idle card, and 0 reserves none.
	Cores int64
	// Profile names a way to cut the card, in the backend's own terms, such as "3g.20gb".
	Profile string
	// Quality is a class of service, in the terms of a backend that has such. The others do not read it.
	Quality string `json:",omitempty"`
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

func (r *Request) demands() iter.Seq2[*Container, *Demand] {
	return func(yield func(*Container, *Demand) bool) {
		for i := range r.Containers {
			c := &r.Containers[i]
			for j := range c.Demands {
				if !yield(c, &c.Demands[j]) {
					return
				}
			}
		}
	}
}

func (d *Demand) selectsCards() bool { return len(d.IDs)+len(d.AvoidIDs) > 0 }

func (r *Request) selectsCards() bool {
	for _, d := range r.demands() {
		if d.selectsCards() {
			return true
		}
	}
	return false
}

func (r *Request) cards() (count int) {
	for _, d := range r.demands() {
		count += d.Count
	}
	return count
}

// granted makes an allocation that shares no memory with its arguments.
func (r *Request) granted(node Key, grants []Grant) Allocation {
	return Allocation{Key: r.Key, UID: r.UID, Node: node, Grants: append([]Grant(nil), grants...),
		Host: r.Host, Priority: r.Priority, Gang: r.Gang, Request: r.clone()}
}
