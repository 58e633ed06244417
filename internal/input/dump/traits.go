package dump

import (
	"encoding/json"
	"hash/fnv"
	"slices"
)

// Traits stand for what a pod runs: each container's image and command, and each of its variables.
type Traits []uint32

// Within reports whether the pod has all of a template's traits. Admission may have given it more.
func (t Traits) Within(pod Traits) bool {
	return !slices.ContainsFunc(t, func(trait uint32) bool {
		_, found := slices.BinarySearch(pod, trait)
		return !found
	})
}

func traitsOf(containers []container) (traits Traits) {
	add := func(parts ...text) {
		hash := fnv.New32a()
		_ = json.NewEncoder(hash).Encode(parts) // a hash takes any text
		traits = append(traits, hash.Sum32())
	}
	for _, c := range containers {
		add(slices.Concat([]text{c.Name, c.Image}, c.Command, c.Args)...)
		for _, variable := range c.Env {
			add(c.Name, variable.Name, variable.Value)
		}
	}
	slices.Sort(traits)
	return traits
}
