package dump

import (
	"hash/crc32"
	"slices"
)

// Traits stand for what a new version of a template most often changes: each image and command, variable, label, annotation and selected node label.
type Traits []uint32

// Within reports whether the pod has all of a template's traits. Admission may have given it more.
func (t Traits) Within(pod Traits) bool {
	return !slices.ContainsFunc(t, func(trait uint32) bool {
		_, found := slices.BinarySearch(pod, trait)
		return !found
	})
}

func (o *object) traits() (traits Traits) {
	joined := make([]byte, 0, 256)
	traits = make(Traits, 0, len(o.Spec.Containers)+len(o.Metadata.Labels)+len(o.Metadata.Annotations))
	add := func(parts ...text) {
		joined = joined[:0]
		for _, part := range parts {
			joined = append(append(joined, part...), 0)
		}
		traits = append(traits, crc32.ChecksumIEEE(joined))
	}
	for _, c := range o.Spec.Containers {
		add(slices.Concat([]text{c.Name, c.Image}, c.Command, c.Args)...)
		for _, variable := range c.Env {
			add(c.Name, variable.Name, variable.Value)
		}
	}
	for _, pairs := range []texts{o.Metadata.Labels, o.Metadata.Annotations, o.Spec.NodeSelector} {
		for key, value := range pairs {
			add(text(key), value)
		}
	}
	slices.Sort(traits)
	return traits
}
