package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/generic"
)

// Card is a kind of card that is not built in: its device plugin lists it in HAMi's register format, and a container asks for it by
// count, memory and cores. It is an entry of the device configuration's cards section, or an argument of [Codec.With].
//
// For a Kind K, a pod selects cards with hami.io/use-K-uuid, hami.io/no-use-K-uuid, hami.io/use-K-type and hami.io/no-use-K-type.
type Card struct {
	// Kind names the card in demands and annotations: up to 40 letters, digits, dots and dashes.
	Kind string `json:"commonWord"`
	// These are the resources with which a container asks for cards, memory and percent of cores. Only Count is required.
	Count  string `json:"resourceCountName"`
	Memory string `json:"resourceMemoryName"`
	Cores  string `json:"resourceCoreName"`
	// MemoryFactor is the MiB in one unit of Memory. 0 means 1.
	MemoryFactor int64 `json:"memoryFactor"`
	// DefaultCores goes to a container that names none. One that names no memory asks for all of it.
	DefaultCores int64 `json:"defaultCores"`

	// These are annotations. They default to hami.io/node-K-register, hami.io/node-handshake-K,
	// hami.io/K-devices-allocated and hami.io/K-devices-to-allocate.
	Register   string `json:"registerAnnotation"`
	Handshake  string `json:"handshakeAnnotation"`
	Allocated  string `json:"allocatedAnnotation"`
	ToAllocate string `json:"toAllocateAnnotation"`
	// NoLock is for a device plugin that does not remove the node lock.
	NoLock bool `json:"noNodeLock"`
	// RuntimeClassName goes to a pod that asks for the card and names no class.
	RuntimeClassName string `json:"runtimeClassName"`

	// Backend serves the Kind. With none, a grant is one slot and the amounts asked. If it is an [allocator.SpecResolver],
	// a card's Spec is the custominfo of its entry in the register, as a [json.RawMessage].
	//
	// The annotations keep only a grant's memory and cores. Asked for those amounts, Charge must give the grant's
	// slots and profile again, or [Codec.Annotations] refuses the grant. It also refuses one with a placement.
	Backend allocator.Backend `json:"-"`

	_ [0]func() // so that nobody compares cards, and a later release may add a list
}

// With returns a codec that knows these cards too, and whose [Cluster] places on them. It does not change c.
// Cards that share a backend must come in one call.
//
// A card that takes the kind, a resource or an annotation of a built-in maker replaces that maker. It is an error if the maker
// is one of the three in [Config], or had a section in the file that [ParseCodec] read.
func (c *Codec) With(cards ...Card) (*Codec, error) {
	offered, f := cardList(cards).lineup()
	if f != nil {
		return nil, named("device configuration", f)
	}
	return assemble(c.table, append(slices.Clip(c.lineups), offered))
}

// cardList is the file's cards section.
type cardList []Card

// decode refuses a key that it does not know. HAMi's own sections have many, but here one can only be a slip.
func (l *cardList) decode(text []byte, unmarshal func([]byte, any) error) error {
	var entries []map[string]json.RawMessage
	if err := unmarshal(text, &entries); err != nil {
		return err
	}
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Card]()) {
		if key := field.Tag.Get("json"); key != "-" && field.IsExported() {
			keys = append(keys, key)
		}
	}
	for i, entry := range entries {
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			if !slices.ContainsFunc(keys, func(known string) bool { return strings.EqualFold(known, key) }) {
				return badValue(fmt.Sprintf("a key of entry %d", i), key, "one of "+strings.Join(keys, ", "))
			}
		}
	}
	return unmarshal(text, l)
}

func (l cardList) lineup() (lineup, *fault) {
	return l.offer("cards", func(k *cardKind) {
		k.format, k.Models, k.AvoidModels = ownFormat{}, "hami.io/use-"+k.Kind+"-type", "hami.io/no-use-"+k.Kind+"-type"
	})
}

// offer has finish add what all the section's kinds have in common.
func (l cardList) offer(section string, finish func(*cardKind)) (offered lineup, _ *fault) {
	if f := within("the number of "+section, int64(len(l)), 0, maxChips); f != nil {
		return offered, f
	}
	for i := range l {
		k, backend := l[i].kind(), cmp.Or(l[i].Backend, generic.New(generic.ByAmount, l[i].Kind))
		if f := l[i].check(k, backend); f != nil {
			f.Field = fmt.Sprintf("%s[%d].%s", section, i, f.Field)
			return offered, f
		}
		// One backend may serve several cards. It need not be comparable, so it is known by its types.
		if !slices.ContainsFunc(offered.backends, func(b allocator.Backend) bool { return slices.Equal(b.Types(), backend.Types()) }) {
			offered.backends = append(offered.backends, backend)
		}
		finish(k)
		offered.kinds = append(offered.kinds, k)
	}
	return offered, nil
}

func (c *Card) kind() *cardKind {
	k := &cardKind{
		Names: Names{
			Kind: c.Kind, Count: c.Count, Memory: c.Memory, Cores: c.Cores, MemoryFactor: c.MemoryFactor,
			IDs: "hami.io/use-" + c.Kind + "-uuid", AvoidIDs: "hami.io/no-use-" + c.Kind + "-uuid",
			Allocated: cmp.Or(c.Allocated, allocatedKey(c.Kind)), ToAllocate: cmp.Or(c.ToAllocate, toAllocateKey(c.Kind)),
			Register: cmp.Or(c.Register, "hami.io/node-"+c.Kind+"-register"), Handshake: cmp.Or(c.Handshake, "hami.io/node-handshake-"+c.Kind),
		},
		lock: losesLockEarly, defaultCores: c.DefaultCores, runtimeClass: c.RuntimeClassName,
	}
	if c.NoLock {
		k.lock = takesNoLock
	}
	return k
}

// A kind must leave room in the 63 characters of an annotation's name.
var (
	kindForm = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,39}$`)
	nameForm = regexp.MustCompile(`^[a-z0-9.-]{1,253}/[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$`)
)

func (c *Card) check(k *cardKind, backend allocator.Backend) *fault {
	name := func(field, name string, optional bool) *fault {
		if !nameForm.MatchString(name) && (name != "" || !optional) {
			return badValue(field, name, "a name with a domain, such as example.com/card")
		}
		return nil
	}
	switch {
	case !kindForm.MatchString(c.Kind):
		return badValue("commonWord", c.Kind, "up to 40 letters, digits, dots and dashes")
	case !k.isServedBy(backend):
		return &fault{Field: "Backend", Got: fmt.Sprintf("a %T", backend), Want: "one that serves kind " + c.Kind}
	}
	return cmp.Or(name("resourceCountName", c.Count, false), name("resourceMemoryName", c.Memory, true), name("resourceCoreName", c.Cores, true),
		name("registerAnnotation", c.Register, true), name("handshakeAnnotation", c.Handshake, true),
		name("allocatedAnnotation", c.Allocated, true), name("toAllocateAnnotation", c.ToAllocate, true),
		within("memoryFactor", c.MemoryFactor, 0, maxMemoryMiB), within("defaultCores", c.DefaultCores, 0, 100))
}

// ownFormat is that of a [Card], whose backend may be anyone's.
type ownFormat struct{ plain }

// devices gives a card the kind's default mode, unless the backend serves the one that it registers.
func (ownFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	_, resolves := k.backend.(allocator.SpecResolver)
	return k.registered(n, func(card *registered, d *allocator.Device) *fault {
		types := slices.DeleteFunc(slices.Clone(k.backend.Types()), func(t allocator.Type) bool { return t.Kind != k.Kind })
		d.Mode = types[max(slices.IndexFunc(types, func(t allocator.Type) bool { return t.Mode == card.Mode }), 0)].Mode
		if resolves && card.CustomInfo != nil {
			d.Spec = card.CustomInfo
		}
		return nil
	})
}

// annotate refuses a grant that complete would not give back, since the ledger would lose part of it once the pod is bound.
func (o ownFormat) annotate(k *cardKind, p *placement) *fault {
	if f := p.findCards(k); f != nil {
		return f
	}
	for _, g := range p.grants() {
		field := "a grant on card " + g.DeviceID
		if g.Placement.Size > 0 {
			return &fault{Field: field, Got: "placed on slices", Want: "only what " + k.Allocated + " can keep: memory and cores"}
		}
		slots, profile := o.cutOf(k, &allocator.Node{Devices: []allocator.Device{p.cards[g.DeviceID]}}, &g)
		if slots != g.Resources.Slots || profile != g.Profile {
			return &fault{Field: field, Got: fmt.Sprintf("%d slots with profile %q", g.Resources.Slots, g.Profile),
				Want: fmt.Sprintf("%d with %q, which Charge gives for its memory and cores, since %s keeps only those", slots, profile, k.Allocated)}
		}
	}
	return nil
}

func (o ownFormat) complete(k *cardKind, _ *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	for i := range grants {
		grants[i].Resources.Slots, grants[i].Profile = o.cutOf(k, n, &grants[i])
	}
	return nil
}

// cutOf works a grant's slots and profile out from its memory and cores.
func (ownFormat) cutOf(k *cardKind, n *allocator.Node, g *allocator.Grant) (slots int64, profile string) {
	if charge, ok := k.chargeFor(n, g.DeviceID, allocator.Demand{MemoryMiB: g.Resources.MemoryMiB, Cores: g.Resources.Cores}); ok {
		return charge.Resources.Slots, charge.Profile
	}
	return 1, ""
}
