package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

// object has the fields of every kind that is read, since an item of a PodList does not say its kind.
type object struct {
	APIVersion, Kind string
	Metadata         metadata
	Spec             spec
	Status           status
}

type metadata struct {
	Name, GenerateName, Namespace, UID, CreationTimestamp, DeletionTimestamp text
	Labels, Annotations                                                      texts
	Generation                                                               int
	OwnerReferences                                                          []ownerReference
}

type spec struct {
	// A Pod's.
	NodeName, SchedulerName         text
	Priority, PreemptionPolicy      text
	InitContainers, Containers      []container
	Resources                       resources
	Overhead, NodeSelector          texts
	Tolerations                     []noderules.Toleration
	SchedulingGates, ResourceClaims []struct{ Name string }
	Affinity                        affinity
	HostNetwork                     bool
	PriorityClassName               text
	ActiveDeadlineSeconds           *int64
	Volumes                         []volume
	TopologySpreadConstraints       []struct{ WhenUnsatisfiable string }
	// A Node's.
	Taints        []noderules.Taint
	Unschedulable bool
	// A ResourceQuota's.
	Hard          texts
	Scopes        []string
	ScopeSelector struct{ MatchExpressions []podrules.Scope }
	// A LimitRange's.
	Limits []limitRangeItem
	// A PodGroup's.
	MinMember int
	// A workload's.
	VolumeClaimTemplates               []struct{ Metadata metadata }
	Replicas, Parallelism, Completions *int
	Suspend, Paused                    bool
	RunPolicy                          struct{ Suspend bool }
	Strategy, UpdateStrategy           strategy
	Template, JobTemplate              *object
}

type container struct {
	Name            text
	RestartPolicy   string
	Resources       resources
	Ports           []port
	SecurityContext struct{ Privileged bool }
	Image           text
	Command, Args   []text
	Env             []struct{ Name, Value text }
}

type resources struct{ Limits, Requests texts }

type status struct {
	Phase, Reason, Message, NominatedNodeName string
	Conditions                                []condition
	Capacity, Allocatable, Used               texts
	InitContainerStatuses, ContainerStatuses  []containerStatus
	NodeInfo                                  struct{ KubeletVersion string }
	// A workload's. State is a Volcano Job's.
	State                                                    struct{ Phase string }
	Succeeded, Replicas, UpdatedReplicas, ObservedGeneration int
	CurrentNumberScheduled, UpdatedNumberScheduled           int
}

type texts map[string]text

func (t texts) strings() map[string]string {
	if len(t) == 0 {
		return nil
	}
	plain := make(map[string]string, len(t))
	for key, value := range t {
		// That one annotation is a copy of the whole object.
		if key != "kubectl.kubernetes.io/last-applied-configuration" {
			plain[key] = string(value)
		}
	}
	return plain
}

func (m *metadata) key(namespace string) allocator.Key {
	return allocator.Key{Namespace: cmp.Or(string(m.Namespace), namespace), Name: string(cmp.Or(m.Name, m.GenerateName))}.Normal()
}

func (o *object) node(origin Origin) Node {
	labels := o.Metadata.Labels.strings()
	return Node{
		Origin: origin,
		Node: hami.Node{Key: o.Metadata.key(""), Labels: labels, Annotations: o.Metadata.Annotations.strings(),
			Capacity: o.Status.Capacity.strings(), Allocatable: o.Status.Allocatable.strings()},
		Rules:      noderules.Node{Name: string(o.Metadata.Name), Labels: labels, Taints: o.Spec.Taints, Unschedulable: o.Spec.Unschedulable},
		HasKubelet: o.Status.NodeInfo.KubeletVersion != "",
	}
}

// pod reads a body under the object's name: a Pod's own, or a workload's template.
func (o *object) pod(body *object, origin Origin, namespace string) Pod {
	p := Pod{Origin: origin, Kind: o.Kind, Submitted: o.Metadata.UID != "", Deleted: o.Metadata.DeletionTimestamp != "", Replicas: 1}
	p.Refusal, p.StartFailure, p.Queue = o.Status.refusal(), o.Status.startFailure(), string(o.Metadata.Labels[queueLabel])
	s := &body.Spec
	p.Pod = hami.Pod{Key: o.Metadata.key(namespace), UID: string(o.Metadata.UID), Annotations: body.Metadata.Annotations.strings(),
		NodeName: string(s.NodeName), Phase: body.Status.Phase, SchedulerName: string(s.SchedulerName),
		InitContainers: containers(s.InitContainers), Containers: containers(s.Containers),
		Requests: s.Resources.Requests.strings(), Limits: s.Resources.Limits.strings(), Overhead: s.Overhead.strings()}
	p.Rules = noderules.Rules{Selector: s.NodeSelector.strings(), Affinity: s.Affinity.NodeAffinity.Required, Tolerations: s.Tolerations}
	labels := body.Metadata.Labels.strings()
	p.Facts = body.facts(&p, labels)
	for _, claim := range o.Spec.VolumeClaimTemplates {
		p.Facts.Volumes = append(p.Facts.Volumes, string(claim.Metadata.Name))
	}
	if priority, err := strconv.ParseFloat(string(cmp.Or(s.Priority, "0")), 64); err == nil && priority == float64(int32(priority)) {
		p.Priority = int32(priority)
	} else if p.Fault == nil {
		p.Fault = &allocator.FieldError{Object: p.Title(), Field: "spec.priority", Got: fmt.Sprintf("%.40q", s.Priority), Want: "a whole number of 32 bits"}
	}
	body.Status.countResize(&p.Pod)
	p.InitEnded = podrules.InitEnded(p.InitContainers, body.Status.initExitCodes())
	for _, gate := range s.SchedulingGates {
		p.Gates = append(p.Gates, gate.Name)
	}
	for _, claim := range s.ResourceClaims {
		p.Claims = append(p.Claims, claim.Name)
	}
	p.Traits, p.NeverPreempts = body.traits(), s.PreemptionPolicy == never
	_, p.Unready = o.Status.condition("False", "Ready")
	p.Created, p.Nominated = string(o.Metadata.CreationTimestamp), o.Status.NominatedNodeName
	var owners []Owner
	for _, owner := range o.Metadata.OwnerReferences {
		owners, p.Owners, p.Controlled = append(owners, owner.Owner), append(p.Owners, owner.Owner), p.Controlled || owner.controls()
		if above, ok := owner.Above(); ok {
			p.Owners = append(p.Owners, above)
		}
	}
	if o.Kind != "Pod" {
		owners = []Owner{{Kind: o.Kind, Name: p.Key.Name}}
	}
	p.Ties = podrules.TiesOf(owners, labels, p.Annotations)
	if o.Kind != "Pod" || p.isBareManifest() {
		p.PinnedTo, p.NodeName = p.NodeName, ""
	}
	if p.UID == "" && p.NodeName == "" {
		p.UID = "new " + o.Kind // so that it never stands for a running pod of its name
	}
	return p
}

// isBareManifest tells a pod that wants devices and was never submitted from one written down as running.
func (p *Pod) isBareManifest() bool {
	for key := range p.Annotations {
		if strings.HasSuffix(key, "-devices-allocated") {
			return false
		}
	}
	return !p.Submitted && p.Phase == "" && slices.ContainsFunc(slices.Concat(p.InitContainers, p.Containers), func(c hami.Container) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(c.Limits)), func(name string) bool { return strings.Contains(name, "/") })
	})
}

func containers(list []container) (all []hami.Container) {
	for _, c := range list {
		all = append(all, hami.Container{Name: string(c.Name), Sidecar: podrules.IsSidecar(c.RestartPolicy), Privileged: c.SecurityContext.Privileged,
			Limits: c.Resources.Limits.strings(), Requests: c.Resources.Requests.strings()})
	}
	return all
}

func (s *status) initExitCodes() map[string]int32 {
	codes := map[string]int32{}
	for _, c := range s.InitContainerStatuses {
		if c.State.Terminated != nil {
			codes[string(c.Name)] = c.State.Terminated.ExitCode
		}
	}
	return codes
}
