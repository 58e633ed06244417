package podrules

import (
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

const (
	// GroupLabel names the PodGroup, of scheduling.x-k8s.io, that a pod starts with.
	GroupLabel = "scheduling.x-k8s.io/pod-group"
	// RequiredTopologyKey is a PodGroup's annotation. It lists the node labels whose values all members share, the widest first.
	RequiredTopologyKey = "accelfit/required-topology"
	// PreferredTopologyKey lists those of which they take as few values as they can.
	PreferredTopologyKey = "accelfit/preferred-topology"
)

// GroupLevels reads a PodGroup's annotations. The preferred levels lie within the required ones. The engine checks the labels.
func GroupLevels(annotations map[string]string) (levels []allocator.Level) {
	for _, key := range []string{RequiredTopologyKey, PreferredTopologyKey} {
		for _, label := range strings.Fields(strings.ReplaceAll(annotations[key], ",", " ")) {
			levels = append(levels, allocator.Level{Label: label, Required: key == RequiredTopologyKey})
		}
	}
	return levels
}
