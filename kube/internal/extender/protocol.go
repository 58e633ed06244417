package extender

import (
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/allocator"
)

// Every refusal is "unresolvable". Otherwise kube-scheduler tries to preempt, finds no victim whose
// removal changes its own view, and retries the pod at once and without end.
type filterResult = extenderv1.ExtenderFilterResult

type bindResult = extenderv1.ExtenderBindingResult

const remoteRefusal = "only this host may reserve or bind: run kube-scheduler in the extender's pod, or pass --allow-remote-scheduler"

func (e *Extender) trusts(request *http.Request) bool {
	peer, err := netip.ParseAddrPort(request.RemoteAddr)
	return e.AllowRemote || err == nil && peer.Addr().IsLoopback()
}

// filter takes a call with whole nodes for the cluster autoscaler's dry run.
func (e *Extender) filter(request *http.Request, args *extenderv1.ExtenderArgs) (*filterResult, error) {
	switch {
	case args.NodeNames != nil && !e.trusts(request):
		return &filterResult{Error: remoteRefusal}, nil
	case args.Pod == nil || args.NodeNames == nil && args.Nodes == nil:
		e.Metrics.Decisions.WithLabelValues("error").Inc()
		return &filterResult{Error: "the call needs Pod, and NodeNames or Nodes"}, nil
	case args.NodeNames == nil:
		return e.dryRun(args.Pod, args.Nodes.Items), nil
	}
	d, err := e.Core.Decide(request.Context(), args.Pod, *args.NodeNames)
	switch {
	case err != nil:
		return &filterResult{Error: err.Error()}, nil
	case d.Nodes == nil:
		return &filterResult{FailedAndUnresolvableNodes: d.Refused}, nil
	default:
		return &filterResult{NodeNames: &d.Nodes}, nil
	}
}

func (e *Extender) dryRun(pod *corev1.Pod, nodes []corev1.Node) *filterResult {
	d, err := e.Core.Try(pod, nodes)
	if err != nil {
		return &filterResult{Error: err.Error()}
	}
	fit := slices.DeleteFunc(nodes, func(node corev1.Node) bool { return d.Refused[node.Name] != "" })
	return &filterResult{Nodes: &corev1.NodeList{Items: fit}, FailedAndUnresolvableNodes: d.Refused}
}

func (e *Extender) bind(request *http.Request, args *extenderv1.ExtenderBindingArgs) (*bindResult, error) {
	if !e.trusts(request) {
		return &bindResult{Error: remoteRefusal}, nil
	}
	if args.PodNamespace == "" || args.PodName == "" || args.PodUID == "" || args.Node == "" {
		e.Metrics.Binds.WithLabelValues("failed").Inc()
		return &bindResult{Error: "the call needs PodNamespace, PodName, PodUID and Node"}, nil
	}
	pod := allocator.WorkloadID{Key: allocator.Key{Namespace: args.PodNamespace, Name: args.PodName}, UID: string(args.PodUID)}
	if err := e.Core.Bind(request.Context(), pod, args.Node); err != nil {
		return &bindResult{Error: err.Error()}, nil
	}
	return &bindResult{}, nil
}
