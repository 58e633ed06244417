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
	planners *sync.Pool

	mu     sync.RWMutex
	ledger *ledger
}

// New returns an empty engine that knows the backends' kinds of card.
func New(backends []Backend, opts ...Option) (*Engine, error) {
	drivers, err := newDrivers(backends)
	if err != nil {
		return nil, err
	}
	c := &config{drivers: drivers, policy: Policy{BinpackNodes, SpreadCards}}
	for i, opt := range opts {
		if opt == nil {
			return nil, &FieldError{Field: fmt.Sprintf("opts[%d]", i), Got: "nil", Want: "an option"}
		}
		if err := opt(c); err != nil {
			return nil, err
		}
	}
	l := newLedger()
	l.learns = c.policy.Node == LeastFragmentation && c.mix == nil
	return &Engine{config: c, planners: &sync.Pool{New: func() any { return newPlanner() }}, ledger: l}, nil
}

// Clone returns an independent engine in the same state. The two share memory until either changes it.
func (e *Engine) Clone() *Engine {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return &Engine{config: e.config, planners: e.planners, ledger: e.ledger.clone()}
}

// SetNode adds a node or replaces its description. Allocations on it stay.
func (e *Engine) SetNode(described Node) error {
	n, fault := e.drivers.newNode(described)
	if fault != nil {
		return fault.of("node", described.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ledger.setNode(n)
	return nil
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
func (e *Engine) Allocate(r Request, opts ...PlanOption) (Allocation, error) {
	if fault := checkReserving(opts); fault != nil {
		return Allocation{}, fault.of("request", r.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	a, slot, err := e.plan(&r, opts)
	if err == nil {
		err = e.ledger.holdOn(e.ledger.nodes[slot], &a)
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

// Explain makes the decision of [Engine.Plan], with a report on every node in view.
// A request that fits nowhere is no error here: see [Report.Fits].
// With [OnlyNodes] and one node, it is a host scheduler's cheap filter and score.
func (e *Engine) Explain(r Request, opts ...PlanOption) (Report, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	p, err := e.begin(&r, opts)
	if err != nil {
		return Report{}, err
	}
	report := p.report(p.decide())
	e.end(p)
	return report, nil
}

// Restore records what runs already, in place of any allocation with its key and UID. That is a fact,
// so it may over-commit a card, or name a node or card that is not known yet.
// Restoring again without the init containers' grants frees their share.
func (e *Engine) Restore(a Allocation) error {
	if fault := a.check(); fault != nil {
		return fault.of("allocation", a.Key)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ledger.hold(&a)
}

// Release frees what a workload holds, and reports whether it held anything under that UID.
func (e *Engine) Release(key Key, uid string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	h := e.ledger.held(WorkloadID{key.Normal(), uid})
	if h != nil {
		e.ledger.release(h)
	}
	return h != nil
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
	held := slices.Collect(e.ledger.holdings.All())
	e.mu.RUnlock()
	slices.SortFunc(held, compareHoldings)
	return copies(held, (*holding).clone)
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
