package allocator

import "slices"

// fewNodes is the longest list of nodes that is tried one by one, without the index.
const fewNodes = 16

// scope is the nodes that one decision may use, as it sees them.
type scope struct {
	ledger   *ledger
	workload Key
	gone     []*holding
	// freed has private copies of the nodes that the gone holdings were on.
	freed map[int32]*node

	// Under OnlyNodes, only lists the slots, and marks counts the lists that name each.
	lists int32
	only  []int32
	marks []int32
}

func (s *scope) load(l *ledger, id WorkloadID, opts []PlanOption) {
	s.ledger, s.workload, s.lists = l, id.Key, 0
	s.forget(id)
	for _, opt := range opts {
		for i := range opt.without {
			s.forget(opt.without[i].ID())
		}
		if opt.restricts {
			s.restrict(opt.nodes)
		}
	}
}

// reset leaves the marks at zero for the next decision, at a cost that does not grow with the cluster.
func (s *scope) reset() {
	for _, slot := range s.only {
		s.marks[slot] = 0
	}
	*s = scope{only: s.only[:0], marks: s.marks}
}

func (s *scope) forget(id WorkloadID) {
	h := s.ledger.held(id)
	if h == nil {
		return
	}
	if s.freed == nil {
		s.freed = map[int32]*node{}
	}
	if s.freed[h.slot] == nil {
		s.freed[h.slot] = s.ledger.nodes[h.slot].copy()
	}
	if n := s.freed[h.slot]; slices.Contains(n.holdings, h) {
		n.remove(h)
		s.gone = append(s.gone, h)
	}
}

func (s *scope) restrict(keys []Key) {
	if missing := len(s.ledger.nodes) - len(s.marks); missing > 0 {
		s.marks = append(s.marks, make([]int32, missing)...)
	}
	for _, key := range keys {
		key = key.Normal()
		if slot, ok := s.ledger.slots[key]; ok && s.workload.Sees(key) && s.marks[slot] == s.lists {
			s.marks[slot]++
			if s.lists == 0 {
				s.only = append(s.only, slot)
			}
		}
	}
	s.lists++
	s.only = slices.DeleteFunc(s.only, func(slot int32) bool {
		dropped := s.marks[slot] != s.lists
		if dropped {
			s.marks[slot] = 0
		}
		return dropped
	})
}

func (s *scope) few() bool { return s.lists > 0 && len(s.only) <= fewNodes }

// allows reports whether OnlyNodes lets the decision use a visible node.
func (s *scope) allows(slot int32) bool { return s.lists == 0 || s.marks[slot] > 0 }

func (s *scope) node(slot int32) *node {
	if n := s.freed[slot]; n != nil {
		return n
	}
	return s.ledger.nodes[slot]
}

func (s *scope) size() (nodes int) {
	if s.lists > 0 {
		return len(s.only)
	}
	for _, namespace := range s.workload.namespaces() {
		nodes += len(s.ledger.spaces[namespace].slots)
	}
	return nodes
}

// nodes lists every node in scope, by key.
func (s *scope) nodes() []*node {
	var nodes []*node
	if s.few() {
		for _, slot := range s.only {
			if n := s.node(slot); n.present() {
				nodes = append(nodes, n)
			}
		}
		slices.SortFunc(nodes, func(a, b *node) int { return a.Key.Compare(b.Key) })
		return nodes
	}
	nodes = make([]*node, 0, s.size())
	for _, namespace := range s.workload.namespaces() {
		for _, slot := range s.ledger.spaces[namespace].slots {
			if s.allows(slot) {
				nodes = append(nodes, s.node(slot))
			}
		}
	}
	return nodes
}
