package hami

import (
	"github.com/accelfit/accelfit/allocator"
)

// iluvatarChips is the file's iluvatars section.
type iluvatarChips cardList

func defaultIluvatar() *iluvatarChips {
	var chips iluvatarChips
	for _, kind := range []string{"MR-V100", "MR-V50", "BI-V150", "BI-V100"} {
		prefix := "iluvatar.ai/" + kind
		chips = append(chips, Card{Kind: kind, Count: prefix + "-vgpu", Memory: prefix + ".vMem", Cores: prefix + ".vCore"})
	}
	return &chips
}

// decode replaces the built-in chips whole, since decoding over them would mix two chips' fields.
func (c *iluvatarChips) decode(text []byte, unmarshal func([]byte, any) error) error {
	if string(text) != "null" {
		*c = nil
		return unmarshal(text, c)
	}
	return nil
}

func (c *iluvatarChips) lineup() (lineup, *fault) {
	return cardList(*c).offer("iluvatars", func(k *cardKind) { k.format, k.MemoryFactor, k.offersCores = iluvatarFormat{}, 256, true })
}

type iluvatarFormat struct{ plain }

// demand gives each of several cards all its cores, whatever is asked. Admission then states their sum.
func (iluvatarFormat) demand(k *cardKind, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	if count := a.count(k.Count); count > 1 {
		return allocator.Demand{Count: count, MemoryMiB: a.memory(k, 0), Cores: 100}, a.fault
	}
	return plain{}.demand(k, c)
}

func (iluvatarFormat) totals(k *cardKind, d allocator.Demand) map[string]int64 {
	return map[string]int64{k.Count: int64(d.Count), k.Cores: int64(d.Count) * d.Cores}
}

func (iluvatarFormat) admit(k *cardKind, c *located, d allocator.Demand, add *Additions) {
	if d.Count > 1 {
		add.setLimit(k.Cores, int64(d.Count)*d.Cores)
	}
	add.Env = append(add.Env, EnvVar{"SOL_CONTINER_NAME", c.Name}) // as the device plugin spells it
}

// oldIluvatarFormat is that of HAMi before 2.7.1.
type oldIluvatarFormat struct{ carved }

func (oldIluvatarFormat) demand(k *cardKind, c *located) (allocator.Demand, *fault) {
	return iluvatarFormat{}.demand(k, c)
}
