package extender

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/wire"
)

// The limits on a call. Kubernetes supports 5,000 nodes.
const (
	mostNodes                = 20_000
	filterValues, bindValues = 2_000_000, 1000
	dryRunTime               = time.Second
)

// filterArgs is [extenderv1.ExtenderArgs], with the objects left for package wire to read.
type filterArgs struct {
	Pod       *json.RawMessage
	Nodes     *nodeList
	NodeNames *[]string
}

type nodeList struct {
	Items []json.RawMessage `json:"items"`
}

// filterResult is [extenderv1.ExtenderFilterResult], with the nodes as they were sent.
//
// Every refusal is "unresolvable". Otherwise kube-scheduler tries to preempt, finds no victim whose
// removal changes its own view, and retries the pod at once and without end.
type filterResult struct {
	Nodes                                   *nodeList
	NodeNames                               *[]string
	FailedNodes, FailedAndUnresolvableNodes map[string]string
	Error                                   string
}

type bindResult = extenderv1.ExtenderBindingResult

const remoteRefusal = "only this host may reserve or bind: run kube-scheduler in the extender's pod, or pass --allow-remote-scheduler"

func (e *Extender) trusts(request *http.Request) bool {
	peer, err := netip.ParseAddrPort(request.RemoteAddr)
	return e.AllowRemote || err == nil && peer.Addr().IsLoopback()
}

// filter takes a call with whole nodes for the cluster autoscaler's dry run.
func (e *Extender) filter(request *http.Request, args *filterArgs) (*filterResult, error) {
	if args.NodeNames != nil && !e.trusts(request) {
		return &filterResult{Error: remoteRefusal}, nil
	}
	pod, err := args.pod()
	switch {
	case err != nil:
		return e.malformed(err), nil
	case args.NodeNames == nil:
		return e.dryRun(request.Context(), pod, args.Nodes.Items), nil
	}
	d, err := e.Core.Decide(request.Context(), pod, *args.NodeNames)
	switch {
	case err != nil:
		return &filterResult{Error: err.Error()}, nil
	case d.Nodes == nil:
		return &filterResult{FailedAndUnresolvableNodes: d.Refused}, nil
	default:
		return &filterResult{NodeNames: &d.Nodes}, nil
	}
}

func (a *filterArgs) pod() (*corev1.Pod, error) {
	switch {
	case a.Pod == nil || a.NodeNames == nil && a.Nodes == nil:
		return nil, errors.New("the call needs Pod, and NodeNames or Nodes")
	case a.NodeNames != nil && len(*a.NodeNames) > mostNodes, a.Nodes != nil && len(a.Nodes.Items) > mostNodes:
		return nil, fmt.Errorf("the call has over %d nodes", mostNodes)
	default:
		return wire.Pod(*a.Pod)
	}
}

func (e *Extender) malformed(err error) *filterResult {
	e.Metrics.Decisions.WithLabelValues("error").Inc()
	return &filterResult{Error: err.Error()}
}

var errDryRunTime = fmt.Errorf("the dry run takes over %s: send fewer nodes in a call", dryRunTime)

func (e *Extender) dryRun(ctx context.Context, pod *corev1.Pod, items []json.RawMessage) *filterResult {
	ctx, cancel := context.WithTimeoutCause(ctx, dryRunTime, errDryRunTime)
	defer cancel()
	nodes := make([]corev1.Node, len(items))
	for i, text := range items {
		var err error
		if nodes[i], err = wire.Node(text); err != nil {
			return e.malformed(fmt.Errorf("the node at Nodes.items[%d] cannot be read: %w", i, err))
		} else if ctx.Err() != nil {
			return e.malformed(context.Cause(ctx))
		}
	}
	d, err := e.Core.Try(ctx, pod, nodes)
	if err != nil {
		return &filterResult{Error: err.Error()}
	}
	fit := &nodeList{Items: []json.RawMessage{}}
	for i, text := range items {
		if d.Refused[nodes[i].Name] == "" {
			fit.Items = append(fit.Items, text)
		}
	}
	return &filterResult{Nodes: fit, FailedAndUnresolvableNodes: d.Refused}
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
