package allocator

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator/internal/hash"
	"github.com/accelfit/accelfit/allocator/internal/index"
)

// layout is the part of a node that only SetNode changes.
type layout struct {
	Node
	// sections is empty for a node that is known only from the allocations on it.
	sections []section
	capacity Resources
	// limited is set when either kind of Limiter serves one of the cards, and favoured when either kind of Bonuser does.
	limited, favoured bool
	// build is equal for nodes of one pool that differ only in names.
	build uint64
}

// section is a node's cards of one kind. A node without cards has one empty section.
type section struct {
	pool     *pool
	from, to int
	entry    index.Handle
	// sets is by count, as far as that is known. It is the one part that changes with the holdings.
	sets []setLimit
}

// pool is what the nodes in one tree of the index have in common, so that a demand is priced once for all of them.
type pool struct {
	namespace, kind string
	hash            uint64 // of all but the classes' specs
	classes         []class
	scale           index.Scale
}

type class struct {
	Class
	driver      *driver
	foldedModel string
	// allCores is the charge that needs an idle card.
	allCores int64
	// namespace is its nodes', and hash nearly tells it from every other class.
	namespace string
	hash      uint64
}

func newClass(c Class, d *driver) *class {
	allCores := int64(100)
	if d.CountsCores {
		allCores = max(c.Capacity.Cores, 1)
	}
	return &class{Class: c, driver: d, foldedModel: strings.ToLower(c.Model), allCores: allCores}
}

func (l *layout) present() bool { return len(l.sections) > 0 }

func (l *layout) section(kind string) *section {
	for i := range l.sections {
		if l.sections[i].pool.kind == kind {
			return &l.sections[i]
		}
	}
	return nil
}

func (c Class) equal(other Class) bool {
	return c.Model == other.Model && c.Capacity == other.Capacity && c.Kind == other.Kind && c.Mode == other.Mode &&
		(c.Spec == nil && other.Spec == nil || reflect.DeepEqual(c.Spec, other.Spec))
}

func (p *pool) equal(other *pool) bool {
	return slices.EqualFunc(p.classes, other.classes, func(a, b class) bool { return a.equal(b.Class) })
}

// newNode builds an idle node, whose pools are not yet shared with any other.
func (all drivers) newNode(described Node) (*node, *FieldError) {
	described.Key = described.Key.Normal()
	if fault := all.checkNode(&described); fault != nil {
		return nil, fault
	}
	described.Devices, described.Labels = slices.Clone(described.Devices), maps.Clone(described.Labels)
	n := &node{layout: layout{Node: described}, cards: make([]card, len(described.Devices))}
	for i := range n.Devices {
		d := &n.Devices[i]
		n.cards[i] = card{device: d, idHash: uint32(hash.Text(d.ID)), position: uint16(i), free: d.Capacity, limit: d.Capacity.MemoryMiB,
			unhealthy: d.Unhealthy, cordoned: d.Cordoned}
		n.capacity = n.capacity.Add(d.Capacity)
	}
	slices.SortFunc(n.cards, func(a, b card) int {
		return cmp.Or(cmp.Compare(a.device.Kind, b.device.Kind), cmp.Compare(a.device.Index, b.device.Index), cmp.Compare(a.device.ID, b.device.ID))
	})
	for i := range n.cards {
		c := &n.cards[i]
		if i == 0 || c.device.Kind != n.cards[i-1].device.Kind {
			n.sections = append(n.sections, section{pool: &pool{namespace: n.Key.Namespace, kind: c.device.Kind}, from: i})
		}
		s := &n.sections[len(n.sections)-1]
		s.to = i + 1
		driver := all.find(c.device.Kind, c.device.Mode)
		if fault := s.pool.classify(c, driver); fault != nil {
			return nil, fault.under("devices[%d]", int(c.position))
		}
		n.limited = n.limited || driver.limiter != nil || driver.setLimiter != nil
		n.favoured = n.favoured || driver.bonuser != nil || driver.nodeBonuser != nil
	}
	if len(n.cards) == 0 {
		n.sections = []section{{pool: &pool{namespace: n.Key.Namespace}}}
	}
	n.build = n.hashBuild()
	return n.copy(), nil
}

func (n *node) hashBuild() uint64 {
	sum := hash.Of(uint64(n.Host.MilliCPU), uint64(n.Host.MemoryBytes), hash.Bit(n.Unregistered))
	for _, c := range n.cards {
		sum = hash.Of(sum, uint64(c.rank), uint64(c.device.Index), c.device.place()+hash.Text(c.device.Board), hash.Bit(c.unhealthy), hash.Bit(c.cordoned))
		for other := range min(n.Links.Len(), 1) * len(n.cards) {
			sum = hash.Scramble(sum + uint64(n.Links.Score(int(c.position), int(n.cards[other].position))))
		}
	}
	return sum
}

// idleTwins has the first name among the idle nodes of each build that a search has met, since that one wins any tie.
type idleTwins map[idleBuild]string

type idleBuild struct {
	pool  *pool
	build uint64
}

// idleBuild is equal for idle nodes that differ only in names. It is zero and false for any other.
func (n *node) idleBuild() (idleBuild, bool) {
	if len(n.holdings) > 0 || len(n.sections) != 1 {
		return idleBuild{}, false
	}
	return idleBuild{n.sections[0].pool, n.build}, true
}

// met reports whether a node just like this one, and before it by name, has been met.
func (t idleTwins) met(n *node) bool {
	key, idle := n.idleBuild()
	if !idle {
		return false
	}
	if first, met := t[key]; met && first <= n.Key.Name {
		return true
	}
	t[key] = n.Key.Name
	return false
}

// classify completes the card's mode and spec, and finds or adds its class.
func (p *pool) classify(c *card, driver *driver) *FieldError {
	c.device.Mode = driver.Mode
	if driver.resolver != nil {
		spec, err := driver.resolver.ResolveSpec(c.device.Class())
		if fault := fromBackend(err, "spec"); fault != nil {
			return fault
		}
		c.device.Spec = spec
	}
	own := c.device.Class()
	rank := slices.IndexFunc(p.classes, func(known class) bool { return known.equal(own) })
	if rank < 0 {
		rank, p.classes = len(p.classes), append(p.classes, *newClass(own, driver))
		p.hash = hash.Of(p.hash, hash.Text(p.namespace), hash.Text(own.Kind), hash.Text(own.Mode), hash.Text(own.Model), own.Capacity.hash())
		p.classes[rank].namespace, p.classes[rank].hash = p.namespace, p.hash
		p.scale = max(p.scale, index.Scale(own.Capacity.MemoryMiB))
	}
	c.rank = uint16(rank)
	return nil
}

// join moves a section to an equal pool, and shares the pool's strings and specs.
func (n *node) join(s *section, p *pool) {
	s.pool = p
	for i := s.from; i < s.to; i++ {
		c := &n.cards[i]
		c.class = &p.classes[c.rank]
		c.device.Kind, c.device.Model, c.device.Spec = c.class.Kind, c.class.Model, c.class.Spec
		c.measure()
	}
}

func (s *section) size() int { return s.to - s.from }
