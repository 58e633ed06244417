// Package ascend is the backend of Huawei's Ascend chips.
//
// By default a chip is sliced in hardware: a demand's memory is rounded up to a template, or else to the whole
// chip, and its grant holds no cores. A demand may also name a template as its profile, or name [Soft].
package ascend

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/internal/specs"
)

// Soft is the profile of a slice that is made in software, and so gets exactly the memory and cores asked.
const Soft = "soft"

// Spec is the [allocator.Device.Spec] of an Ascend chip. It may be left out.
type Spec struct {
	// Soft allows soft slices, and Capacity.Cores is then 100 in place of the chip's AI cores.
	Soft bool
	// Ring is the chip's HCCS ring, and RingSize the chips on it. A RingSize of 0 means that the node states no rings.
	Ring, RingSize int
}

type backend struct {
	types []allocator.Type
	chips map[string]*Chip
}

// New returns the backend of the chips, which are usually [Chips]. It keeps copies of them.
func New(chips []Chip) allocator.Backend {
	b := backend{chips: map[string]*Chip{}}
	for _, chip := range chips {
		chip.Templates, chip.CapacityMiB = slices.Clone(chip.Templates), max(chip.CapacityMiB, chip.WholeMiB)
		slices.SortStableFunc(chip.Templates, func(a, b Template) int { return cmp.Compare(a.MemoryMiB, b.MemoryMiB) })
		b.types, b.chips[chip.Kind] = append(b.types, allocator.Type{Kind: chip.Kind}), &chip
	}
	return b
}

func (b backend) Types() []allocator.Type { return slices.Clone(b.types) }

func (backend) ResolveSpec(class allocator.Class) (any, error) {
	spec, err := specs.Read[Spec](class)
	if err != nil {
		return nil, err
	}
	if spec.RingSize < 0 {
		return nil, &allocator.FieldError{Field: "spec.ringSize", Got: strconv.Itoa(spec.RingSize), Want: "0 or more"}
	}
	return spec, nil
}

func (b backend) Validate(d allocator.Demand) error {
	chip := b.chips[d.Kind]
	refuse := func(field string, got int64, want string) error {
		return &allocator.FieldError{Field: field, Got: strconv.FormatInt(got, 10), Want: want}
	}
	switch {
	case d.MemoryMiB > chip.CapacityMiB:
		return refuse("memoryMiB", d.MemoryMiB, fmt.Sprintf("at most the %d MiB of an %s", chip.CapacityMiB, chip.Kind))
	case chip.Wiring == Pairs && d.Count > 1 && d.Count%2 == 1:
		return refuse("count", int64(d.Count), "1 or an even number, since "+chip.Kind+" dies are granted in pairs")
	case d.Profile == Soft:
		return nil
	case d.Cores > 0:
		return refuse("cores", d.Cores, "0, since only a soft slice can ask for cores")
	}
	template := chip.templateFor(d, 0)
	switch {
	case template == nil && d.Profile != "":
		return &allocator.FieldError{Field: "profile", Got: fmt.Sprintf("%.80q", d.Profile), Want: Soft + " or a template of " + chip.Kind + " that covers the memory asked"}
	case template != nil && d.Count > 1:
		return refuse("count", int64(d.Count), "1, since a container takes one template ("+template.Name+") or whole chips")
	}
	return nil
}

// templateFor returns the smallest template that covers the demand on a chip with these AI cores, or on any chip for 0.
func (c *Chip) templateFor(d allocator.Demand, cores int64) *Template {
	memory := d.Memory(c.WholeMiB)
	if d.Profile != "" && d.MemoryMiB == 0 && d.MemoryPercent == 0 {
		memory = 0
	}
	for i := range c.Templates {
		if t := &c.Templates[i]; t.MemoryMiB >= memory && t.suits(cores) && (d.Profile == "" || d.Profile == t.Name) {
			return t
		}
	}
	return nil
}

func (t *Template) suits(cores int64) bool {
	return t.ChipCores == 0 || cores == 0 || t.ChipCores == cores
}

func (c *Chip) aiCores(class allocator.Class) int64 {
	if spec, _ := class.Spec.(Spec); spec.Soft || class.Capacity.Cores == 0 || class.Capacity.Cores >= 100 {
		return c.AICores
	}
	return class.Capacity.Cores
}

func (b backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	chip := b.chips[class.Kind]
	spec, _ := class.Spec.(Spec)
	charge := allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: chip.WholeMiB}}
	if chip.Wiring != Unwired {
		charge.MaxBonus = ringBonus(min(spec.RingSize, d.Count), d.Count)
	}
	if d.Profile == Soft {
		if !spec.Soft {
			return allocator.Charge{}, reason.ModeNotFit
		}
		charge.Resources.MemoryMiB, charge.Resources.Cores, charge.Profile = d.Memory(chip.WholeMiB), d.Cores, Soft
	} else if t := chip.templateFor(d, chip.aiCores(class)); t != nil {
		charge.Resources.MemoryMiB, charge.Profile = t.MemoryMiB, t.Name
	} else if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	return charge, reason.None
}

// Place needs free AI cores and AI CPUs for a template, and an idle chip for a whole one.
// A whole chip takes no slice, even where it has more memory than its grant.
func (b backend) Place(ways []allocator.Grant, card allocator.Card, _ allocator.Demand, charge allocator.Charge) ([]allocator.Grant, reason.Code) {
	chip := b.chips[card.Kind]
	var fits bool
	switch charge.Profile {
	case Soft:
		fits = !chip.heldWhole(&card)
	case "":
		fits = card.Used == allocator.Resources{}
	default:
		cores := chip.aiCores(card.Class())
		fits = chip.left(&card, cores).covers(chip.cost(charge.Profile, charge.Resources.MemoryMiB, cores))
	}
	if !fits {
		return ways, reason.CardNotFoundCustomFilterRule
	}
	return append(ways, allocator.Grant{Resources: charge.Resources, Profile: charge.Profile}), reason.None
}

// Pair keeps a workload's unequal slices on different chips, since the device plugin knows one slice of a pod for each chip.
func (backend) Pair(_ allocator.Class, a, b allocator.Grant) bool {
	return a.DeviceID != b.DeviceID || a.Profile == b.Profile && a.Resources == b.Resources
}

// Limit is the largest template within the chip's budgets.
func (b backend) Limit(card allocator.Card) int64 {
	if spec, _ := card.Spec.(Spec); spec.Soft || card.Used == (allocator.Resources{}) {
		return card.Capacity.MemoryMiB
	}
	chip := b.chips[card.Kind]
	left := chip.left(&card, chip.aiCores(card.Class()))
	for _, t := range slices.Backward(chip.Templates) {
		if left.covers(budget{t.AICores, t.AICPUs}) {
			return t.MemoryMiB
		}
	}
	return -1
}
