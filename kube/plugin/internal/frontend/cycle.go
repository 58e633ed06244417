package frontend

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
)

var _ interface {
	framework.PreFilterPlugin
	framework.FilterPlugin
	framework.PostFilterPlugin
	framework.ReservePlugin
	framework.PermitPlugin
	framework.BindPlugin
	framework.EnqueueExtensions
} = (*Plugin)(nil)

// decided is the core's answer for one cycle of one pod.
type decided struct {
	scheduler.Outcome
	// outdated is set when the filters judge a node otherwise than they did for the core, as when a nomination has just changed.
	outdated atomic.Bool
}

func (d *decided) Clone() fwk.StateData { return d }

// decision is nil if another plugin refused the pod before this one was asked.
func decision(state fwk.CycleState) *decided {
	data, _ := state.Read(Name) // the only error is that there is none
	d, _ := data.(*decided)
	return d
}

// PreFilter has the core decide, among all the nodes that pass the other filters. So kube-scheduler has none to sample or score.
// For a refused pod it names no node, and kube-scheduler gathers each one's cause as usual.
func (p *Plugin) PreFilter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) (*framework.PreFilterResult, *fwk.Status) {
	if status := p.hideCards(ctx, state, pod, nodes); !status.IsSuccess() {
		return nil, status
	}
	if decision(state) != nil { // the core is running the filters
		return nil, fwk.NewStatus(fwk.Skip)
	}
	p.called.Store(true)
	done := p.Core.Metrics.Time("filter")
	outcome, err := p.Core.Schedule(ctx, pod, newFilters(ctx, p.framework, nodes).run)
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	state.Write(Name, &decided{Outcome: outcome})
	if outcome.Ordinary {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	switch done(); {
	case outcome.Node != "":
		return &framework.PreFilterResult{NodeNames: sets.New(outcome.Node)}, nil
	case outcome.Waits != "":
		return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, outcome.Waits)
	}
	return nil, nil
}

// PreFilterExtensions has none.
func (*Plugin) PreFilterExtensions() framework.PreFilterExtensions { return nil }

// Filter passes the chosen node alone.
func (p *Plugin) Filter(_ context.Context, state fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	d, name := decision(state), node.Node().Name
	if name == d.Node {
		return nil
	}
	cause, judged := d.Refused[name]
	if !judged {
		cause = "node(s) were not chosen for their cards"
		d.outdated.Store(true)
	}
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, cause)
}

// PostFilter reports what the core has done. Only an ordinary pod goes on to kube-scheduler's own preemption.
func (p *Plugin) PostFilter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ framework.NodeToStatusReader) (*framework.PostFilterResult, *fwk.Status) {
	d := decision(state)
	switch {
	case d != nil && d.Ordinary && p.Core.Preemption == scheduler.PreemptionOn:
		return nil, fwk.NewStatus(fwk.Unschedulable)
	case d == nil || d.Node != "" || d.Ordinary:
		if d != nil && d.Node != "" && objects.Gang(pod).Name == "" {
			p.retry(ctx, pod)
		}
		return framework.NewPostFilterResultWithNominatedNode(p.Core.Refused(ctx, pod)), fwk.NewStatus(fwk.UnschedulableAndUnresolvable)
	case d.outdated.Load():
		p.retry(ctx, pod)
	}
	status := fwk.NewStatus(fwk.UnschedulableAndUnresolvable)
	if d.Preemption != "" {
		status.AppendReason("preemption: " + d.Preemption + ".")
	}
	return framework.NewPostFilterResultWithNominatedNode(d.Nominated), status
}

func (p *Plugin) retry(ctx context.Context, pod *corev1.Pod) {
	p.framework.Activate(klog.FromContext(ctx), map[string]*corev1.Pod{objects.Key(pod).String(): pod})
}

// Reserve has nothing left to do.
func (*Plugin) Reserve(context.Context, fwk.CycleState, *corev1.Pod, string) *fwk.Status { return nil }

// Unreserve gives the room back.
func (p *Plugin) Unreserve(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ string) {
	if d := decision(state); !d.Ordinary {
		p.Core.Withdraw(ctx, pod, d.Outcome)
	}
}

// Permit has a gang's members wait for each other.
func (p *Plugin) Permit(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ string) (*fwk.Status, time.Duration) {
	switch wait, err := p.Core.Arrive(ctx, pod, decision(state).Outcome); {
	case err != nil:
		return fwk.NewStatus(fwk.Unschedulable, err.Error()), 0
	case wait > 0:
		return fwk.NewStatus(fwk.Wait), wait
	}
	return nil, 0
}

// Bind leaves an ordinary pod to the next binder.
func (p *Plugin) Bind(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node string) *fwk.Status {
	if decision(state).Ordinary {
		return fwk.NewStatus(fwk.Skip)
	}
	defer p.Core.Metrics.Time("bind")()
	return fwk.AsStatus(p.Core.Bind(ctx, pod, node))
}
