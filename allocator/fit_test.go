package allocator_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
)

func TestSearchFindsWhatGreedyMisses(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	a, err := e.Allocate(ask("job", gpus(1, 300, 0), gpus(1, 300, 0), gpus(1, 400, 0), gpus(1, 1000, 0)))
	require.NoError(t, err)
	assert.Equal(t, []string{"a-0", "a-0", "a-0", "a-1"}, cardsOf(a))
}

func TestSearchPutsInitAndAppOnOneCardToMeetAQuota(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(600))}))
	r := ask("job", gpus(1, 500, 0), gpus(1, 600, 0))
	r.Containers[0].Role, r.Containers[1].Demands[0].IDs = allocator.Init, []string{"a-1"}
	a, err := e.Allocate(r)
	require.NoError(t, err)
	assert.Equal(t, []string{"a-1", "a-1"}, cardsOf(a))
}

func TestSearchSettlesLikeCardsQuickly(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", slices.Repeat([]int64{1000}, 16)...)), nil)
	report := refusal(t, e, ask("job", slices.Repeat([]Demand{gpus(1, 600, 0)}, 17)...))
	assert.Equal(t, "16/16 CardInsufficientMemory", report.Reason(key("a")))
}

// pigeonhole has one container too many for its cards, and no two of either alike, so no search can settle it.
func pigeonhole() (allocator.Node, []Demand) {
	var sizes []int64
	demands := []Demand{gpus(1, 599, 0)}
	for i := range int64(16) {
		sizes, demands = append(sizes, 1000+i), append(demands, gpus(1, 600+i, 0))
	}
	return gpuNode("a", sizes...), demands
}

func TestSearchThatRunsOutSaysSo(t *testing.T) {
	n, demands := pigeonhole()
	e := newEngine(t, nodes(n), nil)
	_, err := e.Allocate(ask("job", demands...))
	require.ErrorIs(t, err, allocator.ErrSearchLimit)
	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	assert.Equal(t, "SearchLimitReached", unfit.Report.Reason(key("a")))

	_, err = e.Allocate(ask("job", append(demands[1:], gpus(1, 2000, 0))...))
	require.ErrorAs(t, err, &unfit)
	require.NotErrorIs(t, err, allocator.ErrSearchLimit, "a demand that fits no card needs no search")
}
