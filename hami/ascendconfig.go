package hami

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/vendors/ascend"
)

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

	// RuntimeClassName goes to a pod that asks for these chips and names no class.
	RuntimeClassName string `json:"runtimeClassName"`
	// OverwriteEnv hides the node's chips from containers that ask for no kind of them.
	OverwriteEnv bool `json:"overwriteEnv"`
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

func defaultAscend() (config AscendConfig) {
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
		config.Chips = append(config.Chips, c)
	}
	return config
}

// decode replaces the built-in chips whole, since decoding over them would mix two chips' fields.
func (c *AscendConfig) decode(text []byte, unmarshal func([]byte, any) error) error {
	builtIn := c.Chips
	c.Chips = nil
	if bytes.HasPrefix(text, []byte("[")) { // older charts have the list alone
		return unmarshal(text, &c.Chips)
	}
	err := unmarshal(text, c)
	if c.Chips == nil {
		c.Chips = builtIn
	}
	return err
}

func (c *AscendConfig) check() *fault {
	if f := within("the number of vnpus.configs", int64(len(c.Chips)), 0, maxChips); f != nil {
		return f
	}
	for i := range c.Chips {
		if f := c.Chips[i].check(); f != nil {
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

// chip tells the wiring from the names, since HAMi's file does not state it.
func (c *ChipConfig) chip() ascend.Chip {
	chip := ascend.Chip{Kind: c.CommonWord, WholeMiB: c.MemoryAllocatable, CapacityMiB: cmp.Or(c.MemoryCapacity, c.MemoryAllocatable),
		AICores: c.AICore, AICPUs: c.AICPU}
	switch {
	case c.SuperPod || c.CommonWord == "Ascend910C":
		chip.Wiring = ascend.Pairs
	case c.CommonWord == "Ascend910A":
		chip.Wiring = ascend.RingsOfFour
	case strings.HasPrefix(c.CommonWord, "Ascend910"):
		chip.Wiring = ascend.RingsOfEight
	}
	for _, t := range c.Templates {
		chip.Templates = append(chip.Templates, ascend.Template(t))
	}
	return chip
}

const renamedChip = "Ascend910B3"

// withOldName adds the 910B3 as the charts of HAMi 2.4 to 2.6 call it, unless that name is configured.
func (c *AscendConfig) withOldName() []ChipConfig {
	const old, resource = "Ascend910B", "huawei.com/Ascend910B"
	at := slices.IndexFunc(c.Chips, func(chip ChipConfig) bool { return chip.CommonWord == renamedChip })
	if at < 0 || slices.ContainsFunc(c.Chips, func(chip ChipConfig) bool {
		return chip.CommonWord == old || chip.ResourceName == resource || chip.ResourceMemoryName == resource+"-memory"
	}) {
		return c.Chips
	}
	chip := c.Chips[at]
	chip.CommonWord, chip.ResourceName, chip.ResourceMemoryName, chip.ResourceCoreName = old, resource, resource+"-memory", ""
	return append(slices.Clip(c.Chips), chip)
}
