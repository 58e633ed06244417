package topology_test

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/internal/testkit/testseed"
	"github.com/accelfit/accelfit/topology"
)

func TestMain(m *testing.M) { testseed.Main(m) }

func matrix(t require.TestingT, cards int, score func(a, b int) int) topology.Links {
	scores := make([][]int, cards)
	for a := range scores {
		scores[a] = make([]int, cards)
		for b := range a {
			scores[a][b] = score(a, b)
			scores[b][a] = scores[a][b]
		}
	}
	links, err := topology.NewLinks(scores)
	require.NoError(t, err)
	return links
}

func upTo(cards int) (all []int) {
	for card := range cards {
		all = append(all, card)
	}
	return all
}

func subset(cards []int, mask uint) (chosen []int) {
	for i, card := range cards {
		if mask>>i&1 == 1 {
			chosen = append(chosen, card)
		}
	}
	return chosen
}

func sum(links topology.Links, from, to []int) (total int) {
	for _, a := range from {
		for _, b := range to {
			total += links.Score(a, b)
		}
	}
	return total
}

// bruteForce tries every subset, and of equals keeps the one with the earliest candidates.
func bruteForce(links topology.Links, candidates []int, count int) []int {
	var best uint
	var bestMerit int
	for mask := range uint(1) << len(candidates) {
		if bits.OnesCount(mask) != count {
			continue
		}
		cards := subset(candidates, mask)
		merit := sum(links, cards, cards)
		if count == 1 {
			merit = -sum(links, cards, candidates)
		}
		if best == 0 || merit > bestMerit || merit == bestMerit && bits.Reverse(mask) > bits.Reverse(best) {
			best, bestMerit = mask, merit
		}
	}
	return subset(candidates, best)
}

func TestBestEqualsBruteForceOnEachSample(t *testing.T) {
	for name := range samples {
		links, err := topology.ParseSMI(sample(t, name))
		require.NoError(t, err)
		for mask := range uint(1) << links.Len() {
			free := subset(upTo(links.Len()), mask)
			for count := range len(free) + 2 {
				require.Equal(t, bruteForce(links, free, count), links.Best(free, count), "%s: %d of %v", name, count, free)
			}
		}
	}
}

func TestBestEqualsBruteForceOnRandomMatrices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SampledFrom([]*rapid.Generator[int]{rapid.IntRange(0, 1), rapid.IntRange(0, 1800), rapid.IntRange(999_990, 1_000_000)}).Draw(t, "range")
		cards := rapid.SampledFrom([]int{2, 3, 5, 8, 9, 12, 15, 16}).Draw(t, "cards")
		links := matrix(t, cards, func(int, int) int { return scores.Draw(t, "score") })
		candidates, count := rapid.Permutation(upTo(cards)).Draw(t, "order"), rapid.IntRange(1, cards).Draw(t, "count")
		require.Equal(t, bruteForce(links, candidates, count), links.Best(candidates, count))
	})
}

func TestBestFindsAnIslandAmongManyCards(t *testing.T) {
	for _, cards := range []int{24, 64, 256} {
		links := matrix(t, cards, func(a, b int) int {
			if a/8 == b/8 {
				return 1800
			}
			return 10
		})
		free := slices.Delete(upTo(cards), 3, 4)
		best := links.Best(free, 8)
		require.Len(t, best, 8)
		assert.True(t, slices.IsSorted(best))
		assert.Equal(t, 8*7*1800, sum(links, best, best), "%d cards", cards)
	}
}

func TestBestWithoutLinksKeepsTheOrder(t *testing.T) {
	for _, cards := range []int{5, 40} {
		free := upTo(cards)
		slices.Reverse(free)
		for count := 1; count <= 3; count++ {
			assert.Equal(t, free[:count], topology.Links{}.Best(free, count))
		}
	}
}

func TestNewLinks(t *testing.T) {
	for want, scores := range map[string][][]int{
		"row 1 has 1 scores, want 2":          {{0, 1}, {1}},
		"scores 2, and 1 the other way":       {{0, 1}, {2, 0}},
		"scores -1, want 0 to 1000000":        {{0, -1}, {-1, 0}},
		"card 1 to card 0 scores 1000001":     {{0, 1_000_001}, {1_000_001, 0}},
		"links: 257 cards, want at most 256":  make([][]int, 257),
		"links: row 0 has 3 scores, want 2":   {{0, 1, 1}, {1, 0}},
		"links: row 0 has 0 scores, want 256": make([][]int, 256),
	} {
		_, err := topology.NewLinks(scores)
		require.ErrorContains(t, err, want)
	}

	scores := [][]int{{7, 50}, {50, 7}}
	links, err := topology.NewLinks(scores)
	require.NoError(t, err)
	scores[0][1] = 0
	assert.Equal(t, []int{50, 0, 0, 0}, []int{links.Score(0, 1), links.Score(0, 0), links.Score(0, 2), links.Score(-1, 0)})
}

func TestPlacement(t *testing.T) {
	for _, tt := range []struct {
		start, size uint8
		valid       bool
		mask        topology.Mask
	}{
		{0, 0, false, 0},
		{4, 4, true, 0xf0},
		{9, 3, true, 0xe00},
		{0, 64, true, 1<<64 - 1},
		{63, 1, true, 1 << 63},
		{63, 2, false, 1 << 63},
		{255, 2, false, 0},
	} {
		p := topology.Placement{Start: tt.start, Size: tt.size}
		assert.Equal(t, tt.valid, p.Valid(), "%+v", p)
		assert.Equal(t, tt.mask, p.Mask(), "%+v", p)
		assert.True(t, p.Fits(^tt.mask))
		assert.Equal(t, tt.mask == 0, p.Fits(tt.mask&-tt.mask))
	}
}
