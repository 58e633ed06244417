package capacity

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
)

// Namespace is what one holds of a kind of card in the whole cluster, which is what its quota counts.
type Namespace struct {
	Name, Kind string
	Pods       int
	Allocated  allocator.Resources
	Quota      allocator.Quota
	// Cards is the quota on their number, such as requests.nvidia.com/gpu, or nil.
	Cards *placement.Cap
}

// LargestNamespaces is ByNamespace with the most memory first.
func (r *Result) LargestNamespaces() []Namespace {
	return slices.SortedStableFunc(slices.Values(r.ByNamespace), func(a, b Namespace) int { return cmp.Compare(b.Allocated.MemoryMiB, a.Allocated.MemoryMiB) })
}

func sumByNamespace(s *snapshot.Snapshot) (namespaces []Namespace) {
	type account struct{ namespace, kind string }
	pods := map[account]int{}
	for a := range s.Engine.Allocations() {
		for i, g := range a.Grants {
			if !slices.ContainsFunc(a.Grants[:i], func(earlier allocator.Grant) bool { return earlier.Kind == g.Kind }) {
				pods[account{a.Key.Namespace, g.Kind}]++
			}
		}
	}
	rows, capOn := map[account]Namespace{}, placement.Caps(s)
	for _, q := range s.Engine.Quotas() {
		rows[account{q.Namespace, q.Kind}] = Namespace{Allocated: q.Used, Quota: q.Quota}
	}
	kinds := s.Codec.Names()
	for namespace := range s.Namespaces {
		for _, names := range kinds {
			if cards := capOn(namespace, names.Count); cards != nil {
				row := rows[account{namespace, names.Kind}]
				row.Cards = cards
				rows[account{namespace, names.Kind}] = row
			}
		}
	}
	for of, row := range rows {
		row.Name, row.Kind, row.Pods = of.namespace, of.kind, pods[of]
		namespaces = append(namespaces, row)
	}
	slices.SortFunc(namespaces, func(a, b Namespace) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
	return namespaces
}
