package hami

import (
	"regexp"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/amd"
	"github.com/accelfit/accelfit/vendors/generic"
	"github.com/accelfit/accelfit/vendors/kunlun"
	"github.com/accelfit/accelfit/vendors/metax"
	"github.com/accelfit/accelfit/vendors/mthreads"
	"github.com/accelfit/accelfit/vendors/neuron"
	"github.com/accelfit/accelfit/vendors/vastai"
)

// makersInConfig is the rows that have a field in [Config], which come first.
const makersInConfig = 3

// makers is the one table of those who make cards. All that this project knows of a maker under HAMi comes from its row.
// Where two makers' rules meet in one pod, the earlier row goes first.
var makers = []maker{
	{section: "nvidia", settings: func(c Config, _ *maker) settings { return &nvidiaSettings{NVIDIAConfig: c.NVIDIA} }},
	{section: "vnpus", settings: func(c Config, _ *maker) settings { return &c.Ascend },
		unservedForm: regexp.MustCompile(`^huawei\.com/Ascend[0-9A-Za-z]+(-\d+)?$`)},
	{section: "enflame", settings: func(c Config, _ *maker) settings { return &c.Enflame }, unserved: []string{"enflame.com/vgcu"}},

	{section: "amd", settings: func(_ Config, m *maker) settings { return &amdSettings{renames{row: m}} }, backend: amd.New(), kinds: []cardKind{{
		Names: Names{
			Kind: amd.Kind, Count: "amd.com/gpu", Memory: "amd.com/gpumem", Cores: "amd.com/gpucores",
			Models: "amd.com/use-gputype", AvoidModels: "amd.com/nouse-gputype", IDs: "amd.com/use-gpu-uuid", AvoidIDs: "amd.com/nouse-gpu-uuid",
			Allocated: allocatedKey("amd"), ToAllocate: toAllocateKey("amd"), Register: "hami.io/node-amd-register", Handshake: none,
		},
		lock: losesLockEarly, format: amdFormat{}, defaultCores: 100,
	}}},

	{section: "awsneuron", backend: neuron.New(), kinds: []cardKind{{
		Names: Names{
			Kind: neuron.Kind, Count: "aws.amazon.com/neuron", Cores: "aws.amazon.com/neuroncore", AsksCoreCount: true,
			IDs: "aws.amazon.com/use-neuron-uuid", AvoidIDs: "aws.amazon.com/nouse-neuron-uuid",
			Allocated: allocatedKey("aws-neuron"), ToAllocate: none, Register: none, Handshake: none,
		},
		lock: takesNoLock, format: neuronFormat{carved{tag: neuron.Kind}},
		placementKeys: []string{neuronIDsKey, neuronResourceKey, neuronAllocatedKey, neuronTimeKey, neuronNodeKey},
	}}},

	{section: "biren", backend: generic.New(generic.BySlot, "Biren"), kinds: []cardKind{{
		Names: Names{
			Kind: "Biren", Count: "birentech.com/gpu", IDs: "birentech.com/use-gpuuuid", AvoidIDs: "birentech.com/nouse-gpuuuid",
			Allocated: allocatedKey("Biren"), ToAllocate: toAllocateKey("Biren"), Register: "hami.io/node-biren-register", Handshake: "hami.io/node-handshake-biren",
		},
		lock: takesLock, format: plain{}, registeredCores: 100,
		alsoAllocated: toAllocateKey("Biren"), // its device plugin uses up the wrong one of the two
	}}},

	{section: "cambricon", backend: generic.New(generic.ByAmount, "MLU"), kinds: []cardKind{{
		Names: Names{
			Kind: "MLU", Count: "cambricon.com/vmlu", Memory: "cambricon.com/mlu.smlu.vmemory", MemoryFactor: 256, Cores: "cambricon.com/mlu.smlu.vcore",
			IDs: "cambricon.com/use-gpuuuid", AvoidIDs: "cambricon.com/nouse-gpuuuid",
			Allocated: allocatedKey("cambricon-mlu"), ToAllocate: toAllocateKey("cambricon-mlu"), Register: none, Handshake: none,
		},
		lock: takesNoLock, ownLock: LockRule{Key: "cambricon.com/dsmlu.lock", Timeout: 2 * time.Minute}, defaultCores: 100, offersCores: true,
		format:        cambriconFormat{carved{tag: "cambricon-mlu", each: allocator.Resources{Slots: 100, Cores: 100}}},
		placementKeys: []string{mluProfileKey, mluAssignedKey, mluPluginKey},
	}}},

	{section: "hygon", backend: generic.New(generic.ByAmount, "DCU"), kinds: []cardKind{{
		Names: Names{
			Kind: "DCU", Count: "hygon.com/dcunum", Memory: "hygon.com/dcumem", Cores: "hygon.com/dcucores",
			Models: "hygon.com/use-dcutype", AvoidModels: "hygon.com/nouse-dcutype", IDs: "hygon.com/use-gpuuuid", AvoidIDs: "hygon.com/nouse-gpuuuid",
			Allocated: allocatedKey("dcu"), ToAllocate: toAllocateKey("dcu"), Register: "hami.io/node-dcu-register", Handshake: "hami.io/node-handshake-dcu",
		},
		lock: takesLock, format: plain{}, defaultCores: 100, scalable: true,
	}}},

	{section: "iluvatars", settings: func(Config, *maker) settings { return defaultIluvatar() },
		unservedForm: regexp.MustCompile(`^iluvatar\.ai/.+-vgpu$`)},

	{section: "kunlun", backend: kunlun.New(), kinds: []cardKind{{
		Names: Names{
			Kind: kunlun.Whole, Count: "kunlunxin.com/xpu",
			IDs: "baidu.com/use-gpuuuid", AvoidIDs: "baidu.com/nouse-gpuuuid", OtherIDs: "hami.io/use-xpu-uuid", OtherAvoidIDs: "hami.io/no-use-xpu-uuid",
			Allocated: "hami.io/kunlun-allocated", ToAllocate: none, Register: none, Handshake: none,
		},
		lock: takesNoLock, placementKeys: []string{kunlunIndexKey},
		format: kunlunFormat{carved{tag: "kunlun", each: allocator.Resources{Slots: 1, MemoryMiB: kunlun.WholeMiB, Cores: 100}}},
	}, {
		Names: Names{
			Kind: kunlun.Shared, Count: "kunlunxin.com/vxpu", Memory: "kunlunxin.com/vxpu-memory",
			IDs: "baidu.com/use-gpuuuid", AvoidIDs: "baidu.com/nouse-gpuuuid", OtherIDs: "hami.io/use-xpu-uuid", OtherAvoidIDs: "hami.io/no-use-xpu-uuid",
			Allocated: allocatedKey("xpu"), ToAllocate: toAllocateKey("xpu"), Register: "hami.io/node-register-xpu", Handshake: "hami.io/node-handshake-xpu",
		},
		lock: losesLockEarly, format: kunlunSharedFormat{},
	}}},

	{section: "metax", settings: func(_ Config, m *maker) settings { return &metaxSettings{renames: renames{row: m}} }, backend: metax.New(), kinds: []cardKind{{
		Names: Names{
			Kind: metax.Whole, Count: "metax-tech.com/gpu",
			Allocated: allocatedKey("metax-gpu"), ToAllocate: toAllocateKey("metax-gpu"), Register: none, Handshake: none,
		},
		lock: takesNoLock, nodeKeys: []string{metaxLossesKey, metaxScoresKey},
		format: metaxFormat{carved{tag: "metax", each: allocator.Resources{Slots: 1, MemoryMiB: 65536, Cores: 100}}},
	}, {
		Names: Names{
			Kind: metax.Shared, Count: "metax-tech.com/sgpu", Memory: "metax-tech.com/vmemory", MemoryFactor: 1024, Cores: "metax-tech.com/vcore",
			IDs: "metax-tech.com/use-gpuuuid", AvoidIDs: "metax-tech.com/nouse-gpuuuid",
			Allocated: allocatedKey("metax-sgpu"), ToAllocate: toAllocateKey("metax-sgpu"), Register: "metax-tech.com/node-gpu-devices", Handshake: none,
		},
		lock: losesLockEarly, format: metaxSharedFormat{}, defaultCores: 100,
		podKeys: []string{metaxClassKey, metaxPolicyKey, metaxLinkedKey}, placementKeys: []string{metaxGrantsKey, metaxTimeKey},
	}}},

	{section: "mthreads", backend: mthreads.New(), kinds: []cardKind{{
		Names: Names{
			Kind: mthreads.Kind, Count: "mthreads.com/vgpu", Memory: "mthreads.com/sgpu-memory", MemoryFactor: 512, Cores: "mthreads.com/sgpu-core", AsksCoreCount: true,
			IDs: "mthreads.ai/use-gpuuuid", AvoidIDs: "mthreads.ai/nouse-gpuuuid",
			Allocated: allocatedKey("mthreads-vgpu"), ToAllocate: none, Register: none, Handshake: none,
		},
		lock: takesNoLock, offersCores: true, placementKeys: []string{mthreadsIndexKey, mthreadsNodeKey, mthreadsTimeKey},
		format: mthreadsFormat{carved{tag: "mthreads", each: allocator.Resources{Slots: 100, Cores: mthreads.Cores}}},
	}}},

	{section: "vastai", backend: vastai.New(), kinds: []cardKind{{
		Names: Names{
			Kind: vastai.Kind, Count: "vastaitech.com/va", IDs: "vastaitech.com/use-gpuuuid", AvoidIDs: "vastaitech.com/nouse-gpuuuid",
			Allocated: allocatedKey("Vastai"), ToAllocate: toAllocateKey("Vastai"), Register: "hami.io/node-va-register", Handshake: "hami.io/node-handshake-va",
		},
		lock: losesLockEarly, format: vastaiFormat{}, registeredCores: 100,
	}}},

	{section: "cards", settings: func(Config, *maker) settings { return &cardList{} }},

	// These are read, and never written.
	{section: "iluvatar", backend: generic.New(generic.ByAmount, "Iluvatar"), kinds: []cardKind{{
		Names: Names{
			Kind: "Iluvatar", Count: "iluvatar.ai/vgpu", Memory: "iluvatar.ai/vcuda-memory", MemoryFactor: 256, Cores: "iluvatar.ai/vcuda-core",
			IDs: "iluvatar.ai/use-gpuuuid", AvoidIDs: "iluvatar.ai/nouse-gpuuuid",
			Allocated: allocatedKey("iluvatar-vgpu"), ToAllocate: none, Register: none, Handshake: none, ReadOnly: "HAMi before 2.7.1",
		},
		lock: takesNoLock, offersCores: true,
		format: oldIluvatarFormat{carved{tag: "iluvatar", each: allocator.Resources{Slots: 100, Cores: 100}}},
	}}},
	{section: "volcano", settings: func(Config, *maker) settings { return &volcanoSettings{} }},
}
