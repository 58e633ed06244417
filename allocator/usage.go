package allocator

import (
	"maps"
	"math"
	"slices"

	"github.com/accelfit/accelfit/internal/index"
)

// node is a layout and what is held on it. It is changed in place until a clone
// or a report shares it, and copied at the first change after that.
type node struct {
	*layout
	slot     int32
	epoch    uint64 // of the ledger that may change it in place
	cards    []card // by kind, then index
	used     Resources
	hostUsed Host
	score    Score
	holdings []*holding
}

// card repeats what the checks read of its device, so that it all lies in one cache line.
type card struct {
	device              *Device
	class               *class
	free                Resources
	limit               int64  // the free memory that a demand could use
	exclusive           int32  // holders that share with nobody
	position            uint16 // in Node.Devices
	rank                uint16 // of its class in the pool
	unhealthy, cordoned bool
}

func (c *card) idle() bool { return c.free == c.class.Capacity }

// holding is an allocation in the ledger. It is never changed, so clones share it.
type holding struct {
	Allocation
	slot   int32
	shares []share
}

// share is what a workload holds of one card.
type share struct {
	Resources
	card      int16 // -1 while the node has no such card
	grant     int16 // the first on the card, which has the kind
	exclusive bool
}

func (h *holding) holds(card int) bool {
	return slices.ContainsFunc(h.shares, func(s share) bool { return int(s.card) == card })
}

// newHolding takes over the allocation's memory, and works out its shares of the node's cards.
func (n *node) newHolding(a Allocation) *holding {
	h := &holding{Allocation: a, slot: n.slot, shares: make([]share, 0, len(a.Grants))}
	for i := range a.Grants {
		id := a.Grants[i].DeviceID
		if slices.ContainsFunc(h.shares, func(s share) bool { return a.Grants[s.grant].DeviceID == id }) {
			continue
		}
		s := share{card: int16(n.find(id)), grant: int16(i)}
		var sum footprint
		for j := i; j < len(a.Grants); j++ {
			g := &a.Grants[j]
			if g.DeviceID != id {
				continue
			}
			if g.Kind == "" && s.card >= 0 {
				g.Kind = n.cards[s.card].class.Kind
			}
			sum.add(g.Role, g.Container, g.Resources)
			s.exclusive = s.exclusive || g.Exclusive
		}
		s.Resources = sum.total()
		h.shares = append(h.shares, s)
	}
	return h
}

func (n *node) find(id string) int {
	return slices.IndexFunc(n.cards, func(c card) bool { return c.device.ID == id })
}

func (n *node) copy() *node {
	copied := *n
	copied.cards, copied.holdings = slices.Clone(n.cards), slices.Clone(n.holdings)
	return &copied
}

func (n *node) add(h *holding) {
	n.holdings = append(n.holdings, h)
	n.charge(h, 1)
}

func (n *node) remove(h *holding) {
	at, last := slices.Index(n.holdings, h), len(n.holdings)-1
	n.holdings[at], n.holdings[last] = n.holdings[last], nil
	n.holdings = n.holdings[:last]
	n.charge(h, -1)
}

func (n *node) charge(h *holding, sign int64) {
	n.hostUsed = n.hostUsed.add(h.Host, sign)
	for _, s := range h.shares {
		if s.card < 0 {
			continue
		}
		c := &n.cards[s.card]
		c.free, n.used = c.free.Sub(s.times(sign)), n.used.Add(s.times(sign))
		if s.exclusive {
			c.exclusive += int32(sign)
		}
		c.limit = c.free.MemoryMiB
		if limiter := c.class.driver.limiter; limiter != nil {
			c.limit = min(c.limit, limiter.Limit(n.card(int(s.card))))
		}
	}
	n.score = fullness(n.used, n.capacity)
}

// hostFree is unbounded in what the node does not state.
func (n *node) hostFree() Host { return n.hostFreeAfter(Host{}) }

func (n *node) hostFreeAfter(more Host) Host {
	free := n.Host.add(n.hostUsed, -1).add(more, -1)
	if n.Host.MilliCPU == 0 {
		free.MilliCPU = math.MaxInt64
	}
	if n.Host.MemoryBytes == 0 {
		free.MemoryBytes = math.MaxInt64
	}
	// An over-committed host still takes a request that asks nothing of it.
	return Host{max(free.MilliCPU, 0), max(free.MemoryBytes, 0)}
}

// room summarizes a section for the index, without the cards that refuse every demand.
func (n *node) room(s *section) index.Room {
	var cards index.Cards
	for i := s.from; i < s.to; i++ {
		if c := &n.cards[i]; c.open() {
			cards.Add(s.pool.scale, c.limit, c.free.Cores, c.idle())
		}
	}
	host := n.hostFree()
	return cards.Room(host.MilliCPU, host.MemoryBytes)
}

func (n *node) card(at int) Card {
	c := &n.cards[at]
	return Card{Device: *c.device, Used: c.class.Capacity.Sub(c.free), node: n, at: at}
}

// use copies the node out. The node must be one that no longer changes in place.
func (n *node) use() NodeUse {
	use := NodeUse{Node: n.Node, Cards: make([]Card, len(n.cards)), HostUsed: n.hostUsed, Score: n.score}
	use.Devices, use.Labels = slices.Clone(n.Devices), maps.Clone(n.Labels)
	for i := range n.cards {
		use.Cards[n.cards[i].position] = n.card(i)
	}
	return use
}
