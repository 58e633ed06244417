package allocator

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/reason"
)

// Report explains one decision. It holds the nodes as they were at that moment, and works out a
// node's result when asked, so an unread report costs little. It is safe for concurrent use.
type Report struct {
	// Allocation is the decision, ready for [Engine.Commit]. It is zero if no node fits.
	Allocation Allocation
	// Incomplete is set when no node fits and the search of some node ran out of steps.
	Incomplete bool

	*frozen
}

// frozen is all that a decision read.
type frozen struct {
	terms
	nodes []*node // by key
	// chosen is the best node, if any, and score what it was chosen for.
	chosen *node
	score  Score
}

// NodeResult is how one node answers the request.
type NodeResult struct {
	Node Key
	Fits bool
	// Score, for a node that fits, is what the policy compared, with any bonus applied.
	// Binpack takes the highest, and the other policies the lowest.
	Score Score
	// Tally is why the node does not fit.
	Tally reason.Tally
}

// CardResult is how one card answers the demand that its node failed on.
type CardResult struct {
	Device
	// Used includes what the request's earlier containers took.
	Used      Resources
	Container string
	// Asked is what the demand needs of this card. It is zero if the card cannot be cut that way.
	Asked Resources
	// Code is what the tally counts the card under.
	Code reason.Code
	// Failed has every check that the card fails, in order. It is empty for a card that passed.
	Failed []reason.Code
}

// report has no allocation yet.
func (d *decision) report() Report {
	block := &struct {
		frozen
		one [1]*node
	}{frozen: frozen{terms: d.terms, chosen: d.best.node, score: d.sign * d.best.merit}}
	block.nodes, block.quotas = d.scope.appendNodes(block.one[:0]), slices.Clone(d.quotas)
	d.scope.ledger.share()
	return Report{frozen: &block.frozen, Incomplete: d.incomplete && d.best.node == nil}
}

// try lends a trial on these terms. One that panics is not reused.
func (on *terms) try(use func(*trial)) {
	t, _ := on.config.trials.Get().(*trial)
	t.terms = *on
	t.ready()
	use(t)
	t.terms = terms{}
	on.config.trials.Put(t)
}

func (f *frozen) find(key Key) *node {
	if f == nil {
		return nil
	}
	at, found := slices.BinarySearchFunc(f.nodes, key, func(n *node, key Key) int { return n.Key.Compare(key) })
	if !found {
		return nil
	}
	return f.nodes[at]
}

// judge gives the node's score if it fits, and else its tally, which lasts until the next.
func (t *trial) judge(n *node, likelyRefused bool) (Score, *tally) {
	if likelyRefused {
		if refusal := t.fitter.plainTally(n); refusal != nil {
			return 0, refusal
		}
	}
	switch merit, result := t.weigh(n); result {
	case fitted:
		return t.sign * merit, nil
	case stopped:
		return 0, &tally{node: reason.SearchLimitReached}
	default:
		return 0, t.fitter.tally(n)
	}
}

func (t *trial) result(n *node, likelyRefused bool) NodeResult {
	score, refusal := t.judge(n, likelyRefused)
	if refusal == nil {
		return NodeResult{Node: n.Key, Fits: true, Score: score}
	}
	return NodeResult{Node: n.Key, Tally: refusal.public()}
}

// eachCode shows every node under each code of its tally.
func (f *frozen) eachCode(visit func(n *node, code reason.Code, wholeNode bool)) {
	f.try(func(t *trial) {
		for _, n := range f.nodes {
			_, refusal := t.judge(n, true)
			if refusal == nil {
				continue
			}
			if refusal.node != reason.None {
				visit(n, refusal.node, true)
			}
			for _, part := range refusal.parts {
				visit(n, part.code, false)
			}
		}
	})
}

// Fits reports whether a node was chosen.
func (r Report) Fits() bool { return r.Allocation.Node.Name != "" }

// Node returns one node's result. A node that the decision did not
// have in view, for whatever cause, is refused as "node unregistered".
func (r Report) Node(key Key) (result NodeResult) {
	switch n := r.find(key); n {
	case nil:
		return NodeResult{Node: key.Normal(), Tally: reason.Tally{Node: reason.NodeUnregistered}}
	case r.chosen:
		return NodeResult{Node: n.Key, Fits: true, Score: r.score}
	default:
		r.try(func(t *trial) { result = t.result(n, r.chosen == nil) })
		return result
	}
}

// Preference is from 0 to 100, and 0 only where the request does not fit. Under every policy a better
// [NodeResult.Score] gives a higher value, whatever other nodes are in view.
func (r Report) Preference(node Key) float64 {
	result := r.Node(node)
	if !result.Fits {
		return 0
	}
	return r.request.Policy.or(r.config.policy).Node.rules().preference(result.Score)
}

// FitsIfEmpty reports whether the request would fit the node with every allocation released, on any node, so that quotas
// are unused. Where it is false, preemption cannot help, unless [Report.NodeIfEmpty] gives SearchLimitReached.
func (r Report) FitsIfEmpty(node Key) bool { return r.NodeIfEmpty(node).Fits }

// NodeIfEmpty is the result behind [Report.FitsIfEmpty], whose tally says why waiting cannot help. It has no Score.
func (r Report) NodeIfEmpty(node Key) (result NodeResult) {
	n := r.find(node)
	if n == nil {
		return r.Node(node)
	}
	idle := r.terms
	idle.quotas, idle.ranker, idle.allowance = idle.quotas.unused(), fullnessRanker{}, max(idle.allowance, mostNodeSteps/8)
	idle.try(func(t *trial) { result = t.result(n.emptied(), false) })
	result.Score = 0
	return result
}

// Reason gives a node's tally as text, such as "3/8 CardInsufficientMemory, 5/8 CardInsufficientCore".
// It is empty if the node fits.
func (r Report) Reason(node Key) string { return r.Node(node).Tally.String() }

// Nodes yields the result of every node in view, by key.
func (r Report) Nodes() iter.Seq[NodeResult] {
	return func(yield func(NodeResult) bool) {
		if r.frozen != nil {
			r.try(func(t *trial) {
				copies(r.nodes, func(n *node) NodeResult { return t.result(n, r.chosen == nil) })(yield)
			})
		}
	}
}

// Cards returns the cards behind a node's tally, by index.
// It is empty if the node fits, or was refused before any card was looked at.
func (r Report) Cards(node Key) (results []CardResult) {
	if n := r.find(node); n != nil {
		r.try(func(t *trial) {
			if t.fitter.fit(n) != fitted {
				results = t.fitter.cardResults(n)
			}
		})
	}
	return results
}

// Events groups the refused nodes by code, as [reason.Events] does. There are none if a node fits.
func (r Report) Events(opts ...reason.EventOption) (events []reason.Event) {
	if r.Fits() || r.frozen == nil {
		return nil
	}
	withNodeCodes := slices.Contains(opts, reason.WithNodeCodes)
	r.eachCode(func(n *node, code reason.Code, wholeNode bool) {
		if wholeNode && !withNodeCodes {
			return
		}
		at := slices.IndexFunc(events, func(e reason.Event) bool { return e.Code == code })
		if at < 0 {
			at, events = len(events), append(events, reason.Event{Code: code})
		}
		events[at].Nodes = append(events[at].Nodes, n.Key.Short())
	})
	for _, e := range events {
		slices.Sort(e.Nodes)
	}
	slices.SortFunc(events, func(a, b reason.Event) int { return cmp.Compare(a.Code, b.Code) })
	return events
}

// Summary gives the event that closes a decision: "find fit node(node-c), 2 nodes
// not fit, 1 nodes fit(node-c:4.70)", or "no available node, 3 nodes do not meet".
func (r Report) Summary() string {
	if r.frozen == nil {
		return reason.NoneAvailable(0)
	}
	if !r.Fits() {
		return reason.NoneAvailable(len(r.nodes))
	}
	success := reason.Success{Node: r.Allocation.Node.Short()}
	for result := range r.Nodes() {
		if result.Fits {
			success.Fit = append(success.Fit, reason.Scored{Node: result.Node.Short(), Score: result.Score.Points()})
		} else {
			success.Unfit++
		}
	}
	return success.String()
}

func (r Report) compact() *CompactError {
	e := &CompactError{Codes: map[reason.Code]int{}, Incomplete: r.Incomplete}
	if r.frozen == nil {
		return e
	}
	e.Workload, e.Nodes = r.request.Key, len(r.nodes)
	var nodes tally
	r.eachCode(func(_ *node, code reason.Code, _ bool) { nodes.add(code, 1) })
	maps.Copy(e.Codes, nodes.public().Cards)
	return e
}

// Figures returns the numbers behind one of the card's codes, under the names of HAMi's log.
func (c CardResult) Figures(code reason.Code) []reason.Figure {
	figures := func(noun, request string, total, used, asked int64) []reason.Figure {
		return []reason.Figure{{Name: "device total " + noun, Value: total}, {Name: "device used " + noun, Value: used}, {Name: "request " + request, Value: asked}}
	}
	switch code {
	case reason.CardInsufficientMemory, reason.CardMigTopologyInfeasible, reason.CardNotFoundCustomFilterRule:
		return figures("memory", "memory", c.Capacity.MemoryMiB, c.Used.MemoryMiB, c.Asked.MemoryMiB)
	case reason.CardInsufficientCore, reason.CardComputeUnitsExhausted:
		return figures("core", "cores", c.Capacity.Cores, c.Used.Cores, c.Asked.Cores)
	case reason.CardTimeSlicingExhausted, reason.ExclusiveDeviceAllocateConflict:
		return []reason.Figure{{Name: "count", Value: c.Capacity.Slots}, {Name: "used", Value: c.Used.Slots}}
	case reason.ResourceQuotaNotFit:
		return []reason.Figure{{Name: "request memory", Value: c.Asked.MemoryMiB}, {Name: "request cores", Value: c.Asked.Cores}}
	default:
		return nil
	}
}
