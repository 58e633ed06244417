package hami

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/ascend"
)

const (
	softNodeKey      = "hami-vnpu-core"
	ascendModeKey    = "huawei.com/vnpu-mode"
	softMode         = "hami-core"
	predicateTimeKey = "predicate-time"
)

type ascendFormat struct {
	chip        ascend.Chip
	softDefault bool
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

func ascendVendor(c ChipConfig, f ascendFormat, backend allocator.Backend) vendor {
	kind := c.CommonWord
	names := Names{Kind: kind, Count: c.ResourceName, Memory: c.ResourceMemoryName, Cores: c.ResourceCoreName, MemoryFactor: max(c.MemoryFactor, 1),
		IDs: "hami.io/use-" + kind + "-uuid", AvoidIDs: "hami.io/no-use-" + kind + "-uuid", Mode: ascendModeKey}
	names.Allocated, names.ToAllocate = grantKeys(kind)
	return vendor{names, backend, []string{f.registerKey(), softNodeKey}, []string{f.runtimeKey(), predicateTimeKey}, f}
}

func (a ascendFormat) registerKey() string { return "hami.io/node-register-" + a.chip.Kind }
func (a ascendFormat) runtimeKey() string  { return "huawei.com/" + a.chip.Kind }

func (a ascendFormat) devices(v *vendor, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Annotations[a.registerKey()]
	if !ok {
		return nil, false, nil
	}
	cards, f := readRegister(a.registerKey(), text)
	soft := a.softDefault
	if stated, ok := n.Annotations[softNodeKey]; ok {
		soft = stated == "true"
	}
	ringSizes := map[int]int{}
	for _, card := range cards {
		if ring := card.CustomInfo.Ring; ring != nil {
			ringSizes[*ring]++
		}
	}
	for i := range cards {
		d, spec := cards[i].device(v.Kind), ascend.Spec{Soft: soft}
		if ring := cards[i].CustomInfo.Ring; ring != nil {
			spec.Ring, spec.RingSize = *ring, ringSizes[*ring]
		}
		if d.Spec = spec; soft {
			d.Capacity.Cores = 100 // older plugins register the AI cores even then
		}
		devices = append(devices, d)
	}
	return devices, true, f
}

func (p *Pod) softSliced() bool { return strings.TrimSpace(p.Annotations[ascendModeKey]) == softMode }

func (ascendFormat) demand(v *vendor, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryMiB, d.Cores = a.count(v.Count), a.memory(v, 0), a.read(v.Cores, 0, 100, "percent")
	if a.fault == nil && !c.names(v.Count) {
		return d, &fault{Field: c.field(v.Count), Got: "missing", Want: "a count beside the memory or cores"}
	}
	return d, a.fault
}

func (ascendFormat) modes(_ *vendor, p *Pod, d *allocator.Demand) *fault {
	if p.softSliced() {
		d.Profile = ascend.Soft
	}
	return nil
}

// vnpu is one entry of the annotation that the Ascend device plugin reads.
type vnpu struct {
	ID       string `json:"UUID"`
	Template string `json:"temp,omitempty"`
	Memory   int64  `json:"memory"`
	Cores    int64  `json:"core,omitempty"`
}

// complete takes each hard slice's template from the device plugin's annotation, or else by the memory granted.
func (a ascendFormat) complete(v *vendor, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	var entries []vnpu
	if decodeJSON(a.runtimeKey(), p.Annotations[a.runtimeKey()], &entries) != nil || len(entries) != len(grants) {
		entries = make([]vnpu, len(grants))
	}
	soft := p.softSliced()
	for i := range grants {
		g, entry := &grants[i], entries[i]
		named := entry.ID == g.DeviceID && slices.ContainsFunc(a.chip.Templates, func(t ascend.Template) bool {
			return t.Name == entry.Template && t.MemoryMiB == g.Resources.MemoryMiB
		})
		switch {
		case named:
			g.Profile = entry.Template
		case soft:
			g.Profile = ascend.Soft
		default:
			charge, _ := v.chargeFor(n, g.DeviceID, allocator.Demand{MemoryMiB: g.Resources.MemoryMiB})
			g.Profile = charge.Profile
		}
	}
	return nil
}

func (a ascendFormat) annotate(_ *vendor, p *placement) *fault {
	var entries []vnpu
	for _, g := range p.grants() {
		entry := vnpu{ID: g.DeviceID, Memory: g.Resources.MemoryMiB, Cores: g.Resources.Cores}
		if g.Profile != ascend.Soft {
			entry.Template = g.Profile
		}
		entries = append(entries, entry)
	}
	p.annotations[predicateTimeKey] = strconv.FormatInt(p.now.Unix(), 10)
	return setJSON(p, a.runtimeKey(), entries)
}
