package allocator

import (
	"cmp"
	"fmt"
	"slices"
)

// Gang is a group of requests, all of one namespace, that are of use only together.
type Gang struct {
	Name string
	// Members have distinct keys. To grow a gang, list the members that run too.
	Members []Request
	// Min is the fewest members worth placing. 0 means all of them.
	Min int
	// Within names a node label, such as a rack's. It is short for one required level, so give it or Levels.
	Within string
	// Levels are the cluster's topology, the widest first.
	Levels []Level
	// Required names the members that must be among those placed, such as a leader.
	Required []Key
}

// Level is one tier of a topology. Its values are told apart by the node's namespace and by the wider levels,
// so rack "1" of one block is not rack "1" of another.
type Level struct {
	// Label is a node label, such as a block's or a rack's.
	Label string
	// Required wants one value for all members, and no node without the label. Otherwise they go to as few values as
	// can be, the wider levels counting first, and a node without the label counts as a value of its own.
	Required bool
}

// GangPlacement is where a gang's members go.
type GangPlacement struct {
	// Allocations and Unplaced are each in the order of the members, except that a [GangPreemption] has its own for Allocations.
	Allocations []Allocation
	Unplaced    []Key
	// Domain is the value of the narrowest required label.
	Domain string
	// Incomplete is set when the search ran out of steps, so that more members might fit, or on fewer values of a level.
	Incomplete bool
}

// GangError reports a gang of which too few members fit. It unwraps to the [*UnfitError] of the next member,
// and matches [ErrSearchLimit] if Incomplete is set. Like that error, it keeps every node in memory.
type GangError struct {
	Gang Key
	// Fit is the most members that were found to fit together, those that stay included.
	Fit, Min int
	// Within is the narrowest required label, if any, and Domain its value where they fit.
	Within, Domain string
	// Next is a member left over, a required one before others, and Report is why it does not fit beside those.
	Next   Key
	Report Report
	// Incomplete is set when the search ran out of steps, so that the gang may fit all the same.
	Incomplete bool

	// scattered is set when the members that stay break a required level themselves. Next is then one of them.
	scattered bool
}

// Error gives the counts, and the next member's reasons.
func (e *GangError) Error() string {
	if e.scattered {
		return fmt.Sprintf("gang %s: the members that run, such as %s, do not share one value of the label %q", e.Gang, e.Next, e.Within)
	}
	text := fmt.Sprintf("gang %s: %d members fit, want %d", e.Gang, e.Fit, e.Min)
	if e.Fit >= e.Min {
		text = fmt.Sprintf("gang %s: %d members fit, but not all that must", e.Gang, e.Fit)
	}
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
// Otherwise it reserves nothing and returns a [*GangError]. It places every gang that a loop of [Engine.Allocate] would,
// with the members as given, the largest first or the pickiest first, and then backtracks within a bound.
//
// A member that is held already stays exactly where it is, whatever the options allow, unless it now asks for
// something else. It is then decided afresh, and never left unplaced. One that stays on a node that has
// been removed counts towards Min, and has no say in the levels.
func (e *Engine) AllocateGang(g Gang, opts ...PlanOption) (placement GangPlacement, err error) {
	if fault := cmp.Or(checkReserving(opts), e.drivers.checkGang(&g)); fault != nil {
		return GangPlacement{}, fault.of("gang", g.key())
	}
	err = e.Transact(func(tx *Engine) error {
		placement, err = e.placeGang(tx.ledger, &g, opts)
		return err
	})
	return placement, err
}

// PlanGang makes the decision of [Engine.AllocateGang] and reserves nothing. It works on a copy, and so keeps no other call waiting.
// Reserve the plan with AllocateGang: [Engine.Commit] may refuse the members in this order, as when the last asks for no cores and finds none free.
func (e *Engine) PlanGang(g Gang, opts ...PlanOption) (GangPlacement, error) {
	if fault := e.drivers.checkGang(&g); fault != nil {
		return GangPlacement{}, fault.of("gang", g.key())
	}
	private := e.cloneFor(&g, opts)
	if private.ended != nil {
		return GangPlacement{}, private.ended
	}
	return e.placeGang(private.ledger, &g, opts)
}

// cloneFor copies only the nodes that matter, where the options allow few.
func (e *Engine) cloneFor(g *Gang, opts []PlanOption) *Engine {
	e.mu.RLock()
	defer e.mu.RUnlock()
	at := slices.IndexFunc(opts, func(o PlanOption) bool {
		return o.restricts && o.members == nil && len(o.nodes) < len(e.ledger.nodes)/fewShare/4
	})
	if at < 0 {
		return &Engine{config: e.config, ledger: e.ledger.clone(), ended: e.ended}
	}
	nodes := slices.Clone(opts[at].nodes)
	include := func(id WorkloadID) {
		if h := e.ledger.held(id); h != nil {
			nodes = append(nodes, h.Node)
		}
	}
	for i := range g.Members {
		include(g.Members[i].ID())
	}
	for i := range opts {
		for j := range opts[i].without {
			include(opts[i].without[j].ID())
		}
	}
	return &Engine{config: e.config, ledger: e.ledger.cloneNodes(nodes)}
}

func (g *Gang) key() Key {
	if len(g.Members) == 0 {
		return Key{Name: g.Name}.Normal()
	}
	return Key{g.Members[0].Key.Namespace, g.Name}.Normal()
}

// levels splits the levels after the narrowest that is required.
func (g *Gang) levels() (required, preferred []Level) {
	if g.Within != "" {
		return []Level{{g.Within, true}}, nil
	}
	count := len(g.Levels)
	for count > 0 && !g.Levels[count-1].Required {
		count--
	}
	return g.Levels[:count], g.Levels[count:]
}

func (all drivers) checkGang(g *Gang) *FieldError {
	if fault := cmp.Or(checkName("name", g.Name), outOfRange("the number of members", len(g.Members), 1, maxMembers),
		outOfRange("min", g.Min, 0, len(g.Members)), g.checkLevels()); fault != nil {
		return fault
	}
	seen := make(map[Key]bool, len(g.Members))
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
	if at := slices.IndexFunc(g.Required, func(k Key) bool { return !seen[k.Normal()] }); at >= 0 {
		return badText(fmt.Sprintf("required[%d]", at), g.Required[at].String(), "the key of a member")
	}
	return nil
}

func (g *Gang) checkLevels() *FieldError {
	if g.Within != "" && len(g.Levels) > 0 {
		return badText("within", g.Within, "none beside levels")
	}
	if fault := outOfRange("the number of levels", len(g.Levels), 0, maxLevels); fault != nil {
		return fault
	}
	for i, level := range g.Levels {
		fault := checkName("label", level.Label)
		if slices.ContainsFunc(g.Levels[:i], func(wider Level) bool { return wider.Label == level.Label }) {
			fault = badText("label", level.Label, "one that no other level has")
		}
		if fault != nil {
			return fault.under("levels[%d]", i)
		}
	}
	return nil
}
