package main

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

func Example() {
	main()
	// Output:
	// batch-0 runs on large
	// web-0 runs on large
	// web-1 runs on small
	// web-2 waits: 1/1 CardHasSameGroup; 1/1 CardHasSameGroup
	// train-0 waits: 1/1 CardInsufficientMemory; 1/1 CardInsufficientMemory
	// evict batch-0
	// train-0 runs on large
}

func cluster(t require.TestingT, nodes int) *host {
	var all []allocator.Node
	for i := range nodes {
		all = append(all, node(fmt.Sprint("n", i), 8, 80<<10))
	}
	h, err := newHost(all)
	require.NoError(t, err)
	return h
}

func TestManyLoopsKeepToTheRuleAndFillEveryCard(t *testing.T) {
	h := cluster(t, 3)
	var loops sync.WaitGroup
	for loop := range 4 {
		loops.Add(1)
		go func() {
			defer loops.Done()
			for i := range 15 {
				p := pod(fmt.Sprintf("group%d-%d.%d", loop%2, loop, i), 30<<10, 0)
				_, verdicts, err := h.schedule(p)
				assert.NoError(t, err)
				assert.Empty(t, h.preempt(p, verdicts), "nothing has a lower priority")
			}
		}()
	}
	loops.Wait()
	for n := range h.engine.Nodes() {
		for _, card := range n.Cards {
			var groups []string
			for holder := range card.Grants() {
				groups = append(groups, group(holder).Name)
			}
			assert.ElementsMatch(t, []string{"group0", "group1"}, groups)
		}
	}
}

func TestNobodyIsEvictedIfRoomHasComeFree(t *testing.T) {
	h, err := newHost([]allocator.Node{node("a", 1, 1000), node("b", 1, 1000)})
	require.NoError(t, err)
	for _, name := range []string{"first", "second"} {
		_, _, err = h.schedule(pod(name, 1000, 0))
		require.NoError(t, err)
	}
	urgent := pod("urgent", 1000, 1)
	_, verdicts, err := h.schedule(urgent)
	require.NoError(t, err)
	require.Len(t, h.preempt(urgent, verdicts), 1)

	h.engine.Release(allocator.Key{Name: "first"}, "")
	assert.Empty(t, h.preempt(urgent, verdicts))
}

func BenchmarkHost(b *testing.B) {
	h, p := cluster(b, 5000), pod("web-0", 8<<10, 0)
	b.Run("schedule", func(b *testing.B) {
		for b.Loop() {
			_, _, err := h.schedule(p)
			require.NoError(b, err)
			h.engine.Release(p.Key, p.UID)
		}
	})
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			for _, node := range h.nodes {
				h.engine.CloneNodes(node)
			}
		}
	})
}
