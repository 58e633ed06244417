package cow

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

// hash uses two shards and few places near a table's end, so that runs are long and wrap round.
func hash(n int) uint64 { return uint64(n%2)<<63 | uint64(0xfffd+n%5) }

func TestSetsAgreeWithMaps(t *testing.T) {
	type pair struct {
		set   Set[int]
		want  map[int]*int
		epoch uint64
	}
	rapid.Check(t, func(t *rapid.T) {
		pairs := []*pair{{want: map[int]*int{}}}
		for range 200 {
			p, n := rapid.SampledFrom(pairs).Draw(t, "copy"), rapid.IntRange(0, 40).Draw(t, "item")
			found := p.set.Find(hash(n), func(item *int) bool { return *item == n })
			require.Equal(t, p.want[n], found)
			switch {
			case n == 40 && len(pairs) < 4:
				p.epoch++
				pairs = append(pairs, &pair{p.set, maps.Clone(p.want), p.epoch})
			case found == nil:
				p.want[n] = &n
				p.set.Add(p.epoch, hash(n), &n)
			default:
				delete(p.want, n)
				p.set.Delete(p.epoch, hash(n), found)
			}
		}
		for _, p := range pairs {
			require.ElementsMatch(t, slices.Collect(maps.Values(p.want)), slices.Collect(p.set.All()))
		}
	})
}
