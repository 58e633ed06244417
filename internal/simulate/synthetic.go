package simulate

import (
	"fmt"
	"math/rand/v2"
)

// Synthetic makes up a cluster of 200 nodes, and pods that ask for 130% of its cards. Most want part
// of a card, some want several, one in eight names a model, and a few want CPU alone.
func Synthetic(seed uint64) (t Trace) {
	random := rand.New(rand.NewPCG(seed, 1))
	builds := []Node{
		{Model: "A100", MilliCPU: 96_000, MemoryMiB: 768 << 10, Cards: 8},
		{Model: "A100", MilliCPU: 96_000, MemoryMiB: 768 << 10, Cards: 8},
		{Model: "V100", MilliCPU: 48_000, MemoryMiB: 384 << 10, Cards: 4},
		{Model: "T4", MilliCPU: 64_000, MemoryMiB: 256 << 10, Cards: 2},
	}
	for i := range 200 {
		n := pick(random, builds...)
		n.Name = fmt.Sprintf("node-%03d", i)
		t.Nodes = append(t.Nodes, n)
	}
	for asked, most := int64(0), t.capacity()*13/10; ; {
		p := syntheticPod(random)
		asked += p.demand()
		if asked > most {
			return t
		}
		p.Name, p.Created = fmt.Sprintf("pod-%04d", len(t.Pods)), int64(len(t.Pods))
		p.Deleted = p.Created + int64(random.ExpFloat64()*3000)
		t.Pods = append(t.Pods, p)
	}
}

func syntheticPod(random *rand.Rand) (p Pod) {
	switch roll := random.IntN(100); {
	case roll < 10:
	case roll < 65:
		p.Cards, p.Milli = 1, pick[int64](random, 100, 200, 250, 300, 450, 500, 500, 650, 700, 800)
	default:
		p.Cards, p.Milli = pick(random, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 4, 8), wholeCard
	}
	p.MilliCPU = min(max(p.demand(), wholeCard/2)*pick[int64](random, 4, 8, 8, 12, 16), 90_000)
	p.MemoryMiB = p.MilliCPU * 4
	if p.Cards == 1 && random.IntN(8) == 0 {
		p.Models = []string{pick(random, "V100", "T4")}
	}
	return p
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }
