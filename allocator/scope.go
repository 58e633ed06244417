package allocator

import (
	"iter"
	"maps"
	"slices"
)

// scope is the nodes that one decision may use, as it sees them.
type scope struct {
	ledger   *ledger
	workload Key
	// gone lists the holdings that the decision leaves out, and freed has private copies of their nodes.
	gone  []*holding
	freed map[int32]*node

	// allowed points at own, unless an option brought a set.
	allowed *nodeSet
	own     nodeSet
}

// load returns what the workload holds already, which it leaves out.
func (s *scope) load(l *ledger, id WorkloadID, opts []PlanOption) (own *holding) {
	s.ledger, s.workload, s.allowed = l, id.Key, nil
	own = l.held(id)
	s.forget(own)
	for i := range opts {
		if opts[i].set != nil {
			s.allowed = opts[i].set
		}
		for j := range opts[i].without {
			s.forget(l.held(opts[i].without[j].ID()))
		}
	}
	if s.allowed == nil {
		s.allowed = &s.own
		s.own.load(l, id.Key, opts)
	}
	return own
}

// reset lets go of the ledger, and keeps the set's memory for the next decision.
func (s *scope) reset() { s.ledger, s.gone, s.freed, s.allowed = nil, nil, nil, nil }

func (s *scope) forget(h *holding) {
	if h == nil {
		return
	}
	if s.freed == nil {
		s.freed = map[int32]*node{}
	}
	original := s.ledger.nodeOf(h)
	if s.freed[original.slot] == nil {
		s.freed[original.slot] = original.copy()
	}
	if n := s.freed[original.slot]; slices.Contains(n.holdings, h) {
		n.remove(h)
		s.gone = append(s.gone, h)
	}
}

// few reports whether the nodes are tried one by one, without the index.
func (s *scope) few() bool { return s.allowed.few }

func (s *scope) size() int { return s.allowed.size }

func (s *scope) node(slot int32) *node {
	if n := s.freed[slot]; n != nil {
		return n
	}
	return s.ledger.nodes[slot]
}

// unindexed yields, by key, the nodes that the index must not answer for: all of a few, or else those with room that it does not know of.
func (s *scope) unindexed() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		if s.few() {
			for _, slot := range s.allowed.byKey {
				if !yield(s.node(slot)) {
					return
				}
			}
			return
		}
		if len(s.freed) == 0 {
			return
		}
		for _, n := range s.freedByKey() {
			if n.present() && s.workload.Sees(n.Key) && s.allowed.has(n.slot) && !yield(n) {
				return
			}
		}
	}
}

func (s *scope) freedByKey() []*node {
	return slices.SortedFunc(maps.Values(s.freed), func(a, b *node) int { return a.Key.Compare(b.Key) })
}

// indexed returns a node that the index has offered, or nil if it is not in scope or is among the unindexed.
func (s *scope) indexed(slot int32) *node {
	if !s.allowed.has(slot) || s.freed[slot] != nil {
		return nil
	}
	return s.ledger.nodes[slot]
}

// pools yields those of every node that the workload sees.
func (s *scope) pools() iter.Seq[*pool] {
	return func(yield func(*pool) bool) {
		for _, namespace := range s.workload.namespaces() {
			for _, p := range s.ledger.spaces[namespace].pools {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// nodes lists every node in scope, by key.
func (s *scope) nodes() []*node { return s.appendNodes(nil) }

// appendNodes is nodes for a caller that has an empty list with room.
func (s *scope) appendNodes(nodes []*node) []*node {
	nodes = s.allowed.appendNodes(nodes, s.ledger, s.workload)
	for i := 0; len(s.freed) > 0 && i < len(nodes); i++ {
		nodes[i] = s.node(nodes[i].slot)
	}
	return nodes
}
