package hami_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

const (
	sgpu, sgpuMemory      = "metax-tech.com/sgpu", "metax-tech.com/vmemory"
	sgpuClass, sgpuQoS    = "metax-tech.com/sgpu-app-class", "metax-tech.com/sgpu-qos-policy"
	mt, mtMemory, mtCores = "mthreads.com/vgpu", "mthreads.com/sgpu-memory", "mthreads.com/sgpu-core"
	neuron, neuronCores   = "aws.amazon.com/neuron", "aws.amazon.com/neuroncore"
)

// everyMakersNode has two cards of each kind that vendors.All lacks.
func everyMakersNode() hami.Node {
	listed := func(name string, memory, cores int) string {
		form := fmt.Sprintf(`{"id":"%s-%%d","index":%%[1]d,"count":4,"devmem":%d,"devcore":%d,"type":"%[1]s Max","health":true}`, name, memory, cores)
		return register(form, form)
	}
	const shared = `{"uuid":"MX-%d","totalDevCount":16,"totalCompute":100,"totalVRam":65536,"healthy":true}`
	n := nodeWith(text{
		"hami.io/node-dcu-register":     "DCU-0,4,32768,100,DCU-K100,0,true:DCU-1,4,32768,100,DCU-K100,0,true:",
		"hami.io/node-BI-V150-register": "BI-0,10,32768,100,BI-V150,0,true:BI-1,10,32768,100,BI-V150,0,true:",
		"hami.io/node-register-xpu":     listed("XPU", 98304, 100), "hami.io/node-amd-register": listed("AMD", 65536, 104),
		"hami.io/node-va-register": listed("VA", 32768, 0), "hami.io/node-biren-register": listed("BR", 65536, 0),
		"metax-tech.com/node-gpu-devices": register(shared, shared),
	})
	n.Labels = text{"node.kubernetes.io/instance-type": "inf1.6xlarge"}
	n.Capacity = text{"amd.com/gpu": "8", "cambricon.com/mlu.smlu.vcore": "200", "cambricon.com/mlu.smlu.vmemory": "192", "metax-tech.com/gpu": "2",
		mtCores: "32", mtMemory: "192", "kunlunxin.com/xpu": "2", neuron: "2", neuronCores: "8"}
	return n
}

// admitted is the pod as the API server would store it.
func admitted(t *testing.T, p hami.Pod) (hami.Pod, hami.Admission) {
	t.Helper()
	admission, err := hami.Webhook{Codec: codec, SchedulerName: "ours"}.Admit(p)
	require.NoError(t, err)
	limits, annotations := maps.Clone(p.Containers[0].Limits), text{}
	maps.Copy(limits, admission.Containers[0].Limits)
	maps.Copy(annotations, p.Annotations)
	maps.Copy(annotations, admission.Annotations)
	return podWith(limits, annotations), admission
}

func TestEachMakersPodIsAdmittedPlacedAndReadBack(t *testing.T) {
	const nanoseconds = "1800000000000000005"
	for _, tt := range []struct {
		limits, want text
		locks        bool
	}{
		{text{"hygon.com/dcunum": "1", "hygon.com/dcumem": "2000"}, text{"hami.io/dcu-devices-to-allocate": "DCU-0,DCU,2000,100:;"}, true},
		{text{"cambricon.com/vmlu": "1", "cambricon.com/mlu.smlu.vmemory": "20", "cambricon.com/mlu.smlu.vcore": "10"},
			text{"CAMBRICON_DSMLU_PROFILE": "0_10_20", "CAMBRICON_DSMLU_ASSIGNED": "false", "CAMBRICON_DSMLU_ASSIGHED": "false"}, false},
		{text{"iluvatar.ai/BI-V150-vgpu": "2", "iluvatar.ai/BI-V150.vMem": "4", "iluvatar.ai/BI-V150.vCore": "5"},
			text{"hami.io/BI-V150-devices-allocated": "BI-0,BI-V150,1024,100:BI-1,BI-V150,1024,100:;"}, true},
		{text{"metax-tech.com/gpu": "1"}, text{"hami.io/metax-gpu-devices-to-allocate": "node-a-metax-0,Metax-GPU,65536,100:;"}, false},
		{text{sgpu: "1", sgpuMemory: "1500Mi", "metax-tech.com/vcore": "0"},
			text{"metax-tech.com/gpu-devices-allocated": `[[{"uuid":"MX-0","vRam":1500}]]`, "metax-tech.com/predicate-time": nanoseconds, sgpuQoS: "best-effort"}, true},
		{text{mt: "2", mtMemory: "8"}, text{"mthreads.com/gpu-index": "0,1", "mthreads.com/predicate-node": "node-a", "mthreads.com/request-gpu-num": "2"}, false},
		{text{mt: "1"}, text{"hami.io/mthreads-vgpu-devices-allocated": "node-a-mthreads-0,Mthreads,49152,16:;"}, false},
		{text{"kunlunxin.com/xpu": "2"}, text{"BAIDU_COM_DEVICE_IDX": "0,1"}, false},
		{text{"kunlunxin.com/vxpu": "1", "kunlunxin.com/vxpu-memory": "30000"}, text{"hami.io/xpu-devices-allocated": "XPU-0,XPU,49152,50:;"}, true},
		{text{neuron: "1"}, text{"hami.io/aws-neuron-devices-allocated": "node-a-AWSNeuron-0,AWSNeuron,0,15:;", "AWS_NEURON_IDS": "0"}, false},
		{text{neuronCores: "4"}, text{"AWS_NEURON_IDS": "0,1,4,5", "NEURON_RESOURCE_TYPE": neuronCores, "NEURON_ALLOC_TIME": nanoseconds}, false},
		{text{"amd.com/gpu": "1", "amd.com/gpumem": "4096", "amd.com/gpucores": "25"}, text{"hami.io/amd-devices-to-allocate": "AMD-0,AMD Max,4096,26:;"}, true},
		{text{"vastaitech.com/va": "1"}, text{"hami.io/Vastai-devices-allocated": "VA-0,Vastai,0,0:;"}, true},
		{text{"birentech.com/gpu": "1"}, text{"hami.io/Biren-devices-allocated": "BR-0,Biren,0,0:;"}, true},
	} {
		pod, admission := admitted(t, podWith(tt.limits, nil))
		assert.Equal(t, "ours", admission.SchedulerName, tt.limits)
		request, err := codec.Request(pod)
		require.NoError(t, err, tt.limits)
		assert.Equal(t, tt.locks, codec.NeedsLock(request), tt.limits)
		placed, err := newCluster(t, everyMakersNode()).Engine().Plan(request)
		require.NoError(t, err, tt.limits)

		bound := bind(t, pod, placed, everyMakersNode())
		assert.Subset(t, bound.Annotations, tt.want)
		for key := range bound.Annotations {
			assert.Equal(t, pod.Annotations[key] == "", slices.Contains(codec.PlacementKeys(), key), key)
		}
		restarted := newCluster(t, everyMakersNode())
		require.NoError(t, restarted.SetPod(bound))
		held, _ := restarted.Engine().Allocation(pod.Key, pod.UID)
		assert.Equal(t, placed.Grants, held.Grants)
	}
}

func TestAdmissionStatesWhatWillBeGranted(t *testing.T) {
	_, admission := admitted(t, podWith(text{mt: "2", mtCores: "1"}, nil))
	assert.Equal(t, text{mt: "2", mtMemory: "192", mtCores: "32"}, admission.Containers[0].Limits)
	_, admission = admitted(t, podWith(text{"kunlunxin.com/vxpu": "1", "kunlunxin.com/vxpu-memory": "1"}, nil))
	assert.Equal(t, text{"kunlunxin.com/vxpu-memory": "24576"}, admission.Containers[0].Limits)
	_, admission = admitted(t, podWith(text{"iluvatar.ai/MR-V50-vgpu": "2"}, nil))
	assert.Equal(t, hami.Additions{Limits: text{"iluvatar.ai/MR-V50.vCore": "200"}, Env: []hami.EnvVar{{Name: "SOL_CONTINER_NAME", Value: "main"}}}, admission.Containers[0])
	_, admission = admitted(t, podWith(text{sgpu: "1"}, text{sgpuClass: "online"}))
	assert.Empty(t, admission.Annotations)
}

func TestAMakersOwnRulesRefuseAPod(t *testing.T) {
	for want, pod := range map[string]hami.Pod{
		mtMemory + `] is "12", want 2, 4, 8`:       podWith(text{mt: "1", mtMemory: "12"}, nil),
		mtCores + `] is "17"`:                      podWith(text{mt: "1", mtMemory: "8", mtCores: "17"}, nil),
		mt + "] is missing":                        podWith(text{mtMemory: "8"}, nil),
		neuronCores + `] is "3", want 1 or an eve`: podWith(text{neuronCores: "3"}, nil),
		`amd.com/gpucores] is "0"`:                 podWith(text{"amd.com/gpu": "1", "amd.com/gpucores": "0"}, nil),
		`vcore] is "-1"`:                           podWith(text{"cambricon.com/vmlu": "1", "cambricon.com/mlu.smlu.vcore": "-1"}, nil),
		`"4Gi", want a whole number of 256 MiB`:    podWith(text{"cambricon.com/vmlu": "1", "cambricon.com/mlu.smlu.vmemory": "4Gi"}, nil),
		"kunlunxin.com/xpu] is 3":                  podWith(text{"kunlunxin.com/xpu": "3"}, nil),
		sgpuQoS + `] is "fast"`:                    podWith(text{sgpu: "1"}, text{sgpuQoS: "fast"}),
		sgpu + "] is 2":                            podWith(text{sgpu: "2"}, text{sgpuClass: "offline"}),
	} {
		_, err := codec.Request(pod)
		requireInvalid(t, err, want)
	}
}

func onlyDemand(t *testing.T, c *hami.Codec, limits, annotations text) demand {
	t.Helper()
	r, err := c.Request(podWith(limits, annotations))
	require.NoError(t, err)
	require.Len(t, r.Containers[0].Demands, 1)
	return r.Containers[0].Demands[0]
}

func TestMetaXMemoryIsGiBUnlessItHasAUnit(t *testing.T) {
	for written, want := range map[string]int64{"4": 4096, "1000": 1024000, "1k": 1024000, "4Gi": 4096, "2G": 1907} {
		assert.Equal(t, want, onlyDemand(t, codec, text{sgpu: "1", sgpuMemory: written}, nil).MemoryMiB, written)
	}
}

func TestACardMustMeetBothSpellingsOfASelector(t *testing.T) {
	d := onlyDemand(t, codec, text{"kunlunxin.com/xpu": "1"},
		text{"baidu.com/use-gpuuuid": "a,b", "hami.io/use-xpu-uuid": "b,c", "hami.io/no-use-xpu-uuid": "d"})
	assert.Equal(t, [][]string{{"a", "b"}, {"d", "a"}}, [][]string{d.IDs, d.AvoidIDs})
}

func TestHoldersAreReadAsTheirWritersLeftThem(t *testing.T) {
	for name, tt := range map[string]struct {
		limits, annotations text
		want                allocator.Resources
	}{
		"HAMi's mask of two for a whole device of four": {text{neuron: "1"},
			text{"hami.io/aws-neuron-devices-allocated": "node-a-AWSNeuron-0,AWSNeuron,0,3:;"}, allocator.Resources{Slots: 1, Cores: 4}},
		"Biren's plugin has used up the lasting annotation": {text{"birentech.com/gpu": "1"},
			text{"hami.io/Biren-devices-allocated": ";", "hami.io/Biren-devices-to-allocate": "BR-0,Biren,0,0:;"}, allocator.Resources{Slots: 1}},
	} {
		node, err := codec.Node(everyMakersNode())
		require.NoError(t, err)
		held, err := codec.Allocation(podWith(tt.limits, tt.annotations), node)
		require.NoError(t, err)
		require.Len(t, held.Grants, 1, name)
		assert.Equal(t, tt.want, held.Grants[0].Resources, name)
	}
}

func TestCambriconHasALockOfItsOwn(t *testing.T) {
	r, err := codec.Request(podWith(text{"cambricon.com/vmlu": "1", gpu: "1"}, nil))
	require.NoError(t, err)
	assert.Equal(t, []hami.LockRule{{Key: "cambricon.com/dsmlu.lock", Timeout: 2 * time.Minute}}, codec.OtherLocks(r))
}

func parseCodec(file string) (*hami.Codec, error) {
	var sections map[string]json.RawMessage
	if err := json.Unmarshal([]byte(file), &sections); err != nil {
		return nil, err
	}
	return hami.ParseCodec(sections, json.Unmarshal)
}

func TestEachMakersSectionIsRead(t *testing.T) {
	c, err := parseCodec(`{"hygon": {"resourceMemoryName": "x.io/mem", "memoryFactor": 4}, "biren": {"resourceCountName": ""},
		"metax": {"resourceVCountName": "x.io/sgpu", "sgpuTopologyAware": true},
		"iluvatars": [{"chipName": "T", "commonWord": "T", "resourceCountName": "x.io/t", "resourceMemoryName": "x.io/t-mem"}]}`)
	require.NoError(t, err)
	assert.EqualValues(t, 40, onlyDemand(t, c, text{"hygon.com/dcunum": "1", "x.io/mem": "10"}, nil).MemoryMiB)
	assert.Equal(t, "linked", onlyDemand(t, c, text{"x.io/sgpu": "1"}, nil).Quality)
	assert.Equal(t, demand{Kind: "T", Count: 1, MemoryMiB: 512}, onlyDemand(t, c, text{"x.io/t": "1", "x.io/t-mem": "2"}, nil))
	served, _ := c.Resources()
	assert.NotContains(t, served, "birentech.com/gpu")
	assert.NotContains(t, served, "iluvatar.ai/MR-V50-vgpu")
}

func TestAMakerThatIsNotMentionedGivesUpItsResource(t *testing.T) {
	c, err := parseCodec(`{"nvidia": {"resourceCountName": "amd.com/gpu"}}`)
	require.NoError(t, err)
	assert.Equal(t, "NVIDIA", onlyDemand(t, c, text{"amd.com/gpu": "1"}, nil).Kind)
	_, err = parseCodec(`{"nvidia": {"resourceCountName": "amd.com/gpu"}, "amd": {}}`)
	requireInvalid(t, err, "configured for both AMD and NVIDIA")

	for kind, file := range map[string]string{
		"DCU": `{"hygon": {"resourceCountName": "amd.com/gpu"}}`,
		"XPU": `{"vnpus": [{"commonWord": "XPU", "resourceName": "amd.com/gpu", "memoryAllocatable": 1}]}`,
		"MLU": `{"cards": [{"commonWord": "MLU", "resourceCountName": "amd.com/gpu"}]}`,
	} {
		c, err := parseCodec(file)
		require.NoError(t, err, file)
		assert.Equal(t, kind, onlyDemand(t, c, text{"amd.com/gpu": "1"}, nil).Kind)
		_, err = hami.NewCluster(c)
		require.NoError(t, err, file)
	}
	c, err = codec.With(hami.Card{Kind: "Mine", Count: "amd.com/gpu"})
	require.NoError(t, err)
	assert.Equal(t, "Mine", onlyDemand(t, c, text{"amd.com/gpu": "1"}, nil).Kind)
	assert.Equal(t, "AMD", onlyDemand(t, codec, text{"amd.com/gpu": "1"}, nil).Kind, "the first codec is as it was")
}

func TestAPluginThatOffersNoCountIsSeenToStop(t *testing.T) {
	for kind, cores := range map[string]string{"MLU": "cambricon.com/mlu.smlu.vcore", "Mthreads": mtCores, "BI-V150": "iluvatar.ai/BI-V150.vCore"} {
		node := everyMakersNode()
		node.Allocatable = text{cores: "0", "hygon.com/dcucores": "0"}
		require.Len(t, codec.Stopped(node), 1, kind)
		assert.Equal(t, kind, codec.Stopped(node)[0].Kind)
		assert.Empty(t, fill(t, newCluster(t, node), kind, 1024), kind)
	}
}

func TestAnUnreadPluginIsNotTrustedToKeepTheLock(t *testing.T) {
	c, err := codec.With(hami.Card{Kind: "Mine", Count: "x.io/mine"})
	require.NoError(t, err)
	for word, want := range map[string]bool{"Mine": true, "BI-V150": true, "xpu": true, "metax-sgpu": true, "Vastai": true, "dcu": false} {
		pod := hami.Pod{Annotations: text{"hami.io/" + word + "-devices-allocated": "a,K,1,0:;b,K,1,0:;", "hami.io/" + word + "-devices-to-allocate": ";b,K,1,0:;"}}
		assert.Equal(t, want, c.OutlastsLock(pod), word)
	}
}

func TestCountResourcesHasTheSumsThatAreConfigured(t *testing.T) {
	c, err := parseCodec(`{"iluvatars": [{"commonWord": "T", "resourceCountName": "x.io/t"}]}`)
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{"x.io/t": 2}, c.CountResources(demand{Kind: "T", Count: 2, Cores: 100}))
	assert.Equal(t, map[string]int64{mt: 2, mtMemory: 192, mtCores: 32}, c.CountResources(demand{Kind: "Mthreads", Count: 2, Cores: 16}))
}

func TestABadCardIsRefusedByName(t *testing.T) {
	for want, entry := range map[string]string{
		`cards[0].commonWord is ""`:                        `"resourceCountName": "x.io/a"`,
		`cards[0].resourceCountName is "a"`:                `"commonWord": "A", "resourceCountName": "a"`,
		`a key of entry 0 is "resourceMemName", want one `: `"commonWord": "A", "resourceCountName": "x.io/a", "resourceMemName": "x.io/m"`,
		"kind NVIDIA is configured for both":               `"commonWord": "NVIDIA", "resourceCountName": "x.io/a"`,
		"cards[0].defaultCores is 101":                     `"commonWord": "A", "resourceCountName": "x.io/a", "defaultCores": 101`,
	} {
		_, err := parseCodec(`{"cards": [{` + entry + `}]}`)
		requireInvalid(t, err, want)
	}
	_, err := codec.With(hami.Card{Kind: "A", Count: "x.io/a", Backend: codec.Backends()[0]})
	requireInvalid(t, err, "want one that serves kind A")
}

func TestAnInitContainersComputeUnitsStayTakenOnAnAMDCard(t *testing.T) {
	pod := podWith(text{"amd.com/gpu": "1"}, nil)
	pod.InitContainers = []hami.Container{container("setup", text{"amd.com/gpu": "1"})}
	request, err := codec.Request(pod)
	require.NoError(t, err)
	cluster := newCluster(t, everyMakersNode())
	placed, err := cluster.Engine().Plan(request)
	require.NoError(t, err)
	assert.NotEqual(t, placed.Grants[0].DeviceID, placed.Grants[1].DeviceID)

	pod = bind(t, pod, placed, everyMakersNode())
	pod.InitEnded = true
	require.NoError(t, cluster.SetPod(pod))
	assert.Empty(t, fill(t, cluster, "AMD", 1))
}
