package allocator

import "math/bits"

// Score ranks a node. It is an integer, so that equal nodes tie exactly.
type Score int64

// Point is one point of a Score. A node whose cards are full scores 30.
const Point Score = 1e9

const fullScore = 30 * Point

// Points is the score for display.
func (s Score) Points() float64 { return float64(s) / float64(Point) }

// fullness is 10 x the sum of the used shares of slots, cores and memory.
// The sum is rounded once, so sums that are equal as fractions give equal scores.
func fullness(used, total Resources) Score {
	slots, allSlots := fraction(used.Slots, total.Slots)
	cores, allCores := fraction(used.Cores, total.Cores)
	memory, allMemory := fraction(used.MemoryMiB, total.MemoryMiB)
	both := allSlots * allCores
	if high, all := bits.Mul64(both, allMemory); high == 0 && all < 1<<52 { // as is usual, so one division will do
		sum, _ := tenfold((slots*allCores+cores*allSlots)*allMemory+memory*both, all)
		return Score(sum)
	}
	first, firstRest := tenfold(slots*allCores+cores*allSlots, both)
	second, secondRest := tenfold(memory, allMemory)

	// The remainders make one more when firstRest/both + secondRest/allMemory >= 1.
	haveHigh, haveLow := bits.Mul64(firstRest, allMemory)
	wantHigh, wantLow := bits.Mul64(allMemory-secondRest, both)
	if haveHigh > wantHigh || haveHigh == wantHigh && haveLow >= wantLow {
		first++
	}
	return Score(first + second)
}

// fraction is 0 where there is no capacity, and caps over-commitment so that no product overflows.
func fraction(used, total int64) (above, below uint64) {
	if total == 0 {
		return 0, 1
	}
	return uint64(min(max(used, 0), total<<10)), uint64(total)
}

func tenfold(above, below uint64) (quotient, rest uint64) {
	high, low := bits.Mul64(above, uint64(10*Point))
	return bits.Div64(high, low, below)
}
