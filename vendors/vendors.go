// Package vendors gathers the backends of every supported card.
package vendors

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// All returns the NVIDIA, MIG, Ascend and Enflame backends, for [allocator.New].
func All() []allocator.Backend {
	return []allocator.Backend{nvidia.New(), mig.New(), ascend.New(ascend.Chips()), enflame.New()}
}
