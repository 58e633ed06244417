package allocator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

var leastFragmentation = allocator.WithPolicy(allocator.Policy{Node: allocator.LeastFragmentation})

func planned(t *testing.T, e *allocator.Engine, r Request) Allocation {
	t.Helper()
	a, err := e.Plan(r)
	require.NoError(t, err)
	return a
}

func TestLeastFragmentationLeavesRemaindersThatTheMixFills(t *testing.T) {
	cluster, held := nodes(gpuNode("a", 1000, 1000)), []Allocation{running("x", "a", 500, 0, 0), running("y", "a", 200, 0, 1)}
	for expected, card := range map[int64]string{500: "a-1", 800: "a-0"} {
		e := newEngine(t, cluster, held, leastFragmentation, allocator.WithMix(ask("", gpus(1, expected, 0))))
		assert.Equal(t, []string{card}, cardsOf(planned(t, e, ask("new", gpus(1, 300, 0)))), "when requests of %d are expected", expected)
	}
}

func TestLeastFragmentationLearnsFromWhatItHolds(t *testing.T) {
	cluster := nodes(gpuNode("a", 1000, 1000), gpuNode("full", slices.Repeat([]int64{1000}, 8)...))
	for i := range cluster[1].Devices {
		cluster[1].Devices[i].Cordoned = true
	}
	e := newEngine(t, cluster, []Allocation{running("x", "a", 350, 0, 0), running("y", "a", 190, 0, 1)}, leastFragmentation)
	for _, tt := range []struct {
		common int64
		card   string
	}{{650, "a-1"}, {810, "a-0"}} {
		for i := range 8 {
			require.NoError(t, e.Restore(running(fmt.Sprint("other", i), "full", tt.common, 0, i)))
		}
		assert.Equal(t, []string{tt.card}, cardsOf(planned(t, e, ask("new", gpus(1, 400, 0)))), "beside requests of %d", tt.common)
	}
}

func TestLeastFragmentationKeepsScarceModelsAndCPU(t *testing.T) {
	rare := gpuNode("a", 1000, 1000)
	rare.Devices[0].Model, rare.Devices[1].Model = "T4", "T4"
	tied := gpus(1, 0, 0)
	tied.Models = []string{"T4"}
	e := newEngine(t, nodes(rare, gpuNode("b", slices.Repeat([]int64{1000}, 8)...)), nil, leastFragmentation, allocator.WithMix(ask("", tied), ask("", gpus(1, 0, 0))))
	assert.Equal(t, key("b"), planned(t, e, ask("new", gpus(1, 0, 0))).Node)

	lean, rich, hungry := gpuNode("a", 1000, 1000), gpuNode("b", 1000, 1000), ask("", gpus(1, 0, 0))
	lean.Host.MilliCPU, rich.Host.MilliCPU, hungry.Host.MilliCPU = 16_000, 64_000, 8000
	e = newEngine(t, nodes(lean, rich), nil, leastFragmentation, allocator.WithMix(hungry))
	assert.Equal(t, key("b"), planned(t, e, Request{Key: key("no cards"), Host: hungry.Host}).Node)
}

func TestLeastFragmentationSamplesAVariedMix(t *testing.T) {
	var mix []Request
	for i := range int64(3000) { // all differ, and all want about half a card
		r := ask("", gpus(1, 500, 0))
		r.Host.MemoryBytes = i
		mix = append(mix, r)
	}
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), []Allocation{running("x", "a", 500, 0, 0), running("y", "a", 200, 0, 1)},
		leastFragmentation, allocator.WithMix(mix...))
	assert.Equal(t, []string{"a-1"}, cardsOf(planned(t, e, ask("new", gpus(1, 300, 0)))))
}

// The state machine's clusters are too small for the shelves to leave much out.
func TestLeastFragmentationTakesTheBestOfManyNodes(t *testing.T) {
	for seed := range uint64(8) {
		random, hosts, pairs := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1, seed%4 > 1
		e := newEngine(t, variedNodes(random, hosts), nil, leastFragmentation)
		var held []Allocation
		for i := range 400 {
			report, err := e.Explain(variedRequest(random, fmt.Sprint("w", i), hosts, pairs))
			require.NoError(t, err)
			require.Equal(t, lowestScoring(report), report.Allocation.Node, "seed %d, request %d", seed, i)
			if report.Fits() {
				require.NoError(t, e.Commit(report.Allocation))
				held = append(held, report.Allocation)
			}
			if gone := held[random.IntN(len(held))]; i%3 == 0 {
				e.Release(gone.Key, gone.UID)
			}
		}
	}
}

func variedNodes(random *rand.Rand, hosts bool) (cluster []allocator.Node) {
	for i := range 60 {
		n := gpuNode(fmt.Sprint("n", random.IntN(1000), "-", i), slices.Repeat([]int64{1000 << random.IntN(2)}, 2<<random.IntN(3))...)
		if hosts && i%8 > 0 {
			n.Host = allocator.Host{MilliCPU: 8000 << random.IntN(3), MemoryBytes: 1 << (35 + random.IntN(2))}
		}
		cluster = append(cluster, n)
	}
	return cluster
}

func variedRequest(random *rand.Rand, name string, hosts, pairs bool) Request {
	d := gpus(1, 50+50*random.Int64N(20), 10*random.Int64N(5))
	if d.Exclusive = random.IntN(20) == 0; pairs && random.IntN(6) == 0 {
		d.Count = 2
	}
	r := ask(name, d)
	if hosts {
		r.Host = allocator.Host{MilliCPU: 1000 * random.Int64N(6), MemoryBytes: random.Int64N(8) << 30}
	}
	return r
}

func lowestScoring(report allocator.Report) Key {
	var best allocator.NodeResult
	for result := range report.Nodes() {
		if result.Fits && (!best.Fits || result.Score < best.Score) {
			best = result
		}
	}
	return best.Node
}
