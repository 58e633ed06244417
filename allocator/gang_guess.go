package allocator

import (
	"errors"
	"slices"
)

// keysPerMember is how many keys of a list can be looked up in the time that it takes to place one member.
const keysPerMember = 64

var errWrongGuess = errors.New("the list of nodes matters")

// placeGang leaves the gang held in the ledger, or some of it if it returns an error.
//
// Looking up a list of nearly every node costs more than placing a small gang. So that list is first set aside:
// if each member's best node of all is on it, that is its best node of the list too.
func (c *config) placeGang(l *ledger, g *Gang, opts []PlanOption) (placement GangPlacement, err error) {
	at := slices.IndexFunc(opts, func(o PlanOption) bool {
		return o.restricts && o.members == nil && len(o.nodes) >= max(keysPerMember*len(g.Members), len(l.nodes)*7/8)
	})
	guess := func() error {
		t := newGangTrial(c, l, g, slices.Delete(slices.Clone(opts), at, at+1))
		first := t.FirstPass()
		if t.hasty || len(first.Members) < len(t.requests) || !areListed(first.Ways, opts[at].nodes) {
			return errWrongGuess
		}
		placement, err = t.settle(first)
		return err
	}
	if at >= 0 && g.Within == "" && len(g.Levels) == 0 && !errors.Is(l.atomically(guess), errWrongGuess) {
		return placement, err
	}
	return newGangTrial(c, l, g, opts).place()
}

func areListed(ways []way, list []Key) bool {
	missing, names := map[Key]bool{}, map[string]bool{}
	for i := range ways {
		// A long list is often in the order in which its nodes were added.
		if w := &ways[i]; int(w.slot) >= len(list) || list[w.slot].Normal() != w.Node {
			missing[w.Node], names[w.Node.Name] = true, true
		}
	}
	for i := 0; len(missing) > 0 && i < len(list); i++ {
		if names[list[i].Name] {
			delete(missing, list[i].Normal())
		}
	}
	return len(missing) == 0
}
