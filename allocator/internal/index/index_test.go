package index

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

// scale makes one step one MiB, so that only the levels of cores are coarse.
const scale = Scale(steps - 1)

type free struct {
	memory, cores int64
	idle          bool
}

func drawFree(t *rapid.T) free {
	return free{rapid.Int64Range(0, int64(scale)).Draw(t, "memory"), rapid.Int64Range(0, 130).Draw(t, "cores"), rapid.Bool().Draw(t, "idle")}
}

func roomOf(cards []free, cpu int64) Room {
	var packed []Card
	for _, c := range cards {
		packed = append(packed, scale.Card(c.memory, c.cores, c.idle))
	}
	return NewRoom(packed, cpu, 0)
}

func TestRoomNeverHidesAFitAndPrunesWhatItCanTell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cards := rapid.SliceOfN(rapid.Custom(drawFree), 0, 20).Draw(t, "cards")
		room := roomOf(cards, 0)
		for range 50 {
			want, count := drawFree(t), rapid.IntRange(1, 9).Draw(t, "count")
			fitting, near := 0, 0
			for _, c := range cards {
				if c.memory >= want.memory && c.cores >= want.cores && (c.idle || !want.idle) {
					fitting++
				}
				if c.memory >= want.memory && (want.idle && c.idle || !want.idle && coreLevel(c.cores) >= coreLevel(want.cores)) {
					near++
				}
			}
			var need Need
			need.Require(scale, count, want.memory, want.cores, want.idle)
			if fitting >= count {
				require.True(t, need.metBy(&room))
			}
			if near < count && (count == 1 || count == 2 || count == 4 || count == 8 && want.cores >= 40) {
				require.False(t, need.metBy(&room))
			}
		}
	})
}

func TestWalksVisitInOrderWhatMeetsTheNeed(t *testing.T) {
	type node struct {
		handle Handle
		score  int64
		room   Room
	}
	rapid.Check(t, func(t *rapid.T) {
		tree, nodes := &Tree{}, map[int32]node{}
		for range 150 {
			id := rapid.Int32Range(0, 60).Draw(t, "node")
			n, known := nodes[id]
			n.score, n.room = rapid.Int64Range(0, 9).Draw(t, "score"), roomOf([]free{drawFree(t)}, rapid.Int64Range(0, 3).Draw(t, "cpu"))
			switch {
			case !known:
				n.handle = tree.Insert(id, fmt.Sprintf("%02d", id), n.score, n.room)
			case n.score == 0:
				tree.Remove(n.handle)
				delete(nodes, id)
				continue
			default:
				tree.Update(n.handle, n.score, n.room)
			}
			nodes[id] = n
		}
		var need Need
		want := drawFree(t)
		need.Reset(rapid.Int64Range(0, 3).Draw(t, "cpu"), 0)
		need.Require(scale, 1, want.memory, want.cores, want.idle)
		met := slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(id int32) bool {
			room := nodes[id].room
			return !need.metBy(&room)
		})
		for sign, walk := range map[int64]func(*Need, Visit){-1: tree.Falling, 1: tree.Clone().Rising} {
			visited := []int32{}
			walk(&need, func(id int32, _ int64) bool { visited = append(visited, id); return true })
			slices.SortFunc(met, func(a, b int32) int {
				return cmp.Or(cmp.Compare(sign*nodes[a].score, sign*nodes[b].score), cmp.Compare(a, b))
			})
			require.Equal(t, met, visited)
		}
		require.Equal(t, tree.rooms[tree.root].beneath, exactBeneath(t, tree, tree.root), "a summary is wider than it need be")
	})
}

func exactBeneath(t *rapid.T, tree *Tree, h Handle) (room Room) {
	if h == 0 {
		return room
	}
	room = tree.rooms[h].own
	for _, child := range tree.entries[h].child {
		beneath := exactBeneath(t, tree, child)
		room.widen(&beneath)
	}
	require.Equal(t, room, tree.rooms[h].beneath)
	return room
}

func TestTheTreeStaysShallowWhenNodesComeInOrder(t *testing.T) {
	tree := &Tree{}
	for i := range int32(10_000) {
		tree.Insert(i, fmt.Sprintf("%05d", i), 0, Room{})
	}
	var depth func(Handle) int
	depth = func(h Handle) int {
		if h == 0 {
			return 0
		}
		return 1 + max(depth(tree.entries[h].child[left]), depth(tree.entries[h].child[right]))
	}
	require.Less(t, depth(tree.root), 45)
}
