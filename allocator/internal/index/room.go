package index

import (
	"math"
	"slices"
)

// A Room says, for each of 16 levels of free cores, how much memory is free on a node's best, second,
// fourth and eighth card of at least that level. Memory is rounded to one of 127 steps and kept in a
// byte, so that one machine word compares eight levels at once. It fills one cache line exactly.
type Room struct {
	// words has the upper and then the lower levels of each rank. Requests for eight cards
	// seldom ask for few cores, so that word is left out.
	words      [2*ranks - 1]uint64
	cpu, bytes uint32 // free on the host, by rough
}

// MostRanked is the most cards that a Room counts.
const MostRanked = 1 << (ranks - 1)

const (
	ranks     = 4
	levels    = 16
	idleLevel = levels - 1
	idleFlag  = levels
	steps     = 127
	lowBits   = 0x0101010101010101
	highBits  = lowBits << 7
)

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

// rough halves the size of an amount that is not negative, and never reverses the order of two.
func rough(amount int64) uint32 { return math.Float32bits(float32(amount)) }

// Scale is the memory of the largest card in a tree, which fixes the size of a step. It is below 2^25.
type Scale int64

func (s Scale) step(memory int64) uint64 {
	return 1 + uint64(uint32(min(memory, int64(s))*(steps-1))/uint32(max(s, 1))) // a 32-bit division is quicker
}

// Card is a card that can take more work. Make one with [Scale.Card].
type Card uint16

// Card keeps a card's step of memory above its levels, so that cards sort by memory. The amounts must not be negative.
func (s Scale) Card(memory, cores int64, idle bool) Card {
	card := Card(s.step(memory)<<8) | Card(coreLevel(cores))
	if idle {
		card |= idleFlag
	}
	return card
}

// levels has a 1 in the byte of each level that the card reaches.
func (c Card) levels() (upper, lower uint64) {
	bits := 8 * (uint(c)%levels + 1)
	return lowBits&(1<<(max(bits, 64)-64)-1) | uint64(c&idleFlag)/idleFlag<<56, lowBits & (1<<bits - 1)
}

// NewRoom sums up the cards, which it reorders, and the host's free CPU and memory.
func NewRoom(cards []Card, cpu, bytes int64) Room {
	slices.Sort(cards)
	var upper, lower ranking
	for i := len(cards) - 1; i >= 0; i-- {
		reachesUpper, reachesLower := cards[i].levels()
		upper.add(reachesUpper, uint64(cards[i]>>8))
		lower.add(reachesLower, uint64(cards[i]>>8))
	}
	return Room{[...]uint64{upper.first, lower.first, upper.second, lower.second, upper.fourth, lower.fourth, upper.eighth}, rough(cpu), rough(bytes)}
}

// ranking counts the cards of eight levels, one in each byte, as they come with the most memory first.
type ranking struct {
	count, seen                   uint64
	first, second, fourth, eighth uint64
}

// add relies on a count setting each bit for the first time at 1, 2, 4 and 8, where it stops.
func (r *ranking) add(reached, step uint64) {
	r.count += reached &^ (r.seen >> 3)
	fresh := r.count &^ r.seen
	r.seen |= fresh
	r.first |= fresh & lowBits * step
	r.second |= fresh >> 1 & lowBits * step
	r.fourth |= fresh >> 2 & lowBits * step
	r.eighth |= fresh >> 3 & lowBits * step
}

// maxBytes takes the larger of each pair of bytes, all of which are below 128.
func maxBytes(a, b uint64) uint64 {
	atLeast := ((a | highBits) - b) & highBits
	return b ^ (a^b)&(atLeast-atLeast>>7)
}

// widen takes the most of each figure, and reports whether any grew.
func (r *Room) widen(other *Room) bool {
	var grew uint64
	for i := range r.words {
		next := maxBytes(r.words[i], other.words[i])
		r.words[i], grew = next, grew|(next^r.words[i])
	}
	cpu, bytes := max(r.cpu, other.cpu), max(r.bytes, other.bytes)
	grew |= uint64(cpu^r.cpu) | uint64(bytes^r.bytes)
	r.cpu, r.bytes = cpu, bytes
	return grew != 0
}

// Need is a condition that a node must meet to be worth opening.
type Need struct {
	cpu, bytes uint32
	cards      []cardNeed
}

type cardNeed struct {
	word, shift uint
	step        uint64
}

// Reset drops the conditions on cards and sets those on the host.
func (n *Need) Reset(cpu, bytes int64) { *n = Need{rough(cpu), rough(bytes), n.cards[:0]} }

// Require adds that count cards each have the memory and cores free, and perhaps are idle.
func (n *Need) Require(scale Scale, count int, memory, cores int64, idle bool) {
	level := coreLevel(max(cores, 0))
	if idle {
		level = idleLevel
	}
	word := 1 - level/8
	for cards := 2; cards <= count && word+2 < uint(len(Room{}.words)); cards *= 2 {
		word += 2
	}
	n.cards = append(n.cards, cardNeed{word, level % 8 * 8, scale.step(max(memory, 0))})
}

// metBy may be true of a node that does not fit, and is never false of one that does.
func (n *Need) metBy(r *Room) bool {
	for _, need := range n.cards {
		if r.words[need.word]>>need.shift&0xff < need.step {
			return false
		}
	}
	return n.cpu <= r.cpu && n.bytes <= r.bytes
}
