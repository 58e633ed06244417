package hami

import "fmt"

const (
	mluProfileKey  = "CAMBRICON_DSMLU_PROFILE"
	mluAssignedKey = "CAMBRICON_DSMLU_ASSIGNED"
	// mluPluginKey is how Cambricon's device plugin spells that. It finds no pod without it.
	mluPluginKey = "CAMBRICON_DSMLU_ASSIGHED"
)

type cambriconFormat struct{ carved }

func (cambriconFormat) annotate(k *cardKind, p *placement) *fault {
	f := p.findCards(k)
	first := p.grants()[0]
	p.annotations[mluAssignedKey], p.annotations[mluPluginKey] = "false", "false"
	p.annotations[mluProfileKey] = fmt.Sprintf("%d_%d_%d", p.cards[first.DeviceID].Index, first.Resources.Cores, first.Resources.MemoryMiB/k.MemoryFactor)
	return f
}
