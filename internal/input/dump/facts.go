package dump

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

type affinity struct {
	NodeAffinity struct {
		Required *noderules.Affinity `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	}
	PodAffinity, PodAntiAffinity podAffinity
}

type podAffinity struct {
	Required  []podTerm                           `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	Preferred []struct{ PodAffinityTerm podTerm } `json:"preferredDuringSchedulingIgnoredDuringExecution"`
}

type podTerm struct {
	LabelSelector, NamespaceSelector              *labelSelector
	Namespaces, MatchLabelKeys, MismatchLabelKeys []string
	TopologyKey                                   string
}

type labelSelector struct {
	MatchLabels      texts
	MatchExpressions []noderules.Requirement
}

type port struct {
	HostIP, Protocol        string
	HostPort, ContainerPort int32
}

// volume has the sources that kube-scheduler's volume filters read.
type volume struct {
	Name                                                                                  text
	PersistentVolumeClaim, Ephemeral, GCEPersistentDisk, AWSElasticBlockStore, ISCSI, RBD *struct{}
}

// Exists reports whether the API server has the pod already, so that admission and quotas are behind it.
func (p *Pod) Exists() bool { return p.Kind == "Pod" && (p.Submitted || p.Holds() || p.Finished()) }

// facts reads a Pod or a template, of which p has the rest.
func (o *object) facts(p *Pod, labels map[string]string) podrules.Facts {
	s := &o.Spec
	near, apart := &s.Affinity.PodAffinity, &s.Affinity.PodAntiAffinity
	t := podrules.Facts{Labels: withControllerLabels(labels, p), Ports: s.hostPorts(), PriorityClass: string(s.PriorityClassName),
		HasDeadline: s.ActiveDeadlineSeconds != nil, CrossNamespace: near.crossesNamespaces() || apart.crossesNamespaces()}
	t.Affinity, t.AntiAffinity = near.terms(p.Key.Namespace, t.Labels), apart.terms(p.Key.Namespace, t.Labels)
	for _, v := range s.Volumes {
		if v != (volume{Name: v.Name}) {
			t.Volumes = append(t.Volumes, string(v.Name))
		}
	}
	for _, constraint := range s.TopologySpreadConstraints {
		t.MustSpread = t.MustSpread || constraint.WhenUnsatisfiable != "ScheduleAnyway"
	}
	return t
}

// withControllerLabels adds to a template's labels those that its pods will get, and that affinity terms often name.
// A revision's hash cannot be worked out here, so the template stands for a revision of its own.
func withControllerLabels(labels map[string]string, p *Pod) map[string]string {
	var added map[string]string
	switch revision := p.Key.Name + "-new"; p.Kind {
	case "Deployment":
		added = map[string]string{"pod-template-hash": revision}
	case "StatefulSet", "DaemonSet":
		added = map[string]string{"controller-revision-hash": revision}
	case "Job", "CronJob":
		added = map[string]string{"job-name": p.Key.Name, "batch.kubernetes.io/job-name": p.Key.Name,
			"controller-uid": revision, "batch.kubernetes.io/controller-uid": revision}
	default:
		return labels
	}
	maps.Copy(added, labels)
	return added
}

// hostPorts leaves out those of init containers that end. On the host's network every port is the host's.
func (s *spec) hostPorts() (ports []podrules.Port) {
	for i, c := range slices.Concat(s.InitContainers, s.Containers) {
		for _, p := range c.Ports {
			if p.HostPort == 0 && s.HostNetwork {
				p.HostPort = p.ContainerPort
			}
			if p.HostPort != 0 && (i >= len(s.InitContainers) || podrules.IsSidecar(c.RestartPolicy)) {
				ports = append(ports, podrules.Port{Address: p.HostIP, Protocol: p.Protocol, Number: p.HostPort})
			}
		}
	}
	return ports
}

func (a *podAffinity) terms(namespace string, labels map[string]string) (terms []podrules.Term) {
	for _, given := range a.Required {
		t := podrules.Term{Pods: given.LabelSelector.selector(), Namespaces: given.Namespaces, Spaces: given.NamespaceSelector.selector(), TopologyKey: given.TopologyKey}
		if !given.crossesNamespaces() {
			t.Namespaces = []string{namespace}
		}
		t.Pods.Narrow(given.MatchLabelKeys, "In", labels)
		t.Pods.Narrow(given.MismatchLabelKeys, "NotIn", labels)
		terms = append(terms, t)
	}
	return terms
}

func (a *podAffinity) crossesNamespaces() bool {
	crosses := slices.ContainsFunc(a.Required, podTerm.crossesNamespaces)
	for _, weighted := range a.Preferred {
		crosses = crosses || weighted.PodAffinityTerm.crossesNamespaces()
	}
	return crosses
}

func (t podTerm) crossesNamespaces() bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }

func (s *labelSelector) selector() *podrules.Selector {
	if s == nil {
		return nil
	}
	return podrules.NewSelector(s.MatchLabels.strings(), s.MatchExpressions)
}
