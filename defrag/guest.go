package defrag

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/relocate"
)

// guest is what room is made for. A single request is the one member of its gang.
type guest struct {
	*world
	gang   allocator.Gang
	single bool
	// usable are the nodes that it sees.
	usable []allocator.Key
}

// settle takes what the guest holds already, and its gang, out of the search.
func (g *guest) settle() {
	first := g.gang.Members[0].Key.Normal()
	g.usable = slices.DeleteFunc(slices.Clone(g.nodes), func(node allocator.Key) bool { return !first.Sees(node) })
	own := map[allocator.WorkloadID]bool{}
	for _, r := range g.gang.Members {
		own[r.ID()] = true
	}
	g.units = slices.DeleteFunc(g.units, func(u relocate.Unit) bool {
		return slices.ContainsFunc(u.Members, func(m allocator.Allocation) bool {
			return own[m.ID()] || m.Gang != "" && m.Gang == g.gang.Name && m.Key.Namespace == first.Namespace
		})
	})
}

func (g *guest) Nodes() []allocator.Key { return g.usable }

func (g *guest) Size() (members, rivals int) { return len(g.gang.Members), 0 }

func (g *guest) Enters() error { return g.Fits() }

func (g *guest) Fits() (err error) {
	g.Try(func() bool {
		_, err = g.allocate(g.gang, g.single, g.rules(g.gang.Members))
		return false
	})
	return err
}

func (g *guest) Victims(spared func(allocator.Allocation) bool) (allocator.GangPreemption, error) {
	return relocate.Victims(g.engine, g.gang, g.single, spared, g.rules(g.gang.Members))
}
