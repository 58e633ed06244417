// Package placement says whether a pod may join a node under Kubernetes' own rules, and keeps the answer true as pods come and go.
// Counts of copies, a workload's replicas and the replay of a plan all go through it.
package placement

import (
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// State is a snapshot, and the pods that have been added to it and removed since. The snapshot itself never changes.
// A State is not safe for concurrent use.
type State struct {
	snapshot  *snapshot.Snapshot
	scheduler string
	// managed has the resources that kube-scheduler leaves to HAMi.
	managed map[string]bool

	// empty has the snapshot's nodes without their pods, once it is needed.
	engine, empty *allocator.Engine
	hosts         map[*snapshot.Node]*host
	neighbours    neighbours
	quotas        quotas
	cordoned      []allocator.Key
	// within remembers [Candidate.withinNodeRules].
	within map[string][]allocator.Key

	journal []change
	// placed counts every pod that was added, those that were taken back too.
	placed int
}

// resident is a pod on a node. Replicas share their pod.
type resident struct {
	*dump.Pod
	id   allocator.WorkloadID
	host *host
}

// change is a resident that came (1) or went (-1).
type change struct {
	*resident
	sign int
	// replaces is the waiting pod, if any, whose share of the quotas it took over.
	replaces *dump.Pod
}

// host is a node and its residents.
type host struct {
	*snapshot.Node
	residents []*resident
	// stocks has the resources that have been asked about.
	stocks []stock
	// withPorts are the residents that hold host ports.
	withPorts []*resident
	// slots has, once asked for, the sum over its cards of each kind.
	slots map[string]int64
}

// New starts from a snapshot, in which HAMi or accelfit runs under that schedulerName.
func New(from *snapshot.Snapshot, scheduler string) *State {
	s := &State{snapshot: from, scheduler: scheduler, managed: map[string]bool{}, engine: from.Engine.Clone(), hosts: map[*snapshot.Node]*host{}}
	s.neighbours, s.quotas, s.within = newNeighbours(s), newQuotas(from), map[string][]allocator.Key{}
	for _, name := range slices.Concat(from.Codec.Resources()) {
		s.managed[name] = true
	}
	for _, n := range from.Nodes {
		h := &host{Node: n}
		s.hosts[n] = h
		for _, p := range n.Pods {
			s.house(change{resident: &resident{p, allocator.WorkloadID{Key: p.Key, UID: p.UID}, h}, sign: 1})
		}
	}
	return s
}

// Engine has the cards as they stand now. Only read it, and ask for it again after a rollback.
func (s *State) Engine() *allocator.Engine { return s.engine }

// Checkpoint returns a function, to be called once, that takes back every later change.
func (s *State) Checkpoint() (rollBack func()) {
	engine, length := s.engine, len(s.journal)
	s.engine = engine.Clone()
	return func() {
		s.unwind(length)
		s.engine = engine
	}
}

// unwind takes back the journal's changes past a length. The engine is the caller's to restore.
func (s *State) unwind(length int) {
	for _, c := range slices.Backward(s.journal[length:]) {
		s.apply(change{c.resident, -c.sign, c.replaces})
	}
	s.journal = s.journal[:length]
}

// Remove deletes a pod that is on a node of the snapshot, and reports whether there was one.
func (s *State) Remove(id allocator.WorkloadID) bool {
	held, _ := s.engine.Allocation(id.Key, id.UID)
	h := s.hosts[s.snapshot.Node(held.Node)]
	if h == nil {
		return false
	}
	s.engine.Release(id.Key, id.UID)
	at := slices.IndexFunc(h.residents, func(r *resident) bool { return r.id == id })
	s.record(change{resident: h.residents[at], sign: -1})
	return true
}

func (s *State) record(c change) {
	s.journal = append(s.journal, c)
	s.apply(c)
}

func (s *State) apply(c change) {
	s.house(c)
	s.quotas.charge(c.Pod, int64(c.sign))
	if c.replaces != nil {
		s.quotas.charge(c.replaces, int64(-c.sign))
	}
}

func (s *State) house(c change) {
	h := c.host
	h.residents = c.applyTo(h.residents)
	for i := range h.stocks {
		h.stocks[i].take(c)
	}
	if len(c.Facts.Ports) > 0 {
		h.withPorts = c.applyTo(h.withPorts)
	}
	s.neighbours.apply(c)
}

// applyTo looks from the end, where a rollback finds its resident at once.
func (c change) applyTo(list []*resident) []*resident {
	if c.sign > 0 {
		return append(list, c.resident)
	}
	at := len(list) - 1
	for list[at] != c.resident {
		at--
	}
	return slices.Delete(list, at, at+1)
}

// stock is how much of a resource a node offers, and has not given out.
type stock struct {
	resource      string
	offered, left int64
}

func (s *stock) take(c change) {
	if s.offered > 0 {
		s.left -= int64(c.sign) * podrules.Amounts(&c.Pod.Pod).Request(s.resource)
	}
}

// stock is empty for a resource that the node does not list.
func (h *host) stock(resource string) stock {
	for _, s := range h.stocks {
		if s.resource == resource {
			return s
		}
	}
	offered := amount.Of(resource, h.Allocatable[resource])
	s := stock{resource, offered, offered}
	for _, r := range h.residents {
		s.take(change{resident: r, sign: 1})
	}
	if offered > 0 {
		h.stocks = append(h.stocks, s)
	}
	return s
}
