package hami_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

func requireInvalidOrNil(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		require.ErrorIs(t, err, allocator.ErrInvalid)
	}
}

func FuzzQuantity(f *testing.F) {
	for quantity := range quantities {
		f.Add(quantity)
	}
	f.Fuzz(func(t *testing.T, quantity string) {
		got, err := bytesOf(quantity)
		if requireInvalidOrNil(t, err); err != nil {
			return
		}
		again, err := bytesOf(strconv.FormatInt(got, 10))
		require.NoError(t, err)
		require.Equal(t, got, again)
		if plain, err := strconv.ParseFloat(strings.TrimSpace(quantity), 64); err == nil {
			require.InDelta(t, math.Ceil(plain), got, 1)
		}
	})
}

// FuzzNode checks that whatever a node's annotations let a pod have is written so that it reads back.
func FuzzNode(f *testing.F) {
	keys := []string{registerKey, linksKey, npuRegisterKey, drsCapacityKey, hami.CordonKey}
	for i, key := range keys {
		f.Add(uint8(i), mixedNode().Annotations[key], nodeA.Name)
	}
	f.Add(uint8(0), "GPU-0,10,15360,100,Tesla T4,1,true,3,mps:a),10,1,1,,0,1", "a,b:c;d)")
	f.Add(uint8(0), `[{"id":"a[1]","count":7,"devmem":9,"mode":"mig","health":true,"migProfiles":[{"name":"x","memoryMB":5,"core":9,"placements":[{"start":1,"size":2}]}]}]`, "a")
	f.Add(uint8(1), `[{"uuid":"GPU-0","score":{"GPU-1":200}}]`, "a")
	f.Fuzz(func(t *testing.T, key uint8, value, name string) {
		node, cluster := mixedNode(), newCluster(t)
		node.Key.Name, node.Annotations[keys[int(key)%len(keys)]] = name, value
		requireInvalidOrNil(t, cluster.SetNode(node))
		for _, limits := range []text{{gpuMemory: "1"}, {gpu: "2", gpuPercent: "10"}, {npu: "1", npuMemory: "1"}, {drs: "1"}, {gcu: "1"}} {
			requireReadsBack(t, cluster, podWith(limits, text{hami.CardPolicyKey: "topology-aware"}), node)
		}
	})
}

func requireReadsBack(t *testing.T, cluster *hami.Cluster, pod hami.Pod, node hami.Node) {
	t.Helper()
	r, err := codec.Request(pod)
	if requireInvalidOrNil(t, err); err != nil {
		return
	}
	a, err := cluster.Engine().Plan(r)
	if err != nil {
		return
	}
	if _, err := codec.Annotations(a, node, now); err != nil {
		require.ErrorContains(t, err, "want an ID with no comma", "only a name that would forge a grant may be refused")
		return
	}
	read, err := held(t, bind(t, pod, a, node), node)
	require.NoError(t, err)
	require.True(t, slices.Equal(a.Grants, read.Grants), "wrote %+v\n read %+v", a.Grants, read.Grants)
}

func FuzzRequest(f *testing.F) {
	resources := []string{gpu, gpuMemory, gpuPercent, gpuCores, npu, npuMemory, npuCores, drs, drsMemory, gcu, "cpu"}
	keys := []string{modeKey, softKey, hami.NodePolicyKey, hami.CardPolicyKey, "nvidia.com/use-gputype", "nvidia.com/nouse-gpuuuid", "nvidia.com/numa-bind"}
	f.Add("2,3k,,30", uint8(0), "mig,hami-core", "main")
	f.Add(",,,,1,100,10", uint8(1), "hami-core", `a";b`)
	f.Add(",,,,,,,3,20,1,500m", uint8(3), "mutex,binpack", "")
	f.Fuzz(func(t *testing.T, amounts string, key uint8, value, name string) {
		pod := podWith(text{}, text{keys[int(key)%len(keys)]: value})
		for i, amount := range strings.SplitN(amounts, ",", len(resources)) {
			if amount != "" {
				pod.Containers[0].Limits[resources[i]] = amount
			}
		}
		pod.InitContainers = []hami.Container{container(name, pod.Containers[0].Limits)}
		requireReadsBack(t, newCluster(t, mixedNode()), pod, mixedNode())
	})
}

// FuzzRunningPod checks that no annotation leaves a trace once its pod is gone.
func FuzzRunningPod(f *testing.F) {
	f.Add(";GPU-0,NVIDIA,3000,30:GPU-1,NVIDIA,3000,30:;,,0,0:;", "")
	f.Add("NPU-0,Ascend910B3,16384,0:node-a-enflame-drs-0,Enflame,6144,17:;", `[{"UUID":"NPU-0","temp":"vir05_1c_16g","memory":16384}]`)
	f.Add("MIG-2[0-1],NVIDIA,4864,15:;", instance("1g.5gb", 6, 1)[instancesKey])
	idle := ledgerOf(newCluster(f, mixedNode()))
	f.Fuzz(func(t *testing.T, grants, details string) {
		for _, annotations := range []text{{allocatedKey: grants}, {"hami.io/Ascend910B3-devices-allocated": grants, "hami.io/enflame-vgpu-devices-allocated": grants}} {
			maps.Copy(annotations, text{instancesKey: details, npu: details})
			cluster, pod := newCluster(t, mixedNode()), running("train", annotations)
			pod.InitContainers = []hami.Container{container("warm", text{gpu: "1"})}
			err := cluster.SetPod(pod)
			requireInvalidOrNil(t, err)
			if _, holds := cluster.Engine().Allocation(pod.Key, pod.UID); err == nil || !holds {
				require.Equal(t, holds, len(closedCards(cluster)) == 0)
			}
			cluster.RemovePod(pod.Key, pod.UID)
			require.Equal(t, idle, ledgerOf(cluster))
		}
	})
}

// makersPods ask for each kind that vendors.All lacks.
var makersPods = []text{
	{"hygon.com/dcunum": "1"}, {"cambricon.com/vmlu": "1"}, {"iluvatar.ai/BI-V150-vgpu": "2"}, {"metax-tech.com/gpu": "1"}, {sgpu: "2"}, {mt: "1"},
	{"kunlunxin.com/xpu": "2"}, {"kunlunxin.com/vxpu": "1"}, {neuron: "1"}, {neuronCores: "1"}, {"amd.com/gpu": "1"}, {"vastaitech.com/va": "2"}, {"birentech.com/gpu": "1"},
}

// FuzzMakersNode is FuzzNode for the other makers' annotations and capacities.
func FuzzMakersNode(f *testing.F) {
	seed := everyMakersNode()
	maps.Copy(seed.Annotations, text{"metax-tech.com/gpu.topology.losses": `{"1":40}`, "metax-tech.com/gpu.topology.scores": `{"2":110}`,
		"hami.io/node-va-register": `[{"id":"a","count":1,"health":true,"custominfo":{"DeviceStrategy":"die","AIC":"b"}},{"id":"b","count":1,"health":true}]`,
		volcanoRegister:            "A,10,8192,T4,true:B,10,40960,NVIDIA-A100-SXM4-40GB,true,mig:"})
	keys := slices.Concat(slices.Sorted(maps.Keys(seed.Annotations)), slices.Sorted(maps.Keys(seed.Capacity)))
	for i, key := range keys {
		f.Add(uint8(i), seed.Annotations[key]+seed.Capacity[key])
	}
	f.Fuzz(func(t *testing.T, at uint8, value string) {
		node, cluster, key := everyMakersNode(), newCluster(t), keys[int(at)%len(keys)]
		node.Annotations[key], node.Capacity[key] = value, value
		requireInvalidOrNil(t, cluster.SetNode(node))
		for _, limits := range makersPods {
			requireReadsBack(t, cluster, podWith(limits, text{sgpuQoS: "fixed-share"}), node)
		}
	})
}

// FuzzAdmission checks that an admitted pod asks for what it did, needs nothing more, and is written so that it reads back.
func FuzzAdmission(f *testing.F) {
	kinds := slices.DeleteFunc(codec.Names(), func(k hami.Names) bool { return k.ReadOnly != "" })
	for i := range kinds {
		f.Add(uint8(i), "1", "8", "", "best-effort")
		f.Add(uint8(i), "2", "", "4", "online")
	}
	f.Fuzz(func(t *testing.T, at uint8, count, memory, cores, quality string) {
		kind := kinds[int(at)%len(kinds)]
		limits := text{kind.Count: count, kind.Memory: memory, kind.Cores: cores}
		maps.DeleteFunc(limits, func(name, amount string) bool { return name == "" || amount == "" })
		pod := podWith(limits, text{map[bool]string{true: sgpuClass, false: sgpuQoS}[strings.HasSuffix(quality, "line")]: quality})
		before, err := codec.Request(pod)
		if requireInvalidOrNil(t, err); err != nil {
			return
		}
		pod, _ = admitted(t, pod)
		again, _ := admitted(t, pod)
		require.Equal(t, pod, again)
		after, err := codec.Request(pod)
		require.NoError(t, err)
		for _, node := range []hami.Node{mixedNode(), everyMakersNode()} {
			cluster := newCluster(t, node)
			wanted, _ := cluster.Engine().Plan(before)
			got, _ := cluster.Engine().Plan(after)
			require.Equal(t, wanted.Grants, got.Grants)
			requireReadsBack(t, cluster, pod, node)
		}
	})
}

// FuzzMakersHolder checks that a holder of any kind, or of an older format, leaves no trace once it is gone.
func FuzzMakersHolder(f *testing.F) {
	kinds, node := codec.Names(), everyMakersNode()
	maps.Copy(node.Annotations, text{registerKey: register(migCard), volcanoRegister: "B,10,40960,NVIDIA-A100-SXM4-40GB,true,mig:"})
	for i := range kinds {
		f.Add(uint8(i), "MIG-0[1-0],N,10240,0:B[group2-3],N,1,0:;node-a-AWSNeuron-1,N,0,6:MX-0,N,1,1:node-a-AMDGPU-0,N,1,0:;")
	}
	idle := ledgerOf(newCluster(f, node))
	f.Fuzz(func(t *testing.T, at uint8, grants string) {
		cluster, pod := newCluster(t, node), running("train", text{kinds[int(at)%len(kinds)].Allocated: grants})
		requireInvalidOrNil(t, cluster.SetPod(pod))
		cluster.RemovePod(pod.Key, pod.UID)
		require.Equal(t, idle, ledgerOf(cluster))
	})
}

// FuzzParseCodec checks that a configuration which is accepted makes a cluster that can read nodes and pods.
func FuzzParseCodec(f *testing.F) {
	f.Add(`{"nvidia":{"knownMigGeometries":[{"models":["A100"],"allowedGeometries":[[{"name":"1g","memory":5120,"count":7}],{"group":"g","geometries":[]}]}]}}`)
	f.Add(`{"nvidia":{"resourceCountName":"volcano.sh/vgpu-number","gpuMemoryFactor":10},"vnpus":[{"commonWord":"Ascend910B3","resourceName":"a/b","memoryAllocatable":9}]}`)
	f.Add(`{"hygon":{"memoryFactor":4},"metax":{"resourceVCountName":"","sgpuTopologyAware":true},"amd":{"resourceCountName":"amd.com/gpu"},"mthreads":{"resourceMemoryName":""}}`)
	f.Add(`{"cards":[{"commonWord":"XPU","resourceCountName":"a.io/b","defaultCores":5}],"iluvatars":[{"commonWord":"BI-V150","resourceCountName":"a.io/c"}]}`)
	f.Fuzz(func(t *testing.T, file string) {
		c, err := parseCodec(file)
		if err != nil {
			return
		}
		cluster, err := hami.NewCluster(c)
		require.NoError(t, err)
		for _, node := range []hami.Node{everyMakersNode(), mixedNode()} {
			requireInvalidOrNil(t, cluster.SetNode(node))
		}
		requireInvalidOrNil(t, cluster.SetPod(running("old", text{allocatedKey: "MIG-2[0-1],NVIDIA,5120,0:;"})))
		for _, kind := range c.Names() {
			_, err := hami.Webhook{Codec: c}.Admit(podWith(text{kind.Count: "1"}, nil))
			requireInvalidOrNil(t, err)
		}
	})
}
