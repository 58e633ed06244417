package defrag_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/defrag"
	"github.com/accelfit/accelfit/vendors"
)

func nodeKey(i int) allocator.Key {
	return allocator.Key{Namespace: "default", Name: fmt.Sprint("n", i)}
}

// filled has a node with one card of 16 GiB for each list, two to a rack, and on it a workload of each size, called "w0-0" and so on.
func filled(t *testing.T, sizes ...[]int64) *allocator.Engine {
	t.Helper()
	e, err := allocator.New(vendors.All())
	require.NoError(t, err)
	for i, held := range sizes {
		card := allocator.Device{ID: fmt.Sprint("card", i), Kind: "NVIDIA", Capacity: allocator.Resources{Slots: 16, MemoryMiB: 16384, Cores: 100}}
		require.NoError(t, e.SetNode(allocator.Node{Key: nodeKey(i), Devices: []allocator.Device{card}, Labels: map[string]string{"rack": fmt.Sprint(i / 2)}}))
		for j, gib := range held {
			_, err := e.Allocate(ask(fmt.Sprint("w", i, "-", j), gib), allocator.OnlyNodes(nodeKey(i)))
			require.NoError(t, err)
		}
	}
	return e
}

func TestDrainFindsAnOrderWhereTheLargestFirstFails(t *testing.T) {
	e := filled(t, []int64{5, 4, 3, 2}, []int64{10}, []int64{8})
	before := slices.Collect(e.Allocations())
	plan, err := defrag.Drain(e, []allocator.Key{{Name: "n0"}, nodeKey(0)})
	require.NoError(t, err)
	assert.True(t, plan.Met)
	assert.Equal(t, []allocator.Key{nodeKey(0)}, plan.Cordon)
	assert.Equal(t, before, slices.Collect(e.Allocations()))
}

func TestStuckSaysWhy(t *testing.T) {
	e := filled(t, []int64{12, 1}, []int64{8})
	unknown, _ := e.Allocation(allocator.Key{Name: "w0-1"}, "")
	unknown.Request = nil
	require.NoError(t, e.Restore(unknown))
	plan, err := defrag.Drain(e, []allocator.Key{nodeKey(0)})
	require.NoError(t, err)
	require.Len(t, plan.Stuck, 2)
	require.EqualError(t, plan.Stuck[0].Err, "request default/w0-0: no available node, 1 nodes do not meet: CardInsufficientMemory on 1")
	require.ErrorIs(t, plan.Stuck[1].Err, defrag.ErrNoRequest)

	plan, err = defrag.Room(e, ask("big", 16), defrag.Protect(func(allocator.Allocation) bool { return true }))
	require.NoError(t, err)
	require.Len(t, plan.Stuck, 1)
	assert.ErrorIs(t, plan.Stuck[0].Err, defrag.ErrProtected)
}

func TestAGangWithAMemberTwiceIsStuck(t *testing.T) {
	e := filled(t, nil, nil)
	for _, uid := range []string{"old", "new"} {
		r := ask("w", 1)
		r.UID, r.Gang = uid, "g"
		_, err := e.Allocate(r, allocator.OnlyNodes(nodeKey(0)))
		require.NoError(t, err)
	}
	plan, err := defrag.Drain(e, []allocator.Key{nodeKey(0)})
	require.NoError(t, err)
	require.Len(t, plan.Stuck, 1)
	assert.ErrorContains(t, plan.Stuck[0].Err, "default/w is in its gang under two UIDs")
}

func TestMovesKeepToTheCallersRules(t *testing.T) {
	e := filled(t, nil, []int64{7}, nil, nil)
	_, err := e.AllocateGang(allocator.Gang{Name: "g", Members: []allocator.Request{ask("a", 8), ask("b", 8)}}, allocator.OnlyNodes(nodeKey(0)))
	require.NoError(t, err)
	homes := func(opt defrag.Option) []allocator.Key {
		plan, err := defrag.Drain(e, []allocator.Key{nodeKey(0)}, opt)
		require.NoError(t, err)
		require.Len(t, plan.Moves, 1)
		return []allocator.Key{plan.Moves[0].To[0].Node, plan.Moves[0].To[1].Node}
	}
	assert.Equal(t, []allocator.Key{nodeKey(1), nodeKey(2)}, homes(defrag.Option{}))
	assert.Equal(t, []allocator.Key{nodeKey(2), nodeKey(2)}, homes(defrag.GangLevels(func(allocator.Key) []allocator.Level {
		return []allocator.Level{{Label: "rack", Required: true}}
	})))
	assert.Equal(t, []allocator.Key{nodeKey(3), nodeKey(3)}, homes(defrag.NodesFor(func(allocator.Request) []allocator.Key {
		return []allocator.Key{nodeKey(0), nodeKey(3)}
	})))
}

func TestAGangsRoomCommitsInTheOrderGiven(t *testing.T) {
	e := filled(t, []int64{1})
	stays, _ := e.Allocation(allocator.Key{Name: "w0-0"}, "")
	gang := allocator.Gang{Name: "g", Members: []allocator.Request{*stays.Request}}
	stays.Request = nil
	require.NoError(t, e.Restore(stays))
	for i, cores := range []int64{50, 50, 0} { // the last needs some cores to be free
		r := ask(fmt.Sprint("m", i), 1)
		r.Containers[0].Demands[0].Cores = cores
		gang.Members = append(gang.Members, r)
	}
	plan, err := defrag.RoomForGang(e, gang)
	require.NoError(t, err)
	require.Len(t, plan.Placed, 4)
	for _, a := range plan.Placed {
		assert.NoError(t, e.Commit(a))
	}
}

func TestALargeClusterGetsPastWorkloadsWithNowhereToGo(t *testing.T) {
	sizes := slices.Repeat([][]int64{{12}}, 1000)
	sizes[700], sizes[800] = []int64{3, 3, 3}, []int64{4, 4, 4}
	e := filled(t, sizes...)
	free, err := defrag.Free(e, 2)
	require.NoError(t, err)
	assert.Equal(t, []allocator.Key{nodeKey(700), nodeKey(800)}, free.Cordon)
	assert.True(t, free.Incomplete, "the cheaper pairs were not all tried")

	room, err := defrag.Room(e, ask("big", 16))
	require.NoError(t, err)
	assert.Len(t, room.Moves, 3)
}

func TestBadInputIsRefused(t *testing.T) {
	e := filled(t, []int64{4}, nil)
	failure := func(_ defrag.Plan, err error) error { return err }
	for want, err := range map[string]error{
		`nodes[0] is "n9"`:         failure(defrag.Drain(e, []allocator.Key{nodeKey(9)})),
		"the number of nodes is 0": failure(defrag.Free(e, 0)),
		"the engine is nil":        failure(defrag.Free(nil, 1)),
		"memoryMiB":                failure(defrag.Room(e, ask("bad", -1))),
		"members":                  failure(defrag.RoomForGang(e, allocator.Gang{Name: "none"})),
	} {
		require.ErrorIs(t, err, allocator.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, failure(defrag.Free(e, 1, defrag.WithContext(ended))), context.Canceled)
}
