package dump

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// queueLabel sends a workload or a pod to one of Kueue's queues.
const queueLabel = "kueue.x-k8s.io/queue-name"

// Workload is what an object says beside its pod templates. It is zero for a Pod.
type Workload struct {
	// More has its templates after the first. They share all else that is here.
	More []Pod
	// Original is the submitted workload of its name, if the input has that first and the kind is Kubernetes' own.
	Original *Pod
	// Mentions has the path of each name like a resource's that stands outside every template, by name.
	Mentions map[string]string
	// OuterAnnotations are its own.
	OuterAnnotations map[string]string
	// OuterScheduler is the schedulerName that it gives to the pods of all its templates.
	OuterScheduler string
	// SuspendedBy is the field that keeps it from making pods, if one does.
	SuspendedBy string
	// UpToDate is set when its status says that every pod comes from the present template.
	UpToDate bool
	// Retries is how many pods a Job can lose to evictions before it fails. It is nil where there is no such limit.
	Retries *int
	// Strategy is a Deployment's, a StatefulSet's or a DaemonSet's.
	Strategy Strategy
}

// Strategy is how a workload replaces its pods.
type Strategy struct {
	// Unavailable is how many fewer pods than its replicas may run meanwhile. It is far below 0 if no old pod ends before its successor runs.
	Unavailable int
	// Text is such as "maxUnavailable: 25%". It is empty where the old pods are taken to end first.
	Text string
}

var shortKinds = map[string]string{"po": "pod", "deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset", "cj": "cronjob",
	"rc": "replicationcontroller", "vcjob": "job", "vj": "job", "isvc": "inferenceservice", "ksvc": "service", "lws": "leaderworkerset"}

// IsKind reports whether kubectl takes the word for its kind.
func (p *Pod) IsKind(word string) bool {
	word, _, _ = strings.Cut(strings.ToLower(word), ".") // as in deployment.apps
	return strings.EqualFold(cmp.Or(shortKinds[word], strings.TrimSuffix(word, "s")), p.Kind) || strings.EqualFold(word, p.Kind)
}

// Templates lists a workload's templates, or a Pod itself.
func (p *Pod) Templates() []*Pod {
	all := []*Pod{p}
	for i := range p.More {
		all = append(all, &p.More[i])
	}
	return all
}

type strategy struct {
	Type          string
	RollingUpdate struct{ MaxSurge, MaxUnavailable text }
}

var builtInWorkloads = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"}

// IsBuiltIn reports whether a kind is one of Kubernetes' own workloads.
func IsBuiltIn(kind string) bool { return slices.Contains(builtInWorkloads, kind) }

// ownTemplate is the template of one of the [builtInWorkloads]. Its body is nil if the object has none there.
func (o *object) ownTemplate() template {
	s, path := &o.Spec, "/spec/template"
	if job := s.JobTemplate; job != nil {
		s, path = &job.Spec, "/spec/jobTemplate/spec/template"
	}
	one := 1
	replicas := *cmp.Or(s.Replicas, s.Parallelism, &one)
	if s.Completions != nil {
		replicas = min(replicas, max(*s.Completions-o.Status.Succeeded, 0))
	} else if o.Status.Succeeded > 0 { // a work queue is empty once one worker ends well
		replicas = 0
	}
	return template{body: s.Template, path: path, replicas: replicas}
}

// workload reads the object as the first of its templates. One that has only mentions gets an empty template.
func (p *parsed) workload(templates []template, mentions map[string]string, namespace string) Pod {
	title := strings.ToLower(p.Kind) + " " + p.Metadata.key(namespace).String()
	if len(templates) == 0 {
		templates = []template{{body: &object{}, path: "/spec", replicas: 1}}
	}
	shared := Workload{Mentions: mentions, OuterAnnotations: p.Metadata.Annotations.strings(), OuterScheduler: string(p.Spec.SchedulerName), SuspendedBy: p.suspendedBy(),
		UpToDate: p.upToDate(), Retries: p.retries()}
	pods := make([]Pod, len(templates))
	for i, t := range templates {
		origin := (&parsed{source: p.source, err: cmp.Or(p.err, t.err)}).origin(title)
		if field := (*allocator.FieldError)(nil); errors.As(origin.Fault, &field) {
			field.Object = title
		}
		pod := p.pod(t.body, origin, namespace)
		pod.Workload, pod.Phase = shared, p.Status.endPhase()
		pod.Part, pod.TemplatePath, pod.Shape, pod.Replicas = t.part, t.path, t.shape, t.replicas
		if t.replicas < 0 && pod.Fault == nil {
			pod.Fault = &allocator.FieldError{Object: title, Field: "the number of pods", Got: strconv.Itoa(t.replicas), Want: "0 or more"}
		}
		if p.Kind == "DaemonSet" {
			pod.Rules.Tolerations = append(pod.Rules.Tolerations, daemonTolerations(t.body.Spec.HostNetwork)...)
		}
		pods[i] = pod
	}
	first := pods[0]
	first.More = pods[1:]
	if first.Strategy = p.updateStrategy(); p.Kind == "Deployment" && first.Fault == nil {
		first.Strategy, first.Fault = p.strategy(title, first.Replicas)
	}
	return first
}

func (o *object) upToDate() bool {
	s := &o.Status
	pods := cmp.Or(s.Replicas, s.CurrentNumberScheduled)
	return pods > 0 && cmp.Or(s.UpdatedReplicas, s.UpdatedNumberScheduled) == pods && s.ObservedGeneration == o.Metadata.Generation
}

// daemonTolerations are those that the controller gives to every DaemonSet's pods.
func daemonTolerations(hostNetwork bool) (all []noderules.Toleration) {
	taints := []string{"unschedulable", "disk-pressure", "memory-pressure", "pid-pressure"}
	if hostNetwork {
		taints = append(taints, "network-unavailable")
	}
	for _, taint := range taints {
		all = append(all, noderules.Toleration{Key: "node.kubernetes.io/" + taint, Operator: "Exists", Effect: "NoSchedule"})
	}
	return all
}

func (o *object) suspendedBy() string {
	switch s := &o.Spec; {
	case s.Suspend:
		return "spec.suspend"
	case s.RunPolicy.Suspend:
		return "spec.runPolicy.suspend"
	case s.JobTemplate != nil && s.JobTemplate.Spec.Suspend:
		return "spec.jobTemplate.spec.suspend"
	case s.Paused:
		return "spec.paused"
	case o.Status.State.Phase == "Aborted" || o.Status.State.Phase == "Aborting": // as vcctl job suspend leaves a Volcano Job
		return "status.state.phase"
	default:
		return ""
	}
}

// strategy follows the Deployment controller: it rounds the surge up and the unavailable pods down, and never both to 0.
func (o *object) strategy(title string, replicas int) (Strategy, error) {
	s := o.Spec.Strategy
	bad := func(field, got, want string) (Strategy, error) {
		return Strategy{}, &allocator.FieldError{Object: title, Field: "spec.strategy." + field, Got: got, Want: want}
	}
	if s.Type == "Recreate" {
		return Strategy{Unavailable: math.MaxInt32, Text: "Recreate"}, nil
	}
	if !slices.Contains([]string{"", "RollingUpdate"}, s.Type) {
		return bad("type", fmt.Sprintf("%.40q", s.Type), "Recreate or RollingUpdate")
	}
	maxUnavailable := cmp.Or(s.RollingUpdate.MaxUnavailable, "25%")
	surge, surgeOK := share(cmp.Or(s.RollingUpdate.MaxSurge, "25%"), max(replicas, 1))
	unavailable, unavailableOK := share(maxUnavailable, max(replicas, 1))
	if !surgeOK || !unavailableOK || surge+unavailable == 0 {
		return bad("rollingUpdate", fmt.Sprintf("maxSurge %.20q and maxUnavailable %.20q", s.RollingUpdate.MaxSurge, s.RollingUpdate.MaxUnavailable),
			"whole numbers or percentages, and not both 0")
	}
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return Strategy{Unavailable: int(unavailable), Text: "maxUnavailable: " + string(maxUnavailable)}, nil
}

// updateStrategy has a StatefulSet replace one pod at a time, and a DaemonSet that surges keep each old pod until the new one runs.
func (o *object) updateStrategy() Strategy {
	s := o.Spec.UpdateStrategy
	switch surge, _ := share(s.RollingUpdate.MaxSurge, 1); {
	case s.Type != "OnDelete" && o.Kind == "StatefulSet":
		return Strategy{Unavailable: 1, Text: "maxUnavailable: 1"}
	case s.Type != "OnDelete" && o.Kind == "DaemonSet" && surge > 0:
		return Strategy{Unavailable: -maxReplicas, Text: "maxSurge: " + string(s.RollingUpdate.MaxSurge)}
	default:
		return Strategy{Unavailable: math.MaxInt32}
	}
}

// share reads a number of pods, or a percentage of them.
func share(amount text, pods int) (_ float64, ok bool) {
	digits, percent := strings.CutSuffix(string(amount), "%")
	n, err := strconv.ParseUint(digits, 10, 31)
	if percent {
		return float64(n) * float64(pods) / 100, err == nil
	}
	return float64(n), err == nil
}
