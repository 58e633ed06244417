package snapshot

import (
	"maps"

	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Namespace is what bears on all the pods of one.
type Namespace struct {
	// Labels is nil if the dump lacks the Namespace object.
	Labels      map[string]string
	Quotas      []*dump.Quota
	LimitRanges []*dump.LimitRange
}

func (s *Snapshot) gatherNamespaces(d *dump.Dump) {
	s.Namespaces = map[string]Namespace{}
	for _, given := range d.Namespaces {
		if s.broken(Warning{}, given.Origin, given.Fault); given.Fault == nil {
			labels := map[string]string{podrules.NameLabel: given.Name}
			maps.Copy(labels, given.Labels)
			s.Namespaces[given.Name] = Namespace{Labels: labels}
		}
	}
	for i, q := range d.Quotas {
		if space := s.Namespaces[q.Key.Namespace]; q.Fault == nil {
			space.Quotas = append(space.Quotas, &d.Quotas[i])
			s.Namespaces[q.Key.Namespace] = space
		}
	}
	for i, r := range d.LimitRanges {
		s.broken(Warning{}, r.Origin, r.Fault)
		space := s.Namespaces[r.Key.Namespace]
		space.LimitRanges = append(space.LimitRanges, &d.LimitRanges[i])
		s.Namespaces[r.Key.Namespace] = space
	}
}
