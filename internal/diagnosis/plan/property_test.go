package plan

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

// randomCluster fills its nodes by chance, and not by any policy. The pods that wait are called w0, w1 and so on.
func randomCluster(seed uint64, nodes, podsPerNode, waiting int) cluster {
	random := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	c := cluster{budgets: map[string]int{"guarded": random.IntN(2)}}
	if oneIn(3) {
		c.policy = allocator.Policy{Node: "spread", Card: "binpack"}
	}
	newPod := func(name string, thousands int) pod {
		p := pod{name: name, memory: thousands * 1000, cpu: random.IntN(5), priority: random.IntN(4) / 3, tolerant: oneIn(10), aloof: oneIn(12),
			app: []string{"a", "b", "c", "d", "e", "f", "guarded"}[random.IntN(7)]}
		if oneIn(10) {
			p.memory, p.cpu = 0, 4+random.IntN(10)
		}
		if oneIn(20) {
			p.only = fmt.Sprint("n", random.IntN(nodes))
		}
		return p
	}
	used := 0
	for i := range nodes {
		n := node{name: fmt.Sprint("n", i), cards: 1 + random.IntN(2), tainted: oneIn(12), cordoned: oneIn(20)}
		c.nodes = append(c.nodes, n)
		var memory [2]int
		for j, cpu := 0, 0; j < podsPerNode; j++ {
			p := newPod(fmt.Sprintf("p%d-%d", i, j), 1+random.IntN(4))
			p.node, p.first = n.name, random.IntN(n.cards)
			if oneIn(12) {
				p.owner = []string{"none", "DaemonSet"}[random.IntN(2)]
			} else if oneIn(7) {
				p.gang, p.priority = fmt.Sprint("g", i/3), 0
			}
			if !oneIn(4) && memory[p.first]+p.memory <= cardMiB && cpu+p.cpu <= nodeCPU {
				c.pods, memory[p.first], cpu, used = append(c.pods, p), memory[p.first]+p.memory, cpu+p.cpu, used+p.memory
			}
		}
	}
	for i, gang := 0, oneIn(4); i < waiting; i++ {
		p := newPod(fmt.Sprint("w", i), 10-random.IntN(5)*random.IntN(2))
		if oneIn(6) {
			p.count, p.memory = 2, p.memory/2
		}
		if gang && i < 2 {
			p.gang, p.priority = "waiting", 0
		}
		c.pods = append(c.pods, p)
	}
	if oneIn(5) {
		c.quotaMiB = used + 1000*random.IntN(20)
	}
	return c
}

// follow carries a plan out, and checks each step.
func follow(t *testing.T, start *follower, r Result) *follower {
	t.Helper()
	f := start.fork().setCordon(shortNames(r.Cordon))
	for moves := r.Moves; len(moves) > 0; {
		gang := f.together(moves[0].Pod.Name)
		next := f.move(gang[0])
		require.NotNil(t, next, "%v cannot move", gang)
		require.GreaterOrEqual(t, len(moves), len(gang))
		for i, name := range gang {
			require.Equal(t, Move{keyOf(name), keyOf(f.pod(name).node), keyOf(next.pod(name).node), moves[0].Step, "u"}, moves[i])
		}
		f, moves = next, moves[len(gang):]
	}
	return f
}

func checkStarts(t *testing.T, start, end *follower, r Result) {
	t.Helper()
	var starts []Start
	for _, name := range start.pending {
		if n := end.pod(name).node; n != "" {
			starts = append(starts, Start{keyOf(name), keyOf(n)})
		}
	}
	require.ElementsMatch(t, starts, r.Starts)
}

func moveCount(r Result) int {
	if !r.Met && len(r.Cordon) == 0 {
		return math.MaxInt
	}
	return len(r.Moves)
}

var clusters = flag.Uint64("clusters", 100, "how many random clusters each property is checked on")

// forRandomClusters checks small ones, which brute force can search, and larger ones. Some plans must have several moves or nodes.
func forRandomClusters(t *testing.T, check func(t *testing.T, c cluster, small bool) (size int)) {
	t.Helper()
	telling := uint64(0)
	for seed := range *clusters {
		size := [][2]int{{2, 4}, {3, 2}, {3, 3}, {4, 2}, {6, 3}}[seed%5]
		c := randomCluster(seed, size[0], size[1], 1+int(seed%3))
		require.True(t, t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if check(t, c, size[0] < 5) > 1 {
				telling++
			}
		}), "%+v\n%s", c.policy, c)
	}
	assert.Greater(t, telling, *clusters/25)
}

func TestDrainComesTrueAndMovesTheMost(t *testing.T) {
	forRandomClusters(t, func(t *testing.T, c cluster, small bool) int {
		t.Helper()
		s, nodes := c.load(t), []string{"n0", "n1"}[:min(len(c.nodes)/2, 2)]
		r, err := Drain(t.Context(), s, nodes, options)
		require.NoError(t, err)
		start := newFollower(c, s.Engine)
		end := follow(t, start, r)
		checkStarts(t, start, end, r)
		left := end.holdersOnCordon()
		require.Equal(t, len(left) == 0, r.Met)
		for _, name := range left {
			require.True(t, slices.ContainsFunc(r.Stuck, func(s Stuck) bool { return s.Pod.Name == name && s.Why != "" }), "%s is not named", name)
		}
		if small {
			most := 0
			start.setCordon(nodes).everyOrder(c, true, 0, func(_ *follower, moves int) { most = max(most, moves) })
			require.Len(t, r.Moves, most)
			require.False(t, r.Incomplete)
		}
		return len(r.Moves)
	})
}

func TestFreeComesTrueWithTheFewestMoves(t *testing.T) {
	forRandomClusters(t, func(t *testing.T, c cluster, small bool) int {
		t.Helper()
		s, n := c.load(t), len(c.nodes)/2
		r, err := Free(t.Context(), s, n, options)
		require.NoError(t, err)
		start := newFollower(c, s.Engine)
		if len(r.Cordon) > 0 {
			end := follow(t, start, r)
			checkStarts(t, start, end, r)
			require.Len(t, r.Cordon, n)
			require.Equal(t, len(end.holdersOnCordon()) == 0, r.Met)
		} else {
			require.False(t, r.Met)
			require.Empty(t, r.Commands)
		}
		if small {
			fewest := math.MaxInt
			for _, cordon := range c.cordons(n, n) {
				start.fork().setCordon(cordon).everyOrder(c, true, 0, func(f *follower, moves int) {
					if len(f.onCordon(c, true)) == 0 {
						fewest = min(fewest, moves)
					}
				})
			}
			require.Equal(t, fewest, moveCount(r))
			require.Equal(t, len(r.Cordon) > 0 && !r.Met, r.Incomplete)
		}
		return len(r.Moves)
	})
}

func TestRoomComesTrueWithTheFewestMoves(t *testing.T) {
	forRandomClusters(t, func(t *testing.T, c cluster, small bool) int {
		t.Helper()
		guest := &c.pods[len(c.pods)-1]
		guest.memory = max(guest.memory, 1000)
		s := c.load(t)
		r, err := Room(t.Context(), s, guest.name, options)
		require.NoError(t, err)
		start := newFollower(c, s.Engine)
		if r.Met {
			end := follow(t, start, r).setCordon(nil)
			checkStarts(t, start, end, r)
			require.NotEmpty(t, end.pod(guest.name).node)
			require.Equal(t, slices.DeleteFunc(slices.Clone(r.Cordon), func(n allocator.Key) bool { return s.Node(n).Rules.Unschedulable }), r.Uncordon)
		} else {
			require.Empty(t, r.Commands)
		}
		if small {
			fewest, ahead := math.MaxInt, slices.DeleteFunc(slices.Clone(start.pending), func(name string) bool { return start.pod(name).priority < guest.priority })
			for _, cordon := range c.cordons(0, len(ahead)) {
				start.fork().setCordon(cordon).everyOrder(c, false, 0, func(f *follower, moves int) {
					if moves < fewest && (moves > 0 || len(cordon) == 0) && f.fork().setCordon(nil).pod(guest.name).node != "" {
						fewest = moves
					}
				})
			}
			require.Equal(t, fewest, moveCount(r))
			require.False(t, r.Incomplete)
		}
		return len(r.Moves)
	})
}

func TestAddIsTheFewestNodesThatRunTheMost(t *testing.T) {
	forRandomClusters(t, func(t *testing.T, c cluster, _ bool) int {
		t.Helper()
		c.pods = slices.DeleteFunc(c.pods, func(p pod) bool { return p.owner == "DaemonSet" || p.node == "" && p.memory == 0 })
		r, err := Add(t.Context(), c.load(t), "n0", options)
		require.NoError(t, err)
		fewest, fewestLeft := 0, math.MaxInt
		for n, like := 0, c.nodes[0]; n <= 3; n++ {
			start := newFollower(c, c.load(t).Engine)
			end := start.fork().setCordon(nil)
			if len(end.pending) < fewestLeft {
				fewest, fewestLeft = n, len(end.pending)
			}
			if n == r.Add {
				checkStarts(t, start, end, r)
			}
			c.nodes = append(c.nodes, node{name: fmt.Sprint("n0-new-", n+1), cards: like.cards, tainted: like.tainted})
		}
		require.Equal(t, fewest, r.Add)
		require.Len(t, r.Stuck, fewestLeft)
		require.Equal(t, fewestLeft == 0, r.Met)
		return r.Add
	})
}
