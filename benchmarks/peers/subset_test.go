//go:build cgo && linux

package peers

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/NVIDIA/go-gpuallocator/gpuallocator"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/benchmarks/internal/workload"
	"github.com/accelfit/accelfit/topology"
)

// linkTypes has go-gpuallocator's internal number for each score of the mesh: across sockets, one NVLink and two.
var linkTypes = map[int]gpuallocator.P2PLink{10: {Type: 1}, 100: {Type: 7}, 200: {Type: 8}}

// choosers returns both libraries' choice of half of the cards. Each has its matrix built beforehand.
func choosers(tb testing.TB, cards int) (links topology.Links, ours func() []int, theirs func() []*gpuallocator.Device) {
	tb.Helper()
	links, err := topology.NewLinks(workload.CubeMesh(cards))
	require.NoError(tb, err)
	all, devices := make([]int, cards), make([]*gpuallocator.Device, cards)
	for i := range cards {
		all[i], devices[i] = i, &gpuallocator.Device{Index: i, Links: map[int][]gpuallocator.P2PLink{}}
		devices[i].UUID = strconv.Itoa(i)
	}
	for a := range cards {
		for b := range cards {
			if link, ok := linkTypes[links.Score(a, b)]; ok {
				link.GPU = devices[b]
				devices[a].Links[b] = []gpuallocator.P2PLink{link}
			}
		}
	}
	policy := gpuallocator.NewBestEffortPolicy()
	return links, func() []int { return links.Best(all, cards/2) }, func() []*gpuallocator.Device { return policy.Allocate(devices, nil, cards/2) }
}

func timeChoice[T any](b *testing.B, name string, count int, choose func() []T) {
	b.Helper()
	workload.Time(b, name, func() (workload.Call, error) {
		return func() error {
			if chosen := choose(); len(chosen) != count {
				return fmt.Errorf("%d cards were chosen, want %d", len(chosen), count)
			}
			return nil
		}, nil
	})
}

func BenchmarkSubset(b *testing.B) {
	for _, cards := range []int{8, 16} {
		_, ours, theirs := choosers(b, cards)
		size := fmt.Sprintf("-%d-of-%d", cards/2, cards)
		timeChoice(b, "best"+size, cards/2, ours)
		timeChoice(b, "gpuallocator"+size, cards/2, theirs)
	}
}

func TestBothChooseEquallyWell(t *testing.T) {
	for _, cards := range []int{8, 16} {
		links, ours, theirs := choosers(t, cards)
		sum := func(chosen []int) (total int) {
			for _, a := range chosen {
				for _, b := range chosen {
					total += links.Score(a, b)
				}
			}
			return total
		}
		var chosen []int
		for _, device := range theirs() {
			chosen = append(chosen, device.Index)
		}
		require.Equal(t, sum(chosen), sum(ours()))
	}
}
