package allocator

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
)

// Engine places workloads and keeps the ledger. Make one with [New].
type Engine struct {
	*config

	mu     sync.RWMutex
	ledger *ledger
	// ended is set on a transaction that is over, whose ledger is then an empty one.
	ended error
}

// New returns an empty engine that knows the backends' kinds of card.
func New(backends []Backend, opts ...Option) (*Engine, error) {
	drivers, err := newDrivers(backends)
	if err != nil {
		return nil, err
	}
	c := &config{drivers: drivers, policy: Policy{BinpackNodes, SpreadCards}}
	c.decisions.New = func() any { return &decision{} }
	c.trials.New = func() any { return &trial{} }
	for i, opt := range opts {
		if opt == nil {
			return nil, &FieldError{Field: fmt.Sprintf("opts[%d]", i), Got: "nil", Want: "an option"}
		}
		if err := opt(c); err != nil {
			return nil, err
		}
	}
	return &Engine{config: c, ledger: newLedger()}, nil
}

// Clone returns an independent engine in the same state. The two share memory until either changes it.
func (e *Engine) Clone() *Engine {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return &Engine{config: e.config, ledger: e.ledger.clone(), ended: e.ended}
}

// CloneNodes is [Engine.Clone] for these nodes and their allocations alone, at a cost that follows their number.
// What is held elsewhere still counts, as it stood, against quotas and in the forecast of [LeastFragmentation].
// The copy cannot release that, so a workload from elsewhere that it is given counts twice against its quota.
// On the copy, [Engine.Preempt] never takes a gang that has members elsewhere. Keys of no node are passed over.
func (e *Engine) CloneNodes(nodes ...Key) *Engine {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return &Engine{config: e.config, ledger: e.ledger.cloneNodes(nodes), ended: e.ended}
}

// SetNode adds a node or replaces its description. Allocations on it stay.
func (e *Engine) SetNode(described Node) error {
	n, fault := e.drivers.newNode(described)
	if fault != nil {
		return fault.of("node", described.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended == nil {
		e.ledger.setNode(n)
	}
	return e.ended
}

// RemoveNode takes a node out of every decision. Its allocations are remembered
// until they are released, and count again if the node comes back.
func (e *Engine) RemoveNode(key Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ledger.setNode(&node{layout: layout{Node: Node{Key: key.Normal()}}})
}

// Allocate decides and reserves in one step. A workload that is held already, under
// the same key and UID, is decided afresh, and keeps what it had if that fails.
// It stays in its gang, unless the request names another.
func (e *Engine) Allocate(r Request, opts ...PlanOption) (Allocation, error) {
	if fault := checkReserving(opts); fault != nil {
		return Allocation{}, fault.of("request", r.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	a, target, err := e.plan(&r, opts)
	if err == nil {
		held, kept := a, *a.Request
		held.Request, kept.Containers = &kept, target.containers
		err = e.ledger.keep(target.node, &held)
	}
	if err != nil {
		return Allocation{}, err
	}
	return a, nil
}

// Plan makes the decision of [Engine.Allocate] and reserves nothing. [Engine.Commit] reserves it later.
func (e *Engine) Plan(r Request, opts ...PlanOption) (Allocation, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	a, _, err := e.plan(&r, opts)
	return a, err
}

// planned is what holding a plan takes beside its allocation: the node, and a copy of the containers that no caller has.
type planned struct {
	node       *node
	containers []Container
}

func (e *Engine) plan(r *Request, opts []PlanOption) (a Allocation, p planned, err error) {
	d, err := e.begin(r, opts)
	if err != nil {
		return a, p, err
	}
	if d.decide() {
		a, err = d.allocation()
		p = planned{e.ledger.nodes[d.best.node.slot], d.request.Containers}
	} else {
		err = &UnfitError{d.report()}
	}
	if err = d.end(err); err != nil {
		return Allocation{}, p, err
	}
	return a, p, nil
}

// Explain makes the decision of [Engine.Plan], with a report on every node in view.
// A request that fits nowhere is no error here: see [Report.Fits].
// With [OnlyNodes] and one node, it is a host scheduler's cheap filter and score.
func (e *Engine) Explain(r Request, opts ...PlanOption) (Report, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d, err := e.begin(&r, opts)
	if err != nil {
		return Report{}, err
	}
	var decided Allocation
	if d.decide() {
		decided, err = d.allocation()
	}
	report := d.report()
	report.Allocation = decided
	if err = d.end(err); err != nil {
		return Report{}, err
	}
	return report, nil
}

// Validate gives the error that any decision would give for a malformed request, and decides nothing.
func (e *Engine) Validate(r Request) error { return e.drivers.checkRequest(&r).of("request", r.Key) }

// Policy returns the policies of a request that names none.
func (e *Engine) Policy() Policy { return e.policy }

// Restore records what runs already, in place of any allocation with its key and UID. That is a fact,
// so it may over-commit a card, or name a node or card that is not known yet.
// Restoring again without the init containers' grants frees their share.
func (e *Engine) Restore(a Allocation) error {
	if fault := a.check(); fault != nil {
		return fault.of("allocation", a.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended != nil {
		return e.ended
	}
	return e.ledger.hold(&a)
}

// Release frees what a workload holds, and reports whether it held anything under that UID.
func (e *Engine) Release(key Key, uid string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ledger.releaseID(WorkloadID{key.Normal(), uid})
}

// Node returns a node with each card's use.
func (e *Engine) Node(key Key) (NodeUse, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	n := e.ledger.find(key.Normal())
	if n == nil || !n.present() {
		return NodeUse{}, false
	}
	return n.copy().use(), true
}

// Nodes yields the nodes of every namespace by key, as they are at this call. The loop's body may use the engine.
func (e *Engine) Nodes() iter.Seq[NodeUse] {
	e.mu.RLock()
	defer e.mu.RUnlock()
	e.ledger.share()
	return copies(e.ledger.listed(slices.Sorted(maps.Keys(e.ledger.spaces))), (*node).use)
}

// Allocation returns what a workload holds.
func (e *Engine) Allocation(key Key, uid string) (Allocation, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	h := e.ledger.held(WorkloadID{key.Normal(), uid})
	if h == nil {
		return Allocation{}, false
	}
	return h.clone(), true
}

// Allocations yields every allocation by key and UID, as they are at this call. The loop's body may use the engine.
func (e *Engine) Allocations() iter.Seq[Allocation] {
	e.mu.RLock()
	held := slices.Collect(e.ledger.allHeld())
	e.mu.RUnlock()
	slices.SortFunc(held, compareHoldings)
	return copies(held, (*holding).clone)
}

// AllocationsOn lists the allocations on one node by key and UID, those on a node that has been removed included.
func (e *Engine) AllocationsOn(node Key) []Allocation {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if n := e.ledger.find(node.Normal()); n != nil {
		return allocationsOf(n.holdings)
	}
	return nil
}

// allocationsOf copies holdings out, by key and UID.
func allocationsOf(held []*holding) []Allocation {
	return slices.Collect(copies(slices.SortedFunc(slices.Values(held), compareHoldings), (*holding).clone))
}

func copies[In, Out any](items []In, copyOut func(In) Out) iter.Seq[Out] {
	return func(yield func(Out) bool) {
		for _, item := range items {
			if !yield(copyOut(item)) {
				return
			}
		}
	}
}
