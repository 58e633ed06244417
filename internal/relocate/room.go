package relocate

import (
	"context"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// victimSteps is about what one search for victims costs.
const victimSteps = 30

// Guest is a workload or a gang that room is made for. None of its methods changes the world.
type Guest interface {
	// Nodes lists those that it might use.
	Nodes() []allocator.Key
	// Size counts its members, and the rivals: those that wait ahead of it, and may take the room first.
	Size() (members, rivals int)
	// Enters reports whether it would be placed once the cordon is lifted, and Fits whether it would if nobody else took room.
	Enters() error
	Fits() error
	// Victims are the fewest workloads, none of them spared, in whose place the engine could put it.
	Victims(spared func(allocator.Allocation) bool) (allocator.GangPreemption, error)
}

// Room lets the guest in, or moves nothing. It cordons at most one node for each member and rival.
func Room(ctx context.Context, p Problem, guest Guest) (Plan, error) {
	r := &hosting{search: newSearch(ctx, p), guest: guest, unitOf: map[allocator.WorkloadID]int{}, floor: 1, fewest: math.MaxInt}
	r.members, r.rivals = guest.Size()
	if r.enters() {
		return r.finish(Plan{Met: true})
	}
	for u := range p.Units {
		for _, m := range p.Units[u].Members {
			r.unitOf[m.ID()] = u
		}
	}
	first, err := r.victims(r.pinned)
	if r.note(err) == nil {
		unsure := r.incomplete
		if !first.Incomplete {
			r.floor = max(r.floor, len(first.Victims))
		}
		// Each rival may call for a search for victims. Steps are lent for those, unless even that would not be enough, and not for the proof.
		own := r.steps
		if 4*r.rivals < own {
			r.steps += min(r.rivals*victimSteps, 2*own)
		}
		r.guess(first)
		r.steps = min(r.steps, own)
		r.incomplete = unsure // only what the proof leaves untried counts
		r.prove(1, r.members)
		r.prove(r.members+1, r.members+r.rivals)
	}
	if r.cordon != nil {
		return r.finish(r.follow(r.cordon, r.order))
	}
	if free, err := r.victims(func(int) bool { return false }); err == nil {
		for _, u := range r.unitsAmong(free.Victims) {
			if r.pinned(u) {
				r.causes[u] = r.Units[u].Pinned
			}
		}
	}
	return r.finish(Plan{})
}

type hosting struct {
	*search
	guest           Guest
	members, rivals int
	unitOf          map[allocator.WorkloadID]int
	// floor is the fewest moves that any plan could have.
	floor int

	// The best plan so far.
	cordon []allocator.Key
	order  []int
	fewest int
}

func (r *hosting) enters() bool {
	r.steps -= r.members - 1
	return r.note(r.guest.Enters()) == nil
}

func (r *hosting) keep(cordon []allocator.Key, order []int) {
	r.cordon, r.order, r.fewest = slices.Clone(cordon), slices.Clone(order), r.cost(order...)
}

func (r *hosting) victims(spared func(unit int) bool) (allocator.GangPreemption, error) {
	r.steps -= victimSteps
	return r.guest.Victims(func(a allocator.Allocation) bool {
		u, known := r.unitOf[a.ID()]
		return !known || spared(u)
	})
}

func (r *hosting) unitsAmong(victims []allocator.Allocation) (units []int) {
	for _, a := range victims {
		units = append(units, r.unitOf[a.ID()])
	}
	return r.largestFirst(units)
}

func (r *hosting) movableOn(nodes []allocator.Key) []int {
	return slices.DeleteFunc(r.unitsOf(r.on, nodes), r.pinned)
}

// guess moves the engine's victims. It asks for others in place of those that have nowhere to go, and for more if rivals take the room.
func (r *hosting) guess(room allocator.GangPreemption) {
	const retries = 5
	doubted := doubts{search: r.search, units: map[int]bool{}}
	for range retries + 1 {
		cordon, units := withNodesOf(room, nil), r.unitsAmong(room.Victims)
		stuck := r.attempt(cordon, units)
		for r.cordon == nil && r.rivals > 0 && len(stuck) == 0 && !r.spent() {
			wider, more := r.outlastRivals(cordon, units, doubted.has)
			if len(more) == 0 {
				break
			}
			cordon, units = wider, append(units, more...)
			stuck = r.attempt(cordon, units)
		}
		if r.cordon != nil || r.spent() || len(units) == 0 {
			return
		}
		if len(stuck) == 0 {
			stuck = units
		}
		doubted.add(stuck...)
		var err error
		if room, err = r.victims(doubted.has); err != nil {
			return
		}
	}
}

// attempt keeps the plan if moving the units lets the guest in. It lists those that cannot move.
func (r *hosting) attempt(cordon []allocator.Key, units []int) (stuck []int) {
	r.cordoned(cordon, func() {
		order := r.largestFirst(slices.Clone(units))
		if len(order) > 0 && r.works(order) { // a cordon alone is no plan, though it may hold off a rival
			r.keep(cordon, order)
			return
		}
		order, _ = r.quickOrder(order)
		if stuck = without(units, order); len(stuck) > 0 {
			return
		}
		if longer := r.extend(order, without(r.movableOn(cordon), order)); longer != nil {
			r.keep(cordon, longer)
		}
	})
	return stuck
}

// outlastRivals finds more units to move, and their nodes, until the rivals leave some room. It finds none if the steps run out.
// After a few rounds it empties whole nodes, which takes far fewer searches for victims.
func (r *hosting) outlastRivals(cordon []allocator.Key, units []int, spared func(int) bool) (_ []allocator.Key, more []int) {
	const frugalRounds = 4
	r.cordoned(cordon, func() {
		r.moveAll(units)
		for round := 0; !r.spent(); round++ {
			var room allocator.GangPreemption
			r.suppose(func() {
				if r.World.Cordon(nil); !r.enters() {
					room, _ = r.victims(spared) // there are none after an error
				}
			})
			next, before := r.unitsAmong(room.Victims), len(more)
			if round >= frugalRounds {
				next = slices.DeleteFunc(r.unitsOf(r.holders, withNodesOf(room, nil)), spared)
			}
			wider := withNodesOf(room, cordon)
			r.World.Cordon(wider)
			for _, u := range without(next, slices.Concat(units, more)) {
				if _, err := r.move(u); err == nil {
					cordon, more = wider, append(more, u)
				}
			}
			if len(more) == before {
				return
			}
		}
		more = nil
	})
	return cordon, more
}

func withNodesOf(room allocator.GangPreemption, nodes []allocator.Key) []allocator.Key {
	nodes = slices.Clone(nodes)
	for _, a := range room.Placement.Allocations {
		nodes = append(nodes, a.Node)
	}
	slices.SortFunc(nodes, allocator.Key.Compare)
	return slices.Compact(nodes)
}

func (r *hosting) moveAll(order []int) bool {
	return !slices.ContainsFunc(order, func(u int) bool { _, err := r.move(u); return err != nil })
}

func (r *hosting) works(order []int) (entered bool) {
	r.suppose(func() { entered = r.moveAll(order) && r.enters() })
	return entered
}

// extend adds moves to an order until the guest enters, for what the engine does not know of, and then drops those that it can. It is nil if none help.
func (r *hosting) extend(order, more []int) []int {
	if r.works(order) {
		return order
	}
	entered := false
	r.suppose(func() {
		given, all := len(order), slices.Concat(order, more)
		order = nil
		for i := 0; i < len(all) && !entered && r.steps > 0; i++ {
			if _, err := r.move(all[i]); err == nil {
				order = append(order, all[i])
				entered = i >= given && r.enters()
			}
		}
	})
	if !entered {
		return nil
	}
	for i := len(order) - 1; i >= 0 && r.steps > 0; i-- {
		if fewer := slices.Delete(slices.Clone(order), i, i+1); r.works(fewer) {
			order = fewer
		}
	}
	return order
}

// prove tries every cordon of these sizes and every order, with ever more moves from floor on, until it reaches the best so far.
func (r *hosting) prove(least, most int) {
	if r.floor >= r.fewest {
		return
	}
	nodes := r.guest.Nodes()
	var cordons [][]allocator.Key
	for size := least; size <= min(most, len(nodes)); size++ {
		r.eachChoice(nil, nodes, size, func(cordon []allocator.Key) {
			if r.couldHelp(cordon) && r.deepen(cordon, r.floor) {
				cordons = append(cordons, slices.Clone(cordon))
			}
		})
	}
	for limit := r.floor + 1; limit < r.fewest && len(cordons) > 0 && !r.spent(); limit++ {
		cordons = slices.DeleteFunc(cordons, func(cordon []allocator.Key) bool { return limit >= r.fewest || !r.deepen(cordon, limit) })
	}
}

func (r *hosting) eachChoice(chosen, nodes []allocator.Key, size int, visit func([]allocator.Key)) {
	if len(chosen) == size {
		r.steps--
		visit(chosen)
		return
	}
	for i := 0; i+size-len(chosen) <= len(nodes) && r.floor < r.fewest && !r.spent(); i++ {
		r.eachChoice(append(chosen, nodes[i]), nodes[i+1:], size, visit)
	}
}

// couldHelp reports whether the guest would fit with all that can leave the nodes gone.
func (r *hosting) couldHelp(cordon []allocator.Key) (fits bool) {
	units := r.movableOn(cordon)
	if len(units) == 0 {
		return false
	}
	fitsWithout := func(units []int) {
		r.suppose(func() {
			for _, u := range units {
				r.World.Evict(u)
			}
			r.steps -= r.members - 1
			fits = r.note(r.guest.Fits()) == nil
		})
	}
	if fitsWithout(units); fits {
		r.cordoned(cordon, func() {
			if homeless := r.hopeless(units, units); len(homeless) > 0 {
				fitsWithout(without(units, homeless))
			}
		})
	}
	return fits
}

// deepen tries the orders that move at most limit members, and reports whether there are longer ones.
func (r *hosting) deepen(cordon []allocator.Key, limit int) (longer bool) {
	w := r.newWalk(nil)
	var visit func(left []int) bool
	visit = func(left []int) bool {
		moved := r.cost(w.order...)
		if moved == limit && r.enters() {
			r.keep(cordon, w.order)
			return true
		}
		within := slices.DeleteFunc(slices.Clone(left), func(u int) bool { return moved+r.cost(u) > limit })
		longer = longer || len(within) < len(left)
		return w.next(within, visit)
	}
	r.cordoned(cordon, func() { visit(r.movableOn(cordon)) })
	return longer
}

// Victims is [Guest.Victims] on an engine. A single request is given as the one member of a gang.
func Victims(e *allocator.Engine, g allocator.Gang, single bool, spared func(allocator.Allocation) bool, opts []allocator.PlanOption) (allocator.GangPreemption, error) {
	opts = append(slices.Clip(opts), allocator.AnyPriority(), allocator.Protect(spared))
	if !single {
		return e.PreemptGang(g, opts...)
	}
	p, err := e.Preempt(g.Members[0], opts...)
	return allocator.GangPreemption{Placement: allocator.GangPlacement{Allocations: []allocator.Allocation{p.Allocation}}, Victims: p.Victims, Incomplete: p.Incomplete}, err
}
