package allocator_test

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/metax"
	"github.com/accelfit/accelfit/vendors/neuron"
)

// otherCards has a card of each backend that vendors.All lacks.
var otherCards = map[string]Resources{
	"DCU": {Slots: 4, MemoryMiB: 32768, Cores: 100}, "MLU": {Slots: 100, MemoryMiB: 24576, Cores: 100}, "BI-V150": {Slots: 10, MemoryMiB: 32768, Cores: 100},
	"AMD": {Slots: 4, MemoryMiB: 65536, Cores: 304}, "Mthreads": {Slots: 100, MemoryMiB: 49152, Cores: 16}, "AWSNeuron": {Slots: 2, Cores: 2},
	"kunlun": {Slots: 1, MemoryMiB: 98304, Cores: 100}, "XPU": {Slots: 4, MemoryMiB: 98304, Cores: 100},
	"Metax-GPU": {Slots: 1, MemoryMiB: 65536, Cores: 100}, "Metax-SGPU": {Slots: 4, MemoryMiB: 65536, Cores: 100},
	"Vastai": {Slots: 2, MemoryMiB: 32768, Cores: 100}, "Biren": {Slots: 2, MemoryMiB: 32768, Cores: 100},
}

func otherDevice(d allocator.Device, variant int) allocator.Device {
	d.Capacity = otherCards[d.Kind]
	switch odd := variant%2 == 1; {
	case d.Kind == "AWSNeuron":
		d.Capacity, d.Spec = Resources{Slots: int64(2 << (variant / 3)), Cores: int64(2 << (variant / 3))}, neuron.Spec{Ring: variant > 0}
	case d.Kind == "Metax-GPU" && odd:
		d.Spec = metax.Spec{Losses: map[int]int64{1: int64(variant), 2: 2010}, Scores: map[int]int64{2: int64(7 * variant), 3: 1}}
	case d.Kind == "Metax-SGPU":
		d.Spec = metax.Spec{Zone: d.Index / (variant + 1), Policy: []string{"", metax.FixedShare}[variant%2]}
	case (d.Kind == "Vastai" || d.Kind == "Biren") && odd:
		d.Board = fmt.Sprint("board ", d.Index/2)
	}
	return d
}

func drawOther(t *rapid.T, d *Demand) {
	switch d.Kind {
	case "kunlun", "XPU":
		d.Count, d.MemoryMiB = []int{1, 2, 2, 4}[d.Count-1], 2*d.MemoryMiB
	case "Mthreads":
		d.Cores = oneOf[int64](t, "cores", 4, 0, 9, 16)
	case "AWSNeuron":
		d.MemoryMiB, d.Cores = 0, oneOf[int64](t, "cores", 1, 0, 2)
	case "Metax-SGPU":
		d.Cores, d.Quality = oneOf[int64](t, "cores", 50, 0, 100, 100), oneOf(t, "quality", "", "linked", "fixed-share")
		if d.Count == 1 && !sometimes(t, "unclassed", 3) {
			d.Quality = oneOf(t, "class", "online", "offline", "offline,fixed-share")
		}
	default:
		d.Cores = oneOf[int64](t, "cores", 0, 25, 33, 100)
	}
}
