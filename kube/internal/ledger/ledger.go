// Package ledger joins what the API server has shown with what the scheduler has promised and not yet seen.
//
// A promise is a claim. It is reserved by a filter, pinned while a bind runs, and kept after
// the bind until the informer shows the pod, which then takes its place in one step.
// The claim of a preemptor, or of a gang's member, is lasting: where another would end, it is held.
package ledger

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/reason"
)

// Ledger is safe for concurrent use. It makes no call to the API server.
type Ledger struct {
	codec   *hami.Codec
	cluster *hami.Cluster
	engine  *allocator.Engine
	// lifetime is how long a reservation waits for its bind.
	lifetime time.Duration

	mu      sync.Mutex
	seen    map[allocator.WorkloadID]string // the node of each holder that the informer has shown
	claims  map[allocator.WorkloadID]*Claim
	waiting map[allocator.WorkloadID]*waiter
	// freed counts the changes that may have made room, and shaken those that may have spoilt a plan.
	freed, shaken uint64
}

// New returns an empty ledger whose reservations expire after the lifetime.
func New(codec *hami.Codec, policy allocator.Policy, lifetime time.Duration) (*Ledger, error) {
	cluster, err := hami.NewCluster(codec, allocator.WithPolicy(policy))
	if err != nil {
		return nil, err
	}
	return &Ledger{codec: codec, cluster: cluster, engine: cluster.Engine(), lifetime: lifetime,
		seen: map[allocator.WorkloadID]string{}, claims: map[allocator.WorkloadID]*Claim{}, waiting: map[allocator.WorkloadID]*waiter{}}, nil
}

// Engine returns the engine, to read or clone.
func (l *Ledger) Engine() *allocator.Engine { return l.engine }

func (l *Ledger) unchanged(n hami.Node) bool {
	old, ok := l.cluster.Node(n.Key)
	return ok && reflect.DeepEqual(old, n)
}

// SetNode adds or updates a node. Like those of SetPod and SetQuota, its error reports a broken object, as [hami.Cluster] does.
func (l *Ledger) SetNode(n hami.Node) error {
	if l.unchanged(n) {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.freed++
	l.unsettle(n.Key.Name)
	return l.cluster.SetNode(n)
}

// RemoveNode takes a node out.
func (l *Ledger) RemoveNode(key allocator.Key) {
	if _, known := l.cluster.Node(key); !known {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsettle(key.Name)
	l.cluster.RemoveNode(key)
}

// unsettle has the node's claims checked again before they are written.
func (l *Ledger) unsettle(node string) {
	l.shaken++
	for _, c := range l.claims {
		c.unsettled = c.unsettled || c.allocation.Node.Name == node
	}
}

// SetPod records a pod as the API server shows it. An unbound one changes nothing, whatever its annotations say.
// A bound one without cards counts too, for its CPU and memory.
func (l *Ledger) SetPod(p hami.Pod) error {
	id := objects.ID(p)
	switch {
	case p.NodeName == "" && !p.Finished():
		return nil
	case p.Finished():
		l.RemovePod(id)
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	before, held := l.engine.Allocation(id.Key, id.UID)
	err := l.cluster.SetPod(p)
	after, _ := l.engine.Allocation(id.Key, id.UID)
	l.seen[id] = p.NodeName
	delete(l.claims, id)
	delete(l.waiting, id)
	if before.Node != after.Node && len(before.Grants) > 0 || !slices.Equal(before.Grants, after.Grants) {
		l.unsettle(p.NodeName)
		if held {
			l.freed++
		}
	}
	return err
}

// Lacks reports whether the pod is bound, and the informer has yet to show that.
func (l *Ledger) Lacks(p hami.Pod) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return p.Holds() && l.seen[objects.ID(p)] == ""
}

// RemovePod frees whatever the pod holds or was promised.
func (l *Ledger) RemovePod(id allocator.WorkloadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waiting, id)
	if l.seen[id] != "" || l.claims[id] != nil {
		l.release(id)
	}
}

func (l *Ledger) release(id allocator.WorkloadID) {
	l.freed++
	l.cluster.RemovePod(id.Key, id.UID)
	delete(l.seen, id)
	delete(l.claims, id)
}

// SetQuota adds or updates a ResourceQuota. One with no caps is as good as removed.
func (l *Ledger) SetQuota(q hami.Quota) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.freed++
	return l.cluster.SetQuota(q)
}

// Trial is a copy of the ledger, for a dry run.
type Trial struct {
	ledger *Ledger
	engine *allocator.Engine
}

// Trial copies the ledger as it is now.
func (l *Ledger) Trial() Trial { return Trial{l, l.engine.Clone()} }

// On judges the request as if the node were as given, whether it exists or not. One that cannot be read is unregistered.
func (t Trial) On(n hami.Node, r allocator.Request) (allocator.NodeResult, error) {
	if !t.ledger.unchanged(n) {
		_, exists := t.ledger.cluster.Node(n.Key)
		described, err := t.ledger.codec.Node(n)
		if err != nil || t.engine.SetNode(described) != nil {
			return allocator.NodeResult{Node: n.Key, Tally: reason.Tally{Node: reason.NodeUnregistered}}, nil
		}
		if !exists {
			defer t.engine.RemoveNode(n.Key) // so that memory does not grow with the nodes tried
		}
	}
	r.Policy.Node = allocator.BinpackNodes // no policy changes what fits, and this one needs no forecast
	report, err := t.engine.Explain(cardsOnly(r), allocator.OnlyNodes(n.Key))
	return report.Node(n.Key), err
}
