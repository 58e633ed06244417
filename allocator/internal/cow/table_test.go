package cow

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

// hash uses two shards and few places near a table's end, so that runs are long and wrap round.
func hash(n int) uint64 { return uint64(n%2)<<63 | uint64(0xfffd+n%5) }

type entry struct{ key, value int }

// pair is a table, and the map that it must agree with.
type pair struct {
	table Table[entry]
	want  map[int]int
}

// set deletes the key for a value of 0.
func (p *pair) set(t *rapid.T, key, value int) {
	matches := func(e *entry) bool { return e.key == key }
	_, present := p.want[key]
	require.Equal(t, present, p.table.Find(hash(key), matches) != nil)
	p.table.Update(hash(key), matches, func(e *entry) bool {
		require.Equal(t, p.want[key], e.value)
		*e = entry{key, value}
		return value != 0
	})
	if p.want[key] = value; value == 0 {
		delete(p.want, key)
	}
}

func TestTablesAgreeWithMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pairs := []*pair{{want: map[int]int{}}}
		for key := range rapid.SampledFrom([]int{0, 60, 300}).Draw(t, "size") {
			pairs[0].set(t, key, 1)
		}
		for range 200 {
			p := rapid.SampledFrom(pairs).Draw(t, "copy")
			if key := rapid.IntRange(0, 150).Draw(t, "key"); key%20 != 1 || len(pairs) == 5 {
				p.set(t, key, rapid.IntRange(0, 2).Draw(t, "value"))
				continue
			}
			copied := &pair{want: maps.Clone(p.want)}
			p.table.ShareWith(&copied.table)
			pairs = append(pairs, copied)
		}
		for _, p := range pairs {
			got := map[int]int{}
			for e := range p.table.All() {
				got[e.key] += e.value
			}
			require.Equal(t, p.want, got)
		}
	})
}
