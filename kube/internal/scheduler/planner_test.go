//go:build go1.25

package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/podgroup"
	"github.com/accelfit/accelfit/kube/internal/trial"
)

const gangTimeout = 30 * time.Second

// planning is a planner with a stand-in for kube-scheduler, whose one filter keeps apart the pods that have the label "port".
type planning struct {
	*replica
	planner *Planner
	cluster *cluster
	budgets []*policyv1.PodDisruptionBudget

	mu      sync.Mutex
	minima  map[string]int
	permits map[string]error
	// nominees has the nodes on which the filters would count waiting pods.
	nominees sync.Map
}

func (c *cluster) plan(minima map[string]int, mode Preemption) *planning {
	p := &planning{cluster: c, minima: minima, permits: map[string]error{}}
	ctx, cancel := context.WithCancel(c.t.Context())
	p.replica = c.start(func(config *Config, front *FrontEnd) {
		config.Preemption, front.Informers = mode, startInformers(ctx, front.Client, resync)
		front.Informers.Pods = cache.NewSharedInformer(front.Client.Pods(), &corev1.Pod{}, resync) // whole pods, as kube-scheduler has
		go front.Informers.Pods.RunWithContext(ctx)
	})
	stopCore := p.stop
	p.stop = func() { stopCore(); cancel() }
	p.planner = p.Plan(ctx, Host{Group: p.group, Budgets: func() []*policyv1.PodDisruptionBudget { return p.budgets },
		Nominate: func(pod *corev1.Pod, node string) { p.nominees.Store(pod.Name, node) },
		Permit: func(pod *corev1.Pod, refusal error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.permits[pod.Name] = refusal
		}})
	return p
}

func (p *planning) restart() *planning {
	p.stop()
	return p.cluster.plan(p.minima, p.Preemption)
}

func (p *planning) group(key allocator.Key) (podgroup.Group, error) {
	if p.minima[key.Name] == 0 {
		return podgroup.Group{}, errors.New("its PodGroup does not exist")
	}
	return podgroup.Group{Min: p.minima[key.Name], Timeout: gangTimeout, Reference: corev1.ObjectReference{Namespace: key.Namespace, Name: key.Name}}, nil
}

func (p *planning) permitted() map[string]error {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	permits := p.permits
	p.permits = map[string]error{}
	return permits
}

func (p *planning) filters(pod *corev1.Pod, nodes []string, after trial.Change) (trial.Verdict, error) {
	if nodes == nil {
		nodes = slices.Sorted(slices.Values(p.Informers.Nodes.GetStore().ListKeys()))
	}
	taken := map[string]bool{}
	for _, other := range p.cluster.pods() {
		if other.Labels["port"] != "" && (after.Gone == nil || !after.Gone(&other)) {
			taken[other.Spec.NodeName] = true
		}
	}
	for _, placed := range after.Placed {
		taken[placed.Node.Name] = taken[placed.Node.Name] || placed.Pod.Labels["port"] != ""
	}
	verdict := trial.Verdict{Refused: map[string]int{}}
	for _, node := range nodes {
		if taken[node] && pod.Labels["port"] != "" {
			verdict.Refused["no free port"]++
		} else {
			verdict.Passed = append(verdict.Passed, node)
		}
	}
	return verdict, nil
}

func (c *cluster) pods() []corev1.Pod {
	all, err := c.CoreV1().Pods("").List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return all.Items
}

func (p *planning) schedule(pod *corev1.Pod) Outcome {
	o, err := p.planner.Schedule(p.t.Context(), current(p.cluster, pod), p.filters)
	require.NoError(p.t, err)
	synctest.Wait()
	return o
}

// submit creates the pod first.
func (p *planning) submit(pod *corev1.Pod) Outcome {
	p.cluster.put(pod)
	return p.schedule(pod)
}

// gather takes each member as far as its permit.
func (p *planning) gather(members ...*corev1.Pod) (outcomes []Outcome) {
	for _, pod := range members {
		o := p.schedule(pod)
		require.NotEmpty(p.t, o.Node, o.Waits)
		_, err := p.planner.Arrive(p.t.Context(), pod, o)
		require.NoError(p.t, err)
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func (p *planning) bindAndStart(pod *corev1.Pod, o Outcome) {
	require.NoError(p.t, p.planner.Bind(p.t.Context(), pod, o.Node))
	p.cluster.finishStart(pod)
	synctest.Wait()
}

// run takes a pod, or a whole gang, to its start, and returns the nodes.
func (p *planning) run(members ...*corev1.Pod) (nodes []string) {
	for i, o := range p.gather(members...) {
		p.bindAndStart(members[i], o)
		nodes = append(nodes, o.Node)
	}
	return nodes
}

func (c *cluster) terminating() (names []string) {
	for _, pod := range c.pods() {
		if pod.DeletionTimestamp != nil {
			names = append(names, pod.Name)
		}
	}
	slices.Sort(names)
	return names
}

type change = func(*corev1.Pod)

func with(pod *corev1.Pod, changes ...change) *corev1.Pod {
	pod.CreationTimestamp = metav1.Now()
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func priority(value int32) change { return func(pod *corev1.Pod) { pod.Spec.Priority = &value } }

func label(key, value string) change {
	return func(pod *corev1.Pod) { metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value) }
}

func inGang(name string) change { return label(podrules.GroupLabel, name) }

var usesPort = label("port", "80")

// gang creates pods of a whole card each.
func (c *cluster) gang(name string, size int, changes ...change) (members []*corev1.Pod) {
	for i := range size {
		members = append(members, with(gpuPod(fmt.Sprint(name, "-", i), cardMiB), append(changes, inGang(name))...))
		c.put(members[i])
	}
	return members
}

func (p *planning) nomination(pod *corev1.Pod) string {
	node, _ := p.nominees.LoadOrStore(pod.Name, "")
	return node.(string)
}

func (p *planning) assertUnheld(pod *corev1.Pod) {
	assert.Empty(p.t, p.nomination(pod), pod.Name)
	_, held := p.ledger.Engine().Allocation(objects.Key(pod), string(pod.UID))
	assert.False(p.t, held, pod.Name)
	assert.Empty(p.t, current(p.cluster, pod).Status.NominatedNodeName, pod.Name)
}
