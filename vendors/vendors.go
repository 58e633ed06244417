// Package vendors gathers the backends of every supported card.
package vendors

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/amd"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/generic"
	"github.com/accelfit/accelfit/vendors/kunlun"
	"github.com/accelfit/accelfit/vendors/metax"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/mthreads"
	"github.com/accelfit/accelfit/vendors/neuron"
	"github.com/accelfit/accelfit/vendors/nvidia"
	"github.com/accelfit/accelfit/vendors/vastai"
)

// All returns the NVIDIA, MIG, Ascend and Enflame backends, for [allocator.New].
// It will never return more, so a backend of any other kind can be appended.
func All() []allocator.Backend {
	return []allocator.Backend{nvidia.New(), mig.New(), ascend.New(ascend.Chips()), enflame.New()}
}

// EveryMaker returns [All], and the backends of AMD, AWS Neuron, Biren, Cambricon, Hygon, Iluvatar,
// Kunlunxin, MetaX, Moore Threads and Vastai. It grows as makers are added.
func EveryMaker() []allocator.Backend {
	return append(All(), amd.New(), neuron.New(), kunlun.New(), metax.New(), mthreads.New(), vastai.New(),
		generic.New(generic.ByAmount, "DCU", "MLU", "MR-V100", "MR-V50", "BI-V150", "BI-V100"), generic.New(generic.BySlot, "Biren"))
}
