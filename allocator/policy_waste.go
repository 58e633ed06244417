package allocator

import (
	"math"

	"github.com/accelfit/accelfit/allocator/internal/waste"
)

// wasteScore makes one card of expected waste 10 points.
const wasteScore = float64(10*Point) / waste.Whole

// wasteRanker is least-fragmentation. It scores a node by the rise in its expected waste.
type wasteRanker struct {
	estimators map[*class]*waste.Estimator
}

// scoreOf drops the noise of floating point, which must break no tie.
func scoreOf(rise float64) Score {
	const noise = 1000
	return Score(math.Round(rise*wasteScore/noise)) * noise
}

func (w *wasteRanker) score(f *fitter, r *Request, n *node) (Score, outcome) {
	host := n.hostFreeAfter(r.Host)
	after, result := f.fitCheapest(n, func() float64 { return w.expected(n, host, f) })
	if result != fitted {
		return 0, result
	}
	return scoreOf(after - w.expected(n, n.hostFree(), nil)), fitted
}

// expected is the node's waste with the fitter's last fit on it, or as it is.
func (w *wasteRanker) expected(n *node, host Host, f *fitter) (sum float64) {
	free := make([]int, 0, 16)
	for _, s := range n.sections {
		for rank := range s.pool.classes {
			class, used := &s.pool.classes[rank], 0
			free = free[:0]
			for at := s.from; at < s.to; at++ {
				if c := &n.cards[at]; c.class == class && c.usable > 0 {
					left := int(c.usable)
					if f != nil {
						left = c.usableAfter(f.taken(at))
					}
					free, used = append(free, left), used+int(c.usable)-left
				}
			}
			e := w.estimators[class]
			sum += e.Node(free, host.MilliCPU, host.MemoryBytes) + e.Toll(used)
		}
	}
	return sum
}

func (c *card) usableAfter(taken Resources, exclusive bool) int {
	switch {
	case exclusive:
		return 0
	case taken == Resources{}:
		return int(c.usable)
	default:
		return c.class.thousandths(c.free.Sub(taken))
	}
}
