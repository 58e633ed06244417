package hami_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/generic"
)

// tiles gives a slot for each GiB, and adds a reserve to what is asked.
type tiles struct{ reserve int64 }

func (tiles) Types() []allocator.Type { return []allocator.Type{{Kind: "Tile", Mode: "tiled"}} }
func (tiles) Validate(demand) error   { return nil }

func (b tiles) Charge(class allocator.Class, d demand) (allocator.Charge, reason.Code) {
	count := (d.MemoryMiB+1023)/1024 + b.reserve
	return allocator.Charge{Resources: allocator.Resources{Slots: count, MemoryMiB: count * 1024}, Profile: fmt.Sprint(count, " ", class.Mode)}, reason.None
}

func TestAnOwnCardsGrantIsReadBackWholeOrNotWritten(t *testing.T) {
	node := nodeWith(text{"hami.io/node-Tile-register": `[{"id":"T-0","count":16,"devmem":16384,"health":true}]`})
	pod := podWith(text{"x.io/tile": "1", "x.io/memory": "3000"}, nil)
	place := func(backend tiles) (*hami.Codec, allocator.Allocation) {
		c, err := codec.With(hami.Card{Kind: "Tile", Count: "x.io/tile", Memory: "x.io/memory", Backend: backend})
		require.NoError(t, err)
		cluster, err := hami.NewCluster(c)
		require.NoError(t, err)
		require.NoError(t, cluster.SetNode(node))
		request, err := c.Request(pod)
		require.NoError(t, err)
		placed, err := cluster.Engine().Plan(request)
		require.NoError(t, err)
		return c, placed
	}

	c, placed := place(tiles{})
	read, err := c.Node(node)
	require.NoError(t, err)
	pod.Annotations, err = c.Annotations(placed, node, now)
	require.NoError(t, err)
	held, err := c.Allocation(pod, read)
	require.NoError(t, err)
	assert.Equal(t, placed.Grants, held.Grants)

	placed.Grants[0].Placement = topology.Placement{Size: 3}
	_, err = c.Annotations(placed, node, now)
	requireInvalid(t, err, "a grant on card T-0 is placed on slices")

	c, placed = place(tiles{reserve: 1})
	_, err = c.Annotations(placed, node, now)
	requireInvalid(t, err, `a grant on card T-0 is 4 slots with profile "4 tiled", want 5 with "5 tiled"`)
}

func TestNoCardsBackendIsDroppedForAnothers(t *testing.T) {
	both := generic.New(generic.Whole, "A", "B")
	a := hami.Card{Kind: "A", Count: "x.io/a", Backend: both}
	c, err := codec.With(a, hami.Card{Kind: "B", Count: "x.io/b", Backend: both})
	require.NoError(t, err)
	_, err = hami.NewCluster(c)
	require.NoError(t, err)

	c, err = codec.With(a, hami.Card{Kind: "B", Count: "x.io/b", Backend: generic.New(generic.BySlot, "B")})
	require.NoError(t, err)
	_, err = hami.NewCluster(c)
	require.ErrorContains(t, err, `serves kind "B" in mode "", which is served already`)
}
