package hami

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// The annotations that belong to no vendor.
const (
	// NodePolicyKey and CardPolicyKey are where a pod names its policies.
	NodePolicyKey = "hami.io/node-scheduler-policy"
	CardPolicyKey = "hami.io/gpu-scheduler-policy"
	// NodeKey is where a placed pod has its node, as an annotation and as a label.
	NodeKey = "hami.io/vgpu-node"
	// CordonKey is where a node lists the IDs of its cordoned cards.
	CordonKey = "hami.io/device-cordon"

	timeKey = "hami.io/vgpu-time"
)

// The limits on what an object or a configuration may state.
const (
	// maxAnnotation is four times what the API server allows for all of an object's annotations.
	maxAnnotation = 1 << 20
	maxCount      = 256
	maxMemoryMiB  = 999_999 // so that any amount with a unit of bytes, from 1M up, is refused
	maxContainers = 128
	maxListItems  = 4096
	maxGrants     = 1024
	maxProfiles   = 64 // or templates, of one card
	maxChips      = 256
	// A grant's amounts are bounded more loosely, since another scheduler may have written them.
	maxGrantMiB, maxGrantCores = 1 << 24, 10_000
)

// Codec translates HAMi's objects under one configuration. It is immutable, and safe for concurrent use.
type Codec struct {
	vendors  []vendor
	backends []allocator.Backend
	// podKeys and nodeKeys list every annotation that is read or written.
	podKeys, nodeKeys []string
}

// Names is how one kind of card is spelt in a pod. A name is empty where the kind has no such thing.
type Names struct {
	Kind string
	// These are resources. Count counts slices on an Enflame DRS card.
	Count, Memory, MemoryPercent, Cores string
	// MemoryFactor is the MiB in one unit of Memory.
	MemoryFactor int64
	// These are the annotations with which a pod constrains its cards.
	Models, AvoidModels, IDs, AvoidIDs, Mode, SameNUMA string
	// These are the annotations that hold its grants. The device plugin consumes the second.
	Allocated, ToAllocate string
}

// vendor is one kind of card's share of the formats.
type vendor struct {
	Names
	backend allocator.Backend
	// nodeKeys and placementKeys are the annotations that format reads from nodes, and adds to placed pods.
	nodeKeys, placementKeys []string
	format
}

type format interface {
	// devices reads a node's cards, and whether it has registered the kind at all.
	devices(v *vendor, n *Node) ([]allocator.Device, bool, *fault)
	// demand reads what a container asks for. A count of 0 is no demand.
	demand(v *vendor, c *located) (allocator.Demand, *fault)
	// modes adds what the vendor's own annotations ask of every card.
	modes(v *vendor, p *Pod, d *allocator.Demand) *fault
	// complete adds what the common annotation lacks to a running pod's grants.
	complete(v *vendor, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault
	// annotate adds the vendor's own annotations for a placement.
	annotate(v *vendor, p *placement) *fault
}

// NewCodec checks a configuration and returns its codec.
func NewCodec(config Config) (*Codec, error) {
	if f := config.check(); f != nil {
		return nil, named("device configuration", f)
	}
	c := &Codec{podKeys: []string{NodePolicyKey, CardPolicyKey, NodeKey, timeKey}, nodeKeys: []string{CordonKey}}
	c.backends = []allocator.Backend{nvidia.New(), mig.New(), enflame.New()}
	c.vendors = append(enflameVendors(config.Enflame), nvidiaVendor(config.NVIDIA))
	if len(config.Ascend.Chips) > 0 {
		var chips []ascend.Chip
		for _, chip := range config.Ascend.Chips {
			chips = append(chips, chip.chip())
		}
		backend := ascend.New(chips)
		c.backends = append(c.backends, backend)
		for i, chip := range config.Ascend.Chips {
			c.vendors = append(c.vendors, ascendVendor(chip, ascendFormat{chips[i], config.Ascend.SoftSlicing}, backend))
		}
	}
	slices.SortStableFunc(c.vendors, func(a, b vendor) int { return cmp.Compare(a.Kind, b.Kind) })
	if f := c.index(); f != nil {
		return nil, named("device configuration", f)
	}
	return c, nil
}

// index gathers the vendors' annotations, and refuses a kind or a resource that two of them claim.
func (c *Codec) index() *fault {
	owners := map[string]string{}
	for _, v := range c.vendors {
		for _, name := range present("kind "+v.Kind, v.Allocated, v.Count, v.Memory, v.MemoryPercent, v.Cores) {
			if owner, taken := owners[name]; taken {
				return &fault{Field: name, Got: "configured for both " + owner + " and " + v.Kind, Want: "it once"}
			}
			owners[name] = v.Kind
		}
		c.podKeys = append(c.podKeys, present(v.Models, v.AvoidModels, v.IDs, v.AvoidIDs, v.Mode, v.SameNUMA)...)
		c.nodeKeys = append(c.nodeKeys, v.nodeKeys...)
	}
	c.podKeys = slices.Compact(slices.Sorted(slices.Values(append(c.podKeys, c.PlacementKeys()...))))
	return nil
}

func present(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Backends returns the backends of the configured cards, for [allocator.New].
func (c *Codec) Backends() []allocator.Backend { return slices.Clone(c.backends) }

// Names lists how each configured kind is spelt, by kind.
func (c *Codec) Names() []Names {
	names := make([]Names, len(c.vendors))
	for i := range c.vendors {
		names[i] = c.vendors[i].Names
	}
	return names
}

// PlacementKeys lists, sorted, every annotation that [Codec.Annotations] can write.
func (c *Codec) PlacementKeys() []string {
	keys := map[string]bool{NodeKey: true, timeKey: true}
	for _, v := range c.vendors {
		for _, key := range append(present(v.Allocated, v.ToAllocate), v.placementKeys...) {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func grantKeys(word string) (allocated, toAllocate string) {
	return "hami.io/" + word + "-devices-allocated", "hami.io/" + word + "-devices-to-allocate"
}
