package plan

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

// largeCluster has 1,000 nodes of 8 cards. Each card has one pod, of a size from smallest to largest, and 100 pods of a whole card wait.
func largeCluster(smallest, largest int) cluster {
	random := rand.New(rand.NewPCG(1, 0))
	c := cluster{budgets: map[string]int{"app0": 0, "app1": 1}}
	for i := range 1000 {
		c.nodes = append(c.nodes, node{name: fmt.Sprint("n", i), cards: 8, tainted: i%20 == 19})
		for card := range 8 {
			p := pod{name: fmt.Sprintf("p%d-%d", i, card), node: fmt.Sprint("n", i), first: card, cpu: 1, app: fmt.Sprint("app", random.IntN(100)),
				memory: smallest + 500*random.IntN((largest-smallest)/500+1)}
			c.pods = append(c.pods, p)
		}
	}
	for i := range 100 {
		c.pods = append(c.pods, pod{name: fmt.Sprintf("w%02d", i), memory: cardMiB, count: 1 + i%4})
	}
	for i := range 4 {
		c.pods = append(c.pods, pod{name: fmt.Sprint("job-", i), memory: cardMiB, count: 8, gang: "job", priority: 1})
	}
	return c
}

// BenchmarkPlan reports each plan's time as a multiple of the time that its dump takes to read, which it leaves out.
func BenchmarkPlan(b *testing.B) {
	fifty := "drain"
	for i := range 50 {
		fifty += fmt.Sprint(" n", i)
	}
	for _, fill := range []struct {
		name              string
		smallest, largest int
	}{{"loose", 1000, 5000}, {"mixed", 2000, 9500}, {"full", 6000, 9000}} {
		text := largeCluster(fill.smallest, fill.largest).String()
		for _, goal := range []string{"drain n0", fifty, "free 2", "free 50", "room w00", "room w03", "room w99", "room job", "add n0"} {
			b.Run(fmt.Sprintf("%s/%.11s", fill.name, goal), func(b *testing.B) {
				var reading, planning time.Duration
				var r Result
				for b.Loop() {
					start := time.Now()
					s := read(b, text, allocator.Policy{})
					loaded := time.Now()
					var err error
					r, err = ask(b.Context(), s, goal, options)
					require.NoError(b, err)
					reading, planning = reading+loaded.Sub(start), planning+time.Since(loaded)
				}
				b.Log(r.Headline)
				b.ReportMetric(float64(planning)/float64(reading), "readings")
			})
		}
	}
}
