package hami

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/vendors/ascend"
)

// Config mirrors the parts of HAMi's device configuration file that placement depends on.
// Decode a file over [DefaultConfig], so that what it leaves out keeps the chart's default.
// If the file lists chips, clear Ascend.Chips first, or a decoder will mix its chips' fields with the built-in ones'.
type Config struct {
	NVIDIA  NVIDIAConfig  `json:"nvidia"`
	Ascend  AscendConfig  `json:"vnpus"`
	Enflame EnflameConfig `json:"enflame"`
}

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
}

// AscendConfig is the file's vnpus section.
type AscendConfig struct {
	// SoftSlicing is the default of a node without the hami-vnpu-core annotation.
	SoftSlicing bool         `json:"hamiVnpuCore"`
	Chips       []ChipConfig `json:"configs"`
}

// ChipConfig is one kind of Ascend chip.
type ChipConfig struct {
	// CommonWord is the kind.
	CommonWord         string           `json:"commonWord"`
	ChipName           string           `json:"chipName"`
	ResourceName       string           `json:"resourceName"`
	ResourceMemoryName string           `json:"resourceMemoryName"`
	ResourceCoreName   string           `json:"resourceCoreName"`
	MemoryAllocatable  int64            `json:"memoryAllocatable"`
	MemoryCapacity     int64            `json:"memoryCapacity"`
	MemoryFactor       int64            `json:"memoryFactor"`
	AICore             int64            `json:"aiCore"`
	AICPU              int64            `json:"aiCPU"`
	SuperPod           bool             `json:"superPod"`
	Templates          []TemplateConfig `json:"templates"`
}

// TemplateConfig is one hard slice of an Ascend chip.
type TemplateConfig struct {
	Name      string `json:"name"`
	MemoryMiB int64  `json:"memory"`
	AICores   int64  `json:"aiCore"`
	AICPUs    int64  `json:"aiCPU"`
	// ChipCores, which HAMi lacks, holds the template to chips with that many AI cores.
	ChipCores int64 `json:"chipCores"`
}

// EnflameConfig is the file's enflame section.
type EnflameConfig struct {
	ResourceNameGCU       string `json:"resourceNameGCU"`
	ResourceNameDRSGCU    string `json:"resourceNameDRSGCU"`
	ResourceNameGCUMemory string `json:"resourceNameGCUMemory"`
	ResourceNameGCUCore   string `json:"resourceNameGCUCore"`
}

// DefaultConfig returns the defaults of HAMi's chart, with Huawei's own templates and figures for AI CPUs.
func DefaultConfig() Config {
	config := Config{
		NVIDIA: NVIDIAConfig{
			ResourceCountName: "nvidia.com/gpu", ResourceMemoryName: "nvidia.com/gpumem",
			ResourceMemoryPercentageName: "nvidia.com/gpumem-percentage", ResourceCoreName: "nvidia.com/gpucores",
			DefaultGPUNum: 1, MemoryFactor: 1,
		},
		Enflame: EnflameConfig{"enflame.com/gcu", "enflame.com/drs-gcu", "enflame.com/gcu-memory", "enflame.com/gcu-core"},
	}
	for _, chip := range ascend.Chips() {
		resource := "huawei.com/" + chip.Kind
		c := ChipConfig{
			CommonWord: chip.Kind, ResourceName: resource, ResourceMemoryName: resource + "-memory", ResourceCoreName: resource + "-core",
			MemoryAllocatable: chip.WholeMiB, MemoryCapacity: chip.CapacityMiB, MemoryFactor: 1,
			AICore: chip.AICores, AICPU: chip.AICPUs, SuperPod: chip.Wiring == ascend.Pairs,
		}
		for _, t := range chip.Templates {
			c.Templates = append(c.Templates, TemplateConfig(t))
		}
		config.Ascend.Chips = append(config.Ascend.Chips, c)
	}
	return config
}

func required(field, name string) *fault {
	if name == "" || strings.ContainsAny(name, ",:; ") {
		return badValue(field, name, "a name with no comma, colon, semicolon or space")
	}
	return nil
}

func (c *Config) check() *fault {
	n := &c.NVIDIA
	if f := cmp.Or(required("nvidia.resourceCountName", n.ResourceCountName), within("the number of vnpus.configs", int64(len(c.Ascend.Chips)), 0, maxChips),
		within("nvidia.defaultGPUNum", n.DefaultGPUNum, 0, maxCount), within("nvidia.defaultCores", n.DefaultCores, 0, 100),
		within("nvidia.defaultMemory", n.DefaultMemory, 0, maxMemoryMiB), within("nvidia.memoryFactor", n.MemoryFactor, 0, maxMemoryMiB)); f != nil {
		return f
	}
	for i := range c.Ascend.Chips {
		if f := c.Ascend.Chips[i].check(); f != nil {
			f.Field = fmt.Sprintf("vnpus.configs[%d].%s", i, f.Field)
			return f
		}
	}
	return nil
}

func (c *ChipConfig) check() *fault {
	const mostUnits = 10_000
	f := cmp.Or(required("commonWord", c.CommonWord), required("resourceName", c.ResourceName),
		within("templates (their number)", int64(len(c.Templates)), 0, maxProfiles),
		within("memoryAllocatable", c.MemoryAllocatable, 1, maxMemoryMiB),
		within("memoryCapacity", cmp.Or(c.MemoryCapacity, c.MemoryAllocatable), c.MemoryAllocatable, maxMemoryMiB),
		within("memoryFactor", c.MemoryFactor, 0, maxMemoryMiB), within("aiCore", c.AICore, 0, mostUnits), within("aiCPU", c.AICPU, 0, mostUnits))
	for i := 0; f == nil && i < len(c.Templates); i++ {
		t := &c.Templates[i]
		at := fmt.Sprintf("templates[%d].", i)
		if t.Name == ascend.Soft {
			return badValue(at+"name", t.Name, "another name, since that one means a soft slice")
		}
		f = cmp.Or(required(at+"name", t.Name), within(at+"memory", t.MemoryMiB, 1, c.MemoryAllocatable),
			within(at+"aiCore", t.AICores, 0, mostUnits), within(at+"aiCPU", t.AICPUs, 0, mostUnits))
	}
	return f
}
