package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/gang"
)

// Gang is a group of requests, all of one namespace, that are of use only together.
type Gang struct {
	Name string
	// Members have distinct keys. To grow a gang, list the members that run too.
	Members []Request
	// Min is the fewest members worth placing. 0 means all of them.
	Min int
	// Within names a node label, such as a rack's. All members then go to nodes with one value of it.
	Within string
}

// GangPlacement is where a gang's members go.
type GangPlacement struct {
	// Allocations and Unplaced are each in the order of the members.
	Allocations []Allocation
	Unplaced    []Key
	// Domain is the value of the Within label.
	Domain string
	// Incomplete is set when some members are unplaced and the search ran out of steps, so that more might fit.
	Incomplete bool
}

// GangError reports a gang of which too few members fit. It unwraps to the [*UnfitError] of the next member,
// and matches [ErrSearchLimit] if Incomplete is set.
type GangError struct {
	Gang Key
	// Fit is the most members that were found to fit together, in Domain if the gang has a Within label.
	Fit, Min       int
	Within, Domain string
	// Next is the largest member left over, and Report is why it does not fit beside those.
	Next   Key
	Report Report
	// Incomplete is set when the search ran out of steps, so that the gang may fit all the same.
	Incomplete bool
}

// Error gives the counts, and the next member's reasons.
func (e *GangError) Error() string {
	text := fmt.Sprintf("gang %s: %d members fit, want %d", e.Gang, e.Fit, e.Min)
	if e.Domain != "" {
		text += fmt.Sprintf(", at best where %s is %q", e.Within, e.Domain)
	} else if e.Within != "" {
		text += fmt.Sprintf(", on the nodes that have the label %q", e.Within)
	}
	if e.Incomplete {
		text += " (" + ErrSearchLimit.Error() + ")"
	}
	return text + ": " + e.Report.compact().Error()
}

// Unwrap returns the next member's [*UnfitError].
func (e *GangError) Unwrap() error { return &UnfitError{e.Report} }

// Is reports whether the target is [ErrSearchLimit] and the search stopped early.
func (e *GangError) Is(target error) bool { return e.Incomplete && target == ErrSearchLimit }

// AllocateGang places as many of the members as it can, and reserves them all in one step if that is at least Min.
// Otherwise it reserves nothing and returns a [*GangError]. Larger members go first, with bounded backtracking.
// Members that are held already are decided afresh, ahead of the others, and are never left unplaced.
func (e *Engine) AllocateGang(g Gang, opts ...PlanOption) (GangPlacement, error) {
	if fault := checkReserving(opts); fault != nil {
		return GangPlacement{}, fault.of("gang", g.key())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	trial := e.ledger.clone()
	placement, err := e.placeGang(trial, &g, opts)
	if err == nil {
		e.ledger = trial
	}
	return placement, err
}

// PlanGang makes the decision of [Engine.AllocateGang] and reserves nothing.
func (e *Engine) PlanGang(g Gang, opts ...PlanOption) (GangPlacement, error) {
	return e.placeGang(e.Clone().ledger, &g, opts)
}

func (g *Gang) key() Key {
	if len(g.Members) == 0 {
		return Key{Name: g.Name}.Normal()
	}
	return Key{g.Members[0].Key.Namespace, g.Name}.Normal()
}

func (all drivers) checkGang(g *Gang) *FieldError {
	if fault := cmp.Or(checkName("name", g.Name), outOfRange("the number of members", int64(len(g.Members)), 1, maxMembers),
		outOfRange("min", int64(g.Min), 0, int64(len(g.Members)))); fault != nil {
		return fault
	}
	seen := map[Key]bool{}
	for i := range g.Members {
		r := &g.Members[i]
		id := r.Key.Normal()
		fault := all.checkRequest(r)
		switch {
		case fault != nil:
		case id.Namespace != g.key().Namespace:
			fault = badText("key.namespace", id.Namespace, "that of the first member")
		case seen[id]:
			fault = badText("key.name", id.Name, "a name that no other member has")
		case r.Gang != "" && r.Gang != g.Name:
			fault = badText("gang", r.Gang, "the gang's name, or none")
		}
		if seen[id] = true; fault != nil {
			return fault.under("members[%d]", i)
		}
	}
	return nil
}

// placeGang leaves the gang held in the ledger, which nobody else may have.
func (e *Engine) placeGang(l *ledger, g *Gang, opts []PlanOption) (GangPlacement, error) {
	if fault := e.drivers.checkGang(g); fault != nil {
		return GangPlacement{}, fault.of("gang", g.key())
	}
	t, least := newGangTrial(e.config, l, g, opts), cmp.Or(g.Min, len(g.Members))
	best := gang.Place(t, &t.Budget, t.members, least, len(t.domains))
	placed := map[WorkloadID]Allocation{}
	for _, w := range best.Ways {
		placed[w.ID()] = w.Allocation
		t.err = cmp.Or(t.err, l.hold(&w.Allocation))
	}
	if t.err != nil {
		return GangPlacement{}, t.err
	}
	if !best.Whole || len(placed) < least {
		return GangPlacement{}, t.refusal(g, least, best)
	}
	placement := GangPlacement{Domain: t.domains[best.Domain].value, Incomplete: t.Incomplete && len(placed) < len(g.Members)}
	for _, r := range g.Members {
		if a, ok := placed[r.ID()]; ok {
			placement.Allocations = append(placement.Allocations, a)
		} else {
			placement.Unplaced = append(placement.Unplaced, r.Key.Normal())
		}
	}
	return placement, nil
}

func (t *gangTrial) refusal(g *Gang, least int, best gang.Outcome[way]) error {
	next := 0
	for slices.Contains(best.Members, next) || !t.members[next].Needed && !best.Whole {
		next++
	}
	t.Enter(best.Domain)
	d := t.begin(next)
	d.decide()
	report := d.report()
	d.end()
	return &GangError{Gang: g.key(), Fit: len(best.Members), Min: least, Within: g.Within, Domain: t.domains[best.Domain].value,
		Next: t.requests[next].Key.Normal(), Report: report, Incomplete: t.Incomplete}
}
