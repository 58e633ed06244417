package allocator

import (
	"maps"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

// node is a layout and what is held on it. It is changed in place until a clone
// or a report shares it, and copied at the first change after that.
type node struct {
	layout
	slot     int32
	epoch    uint64 // of the ledger that may change it in place
	cards    []card // by kind, then index
	used     Resources
	hostUsed Host
	score    Score
	holdings []*holding
	tenancy  tenancy
}

// tenancy is what lets a preemption pass over a node without a look at its holdings.
type tenancy struct {
	// lowest is the lowest priority, which atLowest of the holdings have.
	lowest, atLowest int32
	// wide counts the holdings of several cards.
	wide int32
}

func (t *tenancy) add(h *holding) {
	if t.atLowest == 0 || h.Priority < t.lowest {
		t.lowest, t.atLowest = h.Priority, 0
	}
	t.atLowest, t.wide = t.atLowest+int32(hash.Bit(h.Priority == t.lowest)), t.wide+int32(hash.Bit(len(h.shares) > 1))
}

func (t *tenancy) remove(h *holding, left []*holding) {
	t.atLowest, t.wide = t.atLowest-int32(hash.Bit(h.Priority == t.lowest)), t.wide-int32(hash.Bit(len(h.shares) > 1))
	if t.atLowest == 0 {
		*t = tenancy{}
		for _, h := range left {
			t.add(h)
		}
	}
}

// widest is the most cards that one holding has, and at least 1.
func (n *node) widest() int {
	widest := 1
	for i := 0; n.tenancy.wide > 0 && i < len(n.holdings); i++ {
		widest = max(widest, len(n.holdings[i].shares))
	}
	return widest
}

// card repeats what the checks read of its device, so that it all lies in one cache line.
type card struct {
	device              *Device
	class               *class
	free                Resources
	limit               int64 // the free memory that a demand could use
	idHash              uint32
	exclusive           int32  // holders that share with nobody
	usable              uint16 // thousandths, and 0 unless the card is open
	position            uint16 // in Node.Devices
	rank                uint16 // of its class in the pool
	unhealthy, cordoned bool
}

func (c *card) measure() {
	if c.usable = 0; c.open() {
		c.usable = uint16(c.class.thousandths(c.free))
	}
}

// idle compares without branches, which no processor could predict.
func (c *card) idle() bool {
	all := &c.class.Capacity
	return (c.free.Slots^all.Slots)|(c.free.MemoryMiB^all.MemoryMiB)|(c.free.Cores^all.Cores) == 0
}

func (n *node) find(id string) int {
	wanted := uint32(hash.Text(id))
	for i := range n.cards {
		if c := &n.cards[i]; c.idHash == wanted && c.device.ID == id {
			return i
		}
	}
	return -1
}

// copy lays a node of the usual size out in one piece, since fetching it is much of the cost of a decision.
func (n *node) copy() *node {
	block := &struct {
		node
		sections [1]section
		cards    [8]card
		holdings [32]*holding
	}{node: *n}
	copied := &block.node
	copied.sections = append(block.sections[:0], n.sections...)
	copied.cards = append(block.cards[:0], n.cards...)
	copied.holdings = append(block.holdings[:0], n.holdings...)
	return copied
}

func (n *node) add(h *holding) {
	n.holdings = append(n.holdings, h)
	n.tenancy.add(h)
	n.charge(h, 1)
}

func (n *node) remove(h *holding) {
	n.holdings = without(n.holdings, h)
	n.tenancy.remove(h, n.holdings)
	n.charge(h, -1)
}

func (n *node) charge(h *holding, sign int64) {
	n.hostUsed = n.hostUsed.add(h.Host, sign)
	regroup := false
	for _, s := range h.shares {
		if s.card < 0 {
			continue
		}
		c := &n.cards[s.card]
		wasOpen := c.open()
		c.free, n.used = c.free.Sub(s.times(sign)), n.used.Add(s.times(sign))
		if s.exclusive {
			c.exclusive += int32(sign)
		}
		c.limit = c.free.MemoryMiB
		if limiter := c.class.driver.limiter; limiter != nil {
			c.limit = min(c.limit, limiter.Limit(n.card(int(s.card))))
		}
		c.measure()
		regroup = regroup || c.class.driver.setLimiter != nil && c.open() != wasOpen
	}
	n.score = fullness(n.used, n.capacity)
	for i := 0; regroup && i < len(n.sections); i++ {
		n.limitSets(&n.sections[i])
	}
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

func (n *node) card(at int) Card {
	c := &n.cards[at]
	return Card{Device: *c.device, Used: c.class.Capacity.Sub(c.free), node: n, at: at}
}

// use copies the node out. The node must be one that no longer changes in place.
func (n *node) use() NodeUse {
	use := NodeUse{Node: n.Node, Cards: make([]Card, len(n.cards)), HostUsed: n.hostUsed, Score: min(n.score, fullScore)}
	use.Devices, use.Labels = slices.Clone(n.Devices), maps.Clone(n.Labels)
	for i := range n.cards {
		use.Cards[n.cards[i].position] = n.card(i)
	}
	return use
}

func (n *node) alike(a, b int) bool {
	return n.cards[a].rank == n.cards[b].rank && n.cards[a].free == n.cards[b].free
}

// emptied is a private copy with nothing held.
func (n *node) emptied() *node {
	empty := n.copy()
	empty.holdings, empty.tenancy, empty.used, empty.hostUsed, empty.score = nil, tenancy{}, Resources{}, Host{}, 0
	for i := range empty.cards {
		c := &empty.cards[i]
		c.free, c.limit, c.exclusive = c.class.Capacity, c.class.Capacity.MemoryMiB, 0
		c.measure()
	}
	for i := range empty.sections {
		empty.sections[i].sets = nil
	}
	return empty
}
