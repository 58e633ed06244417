package frontend

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"

	"github.com/accelfit/accelfit/kube/internal/trial"
)

func newFit(ctx context.Context, handle framework.Handle) (framework.PreFilterPlugin, error) {
	args := &config.NodeResourcesFitArgs{ScoringStrategy: &config.ScoringStrategy{Type: config.LeastAllocated}}
	fit, err := noderesources.NewFit(ctx, args, handle, feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate))
	if err != nil {
		return nil, err
	}
	return fit.(framework.PreFilterPlugin), nil
}

// hideCards has NodeResourcesFit note the pod's needs again, without its cards, which no node lists in full.
// So the profile needs no list of resources to ignore.
func (p *Plugin) hideCards(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	without := func(containers []corev1.Container) []corev1.Container {
		containers = slices.Clone(containers)
		for i := range containers {
			requests := maps.Clone(containers[i].Resources.Requests)
			maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool { return p.Core.Manages(name) })
			containers[i].Resources.Requests = requests
		}
		return containers
	}
	plain := *pod
	plain.Spec.InitContainers, plain.Spec.Containers = without(pod.Spec.InitContainers), without(pod.Spec.Containers)
	_, status := p.fit.PreFilter(ctx, state, &plain, nodes)
	return status
}

// filters runs the profile's other filters for the core, on one cycle's snapshot.
type filters struct {
	ctx       context.Context
	framework framework.Framework
	all       []fwk.NodeInfo
	placed    map[types.UID]fwk.PodInfo
}

func newFilters(ctx context.Context, f framework.Framework, all []fwk.NodeInfo) *filters {
	return &filters{ctx, f, all, map[types.UID]fwk.PodInfo{}}
}

// run is a [trial.Filters].
func (f *filters) run(pod *corev1.Pod, names []string, after trial.Change) (trial.Verdict, error) {
	state, verdict := framework.NewCycleState(), trial.Verdict{Refused: map[string]int{}}
	state.Write(Name, &decided{})
	nodes := f.named(names)
	narrowed, status, _ := f.framework.RunPreFilterPlugins(f.ctx, state, pod)
	if status.IsRejected() {
		verdict.Refused[status.Message()] = len(nodes)
		return verdict, nil
	} else if !status.IsSuccess() {
		return verdict, status.AsError()
	}
	if all := len(nodes); !narrowed.AllNodes() {
		nodes = slices.DeleteFunc(nodes, func(node fwk.NodeInfo) bool { return !narrowed.NodeNames.Has(node.Node().Name) })
		if len(nodes) < all {
			verdict.Refused["node(s) are not among those that it names"] = all - len(nodes)
		}
	}
	if err := cmp.Or(f.remove(state, pod, nodes, after.Gone), f.add(state, pod, nodes, after.Placed)); err != nil {
		return verdict, err
	}
	statuses := make([]*fwk.Status, len(nodes))
	f.framework.Parallelizer().Until(f.ctx, len(nodes), func(i int) { statuses[i] = f.judge(state, pod, nodes[i], after.Gone) }, Name)
	for i, status := range statuses {
		switch {
		case status.IsSuccess():
			verdict.Passed = append(verdict.Passed, nodes[i].Node().Name)
		case status.IsRejected():
			verdict.Refused[status.Message()]++
		default:
			return verdict, status.AsError()
		}
	}
	return verdict, f.ctx.Err()
}

// named returns a slice of its own, of the nodes that exist.
func (f *filters) named(names []string) (nodes []fwk.NodeInfo) {
	if names == nil {
		return slices.Clone(f.all)
	}
	for _, name := range names {
		if node, err := f.framework.SnapshotSharedLister().NodeInfos().Get(name); err == nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// remove replaces each node that has pods which are gone by a copy without them.
func (f *filters) remove(state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo, gone func(*corev1.Pod) bool) error {
	if gone == nil {
		return nil
	}
	for i, node := range nodes {
		for _, other := range node.GetPods() {
			if !gone(other.GetPod()) {
				continue
			}
			if nodes[i] == node {
				nodes[i] = node.Snapshot()
			}
			if err := cmp.Or(nodes[i].RemovePod(klog.FromContext(f.ctx), other.GetPod()),
				f.framework.RunPreFilterExtensionRemovePod(f.ctx, state, pod, other, nodes[i]).AsError()); err != nil {
				return err
			}
		}
	}
	return nil
}

// add counts the placed pods on every node, since affinity and spreading reach beyond those that are judged.
func (f *filters) add(state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo, placed []trial.Placed) error {
	onNode := map[string][]fwk.PodInfo{}
	for _, other := range placed {
		if f.placed[other.Pod.UID] == nil {
			f.placed[other.Pod.UID], _ = framework.NewPodInfo(other.Pod) // a malformed term has failed that pod's own filters
		}
		info, name := f.placed[other.Pod.UID], other.Node.Name
		onNode[name] = append(onNode[name], info)
		for _, node := range f.named([]string{name}) {
			if status := f.framework.RunPreFilterExtensionAddPod(f.ctx, state, pod, info, node); !status.IsSuccess() {
				return status.AsError()
			}
		}
	}
	for i, node := range nodes {
		if infos := onNode[node.Node().Name]; len(infos) > 0 {
			nodes[i] = node.Snapshot()
			for _, info := range infos {
				nodes[i].AddPodInfo(info)
			}
		}
	}
	return nil
}

// judge is RunFilterPluginsWithNominatedPods, but for the nominated pods that are gone.
func (f *filters) judge(state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo, gone func(*corev1.Pod) bool) *fwk.Status {
	if gone == nil {
		return f.framework.RunFilterPluginsWithNominatedPods(f.ctx, state, pod, node)
	}
	status := f.framework.RunFilterPlugins(f.ctx, state, pod, node)
	ahead := slices.DeleteFunc(f.framework.NominatedPodsForNode(node.Node().Name), func(other fwk.PodInfo) bool {
		return gone(other.GetPod()) || corehelpers.PodPriority(other.GetPod()) < corehelpers.PodPriority(pod)
	})
	if !status.IsSuccess() || len(ahead) == 0 {
		return status
	}
	state, node = state.Clone(), node.Snapshot()
	for _, other := range ahead {
		node.AddPodInfo(other)
		if status := f.framework.RunPreFilterExtensionAddPod(f.ctx, state, pod, other, node); !status.IsSuccess() {
			return status
		}
	}
	return f.framework.RunFilterPlugins(f.ctx, state, pod, node)
}
