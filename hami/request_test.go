package hami_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

func TestDemands(t *testing.T) {
	nvidia := func(count int, memory, percent, cores int64) []demand {
		return []demand{{Kind: "NVIDIA", Count: count, MemoryMiB: memory, MemoryPercent: percent, Cores: cores}}
	}
	for _, tt := range []struct {
		name                string
		limits, annotations text
		want                []demand
	}{
		{"no cards", text{"cpu": "1"}, text{modeKey: "nonsense"}, nil},
		{"a bare count takes whole cards", text{gpu: "2"}, nil, nvidia(2, 0, 0, 100)},
		{"a count of 0 asks for nothing", text{gpu: "0", gpuMemory: "100"}, nil, nil},
		{"memory implies one card and no cores", text{gpuMemory: "3k"}, nil, nvidia(1, 3000, 0, 0)},
		{"cores imply one card", text{gpuCores: "30"}, nil, nvidia(1, 0, 0, 30)},
		{"a percentage", text{gpu: "1", gpuPercent: "99"}, nil, nvidia(1, 0, 99, 0)},
		{"100 percent takes every core", text{gpu: "1", gpuPercent: "100"}, nil, nvidia(1, 0, 100, 100)},
		{"memory of 0 is stated", text{gpu: "1", gpuMemory: "0"}, nil, nvidia(1, 0, 0, 0)},
		{"cores of 0 are stated", text{gpu: "1", gpuCores: "0"}, nil, nvidia(1, 0, 0, 0)},
		{"selectors", text{gpuMemory: "1"}, text{"nvidia.com/use-gputype": " A100 ,,h100", "nvidia.com/nouse-gputype": "", "nvidia.com/use-gpuuuid": "a",
			"nvidia.com/nouse-gpuuuid": "b", modeKey: "mig, mps,mig", "nvidia.com/numa-bind": "1"},
			[]demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: 1, Models: []string{"A100", "h100"}, IDs: []string{"a"}, AvoidIDs: []string{"b"},
				Modes: []string{"mig", "mps"}, SameNUMA: true}}},
		{"a hard Ascend slice", text{npu: "1", npuMemory: "100"}, text{"hami.io/no-use-Ascend910B3-uuid": "a", "nvidia.com/use-gpuuuid": "b"},
			[]demand{{Kind: "Ascend910B3", Count: 1, MemoryMiB: 100, AvoidIDs: []string{"a"}}}},
		{"soft Ascend slices", text{npu: "2", npuMemory: "100", npuCores: "30"}, text{softKey: "hami-core"},
			[]demand{{Kind: "Ascend910B3", Count: 2, MemoryMiB: 100, Cores: 30, Profile: "soft"}}},
		{"DRS slices win over memory", text{drs: "3", drsMemory: "40"}, nil, []demand{{Kind: "Enflame", Count: 1, Profile: "3g"}}},
		{"DRS by amounts", text{drsMemory: "20", "enflame.com/gcu-core": "17"}, nil, []demand{{Kind: "Enflame", Count: 1, MemoryMiB: 20, Cores: 17}}},
		{"several kinds", text{gcu: "2", gpuCores: "5"}, nil, append([]demand{{Kind: "GCU", Count: 2}}, nvidia(1, 0, 0, 5)...)},
		{"a vendor without a backend", text{"enflame.com/vgcu": "1"}, nil, []demand{{Kind: "enflame.com/vgcu", Count: 1}}},
		{"a chip that is not configured", text{"huawei.com/Ascend950": "2", "huawei.com/Ascend950-memory": "1"}, nil, []demand{{Kind: "huawei.com/Ascend950", Count: 2}}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			pod := podWith(tt.limits, tt.annotations)
			r, err := codec.Request(pod)
			require.NoError(t, err)
			assert.Equal(t, tt.want, r.Containers[0].Demands)
			assert.Equal(t, tt.want != nil, codec.AsksForCards(pod))
		})
	}
}

func TestLimitsWinOverRequests(t *testing.T) {
	pod := podWith(text{gpuCores: "10"}, nil)
	pod.Containers[0].Requests = text{gpu: "2", gpuMemory: "500", gpuCores: "20"}
	pod.InitContainers = []hami.Container{{Name: "no-count", Requests: text{gpuMemory: "500"}}, sidecar("proxy", nil)}
	r, err := codec.Request(pod)
	require.NoError(t, err)
	assert.Equal(t, []allocator.Container{{Name: "no-count", Role: allocator.Init}, {Name: "proxy", Role: allocator.Sidecar},
		{Name: "main", Demands: []demand{{Kind: "NVIDIA", Count: 2, MemoryMiB: 500, Cores: 10}}}}, r.Containers)
}

func TestPolicies(t *testing.T) {
	for _, tt := range []struct {
		node, card string
		want       allocator.Policy
		exclusive  bool
	}{
		{"", "", allocator.Policy{}, false},
		{" spread", "binpack", allocator.Policy{Node: allocator.SpreadNodes, Card: allocator.BinpackCards}, false},
		{"least-fragmentation", "mutex", allocator.Policy{Node: allocator.LeastFragmentation, Card: allocator.Mutex}, false},
		{"binpack", "numa,spread,binpack", allocator.Policy{Node: allocator.BinpackNodes, Card: allocator.SpreadCards}, false},
		{"", "binpack,topology-aware", allocator.Policy{Card: allocator.TopologyAware}, false},
		{"", "mutex,binpack", allocator.Policy{Card: allocator.BinpackCards}, true},
	} {
		r, err := codec.Request(podWith(text{gpu: "1"}, text{hami.NodePolicyKey: tt.node, hami.CardPolicyKey: tt.card}))
		require.NoError(t, err)
		assert.Equal(t, tt.want, r.Policy)
		assert.Equal(t, tt.exclusive, r.Containers[0].Demands[0].Exclusive)
	}
}

func TestMalformedPodNamesTheField(t *testing.T) {
	const limits = "spec.containers[0].resources.limits["
	one := text{gpu: "1"}
	for _, tt := range []struct {
		limits, annotations text
		want                string
	}{
		{text{gpuMemory: "16Gi"}, nil, limits + `nvidia.com/gpumem] is "16Gi", want a whole number of MiB`},
		{text{gpuMemory: "1M"}, nil, limits + `nvidia.com/gpumem] is "1M"`},
		{text{gpu: "500m"}, nil, limits + `nvidia.com/gpu] is "500m"`},
		{text{gpu: "257"}, nil, limits + `nvidia.com/gpu] is "257"`},
		{text{gpu: strings.Repeat("9", 1<<20)}, nil, limits + "nvidia.com/gpu] is"},
		{text{gpu: "1", gpuCores: "-1"}, nil, limits + `nvidia.com/gpucores] is "-1"`},
		{text{gpu: "1", gpuCores: "101"}, nil, limits + `nvidia.com/gpucores] is "101"`},
		{text{gpu: "1", gpuPercent: "101"}, nil, limits + `nvidia.com/gpumem-percentage] is "101"`},
		{text{npuMemory: "1"}, nil, limits + "huawei.com/Ascend910B3] is missing"},
		{text{npu: "1", npuCores: "1"}, nil, limits + "huawei.com/Ascend910B3-core] is 1, want 0, since only a soft slice"},
		{text{npu: "1", npuMemory: "65537"}, nil, limits + "huawei.com/Ascend910B3-memory] is 65537"},
		{text{npu: "2", npuMemory: "1"}, nil, limits + "huawei.com/Ascend910B3] is 2, want 1"},
		{text{"huawei.com/Ascend910C": "3"}, nil, limits + "huawei.com/Ascend910C] is 3, want 1 or an even number"},
		{text{drs: "0"}, nil, limits + `enflame.com/drs-gcu] is "0"`},
		{text{drsMemory: "0"}, nil, limits + `enflame.com/gcu-memory] is "0"`},
		{text{"amd.com/gpu": "x"}, nil, limits + `amd.com/gpu] is "x"`},
		{text{"cpu": "lots"}, nil, limits + `cpu] is "lots"`},
		{one, text{modeKey: "mig,MPS"}, `metadata.annotations[nvidia.com/vgpu-mode] is "MPS"`},
		{one, text{"nvidia.com/numa-bind": "yes"}, `metadata.annotations[nvidia.com/numa-bind] is "yes"`},
		{one, text{hami.NodePolicyKey: "pack"}, `metadata.annotations[hami.io/node-scheduler-policy] is "pack"`},
		{one, text{hami.CardPolicyKey: "spread,pack"}, `metadata.annotations[hami.io/gpu-scheduler-policy] is "pack"`},
		{one, text{"nvidia.com/use-gpuuuid": strings.Repeat("a,", 4097)}, "the number of items in metadata.annotations[nvidia.com/use-gpuuuid] is 4097"},
		{one, text{modeKey: strings.Repeat(" ", 1<<20+1)}, "metadata.annotations[nvidia.com/vgpu-mode] is 1048577 bytes"},
	} {
		_, err := codec.Request(podWith(tt.limits, tt.annotations))
		requireInvalid(t, err, "pod default/train: "+tt.want)
	}

	pod := podWith(one, nil)
	pod.InitContainers = pod.Containers
	_, err := codec.Request(pod)
	requireInvalid(t, err, `spec.containers[0].name is "main", want a name that no other container has`)
	pod.InitContainers = slices.Repeat(pod.Containers, 128)
	_, err = codec.Request(pod)
	requireInvalid(t, err, "the number of containers is 129")
}

func TestHostIsWhatKubernetesCounts(t *testing.T) {
	cpu := func(name, amount string) hami.Container {
		return hami.Container{Name: name, Requests: text{"cpu": amount}}
	}
	proxy := sidecar("proxy", text{"cpu": "1"})
	for _, tt := range []struct {
		name string
		pod  hami.Pod
		want int64
	}{
		{"apps add", hami.Pod{Containers: []hami.Container{cpu("a", "1"), cpu("b", "250m")}}, 1250},
		{"inits peak", hami.Pod{InitContainers: []hami.Container{cpu("a", "3"), cpu("b", "2")}, Containers: []hami.Container{cpu("c", "1")}}, 3000},
		{"an earlier sidecar adds to an init", hami.Pod{InitContainers: []hami.Container{proxy, cpu("a", "3")}}, 4000},
		{"a later one does not", hami.Pod{InitContainers: []hami.Container{cpu("a", "3"), proxy}}, 3000},
		{"a sidecar adds to apps", hami.Pod{InitContainers: []hami.Container{proxy}, Containers: []hami.Container{cpu("a", "1")}}, 2000},
		{"the pod's own request wins, and overhead adds",
			hami.Pod{Containers: []hami.Container{cpu("a", "1")}, Requests: text{"cpu": "5"}, Overhead: text{"cpu": "0.1"}}, 5100},
	} {
		r, err := codec.Request(tt.pod)
		require.NoError(t, err)
		assert.Equal(t, tt.want, r.Host.MilliCPU, tt.name)
	}
}

// bytesOf reads a quantity as a node's memory.
func bytesOf(quantity string) (int64, error) {
	n, err := codec.Node(hami.Node{Key: nodeA, Allocatable: text{"memory": quantity}})
	return n.Host.MemoryBytes, err
}

var quantities = map[string]int64{
	"0": 0, "+7": 7, "5.": 5, ".5k": 500, "1.5Ki": 1536, "2Mi": 2 << 20, "16Gi": 16 << 30, "64Ti": 64 << 40, "1M": 1e6, "3G": 3e9, "1T": 1e12,
	"12e3": 12000, "1E3": 1000, "1500e-3": 2, "1001m": 2, "1u": 1, "1n": 1, "4294967296": 1 << 32, "0.001P": 1e12, "-0": 0,
}

func TestQuantities(t *testing.T) {
	for quantity, want := range quantities {
		got, err := bytesOf(quantity)
		require.NoError(t, err)
		assert.Equal(t, want, got, quantity)
	}
	for _, quantity := range []string{"1K", "1ki", "1 Gi", "1e", "Gi", ".", "0x10", "1_000", "1/2", "-1", "65Ti", "1E", "9e99", "1e999999999", "8Ei"} {
		_, err := bytesOf(quantity)
		requireInvalid(t, err, "node node-a: status.allocatable[memory] is")
	}
}
