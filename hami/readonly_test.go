package hami_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// fill places pods that ask for the memory until none fits, and lists their profiles.
func fill(t *testing.T, c *hami.Cluster, kind string, memory int64) (profiles []string) {
	t.Helper()
	engine := c.Engine().Clone()
	for {
		a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: strconv.Itoa(len(profiles))},
			Containers: []allocator.Container{{Demands: []demand{{Kind: kind, Count: 1, MemoryMiB: memory}}}}})
		if err != nil {
			return profiles
		}
		profiles = append(profiles, a.Grants[0].Profile)
	}
}

func TestAnOldHolderKeepsItsCardToOneGeometry(t *testing.T) {
	node := nodeWith(text{registerKey: register(migCard)})
	for holder, left := range map[string][]string{
		"MIG-0[1-0],NVIDIA,10240,0:;": {"1g.5gb", "2g.10gb", "2g.10gb"},
		"MIG-0[1-0],NVIDIA,5120,14:;": {"2g.10gb", "2g.10gb", "2g.10gb"}, // 2.9 lists the 1g first
		"MIG-0[2-1],NVIDIA,20480,0:;": {"3g.20gb"},
		"MIG-0[3-0],NVIDIA,40960,0:;": nil,
	} {
		pod := running("old", text{allocatedKey: holder})
		nodeFirst, podFirst := newCluster(t, node), newCluster(t)
		require.NoError(t, nodeFirst.SetPod(pod))
		require.NoError(t, podFirst.SetPod(pod))
		require.NoError(t, podFirst.SetNode(node))
		assert.Equal(t, left, fill(t, nodeFirst, "NVIDIA", 1), holder)
		assert.Equal(t, left, fill(t, podFirst, "NVIDIA", 1), holder)

		nodeFirst.RemovePod(pod.Key, pod.UID)
		assert.Equal(t, fill(t, newCluster(t, node), "NVIDIA", 5000), fill(t, nodeFirst, "NVIDIA", 5000))
	}
	err := newCluster(t, node).SetPod(running("lost", text{allocatedKey: "MIG-0[2-2],NVIDIA,20480,0:;"}))
	requireInvalid(t, err, "of a geometry that the device configuration has for NVIDIA A100-SXM4-40GB")
}

func TestConfiguredGeometriesAreTheOnlyOnes(t *testing.T) {
	c, err := parseCodec(`{"nvidia": {"knownMigGeometries": [
		{"models": ["H2"], "allowedGeometries": [[{"name": "wrong", "memory": 1, "count": 1}]]},
		{"models": ["H20"], "allowedGeometries": [[{"name": "3g.48gb", "memory": 49152, "count": 2}]]}]}}`)
	require.NoError(t, err)
	cluster, err := hami.NewCluster(c)
	require.NoError(t, err)
	require.NoError(t, cluster.SetNode(nodeWith(text{registerKey: "G,10,97871,100,NVIDIA H20,0,true,0,mig:"})))
	require.NoError(t, cluster.SetPod(running("old", text{allocatedKey: "G[0-0],NVIDIA,49152,0:;"})))
	assert.Equal(t, []string{"3g.48gb"}, fill(t, cluster, "NVIDIA", 1), "although two nominal halves are more than the card")

	_, err = parseCodec(`{"nvidia": {"knownMigGeometries": [{"allowedGeometries": [[{"name": "1g", "memory": 1}]]}]}}`)
	requireInvalid(t, err, "nvidia.knownMigGeometries[0].allowedGeometries[0][0].count is 0")
}

const volcanoRegister, volcanoCount = "volcano.sh/node-vgpu-register", "volcano.sh/vgpu-number"

func TestVolcanoIsReadWithOrWithoutItsConfiguration(t *testing.T) {
	own, err := parseCodec(`{"nvidia": {"resourceCountName": "volcano.sh/vgpu-number", "resourceMemoryName": "volcano.sh/vgpu-memory"}}`)
	require.NoError(t, err)
	node := nodeWith(text{volcanoRegister: "A,10,8192,NVIDIA-RTX 3070,true,hami-core:B,10,40960,NVIDIA-A100-SXM4-40GB,true,mig:"})
	limits := text{volcanoCount: "2", "volcano.sh/vgpu-memory": "6000"}
	holder := podWith(limits, text{"volcano.sh/vgpu-ids-new": "A,NVIDIA,6000,0:B[group3-1],NVIDIA,6000,0:"})
	holder.NodeName = nodeA.Name
	for kind, c := range map[string]*hami.Codec{"Volcano-vGPU": codec, "NVIDIA": own} {
		cluster, err := hami.NewCluster(c)
		require.NoError(t, err)
		require.NoError(t, cluster.SetNode(node))
		require.NoError(t, cluster.SetPod(holder))
		assert.ElementsMatch(t, []string{"", "3g.20gb"}, fill(t, cluster, kind, 2192), kind)
		assert.Equal(t, demand{Kind: kind, Count: 2, MemoryMiB: 6000, Modes: []string{"mig"}}, onlyDemand(t, c, limits, text{"volcano.sh/vgpu-mode": "mig"}))
		assert.Contains(t, c.ReadOnly(node)[kind], "in the format of Volcano")
	}
}

func TestWhatIsOnlyReadIsNeitherClaimedNorWritten(t *testing.T) {
	node := nodeWith(text{volcanoRegister: "A,10,8192,T4,true:"})
	node.Capacity = text{"iluvatar.ai/vcuda-core": "100", "iluvatar.ai/vcuda-memory": "64"}
	assert.Len(t, codec.ReadOnly(node), 2)
	for _, count := range []string{volcanoCount, "iluvatar.ai/vgpu"} {
		pod, admission := admitted(t, podWith(text{count: "1"}, nil))
		assert.Empty(t, admission.SchedulerName)
		request, err := codec.Request(pod)
		require.NoError(t, err)
		placed, err := newCluster(t, node).Engine().Plan(request)
		require.NoError(t, err)
		_, err = codec.Annotations(placed, node, now)
		requireInvalid(t, err, "in a format that accelfit writes")
	}
	assert.Empty(t, codec.ReadOnly(everyMakersNode()))
	assert.Contains(t, codec.ReadOnly(mixedNode())["NVIDIA"], "MIG under HAMi before 2.10")
}

func clusterUnder(t *testing.T, file string) (*hami.Codec, *hami.Cluster) {
	t.Helper()
	c, err := parseCodec(file)
	require.NoError(t, err)
	cluster, err := hami.NewCluster(c)
	require.NoError(t, err)
	return c, cluster
}

func TestTooManyGeometriesFailOnlyTheCardsThatUseThem(t *testing.T) {
	_, cluster := clusterUnder(t, `{"nvidia": {"knownMigGeometries": [{"models": ["A100"], "allowedGeometries": [`+
		strings.Repeat(`[{"name": "1g.5gb", "memory": 5120, "count": 7}],`, 10)+`[]]}]}}`)
	require.NoError(t, cluster.SetNode(nodeWith(text{registerKey: "G,10,40960,100,NVIDIA A100-SXM4-40GB,0,true,0,hami-core:"})))
	requireInvalid(t, cluster.SetNode(nodeWith(text{registerKey: register(migCard)})), "nvidia.knownMigGeometries has for card MIG-0 is 70, want 0 to 64")
}

func TestVolcanosMemoryFactorScalesRequestsCardsAndGrants(t *testing.T) {
	c, cluster := clusterUnder(t, `{"nvidia": {"resourceCountName": "volcano.sh/vgpu-number", "resourceMemoryName": "volcano.sh/vgpu-memory", "gpuMemoryFactor": 10}}`)
	node := nodeWith(text{volcanoRegister: "A,10,819,NVIDIA-RTX 3070,true,hami-core:B,10,4096,NVIDIA-A100-SXM4-40GB,true,mig:"})
	limits := text{volcanoCount: "2", "volcano.sh/vgpu-memory": "600"}
	holder := podWith(limits, text{"volcano.sh/vgpu-ids-new": "A,NVIDIA,600,0:B[group3-1],NVIDIA,600,0:"})
	holder.NodeName = nodeA.Name
	require.NoError(t, errors.Join(cluster.SetNode(node), cluster.SetPod(holder)))
	assert.ElementsMatch(t, []string{"", "3g.20gb"}, fill(t, cluster, "NVIDIA", 2190))
	assert.Equal(t, []string{"3g.20gb"}, fill(t, cluster, "NVIDIA", 2191))
	assert.EqualValues(t, 6000, onlyDemand(t, c, limits, nil).MemoryMiB)
	assert.Equal(t, demand{Kind: "NVIDIA", Count: 1}, onlyDemand(t, c, text{volcanoCount: "1"}, nil), "Volcano has no default cores")

	requireInvalid(t, newCluster(t).SetNode(node), "is 4096 MiB, want that of its model: give Volcano's device configuration")
}

func TestOldAMDCardsAreReadUnderTheirOwnConfiguration(t *testing.T) {
	c, cluster := clusterUnder(t, `{"amd": {"resourceCountName": "amd.com/gpu"}}`)
	node := hami.Node{Key: nodeA, Capacity: text{"amd.com/gpu": "3"}}
	holder := podWith(text{"amd.com/gpu": "1"}, text{"hami.io/amd-devices-allocated": "node-a-AMDGPU-1,AMDGPU,192000,0:;"})
	holder.NodeName = nodeA.Name
	require.NoError(t, errors.Join(cluster.SetPod(holder), cluster.SetNode(node)))
	assert.Len(t, fill(t, cluster, "AMD", 0), 2)
	assert.Contains(t, c.ReadOnly(node)["AMD"], "HAMi before 2.10")
	assert.Empty(t, c.ReadOnly(everyMakersNode()))

	const want = "the device configuration of HAMi 2.7 to 2.9"
	requireInvalid(t, newCluster(t, node).SetPod(holder), want)
	upgraded := newCluster(t, everyMakersNode())
	requireInvalid(t, upgraded.SetPod(holder), want)
	assert.Equal(t, []string{"AMD-0", "AMD-1"}, closedCards(upgraded))
}

func TestARegisterThatAnotherPluginLeftBehindIsPassedOver(t *testing.T) {
	const oldRegister, oldCount = "hami.io/node-register-Ascend910B", "huawei.com/Ascend910B"
	for _, tt := range []struct {
		oldKind, oldCount, kind, count string
		registers, holds               text
	}{
		{"Volcano-vGPU", volcanoCount, "NVIDIA", gpu, text{registerKey: register(sharedCard), volcanoRegister: "GPU-0,10,16384,T4,true:"},
			text{"volcano.sh/vgpu-ids-new": "GPU-0,NVIDIA,16384,0:"}},
		{"Ascend910B", oldCount, "Ascend910B3", npu, text{npuRegisterKey: register(npuCard), oldRegister: register(npuCard)},
			text{"hami.io/Ascend910B-devices-allocated": "NPU-0,Ascend910B,65536,0:;"}},
	} {
		node := nodeWith(tt.registers)
		for _, allocatable := range []text{nil, {tt.count: "4", tt.oldCount: "4"}, {tt.count: "4", tt.oldCount: "0"}} {
			node.Allocatable = allocatable
			cluster := newCluster(t, node)
			assert.NotEmpty(t, fill(t, cluster, tt.kind, 16384), allocatable)
			assert.Empty(t, codec.Stopped(node), allocatable)
			assert.Empty(t, codec.ReadOnly(node), allocatable)

			holder := podWith(text{tt.oldCount: "1"}, tt.holds)
			holder.NodeName = nodeA.Name
			require.NoError(t, cluster.SetPod(holder))
			assert.Empty(t, fill(t, cluster, tt.kind, 16384), "what the other plugin gave out is still in use")
		}
		node.Allocatable = text{tt.count: "0", tt.oldCount: "4"}
		assert.NotEmpty(t, fill(t, newCluster(t, node), tt.oldKind, 16384), "the newer plugin is the one that has gone")
	}
}
