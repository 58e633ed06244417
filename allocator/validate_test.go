package allocator_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors"
)

func requireInvalid(t *testing.T, err error, want string) {
	t.Helper()
	require.ErrorIs(t, err, allocator.ErrInvalid)
	require.ErrorContains(t, err, want)
}

func TestMalformedRequests(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	for want, spoil := range map[string]func(*Request, *Demand){
		"request default/job: containers[0].demands[0].cores is 101, want 0 to 100": func(_ *Request, d *Demand) { d.Cores = 101 },
		"cores is -1":                         func(_ *Request, d *Demand) { d.Cores = -1 },
		"count is 0, want 1 to 256":           func(_ *Request, d *Demand) { d.Count = 0 },
		"count is 257":                        func(_ *Request, d *Demand) { d.Count = 257 },
		"memoryMiB is 9223372036854775807":    func(_ *Request, d *Demand) { d.MemoryMiB = math.MaxInt64 },
		"memoryPercent is 101":                func(_ *Request, d *Demand) { d.MemoryPercent = 101 },
		`kind is ""`:                          func(_ *Request, d *Demand) { d.Kind = "" },
		`modes is "vgpu"`:                     func(_ *Request, d *Demand) { d.Modes = []string{"vgpu"} },
		`avoidModels is ""`:                   func(_ *Request, d *Demand) { d.AvoidModels = []string{""} },
		"ids (their number) is 4097":          func(_ *Request, d *Demand) { d.IDs = make([]string, 4097) },
		"demands[0].count is 3, want 1 or an": func(_ *Request, d *Demand) { *d = Demand{Kind: "Ascend910C", Count: 3} },
		`key.name is ""`:                      func(r *Request, _ *Demand) { r.Key.Name = "" },
		"want 1 to 1024 bytes":                func(r *Request, _ *Demand) { r.Key.Name = strings.Repeat("n", 1025) },
		`key.namespace is "a/b"`:              func(r *Request, _ *Demand) { r.Key.Namespace = "a/b" },
		"host.milliCPU is -1":                 func(r *Request, _ *Demand) { r.Host.MilliCPU = -1 },
		`policy.node is "best"`:               func(r *Request, _ *Demand) { r.Policy.Node = "best" },
		`policy.card is "best"`:               func(r *Request, _ *Demand) { r.Policy.Card = "best" },
		"containers[0].role is 3":             func(r *Request, _ *Demand) { r.Containers[0].Role = 3 },
		`containers[1].name is "c0"`:          func(r *Request, _ *Demand) { r.Containers = append(r.Containers, r.Containers[0]) },
		"the number of containers is 129":     func(r *Request, _ *Demand) { r.Containers = make([]allocator.Container, 129) },
		"demands (their number) is 17":        func(r *Request, d *Demand) { r.Containers[0].Demands = slices.Repeat([]Demand{*d}, 17) },
		"the sum of the counts is 1280":       func(r *Request, _ *Demand) { r.Containers[0].Demands = slices.Repeat([]Demand{gpus(256, 1, 0)}, 5) },
	} {
		t.Run(want, func(t *testing.T) {
			r := ask("job", gpus(1, 1, 0))
			spoil(&r, &r.Containers[0].Demands[0])
			_, err := e.Allocate(r)
			requireInvalid(t, err, want)
			_, err = e.Explain(r)
			requireInvalid(t, err, want)
			_, err = e.Preempt(r)
			requireInvalid(t, err, want)
		})
	}
	_, err := e.Allocate(ask("job"), allocator.Without(running("old", "a", 1, 0, 0)))
	requireInvalid(t, err, "the option Without")
}

func TestMalformedNodesLeaveTheOldOne(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000)), nil)
	before := deep(e)
	tooWide, err := topology.NewLinks([][]int{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}})
	require.NoError(t, err)
	for want, spoil := range map[string]func(*allocator.Node){
		`node default/a: devices[1].id is "a-0"`:  func(n *allocator.Node) { n.Devices[1].ID = "a-0" },
		`devices[0].kind is "TPU"`:                func(n *allocator.Node) { n.Devices[0].Kind = "TPU" },
		`devices[0].mode is "vgpu"`:               func(n *allocator.Node) { n.Devices[0].Mode = "vgpu" },
		"devices[0].index is -1":                  func(n *allocator.Node) { n.Devices[0].Index = -1 },
		"devices[0].capacity.slots is 10001":      func(n *allocator.Node) { n.Devices[0].Capacity.Slots = 10001 },
		"devices[1].spec is a string":             func(n *allocator.Node) { n.Devices[1].Mode, n.Devices[1].Spec = "mig", "1g" },
		"the number of devices is 257":            func(n *allocator.Node) { n.Devices = make([]allocator.Device, 257) },
		"the number of cards in links is 3":       func(n *allocator.Node) { n.Links = tooWide },
		"unregistered is true":                    func(n *allocator.Node) { n.Unregistered = true },
		`key.name is "team/a", want no slash`:     func(n *allocator.Node) { n.Key.Name = "team/a" },
		"host.memoryBytes is 9223372036854775807": func(n *allocator.Node) { n.Host.MemoryBytes = math.MaxInt64 },
	} {
		t.Run(want, func(t *testing.T) {
			n := gpuNode("a", 1, 1)
			spoil(&n)
			requireInvalid(t, e.SetNode(n), want)
			assert.Equal(t, before, deep(e))
		})
	}
}

func TestMalformedAllocationsQuotasAndOptions(t *testing.T) {
	e := newEngine(t, nodes(gpuNode("a", 1000)), nil)
	for want, spoil := range map[string]func(*Allocation){
		"allocation default/old: grants[0].resources.memoryMiB is -1": func(a *Allocation) { a.Grants[0].Resources.MemoryMiB = -1 },
		"grants[0].placement is 8 slices from 60":                     func(a *Allocation) { a.Grants[0].Placement = topology.Placement{Start: 60, Size: 8} },
		`grants[0].deviceID is ""`:                                    func(a *Allocation) { a.Grants[0].DeviceID = "" },
		`node.name is ""`:                                             func(a *Allocation) { a.Node.Name = "" },
		`node.namespace is "theirs"`:                                  func(a *Allocation) { a.Node.Namespace = "theirs" },
		"the number of grants is 1025":                                func(a *Allocation) { a.Grants = make([]Grant, 1025) },
	} {
		a := running("old", "a", 1, 0, 0)
		spoil(&a)
		requireInvalid(t, e.Restore(a), want)
	}
	requireInvalid(t, e.SetQuota("team", "NVIDIA", allocator.Quota{Cores: ptr.To(int64(-1))}), "quota team/NVIDIA: cores is -1")
	requireInvalid(t, e.SetQuota("team", "nvidia", allocator.Quota{}), `kind is "nvidia"`)
	assert.Equal(t, state{Used: map[string]Resources{"default/a a-0": {}}, Hosts: map[Key]allocator.Host{key("a"): {}}}, stateOf(e))

	_, err := allocator.New(vendors.All(), allocator.WithPolicy(allocator.Policy{Card: "best"}))
	requireInvalid(t, err, `policy.card is "best"`)
	_, err = allocator.New(vendors.All(), allocator.WithMix(ask("", gpus(0, 1, 0))))
	requireInvalid(t, err, "mix[0].containers[0].demands[0].count is 0")
	_, err = allocator.New(vendors.All(), nil)
	requireInvalid(t, err, "opts[0] is nil")
	for want, backends := range map[string][]allocator.Backend{
		"backends is empty": nil, "backends[0] is nil": {nil}, "which is served already": append(vendors.All(), vendors.All()...),
	} {
		_, err := allocator.New(backends)
		requireInvalid(t, err, want)
	}
}

func TestTheLargestAmountsDoNotOverflow(t *testing.T) {
	const most = 1 << 24
	huge, tiny := gpuNode("a", slices.Repeat([]int64{most}, 256)...), gpuNode("b", 1)
	var all []int
	for i := range huge.Devices {
		huge.Devices[i].Capacity, all = Resources{Slots: 10_000, MemoryMiB: most, Cores: 10_000}, append(all, i)
	}
	overCommitted := running("x", "b", most, 10_000, slices.Repeat([]int{0}, 1024)...)
	e := newEngine(t, nodes(huge, tiny), []Allocation{running("half", "a", most/2, 5000, all...), overCommitted})

	a, _ := e.Node(key("a"))
	assert.Equal(t, 10*allocator.Point+allocator.Point/1000, a.Score)
	b, _ := e.Node(key("b"))
	assert.Equal(t, 30*allocator.Point, b.Score)
	got, err := e.Allocate(ask("rest", gpus(256, most/2, 99)))
	require.NoError(t, err)
	assert.Len(t, got.Grants, 256)
}

func TestANodeHoldsABoundedNumberOfWorkloads(t *testing.T) {
	e := newEngine(t, nil, nil)
	a := Allocation{Key: key("job"), Node: key("a"), Host: allocator.Host{MemoryBytes: 1 << 46}}
	for i := range 100_000 {
		a.UID = string(rune(i + 0x10000))
		if err := e.Restore(a); err != nil {
			t.Fatal(i, err)
		}
	}
	require.NoError(t, e.Restore(a), "replacing one adds none")
	a.UID = "one more"
	requireInvalid(t, e.Restore(a), "the number of workloads on its node is 100001")
	require.NoError(t, e.SetNode(gpuNode("a")))
	n, _ := e.Node(key("a"))
	assert.Equal(t, int64(100_000)<<46, n.HostUsed.MemoryBytes)
}
