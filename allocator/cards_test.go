package allocator_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

func TestCardsAreThoseOfNodes(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("b", 1000), gpuNode("a", 1000, 2000), gpuNode("c")), nil)
	_, err := e.Allocate(ask("job", gpus(1, 1500, 10)))
	require.NoError(t, err)
	want, cards := slices.Collect(e.Nodes()), e.Cards()
	e.Release(key("job"), "")
	e.RemoveNode(key("a"))
	all := maps.Collect(cards)
	for node := range cards {
		assert.Equal(t, want[0].Key, node)
		assert.Equal(t, want[0].Cards, slices.AppendSeq([]allocator.Card{}, all[node]))
		want = want[1:]
	}
	assert.Empty(t, want)
}

func TestCharge(t *testing.T) {
	described := nodeOf("a", "NVIDIA", 2, 1)
	e := newEngine(t, nodes(described), nil)
	held, _ := e.Node(key("a"))
	for _, class := range []allocator.Class{described.Devices[0].Class(), held.Devices[0].Class()} {
		charge, code, err := e.Charge(class, gpus(1, 5000, 0))
		require.NoError(t, err)
		assert.Equal(t, reason.None, code)
		assert.Equal(t, "1g.10gb", charge.Profile)

		_, code, err = e.Charge(class, Demand{Kind: "GCU", Count: 1})
		require.NoError(t, err)
		assert.Equal(t, reason.CardTypeMismatch, code)

		_, _, err = e.Charge(class, gpus(1, -1, 0))
		requireInvalid(t, err, "demand: memoryMiB is -1")
	}
	for want, class := range map[string]allocator.Class{`class: kind is "TPU"`: {Kind: "TPU"}, "class: spec": {Kind: "NVIDIA", Mode: "mig"}} {
		_, _, err := e.Charge(class, gpus(1, 5000, 0))
		requireInvalid(t, err, want)
	}
}
