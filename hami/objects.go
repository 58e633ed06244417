package hami

import "github.com/accelfit/accelfit/allocator"

// Node is what this package reads of a Kubernetes Node. Quantities are text, such as "500m" or "16Gi".
type Node struct {
	Key                 allocator.Key
	Labels, Annotations map[string]string
	Capacity            map[string]string
	// Allocatable gives the host's CPU and memory, which you may leave out if you check those yourself.
	// A card's resource that stands at 0 here means that its device plugin has stopped.
	Allocatable map[string]string
}

// Pod is what this package reads of a Kubernetes Pod.
type Pod struct {
	Key             allocator.Key
	UID             string
	Annotations     map[string]string
	NodeName, Phase string
	Priority        int32
	// SchedulerName is read by admission alone.
	SchedulerName string

	InitContainers, Containers []Container
	// InitEnded is set once every init container, sidecars aside, has exited with code 0.
	InitEnded bool
	// Requests and Limits are those of spec.resources, and Overhead is spec.overhead.
	Requests, Limits, Overhead map[string]string
}

// Container is what this package reads of a container.
type Container struct {
	Name string
	// Sidecar marks an init container whose restartPolicy is Always.
	Sidecar          bool
	Limits, Requests map[string]string
	// Privileged is read by admission alone.
	Privileged bool
}

// Quota is what this package reads of a ResourceQuota.
type Quota struct {
	Key  allocator.Key
	Hard map[string]string
}

// Holds reports whether the pod is bound to a node and has not finished.
// Annotations alone hold nothing, since any user can write them.
func (p Pod) Holds() bool { return p.NodeName != "" && !p.Finished() }

// Finished reports whether the pod has succeeded or failed.
func (p Pod) Finished() bool { return p.Phase == "Succeeded" || p.Phase == "Failed" }

// located is a container with its role, and its place in the pod for errors to name.
type located struct {
	Container
	role  allocator.Role
	list  string
	index int
}

// containers lists the init containers first, as the annotations do.
func (p *Pod) containers() []located {
	all := make([]located, 0, len(p.InitContainers)+len(p.Containers))
	for i, c := range p.InitContainers {
		role := allocator.Init
		if c.Sidecar {
			role = allocator.Sidecar
		}
		all = append(all, located{c, role, "initContainers", i})
	}
	for i, c := range p.Containers {
		all = append(all, located{c, allocator.App, "containers", i})
	}
	return all
}
