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
