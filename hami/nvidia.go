package hami

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// NVIDIAConfig is the file's nvidia section.
type NVIDIAConfig struct {
	ResourceCountName            string `json:"resourceCountName"`
	ResourceMemoryName           string `json:"resourceMemoryName"`
	ResourceMemoryPercentageName string `json:"resourceMemoryPercentageName"`
	ResourceCoreName             string `json:"resourceCoreName"`
	// DefaultGPUNum is the count of a container that limits memory or cores and names no count.
	DefaultGPUNum int64 `json:"defaultGPUNum"`
	// DefaultCores goes to a container that asks for part of a card's memory and names no cores.
	DefaultCores int64 `json:"defaultCores"`
	// DefaultMemory, above 0, is the MiB of a container that names no memory, in place of the whole card's.
	DefaultMemory int64 `json:"defaultMemory"`
	// MemoryFactor multiplies the MiB of requests and quotas. 0 means 1.
	MemoryFactor int64 `json:"memoryFactor"`

	// ResourcePriorityName is the limit that admission turns into a container's priority on its card.
	ResourcePriorityName string `json:"resourcePriorityName"`
	// GPUCorePolicy is "force" or "disable" to always or never hold containers to their cores. Admission passes it on
	// as GPU_CORE_UTILIZATION_POLICY, unless it is empty or "default".
	GPUCorePolicy string `json:"gpuCorePolicy"`
	// RuntimeClassName goes to a pod that asks for these cards and names no class.
	RuntimeClassName string `json:"runtimeClassName"`
	// OverwriteEnv hides the node's cards from containers that ask for none.
	OverwriteEnv bool `json:"overwriteEnv"`
}

func defaultNVIDIA() NVIDIAConfig {
	return NVIDIAConfig{
		ResourceCountName: "nvidia.com/gpu", ResourceMemoryName: "nvidia.com/gpumem",
		ResourceMemoryPercentageName: "nvidia.com/gpumem-percentage", ResourceCoreName: "nvidia.com/gpucores",
		ResourcePriorityName: "nvidia.com/priority", DefaultGPUNum: 1, MemoryFactor: 1,
	}
}

// nvidiaSettings is the whole section.
type nvidiaSettings struct {
	NVIDIAConfig
	readOnlySettings
}

// readOnlySettings are those of older versions, and of Volcano.
type readOnlySettings struct {
	Geometries []knownGeometries `json:"knownMigGeometries"`
	// VolcanoFactor is the MiB in a unit of Volcano's requests, cards and grants. Only its file has one.
	VolcanoFactor int64 `json:"gpuMemoryFactor"`
}

// decode reads the parts one by one, so that an error has the file's path to a field and not Go's.
func (c *nvidiaSettings) decode(text []byte, unmarshal func([]byte, any) error) error {
	return cmp.Or(unmarshal(text, &c.NVIDIAConfig), unmarshal(text, &c.readOnlySettings))
}

func (c *nvidiaSettings) lineup() (lineup, *fault) {
	offered := lineup{backends: []allocator.Backend{nvidia.New(), mig.New()}, kinds: []*cardKind{{
		Names: Names{
			Kind: nvidia.Kind, Count: c.ResourceCountName, Cores: c.ResourceCoreName,
			Memory: c.ResourceMemoryName, MemoryPercent: c.ResourceMemoryPercentageName, MemoryFactor: c.MemoryFactor,
			Models: "nvidia.com/use-gputype", AvoidModels: "nvidia.com/nouse-gputype",
			IDs: "nvidia.com/use-gpuuuid", AvoidIDs: "nvidia.com/nouse-gpuuuid",
			Mode: "nvidia.com/vgpu-mode", SameNUMA: "nvidia.com/numa-bind",
			Allocated: allocatedKey("vgpu"), ToAllocate: toAllocateKey("vgpu"),
			Register: "hami.io/node-nvidia-register", Handshake: "hami.io/node-handshake",
		},
		lock: takesLock, format: nvidiaFormat{*c}, runtimeClass: c.RuntimeClassName,
		linksKey: "hami.io/node-nvidia-score", placementKeys: []string{migAllocationsKey}, resources: present(c.ResourcePriorityName),
	}}}
	if c.ResourceCountName == volcano.Count {
		offered.kinds[0].alsoVolcano(c)
	}
	if c.OverwriteEnv {
		offered.hide = EnvVar{"NVIDIA_VISIBLE_DEVICES", "none"}
	}
	return offered, cmp.Or(required("nvidia.resourceCountName", c.ResourceCountName), checkGeometries(c.Geometries),
		within("nvidia.defaultGPUNum", c.DefaultGPUNum, 0, maxCount), within("nvidia.defaultCores", c.DefaultCores, 0, 100),
		within("nvidia.defaultMemory", c.DefaultMemory, 0, maxMemoryMiB), within("nvidia.memoryFactor", c.MemoryFactor, 0, maxMemoryMiB),
		within("nvidia.gpuMemoryFactor", c.VolcanoFactor, 0, maxMemoryMiB))
}

// nvidiaFormat has the rest of its methods, which concern MIG, in mig.go.
type nvidiaFormat struct{ nvidiaSettings }

func (n nvidiaFormat) devices(k *cardKind, node *Node) ([]allocator.Device, bool, *fault) {
	return k.registered(node, func(card *registered, d *allocator.Device) *fault {
		if d.Mode = cmp.Or(card.Mode, nvidia.HAMiCore); d.Mode == mig.Mode {
			d.Spec = migSpec(card.Profiles)
		}
		switch {
		case k.underVolcano(node):
			return cmp.Or(checkVolcanoUnit(d), n.cutByGeometry(d))
		case len(n.configuredGeometries(d.Model)) > 0:
			return n.cutByGeometry(d)
		default:
			return nil
		}
	})
}

func (nvidiaFormat) readOnly(k *cardKind, n *Node) string {
	if k.underVolcano(n) {
		return volcano.ReadOnly
	}
	if strings.Contains(n.Annotations[k.Register], mig.Mode) {
		cards, _, _ := k.readRegister(n)
		if slices.ContainsFunc(cards, func(card registered) bool { return card.Mode == mig.Mode && len(card.Profiles) == 0 }) {
			return "MIG under HAMi before 2.10"
		}
	}
	return ""
}

func (n nvidiaFormat) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryMiB = a.count(k.Count), a.memory(k, 0)
	d.MemoryPercent, d.Cores = a.read(k.MemoryPercent, 0, 100, "percent"), a.read(k.Cores, 0, 100, "percent")
	if !c.names(k.Count) && c.limits(k.Memory, k.MemoryPercent, k.Cores) {
		d.Count = int(n.DefaultGPUNum)
	}
	if a.fault != nil || d.Count == 0 {
		return d, a.fault
	}
	if !c.names(k.Cores) {
		d.Cores = n.DefaultCores
		if d.MemoryPercent == 100 || !c.names(k.Memory, k.MemoryPercent) {
			d.Cores = 100
		}
	}
	if d.MemoryMiB == 0 && d.MemoryPercent == 0 {
		d.MemoryMiB = n.DefaultMemory
	}
	return d, nil
}

func (nvidiaFormat) modes(k *cardKind, p *Pod, d *allocator.Demand) *fault {
	key := k.Mode
	if k.Count == volcano.Count && p.Annotations[key] == "" {
		key = volcano.Mode
	}
	for _, mode := range p.list(key) {
		if !slices.Contains([]string{nvidia.HAMiCore, nvidia.MPS, mig.Mode}, mode) {
			return badAnnotation(key, mode, "a list of hami-core, mps and mig")
		}
		if !slices.Contains(d.Modes, mode) {
			d.Modes = append(d.Modes, mode)
		}
	}
	if text := strings.TrimSpace(p.Annotations[k.SameNUMA]); text != "" && k.SameNUMA != "" {
		var err error
		if d.SameNUMA, err = strconv.ParseBool(text); err != nil {
			return badAnnotation(k.SameNUMA, text, "true or false")
		}
	}
	return nil
}

// admit spells out the count, without which the kubelet would not call the device plugin, and a whole card's cores.
func (n nvidiaFormat) admit(k *cardKind, c *located, d allocator.Demand, add *Additions) {
	add.limit(c, k.Count, int64(d.Count))
	if d.Cores == 100 {
		add.limit(c, k.Cores, d.Cores)
	}
	if priority, _, ok := quantity(c.Limits[n.ResourcePriorityName], 1); ok {
		add.Env = append(add.Env, EnvVar{"CUDA_TASK_PRIORITY", strconv.FormatInt(priority, 10)})
	}
	if n.GPUCorePolicy != "" && n.GPUCorePolicy != "default" {
		add.Env = append(add.Env, EnvVar{"GPU_CORE_UTILIZATION_POLICY", n.GPUCorePolicy})
	}
}
