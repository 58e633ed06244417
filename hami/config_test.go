package hami_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/vendors"
	"github.com/accelfit/accelfit/vendors/ascend"
)

func TestDefaultConfigGivesTheBuiltInBackends(t *testing.T) {
	assert.Subset(t, codec.Backends(), vendors.All())
	types := func(backends []allocator.Backend) (all []allocator.Type) {
		for _, b := range backends {
			all = append(all, b.Types()...)
		}
		return slices.DeleteFunc(all, func(t allocator.Type) bool {
			return slices.Contains([]string{"Ascend910B", "Iluvatar", "Volcano-vGPU"}, t.Kind)
		})
	}
	assert.ElementsMatch(t, types(vendors.EveryMaker()), types(codec.Backends()))
	names := codec.Names()
	assert.True(t, slices.IsSortedFunc(names, func(a, b hami.Names) int { return strings.Compare(a.Kind, b.Kind) }))
	assert.True(t, slices.ContainsFunc(names, func(n hami.Names) bool { return n.Kind == "NVIDIA" && n.Memory == gpuMemory }))
}

func TestConfiguredDefaults(t *testing.T) {
	config := hami.DefaultConfig()
	require.NoError(t, json.Unmarshal([]byte(`{"vnpus": {"hamiVnpuCore": true},
		"nvidia": {"resourceMemoryName": "x/mem", "defaultGPUNum": 2, "defaultCores": 7, "defaultMemory": 900, "memoryFactor": 1024}}`), &config))
	custom, err := hami.NewCodec(config)
	require.NoError(t, err)
	for _, tt := range []struct {
		limits text
		want   demand
	}{
		{text{"x/mem": "4", gpuMemory: "1"}, demand{Kind: "NVIDIA", Count: 2, MemoryMiB: 4096, Cores: 7}},
		{text{gpu: "1"}, demand{Kind: "NVIDIA", Count: 1, MemoryMiB: 900, Cores: 100}},
	} {
		r, err := custom.Request(podWith(tt.limits, nil))
		require.NoError(t, err)
		assert.Equal(t, []demand{tt.want}, r.Containers[0].Demands)
	}

	quotas, err := custom.Quotas(hami.Quota{Hard: text{"limits.x/mem": "2", "limits." + npuCores: "0", "limits." + gpu: "1", "requests." + gpuCores: "1"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]allocator.Quota{"NVIDIA": {MemoryMiB: ptr.To(int64(2048))}, "Ascend910B3": {Cores: ptr.To(int64(0))}}, quotas)
	quotas, err = custom.Quotas(hami.Quota{Hard: text{"limits.x/mem": "7Ei"}})
	require.NoError(t, err)
	assert.Greater(t, *quotas["NVIDIA"].MemoryMiB, int64(1)<<62, "the factor must not overflow")

	for stated, want := range map[string]bool{"": true, "false": false} {
		source := nodeWith(text{npuRegisterKey: register(npuCard)})
		if stated != "" {
			source.Annotations["hami-vnpu-core"] = stated
		}
		n, err := custom.Node(source)
		require.NoError(t, err)
		assert.Equal(t, ascend.Spec{Soft: want, RingSize: 1}, n.Devices[0].Spec)
	}
}

func TestMalformedConfigNamesTheField(t *testing.T) {
	for want, spoil := range map[string]func(*hami.Config){
		`nvidia.resourceCountName is ""`:               func(c *hami.Config) { c.NVIDIA.ResourceCountName = "" },
		"nvidia.defaultCores is 101":                   func(c *hami.Config) { c.NVIDIA.DefaultCores = 101 },
		"nvidia.memoryFactor is -1":                    func(c *hami.Config) { c.NVIDIA.MemoryFactor = -1 },
		`vnpus.configs[1].commonWord is "a;b"`:         func(c *hami.Config) { c.Ascend.Chips[1].CommonWord = "a;b" },
		"vnpus.configs[0].memoryCapacity is 1,":        func(c *hami.Config) { c.Ascend.Chips[0].MemoryCapacity = 1 },
		"vnpus.configs[0].templates[1].memory is 0":    func(c *hami.Config) { c.Ascend.Chips[0].Templates[1].MemoryMiB = 0 },
		`vnpus.configs[0].templates[0].name is "soft"`: func(c *hami.Config) { c.Ascend.Chips[0].Templates[0].Name = "soft" },
		"vnpus.configs[0].templates (their number)":    func(c *hami.Config) { c.Ascend.Chips[0].Templates = make([]hami.TemplateConfig, 65) },
		"the number of vnpus.configs is 257":           func(c *hami.Config) { c.Ascend.Chips = slices.Repeat(c.Ascend.Chips[:1], 257) },
		"kind Ascend310P is configured for both":       func(c *hami.Config) { c.Ascend.Chips[1].CommonWord = "Ascend310P" },
		"nvidia.com/gpu is configured for both":        func(c *hami.Config) { c.Enflame.ResourceNameGCU = gpu },
		allocatedKey + " is configured for both":       func(c *hami.Config) { c.Ascend.Chips[0].CommonWord = "vgpu" },
	} {
		config := hami.DefaultConfig()
		spoil(&config)
		c, err := hami.NewCodec(config)
		requireInvalid(t, err, "device configuration: "+want)
		assert.Nil(t, c)
	}
}
