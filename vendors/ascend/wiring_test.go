package ascend_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/vendors/ascend"
)

// onRings states rings of four, as the device plugin does on every server.
func onRings(card allocator.Device, count int) []allocator.Device {
	cards := vendortest.Cards(card, count)
	for i := range cards {
		cards[i].Spec = ascend.Spec{Ring: i / 4, RingSize: 4}
	}
	return cards
}

// occupy holds each chip marked # whole, and a slice of each marked +.
func occupy(t *testing.T, cards []allocator.Device, picture string) *vendortest.Node {
	t.Helper()
	node := vendortest.New(t, cards...)
	for i, mark := range picture {
		if memory := map[rune]int64{'#': cards[i].Capacity.MemoryMiB, '+': 2000}[mark]; memory > 0 {
			node.Hold(allocator.Grant{DeviceID: cards[i].ID, Resources: allocator.Resources{Slots: 1, MemoryMiB: memory}})
		}
	}
	return node
}

func TestWiring(t *testing.T) {
	for _, tt := range []struct {
		name, model string
		// picture has a mark for each chip, and x where the demand must land.
		picture string
		count   int
		refusal string
	}{
		{"one chip prefers a ring with one free", "910A", "#...###x", 1, ""},
		{"then three", "910A", "##..#x..", 1, ""},
		{"then two", "910A", "....##x.", 1, ""},
		{"two prefer a ring with two free", "910A", "....##xx", 2, ""},
		{"then four", "910A", "#...xx..", 2, ""},
		{"up to four never span rings", "910A", "#...#...", 4, "2/8 CardInsufficientMemory, 6/8 CardNotFoundCustomFilterRule"},
		{"nor do two", "910A", "###.###.", 2, "2/8 CardNotFoundCustomFilterRule, 6/8 CardInsufficientMemory"},
		{"eight take the node", "910A", "xxxxxxxx", 8, ""},
		{"an 800T has no rule", "910B3", "###x###x", 2, ""},
		{"a 310P has none either", "310P", "###x###x", 2, ""},
		{"a Box16 keeps eight on one ring", "910B3", "#.......xxxxxxxx", 8, ""},
		{"and fills the fuller ring", "910B3", "........####xx..", 2, ""},
		{"it refuses eight across rings", "910B3", "#.......#.......", 8, "14/16 CardNotFoundCustomFilterRule, 2/16 CardInsufficientMemory"},
		{"ten split evenly", "910B3", "xxxxx...###xxxxx", 10, ""},
		{"or not at all", "910B3", "........####....", 10, "12/16 CardNotFoundCustomFilterRule, 4/16 CardInsufficientMemory"},
		{"one die joins a broken module", "910C", "..#x..", 1, ""},
		{"one die opens a module if it must", "910C", "##x.", 1, ""},
		{"two dies are one module", "910C", "#..#xx", 2, ""},
		{"halves of two modules will not do", "910C", "#..#", 2, "2/4 CardInsufficientMemory, 2/4 CardNotFoundCustomFilterRule"},
		{"whole modules that are too few", "910C", "#..#..", 4, "2/6 CardInsufficientMemory, 4/6 AllocatedCardsInsufficientRequest"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			card := chip(tt.model)
			for _, cards := range [][]allocator.Device{vendortest.Cards(card, len(tt.picture)), onRings(card, len(tt.picture))} {
				node := occupy(t, cards, tt.picture)
				require.Equal(t, tt.refusal, node.Refusal(demand{Count: tt.count}))
				if tt.refusal == "" {
					assert.ElementsMatch(t, marked(cards, tt.picture), vendortest.IDs(node.Take(demand{Count: tt.count})))
				}
			}
		})
	}
}

func marked(cards []allocator.Device, picture string) (ids []string) {
	for i, mark := range picture {
		if mark == 'x' {
			ids = append(ids, cards[i].ID)
		}
	}
	return ids
}

func TestStatedRingsAreAPreferenceOnASmallNode(t *testing.T) {
	cards := onRings(chip("910B3"), 8)
	for _, picture := range []string{"#...xxx.", "##x.xxxx"} {
		a := occupy(t, cards, picture).Take(demand{Count: strings.Count(picture, "x")})
		assert.ElementsMatch(t, marked(cards, picture), vendortest.IDs(a), picture)
	}
}

func TestASliceFollowsTheCardPolicyAcrossRings(t *testing.T) {
	node := occupy(t, onRings(chip("910A"), 8), "+...###.")
	node.Policy.Card = allocator.BinpackCards
	assert.Equal(t, []string{"0"}, vendortest.IDs(node.Take(demand{MemoryMiB: 2000})))
}

func TestRingBonusFavoursItsNodeUnderEitherPolicy(t *testing.T) {
	for _, tt := range []struct {
		cards   []allocator.Device
		picture string
		want    float64
	}{
		{onRings(chip("910B3"), 8), "....####", 10},
		{onRings(chip("910B3"), 8), "#...###.", 7.5},
		{onRings(chip("910B3"), 8), "##..##..", 5},
		{vendortest.Cards(chip("910B3"), 8), "....####", 0},
		{onRings(chip("310P"), 8), "....####", 0},
	} {
		for policy, sign := range map[allocator.NodePolicy]float64{allocator.BinpackNodes: 1, allocator.SpreadNodes: -1} {
			node := occupy(t, tt.cards, tt.picture)
			node.Policy.Node = policy
			report, err := node.Explain(node.Request(demand{Count: 4}))
			require.NoError(t, err)
			use, _ := node.Node(vendortest.Key)
			assert.InDelta(t, sign*tt.want, (report.Node(vendortest.Key).Score - use.Score).Points(), 1e-9, "%s under %s", tt.picture, policy)
		}
	}
}
