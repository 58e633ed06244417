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

const (
	nvidiaRegisterKey = "hami.io/node-nvidia-register"
	linksKey          = "hami.io/node-nvidia-score"
)

type nvidiaFormat struct{ NVIDIAConfig }

func nvidiaVendor(c NVIDIAConfig) vendor {
	names := Names{
		Kind: nvidia.Kind, Count: c.ResourceCountName, Memory: c.ResourceMemoryName, MemoryPercent: c.ResourceMemoryPercentageName,
		Cores: c.ResourceCoreName, MemoryFactor: max(c.MemoryFactor, 1),
		Models: "nvidia.com/use-gputype", AvoidModels: "nvidia.com/nouse-gputype",
		IDs: "nvidia.com/use-gpuuuid", AvoidIDs: "nvidia.com/nouse-gpuuuid",
		Mode: "nvidia.com/vgpu-mode", SameNUMA: "nvidia.com/numa-bind",
	}
	names.Allocated, names.ToAllocate = grantKeys("vgpu")
	return vendor{names, nvidia.New(), []string{nvidiaRegisterKey, linksKey}, []string{migAllocationsKey}, nvidiaFormat{c}}
}

func (nvidiaFormat) devices(v *vendor, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Annotations[nvidiaRegisterKey]
	cards, f := readRegister(nvidiaRegisterKey, text)
	for i := range cards {
		d := cards[i].device(v.Kind)
		if d.Mode = cmp.Or(cards[i].Mode, nvidia.HAMiCore); d.Mode == mig.Mode {
			d.Spec = migSpec(cards[i].Profiles)
		}
		devices = append(devices, d)
	}
	return devices, ok, f
}

func (n nvidiaFormat) demand(v *vendor, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryMiB = a.count(v.Count), a.memory(v, 0)
	d.MemoryPercent, d.Cores = a.read(v.MemoryPercent, 0, 100, "percent"), a.read(v.Cores, 0, 100, "percent")
	if !c.names(v.Count) && c.limits(v.Memory, v.MemoryPercent, v.Cores) {
		d.Count = int(n.DefaultGPUNum)
	}
	if a.fault != nil || d.Count == 0 {
		return d, a.fault
	}
	if !c.names(v.Cores) {
		d.Cores = n.DefaultCores
		if d.MemoryPercent == 100 || !c.names(v.Memory, v.MemoryPercent) {
			d.Cores = 100
		}
	}
	if d.MemoryMiB == 0 && d.MemoryPercent == 0 {
		d.MemoryMiB = n.DefaultMemory
	}
	return d, nil
}

func (nvidiaFormat) modes(v *vendor, p *Pod, d *allocator.Demand) *fault {
	for _, mode := range p.list(v.Mode) {
		if !slices.Contains([]string{nvidia.HAMiCore, nvidia.MPS, mig.Mode}, mode) {
			return badAnnotation(v.Mode, mode, "a list of hami-core, mps and mig")
		}
		if !slices.Contains(d.Modes, mode) {
			d.Modes = append(d.Modes, mode)
		}
	}
	if text := strings.TrimSpace(p.Annotations[v.SameNUMA]); text != "" {
		var err error
		if d.SameNUMA, err = strconv.ParseBool(text); err != nil {
			return badAnnotation(v.SameNUMA, text, "true or false")
		}
	}
	return nil
}
