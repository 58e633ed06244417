// Package objects turns Kubernetes' objects into the plain ones of package hami.
// Host CPU and memory are left out, since kube-scheduler checks those.
package objects

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// The annotations of the handshake with HAMi's device plugins.
const (
	LockKey      = "hami.io/mutex.lock"
	BindPhaseKey = "hami.io/bind-phase"
	BindTimeKey  = "hami.io/bind-time"

	heartbeatPrefix = "hami.io/node-handshake"
)

// PlacementKeys lists every annotation that a bind writes, and that nobody else may put on an unbound pod.
func PlacementKeys(codec *hami.Codec) []string {
	return append(codec.PlacementKeys(), BindPhaseKey, BindTimeKey)
}

// Key names a namespaced object.
func Key(object metav1.Object) allocator.Key {
	return allocator.Key{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// NodeKey names a node. Real nodes have no namespace, so every pod sees them.
func NodeKey(name string) allocator.Key {
	return allocator.Key{Namespace: metav1.NamespaceDefault, Name: name}
}

// Pod converts a pod.
func Pod(pod *corev1.Pod) hami.Pod {
	p := hami.Pod{Key: Key(pod), UID: string(pod.UID), Annotations: pod.Annotations, NodeName: pod.Spec.NodeName,
		Phase: string(pod.Status.Phase), InitContainers: containers(pod.Spec.InitContainers), Containers: containers(pod.Spec.Containers)}
	if pod.Spec.Priority != nil {
		p.Priority = *pod.Spec.Priority
	}
	p.InitEnded = len(p.InitContainers) > 0 && !slices.ContainsFunc(p.InitContainers, func(c hami.Container) bool {
		return !c.Sidecar && !succeeded(pod.Status.InitContainerStatuses, c.Name)
	})
	return p
}

func succeeded(statuses []corev1.ContainerStatus, name string) bool {
	return slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool {
		return s.Name == name && s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
	})
}

func containers(list []corev1.Container) (converted []hami.Container) {
	for i := range list {
		c := &list[i]
		converted = append(converted, hami.Container{
			Name:    c.Name,
			Sidecar: c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways,
			Limits:  extended(c.Resources.Limits), Requests: extended(c.Resources.Requests),
		})
	}
	return converted
}

// extended keeps the resources that have a vendor's prefix.
func extended(list corev1.ResourceList) map[string]string {
	amounts := map[string]string{}
	for name, amount := range list {
		if strings.Contains(string(name), "/") {
			amounts[string(name)] = amount.String()
		}
	}
	return amounts
}

// Quota converts a ResourceQuota.
func Quota(quota *corev1.ResourceQuota) hami.Quota {
	return hami.Quota{Key: Key(quota), Hard: extended(quota.Spec.Hard)}
}

// Node converts a node, without the lock and the heartbeats, so that the result changes only when its cards may have.
// A kind whose allocatable count is 0 is left out too: its device plugin has stopped, and the kubelet would refuse the pod.
func Node(codec *hami.Codec, node *corev1.Node) hami.Node {
	n := hami.Node{Key: NodeKey(node.Name), Labels: node.Labels, Annotations: maps.Clone(node.Annotations), Capacity: extended(node.Status.Capacity)}
	maps.DeleteFunc(n.Annotations, func(key, _ string) bool { return key == LockKey || strings.HasPrefix(key, heartbeatPrefix) })
	for _, names := range codec.Names() {
		if count, stated := node.Status.Allocatable[corev1.ResourceName(names.Count)]; stated && count.IsZero() {
			delete(n.Annotations, registerKey(names.Kind))
			delete(n.Capacity, names.Count)
		}
	}
	return n
}

func registerKey(kind string) string {
	switch kind {
	case nvidia.Kind:
		return "hami.io/node-nvidia-register"
	case enflame.DRS:
		return "enflame.com/gcu-drs-capacity"
	default:
		return "hami.io/node-register-" + kind
	}
}

// IsEnflame reports whether the kind is one of Enflame's two.
func IsEnflame(kind string) bool { return kind == enflame.DRS || kind == enflame.GCU }

// Trim drops what [Pod] does not read, which is most of a pod, before an informer stores it.
func Trim(pod *corev1.Pod) *corev1.Pod {
	trim := func(list []corev1.Container) (trimmed []corev1.Container) {
		for i := range list {
			trimmed = append(trimmed, corev1.Container{Name: list[i].Name, Resources: list[i].Resources, RestartPolicy: list[i].RestartPolicy})
		}
		return trimmed
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion, Annotations: pod.Annotations},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName, Priority: pod.Spec.Priority,
			InitContainers: trim(pod.Spec.InitContainers), Containers: trim(pod.Spec.Containers)},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, InitContainerStatuses: pod.Status.InitContainerStatuses},
	}
}
