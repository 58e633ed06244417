package allocator_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

func TestCardsAreThoseOfNodes(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("b", 1000), gpuNode("a", 1000, 2000), gpuNode("c")), nil)
	_, err := e.Allocate(ask("job", gpus(1, 1500, 10)))
	require.NoError(t, err)
	want, all := slices.Collect(e.Nodes()), e.Cards()
	e.RemoveNode(key("a"))
	for node, cards := range all {
		assert.Equal(t, want[0].Key, node)
		assert.Equal(t, want[0].Cards, append([]allocator.Card{}, cards...))
		want = want[1:]
	}
	assert.Empty(t, want)
}
