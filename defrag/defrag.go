// Package defrag plans the fewest moves that drain nodes, empty some number of them, or let a request or a gang in.
//
// To follow a [Plan], keep everything off its cordoned nodes, and for each move in turn release the workloads and allocate them again.
// The engine's own policy then puts each where the plan says. Only what is on a cordoned node moves, with the rest of its gang, and at most once.
//
// Every function works on a copy, and changes nothing. A plan is for the scheduler and not for a workload's owner:
// each workload stays on nodes that it sees, but the plan as a whole may name workloads and nodes of any namespace.
package defrag

import (
	"errors"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/relocate"
)

var (
	// ErrProtected is why a workload is stuck if [Protect] holds it or a member of its gang.
	ErrProtected = errors.New("it is protected")
	// ErrNoRequest is why a workload is stuck if it or a member of its gang was restored without its request.
	ErrNoRequest = errors.New("its request is not known")
)

// Plan is a way to a goal, or what stands in the way.
type Plan struct {
	// Met reports whether the moves reach the goal. If not, only a plan of [Drain] has any.
	Met bool
	// Incomplete is set when the search ran out of steps, so that fewer moves might do, or an unmet goal might be met.
	Incomplete bool
	// Cordon is sorted by key.
	Cordon []allocator.Key
	Moves  []Move
	// Stuck is empty if the goal is met, and may be where no move would help. Except for [Drain], it joins what was stuck
	// under each cordon that was tried, so one that it names might be able to move under another.
	Stuck []Stuck
	// Placed is where the request or gang goes once the cordon is lifted. After the moves it is ready for Commit,
	// in this order and on the terms of an [allocator.GangPreemption].
	Placed []allocator.Allocation
}

// Move is one workload, or all of a gang by key, before and after. A member that is on no cordoned node may return to it.
type Move struct{ From, To []allocator.Allocation }

// Stuck is a workload or a gang that is in the way and cannot move.
type Stuck struct {
	Workloads []allocator.Allocation
	// Err matches [ErrProtected] or [ErrNoRequest], or is the engine's refusal, which keeps every node in memory.
	Err error
}

// Drain plans to move every workload that holds cards on the nodes. If some are stuck, it moves as many as it can.
func Drain(e *allocator.Engine, nodes []allocator.Key, opts ...Option) (Plan, error) {
	w, err := newWorld(e, opts)
	if err != nil {
		return Plan{}, err
	}
	cordon := make([]allocator.Key, len(nodes))
	for i, node := range nodes {
		if _, known := w.engine.Node(node); !known && len(w.engine.AllocationsOn(node)) == 0 {
			return Plan{}, &allocator.FieldError{Field: "nodes[" + strconv.Itoa(i) + "]", Got: strconv.Quote(node.Short()), Want: "a node of the engine"}
		}
		cordon[i] = node.Normal()
	}
	slices.SortFunc(cordon, allocator.Key.Compare)
	return w.plan(relocate.Drain(w.ctx, w.problem(), slices.Compact(cordon)))
}

// Free plans to leave n nodes that have cards without a workload that holds any. Those that are empty already count.
func Free(e *allocator.Engine, n int, opts ...Option) (Plan, error) {
	w, err := newWorld(e, opts)
	if err != nil {
		return Plan{}, err
	}
	if n < 1 {
		return Plan{}, &allocator.FieldError{Field: "the number of nodes", Got: strconv.Itoa(n), Want: "1 or more"}
	}
	return w.plan(relocate.Free(w.ctx, w.problem(), n, w.withCards))
}

// Room plans to let a request in, with one node cordoned. One that fits already needs no moves.
func Room(e *allocator.Engine, r allocator.Request, opts ...Option) (Plan, error) {
	return room(e, guest{gang: allocator.Gang{Name: r.Gang, Members: []allocator.Request{r}}, single: true}, opts)
}

// RoomForGang is [Room] for a gang's minimum, with at most one node cordoned for each member. Members that run stay.
func RoomForGang(e *allocator.Engine, g allocator.Gang, opts ...Option) (Plan, error) {
	return room(e, guest{gang: g}, opts)
}

func room(e *allocator.Engine, g guest, opts []Option) (plan Plan, err error) {
	if g.world, err = newWorld(e, opts); err != nil {
		return Plan{}, err
	}
	if err := g.Fits(); errors.Is(err, allocator.ErrInvalid) {
		return Plan{}, err
	}
	g.settle()
	if plan, err = g.plan(relocate.Room(g.ctx, g.problem(), &g)); plan.Met {
		// With everyone spared, a preemption is the placement in an order that commits.
		entry, err := g.Victims(func(allocator.Allocation) bool { return true })
		if err != nil {
			return Plan{}, err
		}
		plan.Placed = entry.Placement.Allocations
	}
	return plan, err
}
