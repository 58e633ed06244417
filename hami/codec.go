package hami

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// The annotations that belong to no maker.
const (
	// NodePolicyKey and CardPolicyKey are where a pod names its policies.
	NodePolicyKey = "hami.io/node-scheduler-policy"
	CardPolicyKey = "hami.io/gpu-scheduler-policy"
	// WeightsKey is where a pod tells HAMi how to weigh slots, cores and memory in a card's score.
	// accelfit ignores it, and the name is here so that a scheduler can tell the pod's owner so.
	WeightsKey = "hami.io/device-scoring-weights"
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
	maxSlots      = 1 << 24 // of a node
	// A grant's amounts are bounded more loosely, since another scheduler may have written them.
	maxGrantMiB, maxGrantCores = 1 << 24, 10_000
)

// Codec translates HAMi's objects under one configuration. It is immutable, and safe for concurrent use.
type Codec struct {
	table []maker
	// lineups are in the table's order, and kinds has all of theirs by name.
	lineups []lineup
	kinds   []*cardKind
	// byResource has the kind that each resource asks for.
	byResource map[string]*cardKind
	// podKeys and nodeKeys list every annotation that is read or written.
	podKeys, nodeKeys []string
}

// Names is how one kind of card is spelt in a pod. A name is empty where the kind has no such thing.
type Names struct {
	Kind string
	// These are resources. Count counts slices on an Enflame DRS card, and cards elsewhere.
	Count, Memory, MemoryPercent, Cores string
	// MemoryFactor is the MiB in one unit of Memory.
	MemoryFactor int64
	// CoresPickMemory is set where a container that names cores and no memory gets the smallest profile with those cores,
	// as on an Enflame DRS card. Elsewhere it asks for all the memory.
	CoresPickMemory bool
	// AsksCoreCount is set where the Cores resource, and so a demand's cores, is a number of cores and not a percentage.
	AsksCoreCount bool
	// HoldsCoreCount says the same of a grant's and a card's cores. An AMD card is asked for in percent, and held in compute units.
	HoldsCoreCount bool
	// These are the annotations with which a pod constrains its cards.
	Models, AvoidModels, IDs, AvoidIDs, Mode, SameNUMA string
	// OtherIDs and OtherAvoidIDs are other annotations that mean IDs and AvoidIDs. Where a pod has both, a card must meet both.
	OtherIDs, OtherAvoidIDs string
	// ModeProfile is set where the Mode annotation gives a demand this Profile and not Modes, as for Ascend's soft slices.
	// A node offers that profile if its annotation ModeSwitch is "true".
	ModeProfile, ModeSwitch string
	// These are the annotations that hold its grants. The device plugin consumes the second.
	Allocated, ToAllocate string
	// These are the node annotations in which the device plugin lists the cards, and shows that it is alive.
	Register, Handshake string
	// ReadOnly is set for a kind whose grants [Codec.Annotations] cannot write. It says whose format they are in, such as "Volcano".
	ReadOnly string
}

// NewCodec checks a configuration and returns its codec.
func NewCodec(config Config) (*Codec, error) { return newCodec(makers, config, fileSections{}) }

// newCodec decodes the file's sections over the configuration, and gathers what each maker then offers.
func newCodec(table []maker, config Config, file fileSections) (*Codec, error) {
	var lineups []lineup
	for i := range table {
		offered, err := table[i].lineupUnder(config, file)
		if err != nil {
			return nil, err
		}
		offered.givesWay = i >= makersInConfig && file.byName[table[i].section] == nil
		lineups = append(lineups, offered)
	}
	return assemble(table, lineups)
}

func (m *maker) lineupUnder(config Config, file fileSections) (lineup, error) {
	if err := m.check(); err != nil {
		return lineup{}, err
	}
	section := m.settingsUnder(config)
	if err := file.decode(m.section, section); err != nil {
		return lineup{}, err
	}
	offered, f := section.lineup()
	return offered, named("device configuration", f)
}

func assemble(table []maker, lineups []lineup) (*Codec, error) {
	c := &Codec{table: table, lineups: giveWay(lineups), byResource: map[string]*cardKind{}, podKeys: []string{NodePolicyKey, CardPolicyKey}, nodeKeys: []string{CordonKey}}
	for _, l := range c.lineups {
		for _, k := range l.kinds {
			if k.backend != nil { // it is another codec's too, and settled
				continue
			}
			if err := k.settle(l.backends); err != nil {
				return nil, err
			}
		}
		c.kinds = append(c.kinds, l.kinds...)
	}
	slices.SortStableFunc(c.kinds, byKind)
	if f := c.index(); f != nil {
		return nil, named("device configuration", f)
	}
	return c, nil
}

// giveWay leaves out the makers that nobody configured and that claim a name of one which somebody did.
// So a new row breaks no file or program that was written without it.
func giveWay(lineups []lineup) []lineup {
	taken := map[string]bool{}
	for _, l := range lineups {
		for _, k := range l.kinds {
			for _, name := range k.claims() {
				taken[name] = taken[name] || !l.givesWay
			}
		}
	}
	clashes := func(k *cardKind) bool {
		return slices.ContainsFunc(k.claims(), func(name string) bool { return taken[name] })
	}
	return slices.DeleteFunc(slices.Clone(lineups), func(l lineup) bool { return l.givesWay && slices.ContainsFunc(l.kinds, clashes) })
}

func byKind(a, b *cardKind) int { return cmp.Compare(a.Kind, b.Kind) }

// index gathers the kinds' annotations, and refuses a kind, a resource or an annotation that two of them claim.
func (c *Codec) index() *fault {
	owners := map[string]string{}
	for _, k := range c.kinds {
		for _, name := range k.claims() {
			if owner, taken := owners[name]; taken {
				return &fault{Field: name, Got: "configured for both " + owner + " and " + k.Kind, Want: "it once"}
			}
			owners[name] = k.Kind
		}
		for _, name := range k.amountNames() {
			c.byResource[name] = k
		}
		c.podKeys = slices.Concat(c.podKeys, k.podKeys,
			present(k.Models, k.AvoidModels, k.IDs, k.AvoidIDs, k.OtherIDs, k.OtherAvoidIDs, k.Mode, k.SameNUMA, k.Allocated, k.alsoAllocated))
		c.nodeKeys = slices.Concat(c.nodeKeys, k.nodeKeys, present(k.Register, k.ModeSwitch, k.linksKey))
	}
	c.podKeys = slices.Compact(slices.Sorted(slices.Values(append(c.podKeys, c.PlacementKeys()...))))
	return nil
}

func present(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Backends returns the backends of the configured cards, for [allocator.New].
func (c *Codec) Backends() (backends []allocator.Backend) {
	for _, l := range c.lineups {
		if len(l.kinds) > 0 {
			backends = append(backends, l.backends...)
		}
	}
	return backends
}

// Names lists how each configured kind is spelt, by kind.
func (c *Codec) Names() []Names {
	names := make([]Names, len(c.kinds))
	for i := range c.kinds {
		names[i] = c.kinds[i].Names
	}
	return names
}

// PlacementKeys lists, sorted, every annotation that [Codec.Annotations] can write.
func (c *Codec) PlacementKeys() []string {
	keys := map[string]bool{NodeKey: true, timeKey: true}
	for _, k := range c.kinds {
		for _, key := range append(present(k.Allocated, k.ToAllocate), k.placementKeys...) {
			if k.ReadOnly == "" {
				keys[key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// PodKeys lists, sorted, every annotation of a pod that the codec reads or writes.
func (c *Codec) PodKeys() []string { return slices.Clone(c.podKeys) }

// Resources lists the names of the resources with which pods ask for cards, maker by maker, starting with NVIDIA's.
// A scheduler with this codec places the served ones, so kube-scheduler must be told not to count them.
// The unserved ones ask for cards that it cannot place: their format is only read, or not even that.
func (c *Codec) Resources() (served, unserved []string) {
	for _, l := range c.lineups {
		for _, k := range l.kinds {
			if k.ReadOnly == "" {
				served = slices.Concat(served, k.amountNames(), k.resources)
			} else {
				unserved = append(unserved, k.amountNames()...)
			}
		}
	}
	for _, m := range c.table {
		unserved = append(unserved, m.unserved...)
	}
	return served, slices.DeleteFunc(unserved, func(name string) bool { return slices.Contains(served, name) })
}
