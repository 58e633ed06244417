package allocator_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/ascend"
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// sometimes is true about once in n draws, and shrinks to false.
func sometimes(t *rapid.T, label string, n int) bool {
	return rapid.Uint64().Draw(t, label)*0x9e3779b97f4a7c15>>32%uint64(n) == 1
}

// world is the few kinds that one test run uses, so that its requests meet its cards.
type world struct {
	kinds []string
	nodes int
}

func drawWorld(t *rapid.T) world {
	all := []string{"NVIDIA", "NVIDIA", "NVIDIA", "Ascend910A", "Ascend910B2", "Ascend910C", "Ascend310P", "Enflame", "GCU"}
	if rapid.Bool().Draw(t, "other makers") {
		all = append(slices.Sorted(maps.Keys(otherCards)), "Metax-SGPU", "Metax-SGPU", "NVIDIA")
	}
	return world{rapid.SliceOfN(rapid.SampledFrom(all), 1, 4).Draw(t, "kinds"), oneOf(t, "nodes", 2, 6, 24)}
}

func (w world) namespace(t *rapid.T) string {
	return oneOf(t, "namespace", "default", "default", "alpha", "team")
}

func (w world) nodeKey(t *rapid.T) Key {
	return Key{Namespace: w.namespace(t), Name: fmt.Sprint("n", rapid.IntRange(0, w.nodes-1).Draw(t, "node"))}
}

func (w world) workload(t *rapid.T) workload {
	return workload{Key{Namespace: w.namespace(t), Name: fmt.Sprint("w", rapid.IntRange(0, 40).Draw(t, "workload"))}, oneOf(t, "uid", "", "", "2")}
}

func (w world) node(t *rapid.T, k Key) allocator.Node {
	n := allocator.Node{Key: k, Labels: map[string]string{"rack": oneOf(t, "rack", "r1", "r2")}}
	if sometimes(t, "host", 3) {
		n.Host = allocator.Host{MilliCPU: oneOf[int64](t, "cpu", 8000, 0, 3000), MemoryBytes: oneOf[int64](t, "bytes", 64, 0, 20)}
	}
	if sometimes(t, "bare", 15) {
		n.Unregistered = rapid.Bool().Draw(t, "unregistered")
		return n
	}
	for _, kind := range slices.Compact([]string{oneOf(t, "kind", w.kinds...), oneOf(t, "second kind", w.kinds...)}) {
		count, variant := oneOf(t, "cards", 2, 4, 1, 3, 6), rapid.IntRange(0, 3).Draw(t, "variant")
		for i := range count {
			if kind == "NVIDIA" && sometimes(t, "odd card", 6) {
				variant = (variant + 1) % 4
			}
			d := device(kind, variant, i, count)
			d.Switch = oneOf(t, "switch", "s0", "s1", "s0", "s1", "s2", "")
			d.Unhealthy, d.Cordoned = sometimes(t, "unhealthy", 20), sometimes(t, "cordoned", 20)
			n.Devices = append(n.Devices, d)
		}
	}
	n.Devices = rapid.Permutation(n.Devices).Draw(t, "order")
	if sometimes(t, "links", 2) {
		n.Links = drawLinks(t, len(n.Devices))
	}
	return n
}

func device(kind string, variant, index, count int) allocator.Device {
	d := allocator.Device{ID: fmt.Sprint(kind, "-", index), Index: index, Kind: kind, Model: kind, NUMA: index * 2 / count}
	if _, other := otherCards[kind]; other {
		return otherDevice(d, variant)
	}
	switch kind {
	case "NVIDIA":
		d.Model = []string{"NVIDIA A100-SXM4-40GB", "Tesla T4", "NVIDIA A100-SXM4-40GB", "NVIDIA A30"}[variant]
		d.Mode = []string{"", "mps", "mig", "mig"}[variant]
		d.Capacity = Resources{Slots: []int64{10, 3, 7, 4}[variant], MemoryMiB: []int64{40960, 15360, 40960, 24576}[variant], Cores: []int64{100, 200, 100, 100}[variant]}
	case "Enflame":
		d.Capacity = Resources{Slots: 6, MemoryMiB: 40960, Cores: 100}
	case "GCU":
		d.Capacity = Resources{Slots: 1, MemoryMiB: 100, Cores: 100}
	default:
		chip := ascend.Chips()[slices.IndexFunc(ascend.Chips(), func(c ascend.Chip) bool { return c.Kind == kind })]
		spec := ascend.Spec{Soft: variant == 3}
		if variant%2 == 1 {
			spec.Ring, spec.RingSize = index/3, min(3, count-index/3*3)
		}
		d.Capacity, d.Spec = Resources{Slots: 8, MemoryMiB: chip.WholeMiB, Cores: chip.AICores}, spec
		if spec.Soft {
			d.Capacity.Cores = 100
		}
	}
	return d
}

func drawLinks(t *rapid.T, cards int) topology.Links {
	scores := make([][]int, cards)
	for a := range scores {
		scores[a] = make([]int, cards)
		for b := range a {
			scores[a][b] = oneOf(t, "link", 10, 50, 200)
			scores[b][a] = scores[a][b]
		}
	}
	links, err := topology.NewLinks(scores)
	require.NoError(t, err)
	return links
}

func (w world) demand(t *rapid.T) Demand {
	d := Demand{Kind: oneOf(t, "kind", w.kinds...), Count: oneOf(t, "count", 1, 1, 1, 2, 2, 3, 4), Exclusive: sometimes(t, "exclusive", 15)}
	d.MemoryMiB = oneOf[int64](t, "memory", 4000, 8000, 0, 2000, 12000, 19968, 20480, 20481, 5888)
	switch _, other := otherCards[d.Kind]; {
	case other:
		drawOther(t, &d)
	case d.Kind == "NVIDIA":
		drawNVIDIA(t, &d)
	case d.Kind == "Enflame":
		d.Count, d.Profile = 1, oneOf(t, "profile", "", "", "1g", "3g", "2g")
	case d.Kind == "GCU":
	default:
		if sometimes(t, "soft", 4) {
			d.Profile, d.Cores = ascend.Soft, oneOf[int64](t, "cores", 0, 40, 100)
		} else if d.Count > 1 {
			d.MemoryMiB = 0
		}
		if d.Count == 3 && d.Kind == "Ascend910C" {
			d.Count = 2
		}
	}
	if sometimes(t, "ids", 10) {
		d.IDs = []string{d.Kind + "-0", d.Kind + "-2", "stale"}
	}
	if sometimes(t, "avoid ids", 10) {
		d.AvoidIDs = []string{d.Kind + "-1"}
	}
	if sometimes(t, "unknown kind", 60) {
		d.Kind = "TPU"
	}
	return d
}

func drawNVIDIA(t *rapid.T, d *Demand) {
	d.Cores, d.SameNUMA = oneOf[int64](t, "cores", 0, 10, 25, 50, 33, 100, 47), sometimes(t, "numa", 5)
	if d.MemoryMiB == 0 {
		d.MemoryPercent = oneOf[int64](t, "percent", 0, 25, 50, 100)
	}
	if sometimes(t, "selectors", 4) {
		d.Models = oneOf(t, "models", nil, []string{"a100"}, []string{"Tesla T4", "A30"})
		d.AvoidModels = oneOf(t, "avoid models", nil, nil, []string{"A30"})
		d.Modes = oneOf(t, "modes", nil, []string{"mig"}, []string{"hami-core", "mps"})
		d.ExactModels, d.Profile = sometimes(t, "exact", 4), oneOf(t, "profile", "", "", "", "2g.10gb")
	}
}

func (w world) request(t *rapid.T) Request {
	id := w.workload(t)
	r := Request{Key: id.key, UID: id.uid, Priority: rapid.Int32Range(0, 3).Draw(t, "priority"), Policy: allocator.Policy{
		Node: oneOf(t, "node policy", allocator.BinpackNodes, allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation),
		Card: oneOf(t, "card policy", "", allocator.BinpackCards, allocator.SpreadCards, allocator.TopologyAware, allocator.BinpackCards, allocator.Mutex)}}
	if sometimes(t, "host", 2) {
		r.Host = allocator.Host{MilliCPU: oneOf[int64](t, "cpu", 1000, 0, 2500), MemoryBytes: oneOf[int64](t, "bytes", 8, 0, 15)}
	}
	cards := 0
	for i := range oneOf(t, "containers", 1, 1, 1, 2, 2, 3, 0) {
		c := allocator.Container{Name: fmt.Sprint("c", i), Role: oneOf(t, "role", allocator.App, allocator.App, allocator.App, allocator.Init, allocator.Sidecar)}
		demands := oneOf(t, "demands", 1, 1, 1, 1, 2, 0)
		if sometimes(t, "aligned", 6) {
			c.Align, demands = oneOf(t, "align", allocator.AlignNUMA, allocator.AlignSwitch), oneOf(t, "aligned demands", 2, 3, 1)
		}
		for range demands {
			if d := w.demand(t); cards+d.Count <= 4 { // more would take the model too long
				c.Demands, cards = append(c.Demands, d), cards+d.Count
			}
		}
		r.Containers = append(r.Containers, c)
	}
	return r
}

// fact is a running workload, which may over-commit a card or name one that is not there.
func (w world) fact(t *rapid.T) Allocation {
	id := w.workload(t)
	a := Allocation{Key: id.key, UID: id.uid, Node: w.nodeKey(t), Host: allocator.Host{MilliCPU: oneOf[int64](t, "cpu", 0, 2000)}}
	if a.Node.Namespace != "default" {
		a.Node.Namespace = a.Key.Namespace
	}
	for range rapid.IntRange(0, 3).Draw(t, "grants") {
		kind := oneOf(t, "kind", w.kinds...)
		g := Grant{Container: oneOf(t, "container", "a", "b"), Kind: kind, DeviceID: fmt.Sprint(kind, "-", rapid.IntRange(0, 3).Draw(t, "card")),
			Role: oneOf(t, "role", allocator.App, allocator.App, allocator.Init, allocator.Sidecar), Exclusive: sometimes(t, "exclusive", 15),
			Resources: Resources{Slots: 1, MemoryMiB: oneOf[int64](t, "memory", 4864, 16384, 30000), Cores: oneOf[int64](t, "cores", 0, 15, 50, 100)}}
		if !sometimes(t, "unplaced", 8) {
			g.Placement = topology.Placement{Start: rapid.Uint8Range(0, 6).Draw(t, "start"), Size: 1}
		}
		a.Grants = append(a.Grants, g)
	}
	return a
}

func (w world) quota(t *rapid.T) allocator.Quota {
	return allocator.Quota{
		MemoryMiB: oneOf(t, "memory", nil, ptr.To(int64(30000)), ptr.To(int64(60000)), ptr.To(int64(150000)), ptr.To(int64(0))),
		Cores:     oneOf(t, "cores", nil, nil, ptr.To(int64(120)), ptr.To(int64(300))),
	}
}
