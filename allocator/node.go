package allocator

import (
	"iter"

	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/topology"
)

// Node describes a machine and its cards.
type Node struct {
	Key     Key
	Devices []Device
	// Links numbers the cards by their position in Devices.
	Links  topology.Links
	Labels map[string]string
	Host   Host
	// Unregistered marks a node whose cards are not known. It takes no demand for cards.
	Unregistered bool
}

// Device describes one card.
type Device struct {
	ID    string
	Index int
	// Kind is what a Demand asks for: "NVIDIA", "Ascend910B3", "Enflame", "GCU".
	Kind string
	// Mode, with Kind, picks the Backend: "hami-core", "mps", "mig". Empty is the kind's default.
	Mode     string
	Model    string
	Capacity Resources
	NUMA     int
	// Switch names the PCIe switch that the device hangs on. It is read only for [AlignSwitch].
	Switch string `json:",omitempty"`
	// Board is equal for the dies of one physical card. An exclusive demand takes none of a board that is in use.
	Board     string `json:",omitempty"`
	Unhealthy bool
	Cordoned  bool
	// Spec is the backend's own description of the card, such as mig.Spec. It is shared, so never change it.
	Spec any
}

// place is equal for devices on one NUMA node and switch.
func (d *Device) place() uint64 { return hash.Of(uint64(d.NUMA), hash.Text(d.Switch)) }

// Class is all that a card's charge may depend on.
type Class struct {
	Kind, Mode, Model string
	Capacity          Resources
	Spec              any
}

// Class returns the device's class.
func (d Device) Class() Class { return Class{d.Kind, d.Mode, d.Model, d.Capacity, d.Spec} }

// NodeUse is a node and what is held on it.
type NodeUse struct {
	Node
	// Cards are in the order of Devices.
	Cards    []Card
	HostUsed Host
	// Score is how full the node's cards are, from 0 to 30 points. An over-committed node scores no more.
	Score Score
}

// Card is a device and what is held on it. During a decision, that includes
// what the request's earlier containers and cards have been given.
type Card struct {
	Device
	Used Resources

	node *node
	at   int
	// draft and step are set during a decision.
	draft *draft
	step  *step
}

// Free returns what is left of the card, which is negative where it is over-committed.
func (c Card) Free() Resources { return c.Capacity.Sub(c.Used) }

// Grants yields every grant on the card with its workload, in no fixed order.
// Those of init containers are among them, so use [Card.Sum] to add them up.
func (c Card) Grants() iter.Seq2[Key, Grant] {
	return func(yield func(Key, Grant) bool) {
		c.eachGrant(func(holder *holding, g *Grant) bool {
			if holder == nil {
				return yield(c.draft.workload, *g)
			}
			return yield(holder.Key, *g)
		})
	}
}

// Sum adds up a figure over the card's grants the way that Used is added up: each workload counts
// its sidecars, and the larger of its init containers' peak and its app containers' sum.
func (c Card) Sum(figure func(Grant) int64) int64 {
	var total int64
	var current *holding
	var sum footprint
	c.eachGrant(func(holder *holding, g *Grant) bool {
		if holder != current {
			total, current, sum = total+sum.total().Slots, holder, footprint{}
		}
		sum.add(c.node.cards[c.at].class.driver.counted(g.Role), g.Container, Resources{Slots: figure(*g)})
		return true
	})
	return total + sum.total().Slots
}

// eachGrant goes workload by workload. The request being decided comes last, with a nil holder.
func (c *Card) eachGrant(visit func(holder *holding, g *Grant) bool) {
	if c.node == nil {
		return
	}
	id := c.node.cards[c.at].device.ID
	for _, h := range c.node.holdings {
		if !h.holds(c.at) {
			continue
		}
		for i := range h.Grants {
			if h.Grants[i].DeviceID == id && !visit(h, &h.Grants[i]) {
				return
			}
		}
	}
	if c.draft == nil {
		return
	}
	for pick := range c.draft.on(c.at) {
		if c.step.sees(pick) && !visit(nil, &pick.Grant) {
			return
		}
	}
}
