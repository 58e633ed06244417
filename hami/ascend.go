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
	ascendModeKey    = "huawei.com/vnpu-mode"
	softMode         = "hami-core"
	predicateTimeKey = "predicate-time"
)

func (c *AscendConfig) lineup() (offered lineup, _ *fault) {
	if f := c.check(); f != nil || len(c.Chips) == 0 {
		return offered, f
	}
	var chips []ascend.Chip
	for _, config := range c.withOldName() {
		chip := config.chip()
		chips = append(chips, chip)
		offered.kinds = append(offered.kinds, config.kind(ascendFormat{chip: chip, softDefault: c.SoftSlicing}))
		if config.OverwriteEnv {
			offered.hide = EnvVar{Name: "ASCEND_VISIBLE_DEVICES"}
		}
	}
	for _, old := range offered.kinds[len(c.Chips):] {
		old.successor = renamedChip
	}
	for part := range slices.Chunk(chips, len(c.Chips)) { // the configured chips, and then the old name
		offered.backends = append(offered.backends, ascend.New(part))
	}
	return offered, nil
}

func (c *ChipConfig) kind(format ascendFormat) *cardKind {
	word := c.CommonWord
	return &cardKind{
		Names: Names{
			Kind: word, Count: c.ResourceName, Memory: c.ResourceMemoryName, Cores: c.ResourceCoreName, MemoryFactor: c.MemoryFactor,
			IDs: "hami.io/use-" + word + "-uuid", AvoidIDs: "hami.io/no-use-" + word + "-uuid",
			Mode: ascendModeKey, ModeProfile: ascend.Soft, ModeSwitch: "hami-vnpu-core",
			Allocated: allocatedKey(word), ToAllocate: toAllocateKey(word),
			Register: "hami.io/node-register-" + word, Handshake: "hami.io/node-handshake-" + word,
		},
		lock: losesLockEarly, format: format, runtimeClass: c.RuntimeClassName,
		placementKeys: []string{format.runtimeKey(), predicateTimeKey},
	}
}

type ascendFormat struct {
	plain
	chip        ascend.Chip
	softDefault bool
}

func (a ascendFormat) runtimeKey() string { return "huawei.com/" + a.chip.Kind }

func (a ascendFormat) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	cards, ok, f := k.readRegister(n)
	if f != nil {
		return nil, ok, f
	}
	rings, ringSizes, f := readRings(k.Register, cards)
	soft := a.softDefault
	if stated, ok := n.Annotations[k.ModeSwitch]; ok {
		soft = stated == "true"
	}
	for i := range cards {
		d, spec := cards[i].device(k.Kind), ascend.Spec{Soft: soft}
		if ring, stated := rings[i]; stated {
			spec.Ring, spec.RingSize = ring, ringSizes[ring]
		}
		if d.Spec = spec; soft {
			d.Capacity.Cores = 100 // older plugins register the AI cores even then
		}
		devices = append(devices, d)
	}
	return devices, ok, f
}

// readRings gives the ring of each card that states one, by position, and the size of each ring.
func readRings(key string, cards []registered) (rings, sizes map[int]int, _ *fault) {
	rings, sizes = map[int]int{}, map[int]int{}
	for i, card := range cards {
		var info struct {
			Ring *int `json:"NetworkID"`
		}
		if f := decodeJSON(key, cmp.Or(string(card.CustomInfo), "null"), &info); f != nil {
			return nil, nil, f
		}
		if info.Ring != nil {
			rings[i] = *info.Ring
			sizes[*info.Ring]++
		}
	}
	return rings, sizes, nil
}

func (p *Pod) softSliced() bool { return strings.TrimSpace(p.Annotations[ascendModeKey]) == softMode }

func (ascendFormat) modes(_ *cardKind, p *Pod, d *allocator.Demand) *fault {
	if p.softSliced() {
		d.Profile = ascend.Soft
	}
	return nil
}

func (ascendFormat) admit(k *cardKind, c *located, d allocator.Demand, add *Additions) {
	add.memory(k, c, d, k.chargedMiB(ascend.Spec{Soft: true}, d))
}

// vnpu is one entry of the annotation that the Ascend device plugin reads.
type vnpu struct {
	ID       string `json:"UUID"`
	Template string `json:"temp,omitempty"`
	Memory   int64  `json:"memory"`
	Cores    int64  `json:"core,omitempty"`
}

// complete takes each hard slice's template from the device plugin's annotation, or else by the memory granted.
func (a ascendFormat) complete(k *cardKind, p *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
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
			charge, _ := k.chargeFor(n, g.DeviceID, allocator.Demand{MemoryMiB: g.Resources.MemoryMiB})
			g.Profile = charge.Profile
		}
	}
	return nil
}

func (a ascendFormat) annotate(_ *cardKind, p *placement) *fault {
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
