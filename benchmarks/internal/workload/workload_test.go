package workload

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
)

func TestEveryWorkloadRuns(t *testing.T) {
	stage := Stage{Nodes: 100}
	for _, w := range All {
		t.Run(w.Name, func(t *testing.T) {
			call, err := stage.Prepare(w)
			require.NoError(t, err)
			for range 20 {
				require.NoError(t, call())
			}
			if w.cluster == nil {
				assert.Len(t, slices.Collect(stage.standard.Allocations()), len(Shared(stage.Nodes).Running))
			}
		})
	}
}

func TestScanDoesTheEnginesWork(t *testing.T) {
	engine, err := Shared(100).Engine()
	require.NoError(t, err)
	flat, random := Flatten(engine), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		d := mixed(random)
		d.Cores++ // the scan has no rule for a request without cores
		a, err := engine.Plan(request("new", d))
		require.NoError(t, err)
		assert.Equal(t, nodeKey(flat.Scan(d.Count, d.MemoryMiB, d.Cores)).Name, a.Node.Name)
	}

	d := oversized(random)
	require.Equal(t, -1, flat.Scan(d.Count, d.MemoryMiB, d.Cores))
	_, err = engine.Plan(request("big", d))
	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	for n, counts := range flat.counts {
		cards := unfit.Report.Node(nodeKey(n)).Tally.Cards
		want := [outcomes]uint8{uint8(cards[reason.AllocatedCardsInsufficientRequest]),
			uint8(cards[reason.CardTimeSlicingExhausted]), uint8(cards[reason.CardInsufficientMemory]), uint8(cards[reason.CardInsufficientCore])}
		assert.Equal(t, want, counts)
	}
}

func TestClustersAreAsDescribed(t *testing.T) {
	assert.Len(t, Shared(5000).Running, 80054)

	taken := 0
	for _, a := range halfUsedMIG(100).Running {
		taken += int(a.Grants[0].Placement.Size)
	}
	assert.InDelta(t, 0.5, float64(taken)/(100*cardsPerNode*8), 0.05)

	for _, cards := range []int{8, 16} {
		_, err := topology.NewLinks(CubeMesh(cards))
		require.NoError(t, err)
	}
}
