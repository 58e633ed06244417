package hami

import (
	"cmp"

	"github.com/accelfit/accelfit/allocator"
)

type vastaiFormat struct{ plain }

// devices gives each die its board. One that names none is its own.
func (vastaiFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	return k.registered(n, func(card *registered, d *allocator.Device) *fault {
		var info struct {
			Strategy string `json:"DeviceStrategy"`
			Board    string `json:"AIC"`
		}
		f := decodeJSON(k.Register, cmp.Or(string(card.CustomInfo), "null"), &info)
		if info.Strategy == "die" {
			d.Board = cmp.Or(info.Board, d.ID)
		}
		return f
	})
}
