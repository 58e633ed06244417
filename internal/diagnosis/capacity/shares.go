package capacity

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
)

// Model sums the cards of one model.
type Model struct {
	Kind, Name                       string
	Cards, IdleCards, UnhealthyCards int
	Capacity, Allocated              allocator.Resources
	// Memory that is not allocated is one of these. That of a cordoned card is stranded.
	FreeMiB, StrandedMiB, UnhealthyMiB int64
}

func sumByModel(cards []Card) (models []Model) {
	for _, c := range cards {
		at := slices.IndexFunc(models, func(m Model) bool { return m.Kind == c.Kind && m.Name == c.Model })
		if at < 0 {
			at, models = len(models), append(models, Model{Kind: c.Kind, Name: c.Model})
		}
		m, one := &models[at], sum("", []Card{c})
		m.Cards, m.IdleCards, m.Capacity, m.Allocated = m.Cards+1, m.IdleCards+one.IdleCards, m.Capacity.Add(c.Capacity), m.Allocated.Add(c.Used)
		if c.State == Unhealthy {
			m.UnhealthyCards, m.UnhealthyMiB = m.UnhealthyCards+1, m.UnhealthyMiB+one.FreeMiB
		} else {
			m.FreeMiB, m.StrandedMiB = m.FreeMiB+one.FreeMiB-c.Stranded.MemoryMiB, m.StrandedMiB+c.Stranded.MemoryMiB
		}
	}
	slices.SortFunc(models, func(a, b Model) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return models
}

// Namespace is what one holds of a kind of card in the whole cluster, which is what its quota counts.
type Namespace struct {
	Name, Kind string
	Pods       int
	Allocated  allocator.Resources
	Quota      allocator.Quota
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
	for _, q := range s.Engine.Quotas() {
		namespaces = append(namespaces, Namespace{q.Namespace, q.Kind, pods[account{q.Namespace, q.Kind}], q.Used, q.Quota})
	}
	return namespaces
}
