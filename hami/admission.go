package hami

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
)

// defaultScheduler is the schedulerName that the API server gives to a pod with none, before admission.
const defaultScheduler = "default-scheduler"

// Webhook has the rules by which HAMi's webhook prepares or refuses a new pod.
//
// Two duties stay with the caller: to skip pods and namespaces labelled hami.io/webhook=ignore, and to
// remove the annotations of [Codec.PlacementKeys] from a new pod, since any bound pod that has them holds cards.
type Webhook struct {
	// Codec is required.
	Codec *Codec
	// SchedulerName, if not empty, is given to pods that ask for cards of a configured kind.
	SchedulerName string
	// OverwriteDefault also claims pods that name "default-scheduler". The API server gives that name to every pod
	// that has none, so without this only pods that name SchedulerName are served.
	OverwriteDefault bool
}

// Admission is what a new pod must be given. The zero value leaves it as it is.
type Admission struct {
	// SchedulerName replaces the pod's, and RuntimeClass goes to a pod that has none. Either may be empty.
	SchedulerName, RuntimeClass string
	// Containers is empty, or has an entry for each of the pod's, the init containers first.
	Containers []Additions
	// Annotations are to be set on the pod.
	Annotations map[string]string
}

// Additions is what a new container must be given, for the kubelet and the container runtime.
type Additions struct {
	// Limits go in place of the container's own, and of its requests of the same names.
	Limits map[string]string
	// Env goes after the container's own variables.
	Env []EnvVar
}

// EnvVar is an environment variable.
type EnvVar struct{ Name, Value string }

// Admit says what a new pod must be given, which is nothing if it names another scheduler.
// An error is the reason to refuse it, and matches [allocator.ErrInvalid].
func (w Webhook) Admit(p Pod) (Admission, error) {
	if !w.serves(p.SchedulerName) {
		return Admission{}, nil
	}
	var admission Admission
	demands := make([][]allocator.Demand, len(p.InitContainers)+len(p.Containers))
	if w.Codec.asksForConfigured(&p) {
		request, f := w.Codec.request(&p)
		if f = cmp.Or(f, p.checkAdmissible()); f != nil {
			return Admission{}, named(podName(p.Key), f)
		}
		for i, c := range request.Containers {
			demands[i] = c.Demands
		}
		admission.SchedulerName, admission.Annotations = w.SchedulerName, w.Codec.podAnnotations(&p, slices.Concat(demands...))
	}
	for i, c := range p.containers() {
		admission.Containers = append(admission.Containers, w.Codec.additions(&c, demands[i]))
	}
	admission.RuntimeClass = w.Codec.runtimeClass(slices.Concat(demands...))
	return admission, nil
}

// asksForConfigured leaves out cards that no kind is configured for, or that are only read. Others may serve those, and this scheduler never would.
func (c *Codec) asksForConfigured(p *Pod) bool {
	return slices.ContainsFunc(p.containers(), func(container located) bool {
		return slices.ContainsFunc(c.kindsNamedBy(&container), func(k *cardKind) bool {
			d, f := k.format.demand(k, &container)
			return k.ReadOnly == "" && (f != nil || d.Count > 0)
		})
	})
}

func (w Webhook) serves(scheduler string) bool {
	return scheduler == "" || scheduler == w.SchedulerName || scheduler == defaultScheduler && w.OverwriteDefault
}

// checkAdmissible says why a pod cannot have cards, whichever it asks for.
func (p *Pod) checkAdmissible() *fault {
	for _, c := range p.containers() {
		if c.Privileged {
			return &fault{Field: "container " + c.Name, Got: "privileged",
				Want: "it unprivileged, since it would see every card of its node whatever the pod is granted"}
		}
	}
	if p.NodeName != "" {
		return &fault{Field: "spec.nodeName", Got: "set",
			Want: "a nodeSelector on kubernetes.io/hostname in its place, since no scheduler would choose the pod's cards"}
	}
	return nil
}

func (c *Codec) additions(container *located, demands []allocator.Demand) (add Additions) {
	for _, l := range c.lineups {
		asks := false
		for _, k := range l.kinds {
			if at := slices.IndexFunc(demands, k.isAskedBy); at >= 0 {
				k.format.admit(k, container, demands[at], &add)
				asks = true
			}
		}
		if !asks && l.hide.Name != "" {
			add.Env = append(add.Env, l.hide)
		}
	}
	return add
}

func (c *Codec) podAnnotations(p *Pod, demands []allocator.Demand) (annotations map[string]string) {
	for _, k := range c.kinds {
		format, ok := k.format.(podAdmitter)
		for _, d := range demands {
			if !ok || !k.isAskedBy(d) {
				continue
			}
			if key, value := format.admitPod(p, d); key != "" {
				if annotations == nil {
					annotations = map[string]string{}
				}
				annotations[key] = value
			}
		}
	}
	return annotations
}

func (c *Codec) runtimeClass(demands []allocator.Demand) string {
	for _, l := range c.lineups {
		for _, k := range l.kinds {
			if k.runtimeClass != "" && slices.ContainsFunc(demands, k.isAskedBy) {
				return k.runtimeClass
			}
		}
	}
	return ""
}

func (k *cardKind) isAskedBy(d allocator.Demand) bool { return d.Kind == k.Kind }

// limit adds a limit, unless the container states it.
func (add *Additions) limit(c *located, resource string, amount int64) {
	if _, stated := c.Limits[resource]; !stated {
		add.setLimit(resource, amount)
	}
}

// memory writes what will be granted, so that the pod shows it and Kubernetes' own quotas count it.
func (add *Additions) memory(k *cardKind, c *located, d allocator.Demand, granted int64) {
	if granted > 0 && granted%k.MemoryFactor == 0 && (granted != d.MemoryMiB || !c.limits(k.Memory)) {
		add.setLimit(k.Memory, granted/k.MemoryFactor)
	}
}

func (add *Additions) setLimit(resource string, amount int64) {
	if resource == "" {
		return
	}
	if add.Limits == nil {
		add.Limits = map[string]string{}
	}
	add.Limits[resource] = strconv.FormatInt(amount, 10)
}
