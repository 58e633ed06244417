package hami

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// maker is a row of the table.
type maker struct {
	// section is its key in the device configuration.
	section string

	// backend and kinds are all that a maker needs if its section only renames resources.
	backend allocator.Backend
	kinds   []cardKind
	// settings returns, for any other maker, what its section is decoded over.
	settings func(Config, *maker) settings

	// unserved and unservedForm are the resources that count cards of which nothing else is known.
	unserved     []string
	unservedForm *regexp.Regexp
}

// settings is a maker's section of the device configuration.
type settings interface {
	// lineup checks the section, and says what the maker offers under it.
	lineup() (lineup, *fault)
}

// lineup is what one maker offers under one configuration.
type lineup struct {
	backends []allocator.Backend
	kinds    []*cardKind
	// hide, if set, goes to each container that asks for none of these kinds, so that it sees none of the node's.
	hide EnvVar
	// givesWay is set where the configuration cannot or does not mention the maker.
	givesWay bool
}

// cardKind is all that differs for one kind of card. Where it has no ToAllocate, Register or Handshake, it says none.
type cardKind struct {
	Names
	lock   lockUse
	format format

	// ownLock is a lock that only this kind's device plugin knows.
	ownLock LockRule

	// defaultCores goes to a container that names none, and registeredCores, unless 0, to every card in the register.
	defaultCores, registeredCores int64
	// offersCores is set where the device plugin gives the kubelet cores and memory, and need give it no count.
	offersCores bool
	// scalable is set where the section may have a memoryFactor.
	scalable bool
	// runtimeClass goes to a pod that asks for the kind and names no class.
	runtimeClass string
	// linksKey is the node annotation that scores the links between cards.
	linksKey string
	// alsoAllocated is read in place of Allocated if it names more cards.
	alsoAllocated string
	// successor is the kind under which another device plugin lists the same cards. It wins on a node that has both registers.
	successor string
	// Beyond Names, the format writes the annotations placementKeys, and reads podKeys, nodeKeys and resources.
	placementKeys, podKeys, nodeKeys, resources []string

	// backend is found among the lineup's.
	backend allocator.Backend
}

// none stands in a row for an annotation that the kind lacks, so that one left out by mistake is noticed.
const none = "(none)"

// lockUse says whether a bind takes the node lock. One that no device plugin removes would stall the node.
type lockUse int

const (
	takesLock lockUse = iota + 1
	takesNoLock
	// losesLockEarly takes a lock that the device plugin may remove after a pod's first container, as those built on HAMi's
	// helpers do. It is the safe choice for a plugin whose source has not been read.
	losesLockEarly
)

// format is a kind's own rules. A kind without any uses [plain], and the others embed it.
type format interface {
	// devices reads a node's cards, and whether it has registered the kind at all.
	devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault)
	// demand reads what a container asks for. A count of 0 is no demand.
	demand(k *cardKind, c *located) (allocator.Demand, *fault)
	// modes adds what the maker's own annotations ask of every card.
	modes(k *cardKind, p *Pod, d *allocator.Demand) *fault
	// admit adds what a new container with this demand must be given.
	admit(k *cardKind, c *located, d allocator.Demand, add *Additions)
	// annotate adds the maker's own annotations for a placement.
	annotate(k *cardKind, p *placement) *fault
	// complete adds what the common annotation lacks to a running pod's grants.
	complete(k *cardKind, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault
}

// podAdmitter is a format that has a new pod with this demand annotated, unless the key is empty.
type podAdmitter interface {
	admitPod(p *Pod, d allocator.Demand) (key, value string)
}

// totalling is a format in which other resources than the count depend on the number of cards.
type totalling interface {
	totals(k *cardKind, d allocator.Demand) map[string]int64
}

// settingsUnder returns the maker's section as the configuration has it.
func (m *maker) settingsUnder(config Config) settings {
	if m.settings != nil {
		return m.settings(config, m)
	}
	return &renames{row: m}
}

// claims reports whether the resource counts cards of this maker, should no configured kind have it.
func (m *maker) claims(resource string) bool {
	return slices.Contains(m.unserved, resource) || m.unservedForm != nil && m.unservedForm.MatchString(resource)
}

// check refuses a row that says too little, or the same thing in two ways.
func (m *maker) check() error {
	switch {
	case m.section == "":
		return errors.New("hami: a maker's row has no section")
	case m.settings == nil && len(m.kinds) == 0:
		return fmt.Errorf("hami: the row of %s has neither kinds nor settings", m.section)
	case (len(m.kinds) == 0) != (m.backend == nil):
		return fmt.Errorf("hami: the row of %s needs a backend for its kinds", m.section)
	default:
		return nil
	}
}

// settle checks that the row leaves nothing out, finds its backend, and turns each none into an empty name.
func (k *cardKind) settle(backends []allocator.Backend) error {
	if at := slices.IndexFunc(backends, k.isServedBy); at >= 0 {
		k.backend = backends[at]
	}
	for _, part := range []struct {
		name    string
		missing bool
	}{
		{"Kind", k.Kind == ""},
		{"backend", k.backend == nil},
		{"format", k.format == nil},
		{"lock", k.lock == 0},
		{"Allocated", k.Allocated == "" || k.Allocated == none},
		{"ToAllocate", k.ToAllocate == ""},
		{"Register", k.Register == "" || k.Register == none && k.format == plain{}},
		{"Handshake", k.Handshake == ""},
	} {
		if part.missing {
			return fmt.Errorf("hami: the row of kind %q has no %s", k.Kind, part.name)
		}
	}
	for _, key := range []*string{&k.ToAllocate, &k.Register, &k.Handshake} {
		if *key == none {
			*key = ""
		}
	}
	k.MemoryFactor = cmp.Or(k.MemoryFactor, 1)
	k.HoldsCoreCount = slices.ContainsFunc(k.backend.Types(), func(t allocator.Type) bool { return t.Kind == k.Kind && t.CountsCores })
	return nil
}

func (k *cardKind) isServedBy(backend allocator.Backend) bool {
	return slices.ContainsFunc(backend.Types(), func(t allocator.Type) bool { return t.Kind == k.Kind })
}

// amountNames lists the resources with which a container asks for the kind.
func (k *cardKind) amountNames() []string {
	return present(k.Count, k.Memory, k.MemoryPercent, k.Cores)
}

// claims lists what no other kind may have: its name, its resources, and the annotations of its cards and grants.
func (k *cardKind) claims() []string {
	names := append(present("kind "+k.Kind, k.Allocated, k.ToAllocate, k.Register), k.amountNames()...)
	return slices.DeleteFunc(names, func(name string) bool { return name == none })
}

func allocatedKey(word string) string  { return "hami.io/" + word + "-devices-allocated" }
func toAllocateKey(word string) string { return "hami.io/" + word + "-devices-to-allocate" }
