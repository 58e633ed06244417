package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/podgroup"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

const (
	// searchTime bounds the search for one gang's room, or one preemptor's victims. No other pod is scheduled meanwhile.
	searchTime = 20 * time.Second
	// searchRest is how long a gang that has used that up leaves the scheduler to others.
	searchRest = time.Minute
)

// Host is what only a front end inside kube-scheduler can supply.
type Host struct {
	Group   func(allocator.Key) (podgroup.Group, error)
	Budgets func() []*policyv1.PodDisruptionBudget
	// Nominate has Kubernetes' filters count a waiting pod on a node, or on none. It writes nothing.
	Nominate func(pod *corev1.Pod, node string)
	// Permit ends the wait that [Planner.Arrive] began, with a refusal or with nil.
	Permit func(pod *corev1.Pod, refusal error)
}

// Planner adds gangs and preemption to a scheduler. Its front end calls Schedule for one pod at a time.
// If that gives a node, it goes on to Arrive and Bind, or ends with Refused or Withdraw.
type Planner struct {
	*Scheduler
	host    Host
	managed sets.Set[corev1.ResourceName]
	// speakers has, by gang, the UID of the member that is retried for all. kube-scheduler reads it under its queue's lock.
	speakers sync.Map

	mu      sync.Mutex
	resumed *term
	gangs   map[allocator.Key]*gang
	// nominated has the node on which room is held for each preemptor.
	nominated map[allocator.WorkloadID]string
	// evicted has the victims, which the informer may not yet show as terminating.
	evicted sets.Set[allocator.WorkloadID]
}

// Plan returns at once, with a planner that works as long as ctx lasts. The informer must keep whole pods.
func (s *Scheduler) Plan(ctx context.Context, host Host) *Planner {
	p := &Planner{Scheduler: s, host: host, managed: sets.New[corev1.ResourceName](),
		gangs: map[allocator.Key]*gang{}, nominated: map[allocator.WorkloadID]string{}, evicted: sets.New[allocator.WorkloadID]()}
	served, refused := objects.Managed(s.Codec)
	for _, name := range slices.Concat(served, refused) {
		p.managed.Insert(corev1.ResourceName(name))
	}
	go wait.UntilWithContext(ctx, p.tend, tick)
	return p
}

// Manages reports whether kube-scheduler must leave the counting of a resource to the planner.
func (p *Planner) Manages(name corev1.ResourceName) bool { return p.managed.Has(name) }

// Outcome is what is to become of a pod.
type Outcome struct {
	// Ordinary is set for a pod without cards or a gang, which is left to kube-scheduler.
	Ordinary bool
	Node     string
	// Refused says why not, for each node that passed the filters. Waits, in its place, says why the pod's gang waits.
	Refused map[string]string
	Waits   string
	// Preemption says what came of that, and Nominated where room is held for the pod.
	Preemption, Nominated string

	round *round
}

// cycle is one call of Schedule.
type cycle struct {
	ctx     context.Context
	term    *term
	filters trial.Filters
}

// Schedule reserves room for the pod, or for its whole gang, and failing that makes room.
func (p *Planner) Schedule(ctx context.Context, pod *corev1.Pod, filters trial.Filters) (o Outcome, err error) {
	t, err := p.leading(ctx)
	for errors.Is(err, errCatchingUp) && pod.Status.NominatedNodeName != "" && ctx.Err() == nil { // after an error kube-scheduler erases that name
		t, err = p.leading(ctx)
	}
	if err != nil {
		return Outcome{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c := cycle{ctx, t, filters}
	p.resume(c)
	p.nominateHeld()
	switch {
	case objects.Gang(pod).Name != "":
		o, err = p.scheduleMember(c, pod)
	case p.asksForCards(pod):
		o, err = p.scheduleAlone(c, pod)
	default:
		o.Ordinary = true
	}
	o.Nominated = p.nominated[podID(pod)]
	return o, err
}

// asksForCards is true of the pods that kube-scheduler would show to the extender, and the extender decide for.
func (p *Planner) asksForCards(pod *corev1.Pod) bool {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for name := range c.Resources.Limits {
			if p.Manages(name) {
				return p.Codec.AsksForCards(objects.Pod(pod))
			}
		}
	}
	return false
}

func (p *Planner) scheduleAlone(c cycle, pod *corev1.Pod) (o Outcome, _ error) {
	verdict, err := c.filters(pod, nil, trial.Change{})
	if err != nil {
		return o, err
	}
	m, malformed := p.member(pod)
	offered := verdict.Passed
	if node := p.nominated[podID(pod)]; slices.Contains(offered, node) {
		if _, err := p.ledger.Engine().Plan(m.Request, allocator.OnlyNodes(objects.NodeKey(node))); err == nil {
			offered = []string{node}
		}
	}
	var d Decision
	if len(offered) > 0 {
		if d, err = p.Decide(c.ctx, pod, offered); err != nil {
			return o, err
		}
	} else if malformed == nil {
		// NodeResourcesFit wakes no pod for a new node that does not list all of its resources, and none lists a card's memory.
		p.await(offer{pod: pod, request: m.Request})
	}
	switch o.Refused = d.Refused; {
	case len(d.Nodes) > 0:
		delete(p.nominated, podID(pod))
		o.Node = d.Nodes[0]
	case malformed != nil || d.result == "already_bound":
		p.unhold(c.ctx, pod)
	default:
		o.Preemption, err = p.preempt(c, trial.Gang{Min: 1, Waiting: []trial.Member{m}})
	}
	return o, err
}

func (p *Planner) member(pod *corev1.Pod) (trial.Member, error) {
	request, err := p.Codec.Request(objects.Pod(pod))
	if request.Gang = objects.Gang(pod).Name; err == nil {
		err = p.ledger.Engine().Validate(request)
	}
	return trial.Member{Pod: pod, Request: request}, err
}

// newTrial leaves out the pods that are gone, which must include those that it is to place. It uses up the copy.
func (p *Planner) newTrial(c cycle, copied ledger.Copy, gone []allocator.WorkloadID) (*trial.Trial, context.CancelFunc) {
	uids := sets.New[types.UID]()
	for _, id := range gone {
		copied.Engine.Release(id.Key, id.UID)
		uids.Insert(types.UID(id.UID))
	}
	ctx, cancel := context.WithTimeout(c.ctx, searchTime)
	return &trial.Trial{
		Reader: trial.Pods{}, Context: ctx, Engine: copied.Engine, Filters: c.filters,
		// kube-scheduler's snapshot may still have a victim that has left, and no other must go in its place.
		Gone: func(pod *corev1.Pod) bool { return uids.Has(pod.UID) || p.latest(podID(pod)) == nil },
		Usable: func(r allocator.Request, nodes []string) []string {
			open, _ := p.readOnly.split(r, nodes)
			return open
		},
	}, cancel
}

func waitingIDs(g trial.Gang) (ids []allocator.WorkloadID) {
	for _, m := range g.Waiting {
		ids = append(ids, m.Request.ID())
	}
	return ids
}

// Refused is for a pod that Kubernetes' filters refused after all, or before Schedule was called. It returns the node that stays nominated.
func (p *Planner) Refused(ctx context.Context, pod *corev1.Pod) (nominated string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.gangs[objects.Gang(pod)]; g != nil && g.round.has(pod) {
		return p.putOff(ctx, g.round, pod)
	}
	p.unhold(ctx, pod)
	return ""
}

// Withdraw is for a pod that was given a node, and will not be bound to it.
func (p *Planner) Withdraw(ctx context.Context, pod *corev1.Pod, o Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if o.round == nil {
		p.ledger.Cancel(podID(pod))
	} else {
		p.leave(ctx, o.round, pod)
	}
}

// Bind is [Scheduler.Bind] with no caller's time limit, so it waits for as long as the node keeps starting other pods.
func (p *Planner) Bind(ctx context.Context, pod *corev1.Pod, node string) error {
	patience, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		p.queues.awaitStandstill(patience, node, p.LockWait)
		cancel(context.DeadlineExceeded)
	}()
	return p.bindWithin(patience, podID(pod), node)
}

// tend forgets the pods that have gone, and looks after the gangs.
func (p *Planner) tend(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range p.ledger.Lasting() { // the pod may have gone just before its room was held
		if pod := p.latest(id); pod == nil || pod.DeletionTimestamp != nil {
			p.ledger.Drop(id)
		}
	}
	for id := range p.nominated {
		if !waits(p.latest(id)) {
			delete(p.nominated, id)
		}
	}
	for id := range p.evicted {
		if p.latest(id) == nil {
			p.evicted.Delete(id)
		}
	}
	var speakers []*corev1.Pod
	for _, g := range p.gangs {
		if speaker := p.tendGang(ctx, g); speaker != nil {
			speakers = append(speakers, speaker)
		}
	}
	slices.SortFunc(speakers, byRank) // the first is taken up before the queue has the rest to sort
	for _, speaker := range speakers {
		p.retry(ctx, podID(speaker))
	}
}

// byRank puts the highest priority first, and then the oldest.
func byRank(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), byName(a, b))
}

// waits reports whether a pod, which may be nil, is still to be scheduled.
func waits(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil
}
