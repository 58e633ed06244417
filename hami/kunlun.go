package hami

import (
	"cmp"

	"github.com/accelfit/accelfit/allocator"
)

const kunlunIndexKey = "BAIDU_COM_DEVICE_IDX"

type kunlunFormat struct{ carved }

func (kunlunFormat) annotate(k *cardKind, p *placement) *fault {
	f := p.findCards(k)
	p.annotations[kunlunIndexKey] = p.lastIndexes()
	return f
}

// kunlunSharedFormat is that of vXPUs.
type kunlunSharedFormat struct{ plain }

// devices gives cores to a card that registers none, since a size's come with it all the same.
func (kunlunSharedFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	return k.registered(n, func(_ *registered, d *allocator.Device) *fault {
		d.Capacity.Cores = cmp.Or(d.Capacity.Cores, 100)
		return nil
	})
}

func (kunlunSharedFormat) admit(k *cardKind, c *located, d allocator.Demand, add *Additions) {
	if c.names(k.Memory) {
		add.memory(k, c, d, k.chargedMiB(nil, d))
	}
}
