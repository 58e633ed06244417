// Package frontend is the kube-scheduler front end of package scheduler. It speaks the scheduling framework, and decides nothing.
package frontend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/podgroup"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/settings"
)

// Name is the plugin's name in kube-scheduler's configuration.
const Name = "Accelfit"

// Plugin is the scheduler core at each of the framework's extension points.
type Plugin struct {
	Core *scheduler.Planner

	framework framework.Framework
	fit       framework.PreFilterPlugin
	// called is set once kube-scheduler has asked about a pod, which it does only as leader.
	called atomic.Bool
}

// arguments are those of the plugin in kube-scheduler's configuration.
type arguments struct {
	settings.Settings
	// Lease is kube-scheduler's own, which a plugin is not told.
	Lease *struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"lease"`
}

var started atomic.Bool

// New starts the core. The arguments override the settings, and a nil election is worked out from them.
func New(ctx context.Context, raw runtime.Object, handle framework.Handle, given settings.Settings, election scheduler.Election) (framework.Plugin, error) {
	whole, ok := handle.(framework.Framework)
	if !ok {
		return nil, errors.New("the handle cannot run PreFilter plugins, which kube-scheduler's can")
	}
	p, args := &Plugin{framework: whole}, arguments{Settings: given}
	if text, ok := raw.(*runtime.Unknown); ok {
		if err := yaml.UnmarshalStrict(text.Raw, &args); err != nil {
			return nil, fmt.Errorf("reading its args: %w", err)
		}
	}
	core, err := args.Config(whole.ProfileName())
	if err != nil {
		return nil, err
	}
	if err := checkExtenders(whole.Extenders(), core.Codec); err != nil {
		return nil, err
	}
	if election == nil {
		if election, err = p.electionOf(args); err != nil {
			return nil, err
		}
	}
	if started.Swap(true) {
		return nil, errors.New("it is enabled in two profiles, and each would give the same cards away")
	}
	return p, p.start(ctx, core, election)
}

func (p *Plugin) start(ctx context.Context, config scheduler.Config, election scheduler.Election) (err error) {
	client, clientErr := api.New(p.framework.KubeConfig())
	groups, groupsErr := dynamic.NewForConfig(p.framework.KubeConfig())
	p.fit, err = newFit(ctx, p.framework)
	if err = errors.Join(clientErr, groupsErr, err); err != nil {
		return err
	}
	informers := p.framework.SharedInformerFactory()
	shared, budgets := informers.Core().V1(), informers.Policy().V1().PodDisruptionBudgets().Lister()
	core, err := scheduler.Start(ctx, config, scheduler.FrontEnd{Client: client, Metrics: metrics.New(legacyregistry.Registerer()), Election: election, Wake: p.wake, OffersAll: true,
		Informers: scheduler.Informers{Nodes: shared.Nodes().Informer(), Quotas: shared.ResourceQuotas().Informer(), Pods: shared.Pods().Informer()}})
	if err != nil {
		return err
	}
	p.Core = core.Plan(ctx, scheduler.Host{Group: podgroup.Watch(ctx, groups).Get, Nominate: p.nominate, Permit: p.permit,
		Budgets: func() []*policyv1.PodDisruptionBudget {
			all, _ := budgets.List(labels.Everything()) // a store in memory does not fail
			return all
		}})
	return nil
}

// Name returns [Name].
func (*Plugin) Name() string { return Name }

// onceCalled keeps a follower from taking over, which would undo the leader's binds. A kube-scheduler that stops leading exits.
type onceCalled struct {
	scheduler.Election
	called *atomic.Bool
}

func (e onceCalled) Term(ctx context.Context, client *api.Client) (string, error) {
	if !e.called.Load() {
		return "", scheduler.ErrNotLeader
	}
	return e.Election.Term(ctx, client)
}

func (p *Plugin) electionOf(args arguments) (scheduler.Election, error) {
	if args.Lease == nil {
		return onceCalled{scheduler.Sole{}, &p.called}, nil
	}
	if args.Lease.Namespace == "" || args.Lease.Name == "" {
		return nil, errors.New("its lease needs a namespace and a name")
	}
	host, err := os.Hostname()
	return onceCalled{scheduler.Lease{Namespace: args.Lease.Namespace, Name: args.Lease.Name, Host: host}, &p.called}, err
}

// checkProfile refuses a profile in which a pod could be bound without its cards, or a victim chosen without regard to them.
func checkProfile(plugins *config.Plugins) error {
	at := func(set config.PluginSet, name string) int {
		return slices.IndexFunc(set.Enabled, func(p config.Plugin) bool { return p.Name == name })
	}
	for _, set := range []config.PluginSet{plugins.PreFilter, plugins.Filter, plugins.PostFilter, plugins.Reserve, plugins.Permit, plugins.Bind} {
		if at(set, Name) < 0 {
			return fmt.Errorf("enable %s under multiPoint, and disable it nowhere", Name)
		}
	}
	switch {
	case at(plugins.Bind, Name) > 0 || at(plugins.PostFilter, Name) > 0:
		return fmt.Errorf("%s must come first under postFilter and bind: enable it there too", Name)
	case at(plugins.Filter, Name) < len(plugins.Filter.Enabled)-1: // it knows no cause for a node that another filter refuses
		return fmt.Errorf("%s must come last under filter: list it last under multiPoint", Name)
	case at(plugins.PreFilter, Name) < at(plugins.PreFilter, names.NodeResourcesFit):
		return fmt.Errorf("%s must come after %s under preFilter", Name, names.NodeResourcesFit)
	}
	return nil
}

// checkExtenders refuses one that would bind a pod without its cards, or turn down the one node that it is shown, again and again.
func checkExtenders(extenders []framework.Extender, codec *hami.Codec) error {
	served, _ := codec.Resources()
	limits := corev1.ResourceList{}
	for _, name := range served {
		limits[corev1.ResourceName(name)] = resource.Quantity{}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: limits}}}}}
	for _, extender := range extenders {
		if extender.IsInterested(pod) && (extender.IsFilter() || extender.IsBinder()) {
			return fmt.Errorf("the extender %s would filter or bind pods with cards too: remove it, or give it managedResources that name no card", extender.Name())
		}
	}
	return nil
}

func (p *Plugin) wake(ctx context.Context, id allocator.WorkloadID) error {
	pod, err := p.framework.SharedInformerFactory().Core().V1().Pods().Lister().Pods(id.Key.Namespace).Get(id.Key.Name)
	if err == nil { // the only error is that it has gone
		p.retry(ctx, pod)
	}
	return nil
}

func (p *Plugin) nominate(pod *corev1.Pod, node string) {
	if node == "" {
		p.framework.DeleteNominatedPodIfExists(pod)
		return
	}
	p.framework.AddNominatedPod(klog.Background(), &framework.PodInfo{Pod: pod}, &framework.NominatingInfo{NominatingMode: framework.ModeOverride, NominatedNodeName: node})
}

func (p *Plugin) permit(pod *corev1.Pod, refusal error) {
	switch waiting := p.framework.GetWaitingPod(pod.UID); {
	case waiting == nil:
	case refusal == nil:
		waiting.Allow(Name)
	default:
		waiting.Reject(Name, refusal.Error())
	}
}
