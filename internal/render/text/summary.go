package text

import (
	"fmt"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

const mostNamespaces = 15

// summary draws the totals by kind, model and namespace.
func (s screen) summary(r capacity.Result, nodes int) {
	if nodes > 1 {
		s.Heading("All " + wording.Count(nodes, "node"))
		s.totals(r.ByKind)
	}
	number := func(n int64) term.Text { return term.Plain.Fmt("%d", n) }
	table := term.NewTable("MODEL", "CARDS", "IDLE", "ALLOCATED (MiB)", "FREE", "STRANDED", "UNHEALTHY")
	for _, m := range r.ByModel {
		unhealthy := number(0)
		if m.UnhealthyCards > 0 {
			unhealthy = term.Red.Fmt("%d on %s", m.UnhealthyMiB, wording.Count(m.UnhealthyCards, "card"))
		}
		table.Row(term.Plain.Of(m.Name), number(int64(m.Cards)), number(int64(m.IdleCards)), gauge(m.Used.MemoryMiB, m.Capacity.MemoryMiB),
			number(m.FreeMiB), number(m.StrandedMiB), unhealthy)
	}
	s.Gap()
	s.Table(table)
	if r.Closed.FreeMiB > 0 || r.Closed.IdleCards > 0 {
		s.Wrap(indent, term.Yellow, fmt.Sprintf("That counts %s and %d free MiB on nodes that are cordoned or not ready.", wording.Count(r.Closed.IdleCards, "idle card"), r.Closed.FreeMiB))
	}
	if len(r.ByNamespace) == 0 {
		return
	}
	against := func(used int64, quota *int64) term.Text {
		if quota == nil {
			return number(used)
		}
		return term.Join(term.Plain.Fmt("%d of %d ", used, *quota), bar(used, *quota))
	}
	largest := r.LargestNamespaces()
	shown := s.limit(mostNamespaces, len(largest))
	table = term.NewTable("NAMESPACE", "KIND", "PODS", "MiB (OF QUOTA)", "CORES (OF QUOTA)", "QUOTA ON CARDS")
	for _, n := range largest[:shown] {
		var cards term.Text
		if n.Cards != nil {
			cards = against(n.Cards.Used, &n.Cards.Hard)
		}
		table.Row(term.Plain.Of(n.Name), term.Dim.Of(n.Kind), number(int64(n.Pods)), against(n.Allocated.MemoryMiB, n.Quota.MemoryMiB), against(n.Allocated.Cores, n.Quota.Cores), cards)
	}
	s.Gap()
	s.Table(table)
	s.More(len(largest) - shown)
}
