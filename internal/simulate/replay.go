package simulate

import (
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// Comparison is several policies' results on one schedule.
type Comparison struct {
	Nodes      int      `json:"nodes"`
	Cards      int      `json:"cards"`
	Arrivals   int      `json:"arrivals"`
	Departures string   `json:"departures"`
	Policies   []Result `json:"policies"`
}

// Result is how one policy did. Its figures are percentages of the cluster's card capacity.
type Result struct {
	Policy  allocator.NodePolicy `json:"policy"`
	Placed  int                  `json:"placed"`
	Refused int                  `json:"refused"`
	// Asked is the demand that has arrived by the end.
	Asked float64 `json:"asked"`
	// AtFull is what is allocated once 100% has arrived, and is nil if that never happens.
	AtFull *float64 `json:"allocatedAt100"`
	AtEnd  float64  `json:"allocatedAtEnd"`
	Peak   float64  `json:"allocatedPeak"`
	// Mean is over the arrivals. Under seeded lifetimes it starts once the demand is reached.
	Mean float64 `json:"allocatedMean"`

	curve      []point
	placements [][]string
}

type point struct{ arrived, allocated float64 }

// Replay runs the schedule through an engine of its own. Binpack packs the cards too, and spread spreads them.
// Progress is told the number of arrivals so far.
func Replay(t Trace, s Schedule, policy allocator.NodePolicy, progress func(arrivals int)) (Result, error) {
	engine, err := newEngine(t.Nodes, policy)
	if err != nil {
		return Result{}, err
	}
	r, capacity := Result{Policy: policy}, t.capacity()
	percent := func(amount int64) float64 { return 100 * float64(amount) / float64(capacity) }
	var arrived, allocated, counted int64
	for i, e := range s.events {
		pod := s.pods[e.pod]
		request := pod.request()
		request.UID = strconv.Itoa(e.pod)
		if e.leaves {
			if engine.Release(request.Key, request.UID) {
				allocated -= pod.demand()
			}
			continue
		}
		a, err := engine.Allocate(request)
		switch {
		case errors.As(err, new(*allocator.UnfitError)):
			r.Refused++
		case err != nil:
			return Result{}, err
		default:
			r.Placed, allocated = r.Placed+1, allocated+pod.demand()
		}
		arrived += pod.demand()
		r.observe(pod, a, point{percent(arrived), percent(allocated)})
		if i >= s.warmUp {
			counted++
			r.Mean += (percent(allocated) - r.Mean) / float64(counted)
		}
		progress(len(r.placements))
	}
	r.Asked, r.AtEnd = percent(arrived), percent(allocated)
	if arrived < capacity {
		r.AtFull = nil
	}
	return r, nil
}

func newEngine(nodes []Node, policy allocator.NodePolicy) (*allocator.Engine, error) {
	cards := allocator.BinpackCards
	if policy == allocator.SpreadNodes {
		cards = allocator.SpreadCards
	}
	engine, err := allocator.New([]allocator.Backend{nvidia.New()}, allocator.WithPolicy(allocator.Policy{Node: policy, Card: cards}))
	for i := 0; err == nil && i < len(nodes); i++ {
		err = engine.SetNode(nodes[i].described())
	}
	return engine, err
}

func (r *Result) observe(pod Pod, a allocator.Allocation, now point) {
	cards := make([]string, len(a.Grants))
	for i, g := range a.Grants {
		cards[i] = g.DeviceID
	}
	r.placements = append(r.placements, []string{asText(pod.Name), asText(a.Node.Name), strings.Join(cards, "|")})
	r.curve, r.Peak = append(r.curve, now), max(r.Peak, now.allocated)
	if now.arrived <= 100 {
		r.AtFull = &now.allocated
	}
}

// WritePlacements writes name,node,cards for each arrival. A refused pod has no node.
func (r Result) WritePlacements(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(append([][]string{{"name", "node", "cards"}}, r.placements...))
}

// asText keeps a spreadsheet from taking a name for a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@") == 0 {
		return "'" + name
	}
	return name
}
