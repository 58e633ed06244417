package waste

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const plenty = math.MaxInt64

func TestARemainderIsFilledAsWellAsTheMixAllows(t *testing.T) {
	e := New(Mix{Demands: []Demand{{Weight: 0.5, Cards: 1, Size: 300}, {Weight: 0.5, Cards: 1, Size: 500}}})
	for remainder, left := range map[int]float64{0: 0, 290: 290, 300: 0, 450: 150, 600: 0, 700: 100, 800: 0} {
		assert.InDelta(t, left, e.leftOf(remainder/grain), 0.01, "of %d", remainder)
	}
	rare := New(Mix{Demands: []Demand{{Weight: 0.001, Cards: 1, Size: 100}, {Weight: 0.999, Cards: 1, Size: 900}}})
	assert.InDelta(t, 97, rare.leftOf(100/grain), 0.1, "a filler that seldom comes is of little help")
}

func TestRoomCountsOnlyForRequestsThatFit(t *testing.T) {
	e := New(Mix{Demands: []Demand{
		{Weight: 0.5, Cards: 1, Size: 400, MilliCPU: 1000},
		{Weight: 0.25, Cards: 1, Size: 400, MilliCPU: 8000},
		{Weight: 0.25, Cards: 2, Size: Whole, MilliCPU: 1000},
	}})
	usable := func(cpu int64, free ...int) float64 {
		room := 0
		for _, f := range free {
			room += f
		}
		return e.usableByNext(free, room, cpu) / nextRequestWeight
	}
	assert.InDelta(t, 0.75*2400+0.25*2000, usable(8000, 399, 400, 1000, 1000), 1e-9)
	assert.InDelta(t, 0.5*1400, usable(7999, 400, 1000), 1e-9)
	assert.Zero(t, usable(999, 1000, 1000))
}

func TestCardsThatTheHostCannotFeedAreWaste(t *testing.T) {
	e := New(Mix{PerCPU: 0.1})
	four := func(cpu int64) float64 { return e.Node([]int{Whole, Whole, Whole, Whole}, cpu, plenty) }
	assert.InDelta(t, cpuWeight*4*Whole, four(0)-four(plenty), 20)
	assert.InDelta(t, 0, four(200_000)-four(plenty), 5)
}

func TestPressureGrowsAsTheUsablePartShrinks(t *testing.T) {
	assert.Zero(t, Pressure(0.5, 9000, 9000))
	assert.InDelta(t, 0.5, Pressure(0.5, 4000, 9000), 1e-9)
	assert.InDelta(t, 0.5*(mostScarce-1), Pressure(0.5, 0, 1e9), 1e-9)
	assert.InDelta(t, 4*300, New(Mix{Demands: []Demand{{Weight: 1, Cards: 1, Size: 1, Pressure: 2}}}).Toll(300), 1e-9)
}

func TestNoRiseIsBelowItsFloor(t *testing.T) {
	const slack = 1e-6 // as the search allows
	r := rand.New(rand.NewPCG(1, 1))
	size := func() int { return min(max(r.IntN(1400)-100, 0), Whole) }
	host := func() int64 { return 1000 * r.Int64N(4) }
	for range 2000 {
		mix := Mix{PerCPU: float64(r.IntN(3)) / 4, PerByte: float64(r.IntN(3)) / 4}
		for range r.IntN(6) {
			mix.Demands = append(mix.Demands, Demand{Weight: r.Float64(), Pressure: r.Float64(), Cards: max(r.IntN(4), 1), Size: size(), MilliCPU: host()})
		}
		e, free := New(mix), []int{max(size(), 1), size(), size()}
		left, total := r.IntN(free[0]+1), free[0]+free[1]+free[2]
		cpu, bytes, cpuLeft, bytesLeft := host(), host(), host(), host()
		floor := e.Floor(free[0], left, cpu, bytes)
		after := e.Toll(free[0]-left) + e.Node([]int{left, free[1], free[2]}, cpuLeft, bytesLeft)
		rise := after - e.Node(free, cpuLeft+cpu, bytesLeft+bytes)
		require.LessOrEqual(t, floor.On(total, cpuLeft+cpu, bytesLeft+bytes), rise+slack)
		require.LessOrEqual(t, floor.OnAny(total-r.IntN(total-int(floor.used)+1)), rise+slack)
	}
}
