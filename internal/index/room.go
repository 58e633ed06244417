package index

// A Room says, for each of 16 levels of free cores, how much memory is free on a node's
// best, second, fourth and eighth card of at least that level. Memory is rounded to one of
// 127 steps and kept in a byte, so that one machine word compares eight levels at once.
type Room struct {
	memory     [ranks]lanes
	CPU, Bytes int64 // free on the host
}

const (
	ranks     = 4
	deepest   = 1 << (ranks - 1)
	levels    = 16
	idleLevel = levels - 1
	steps     = 127
	lowBits   = 0x0101010101010101
	highBits  = lowBits << 7
)

// lanes holds one byte for each level: 0 for no card, or its step of memory.
type lanes struct{ low, high uint64 }

// coreLevel is finest where most requests are, and exact for the round figures that people ask for.
func coreLevel(cores int64) uint {
	switch {
	case cores < 45:
		return uint(cores / 5)
	case cores < 90:
		return uint(cores/10 + 4)
	case cores < 100:
		return 13
	default:
		return 14
	}
}

// Scale is the memory of the largest card in a tree, which fixes the size of a step.
type Scale int64

func (s Scale) step(memory int64) uint64 {
	return 1 + uint64(min(memory, int64(s))*(steps-1)/max(int64(s), 1))
}

// Cards gathers a node's cards into a Room. The zero value has none.
type Cards struct {
	best  [deepest]lanes
	count int
}

// Add counts a card that can take more work. The amounts must not be negative.
func (c *Cards) Add(scale Scale, memory, cores int64, idle bool) {
	step, bits := scale.step(memory)*lowBits, 8*(coreLevel(cores)+1)
	card := lanes{step & (1<<bits - 1), step & (1<<(max(bits, 64)-64) - 1)}
	if idle {
		card.high |= step &^ (1<<56 - 1)
	}
	c.count = min(c.count+1, deepest)
	for i := range c.count { // an insertion sort in every lane at once
		held := c.best[i]
		more := held.max(card)
		c.best[i], card = more, lanes{held.low ^ card.low ^ more.low, held.high ^ card.high ^ more.high}
	}
}

// Room returns the summary of the cards added, and of the host's free CPU and memory.
func (c *Cards) Room(cpu, bytes int64) Room {
	return Room{[ranks]lanes{c.best[0], c.best[1], c.best[3], c.best[7]}, cpu, bytes}
}

func (a lanes) max(b lanes) lanes { return lanes{maxBytes(a.low, b.low), maxBytes(a.high, b.high)} }

// maxBytes takes the larger of each pair of bytes, all of which are below 128.
func maxBytes(a, b uint64) uint64 {
	atLeast := ((a | highBits) - b) & highBits
	return b ^ (a^b)&(atLeast-atLeast>>7)
}

func (r *Room) widen(other *Room) {
	for i := range r.memory {
		r.memory[i] = r.memory[i].max(other.memory[i])
	}
	r.CPU, r.Bytes = max(r.CPU, other.CPU), max(r.Bytes, other.Bytes)
}

// Need is a condition that a node must meet to be worth opening.
type Need struct {
	CPU, Bytes int64
	cards      []cardNeed
}

type cardNeed struct {
	rank, level uint
	step        uint64
}

// Reset drops the conditions on cards and sets those on the host.
func (n *Need) Reset(cpu, bytes int64) { *n = Need{cpu, bytes, n.cards[:0]} }

// Require adds that count cards each have the memory and cores free, and perhaps are idle.
func (n *Need) Require(scale Scale, count int, memory, cores int64, idle bool) {
	need := cardNeed{level: coreLevel(max(cores, 0)), step: scale.step(max(memory, 0))}
	if idle {
		need.level = idleLevel
	}
	for need.rank+1 < ranks && 2<<need.rank <= count {
		need.rank++
	}
	n.cards = append(n.cards, need)
}

// metBy may be true of a node that does not fit, and is never false of one that does.
func (n *Need) metBy(r *Room) bool {
	for _, need := range n.cards {
		word := r.memory[need.rank].low
		if need.level >= 8 {
			word = r.memory[need.rank].high
		}
		if word>>(need.level%8*8)&0xff < need.step {
			return false
		}
	}
	return n.CPU <= r.CPU && n.Bytes <= r.Bytes
}
