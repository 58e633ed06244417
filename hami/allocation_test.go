package hami_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

func held(t require.TestingT, p hami.Pod, source hami.Node) (allocator.Allocation, error) {
	n, err := codec.Node(source)
	require.NoError(t, err)
	return codec.Allocation(p, n)
}

func TestGrantsFindTheirContainers(t *testing.T) {
	asks := text{gpu: "1"}
	fetch, warm := container("fetch", text{gpu: "0"}), container("warm", asks)
	for _, tt := range []struct {
		name  string
		inits []hami.Container
		text  string
		want  string
	}{
		{"an entry for each container", []hami.Container{fetch, warm}, ";A,NVIDIA,1,0:;B,NVIDIA,1,0:C,NVIDIA,1,0:;", "warm=A main=B main=C"},
		{"HAMi omits those without cards", []hami.Container{fetch, warm}, "A,NVIDIA,1,0:;B,NVIDIA,1,0:;", "warm=A main=B"},
		{"so the app's is not the init's", []hami.Container{fetch}, "A,NVIDIA,1,0:;", "main=A"},
		{"nor with entries to spare", []hami.Container{fetch}, "A,NVIDIA,1,0:;;;", "main=A"},
		{"old versions knew no init containers", []hami.Container{warm}, "A,Tesla T4,1,0:;", "main=A"},
		{"the old filler", []hami.Container{fetch}, ",,0,0:;A,NVIDIA,1,0:;", "main=A"},
		{"a grant that nothing asked for still counts", nil, "A,NVIDIA,1,0:;B,NVIDIA,1,0", "main=A =B"},
		{"a bare semicolon", nil, ";", ""},
	} {
		pod := running("train", text{allocatedKey: tt.text})
		pod.InitContainers = tt.inits
		a, err := held(t, pod, mixedNode())
		require.NoError(t, err)
		var got []string
		for _, g := range a.Grants {
			got = append(got, g.Container+"="+g.DeviceID)
			assert.Equal(t, g.Container == "warm", g.Role == allocator.Init)
		}
		assert.ElementsMatch(t, strings.Fields(tt.want), got, tt.name)
	}
}

func instance(profile string, start, size int) text {
	return text{allocatedKey: "MIG-2,NVIDIA,4864,15:;",
		instancesKey: fmt.Sprintf(`[{"gpuUUID":"MIG-2","profile":%q,"placement":{"start":%d,"size":%d},"migUUID":"x"}]`, profile, start, size)}
}

func TestHowAGrantWasCutIsRecovered(t *testing.T) {
	node := mixedNode()
	node.Annotations["hami.io/node-register-Ascend310P"] = `[{"id":"P-0","count":7,"devmem":21527,"devcore":8,"health":true}]`
	node.Annotations[drsCapacityKey] = `{"devices":[{"capacity":6}],"profiles":{"1g.6gb":0,"1g.8gb":1,"2g.20gb":2,"3g.20gb":3,"6g.40gb":4}}`
	template := func(runtime string) text {
		return text{"hami.io/Ascend310P-devices-allocated": "P-0,Ascend310P,6144,0:;", "huawei.com/Ascend310P": runtime}
	}
	sliced := func(amounts string) text {
		return text{"hami.io/enflame-vgpu-devices-allocated": "node-a-enflame-drs-0,Enflame," + amounts + ":;"}
	}
	old := instance("1g.5gb", 6, 1)
	old[allocatedKey] = "MIG-2[1-2],NVIDIA,4864,15:;"
	for _, tt := range []struct {
		annotations text
		profile     string
		slots       int64
	}{
		{instance("1g.5gb", 6, 1), "1g.5gb", 1},
		{old, "1g.5gb", 1},
		{instance("1g.5gb+me", 6, 1), "1g.5gb+me", 1}, // no longer offered, and on the card
		{template(`[{"UUID":"P-0","temp":"vir02_1c","memory":6144}]`), "vir02_1c", 1},
		{template(`[{"UUID":"P-0","temp":"vir01","memory":6144}]`), "vir02", 1},
		{template(""), "vir02", 1},
		{sliced("6144,17"), "1g.6gb", 1},
		{sliced("20480,34"), "2g.20gb", 2},
		{sliced("20480,50"), "3g.20gb", 3},
		{sliced("50000,100"), "", 6},
	} {
		a, err := held(t, running("train", tt.annotations), node)
		require.NoError(t, err)
		assert.Equal(t, tt.profile, a.Grants[0].Profile)
		assert.Equal(t, tt.slots, a.Grants[0].Resources.Slots, tt.profile)
	}
}

func TestARunningPodWithAMalformedRequestStillHolds(t *testing.T) {
	pod := running("train", text{allocatedKey: "GPU-0,NVIDIA,3000,100:;"})
	pod.Containers[0].Limits = text{gpuCores: "150", "cpu": "2"}
	a, err := held(t, pod, mixedNode())
	require.NoError(t, err)
	assert.Nil(t, a.Request)
	assert.Equal(t, int64(2000), a.Host.MilliCPU)
	assert.Equal(t, amount(1, 3000, 100), a.Grants[0].Resources)
}

func drawPod(t *rapid.T, name string) hami.Pod {
	soft := rapid.Bool().Draw(t, "soft")
	asks := []text{
		{gpuMemory: "3000"}, {gpu: "2", gpuMemory: "4500", gpuCores: "10"}, {gpuPercent: "45"}, {gpu: "1"},
		{npu: "1", npuMemory: "100"}, {npu: "1", npuMemory: "20000"}, {npu: "2"},
		{drs: "1"}, {drsMemory: "20"}, {gcu: "1"}, {"cpu": "300m"}, nil,
		{gpuMemory: "9000", npu: "1", npuMemory: "16384", drs: "1", "memory": "1Gi"},
	}
	if soft {
		asks = append(asks, text{npu: "2", npuMemory: "1234", npuCores: "25"})
	}
	pod := hami.Pod{Key: allocator.Key{Namespace: rapid.SampledFrom([]string{"default", "team"}).Draw(t, "namespace"), Name: name},
		UID: name, Priority: rapid.Int32Range(0, 2).Draw(t, "priority"), Annotations: text{
			modeKey:            rapid.SampledFrom([]string{"", "mig", "hami-core"}).Draw(t, "mode"),
			hami.CardPolicyKey: rapid.SampledFrom([]string{"", "", "binpack", "mutex", "mutex,binpack"}).Draw(t, "policy"),
		}}
	if soft {
		pod.Annotations[softKey] = "hami-core"
	}
	for i, limits := range rapid.SliceOfN(rapid.SampledFrom(asks), 0, 3).Draw(t, "inits") {
		pod.InitContainers = append(pod.InitContainers, hami.Container{Name: fmt.Sprint("init-", i), Sidecar: rapid.Bool().Draw(t, "sidecar"), Limits: limits})
	}
	for i, limits := range rapid.SliceOfN(rapid.SampledFrom(asks), 1, 3).Draw(t, "apps") {
		pod.Containers = append(pod.Containers, container(fmt.Sprint("app-", i), limits))
	}
	return pod
}

// ledger is all that an engine shows of its state.
type ledger struct {
	Nodes       []allocator.Node
	Used        []allocator.Resources
	Allocations []allocator.Allocation
	Quotas      []allocator.QuotaUse
}

func ledgerOf(cluster *hami.Cluster) ledger {
	engine := cluster.Engine()
	l := ledger{Allocations: slices.Collect(engine.Allocations()), Quotas: engine.Quotas()}
	for n := range engine.Nodes() {
		l.Nodes = append(l.Nodes, n.Node)
		for _, card := range n.Cards {
			l.Used = append(l.Used, card.Used)
		}
	}
	for i, a := range l.Allocations {
		if len(a.Grants) == 0 {
			l.Allocations[i].Grants = nil
		}
	}
	return l
}

func TestARestartRebuildsTheLedger(t *testing.T) {
	seen := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		node := mixedNode()
		cluster := newCluster(t, node)
		var pods []hami.Pod
		for i := range 10 {
			pod := drawPod(t, fmt.Sprint("pod-", i))
			r, err := codec.Request(pod)
			require.NoError(t, err)
			a, err := cluster.Engine().Allocate(r)
			if err != nil {
				require.NotErrorIs(t, err, allocator.ErrInvalid)
				continue
			}
			pod = bind(t, pod, a, node)
			if pod.InitEnded = rapid.Bool().Draw(t, "init ended"); pod.InitEnded {
				a.Grants = slices.DeleteFunc(a.Grants, func(g allocator.Grant) bool {
					return g.Role == allocator.Init && g.Kind != "GCU" && g.Placement.Size == 0 // the node keeps whole cards and MIG instances
				})
				require.NoError(t, cluster.Engine().Restore(a))
			}
			for _, g := range a.Grants {
				seen[fmt.Sprint(g.Kind, g.Role, g.Profile == "soft", g.Placement.Size > 0)] = true
			}
			pods = append(pods, pod)
		}

		restarted, early := newCluster(t), rapid.IntRange(0, len(pods)).Draw(t, "pods before the node")
		for i, pod := range append(pods, hami.Pod{}) {
			if i == early {
				require.NoError(t, restarted.SetNode(node))
			}
			require.NoError(t, restarted.SetPod(pod))
		}
		require.Equal(t, ledgerOf(cluster), ledgerOf(restarted))
	})
	assert.Len(t, seen, 6*3, "shared, MIG, hard and soft Ascend, DRS and GCU, each in every role")
}
