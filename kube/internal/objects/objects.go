// Package objects turns Kubernetes' objects into the plain ones of package hami.
// It has no rules of its own: the command reads the same objects from text, and must see the same cluster.
package objects

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

// PlacementKeys lists every annotation that a bind writes, and that nobody else may put on an unbound pod.
func PlacementKeys(codec *hami.Codec) []string {
	return append(codec.PlacementKeys(), hami.BindPhaseKey, hami.BindTimeKey)
}

// LockKeys lists the annotations of a node that a bind may take as locks.
func LockKeys(codec *hami.Codec) []string {
	var everyKind allocator.Container
	for _, names := range codec.Names() {
		everyKind.Demands = append(everyKind.Demands, allocator.Demand{Kind: names.Kind, Count: 1})
	}
	keys := []string{hami.LockKey}
	for _, rule := range codec.OtherLocks(allocator.Request{Containers: []allocator.Container{everyKind}}) {
		keys = append(keys, rule.Key)
	}
	return keys
}

// Managed lists the resources that kube-scheduler must not count itself. The refused ones ask for cards whose format is not written.
func Managed(codec *hami.Codec) (served, refused []string) {
	served, _ = codec.Resources()
	for _, kind := range codec.Names() {
		if kind.ReadOnly != "" {
			refused = append(refused, kind.Count)
		}
	}
	return served, refused
}

// Key names a namespaced object.
func Key(object metav1.Object) allocator.Key {
	return allocator.Key{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ID tells a pod from an earlier one of the same name.
func ID(p hami.Pod) allocator.WorkloadID {
	return allocator.WorkloadID{Key: p.Key.Normal(), UID: p.UID}
}

// NodeKey names a node. Real nodes have no namespace, so every pod sees them.
func NodeKey(name string) allocator.Key {
	return allocator.Key{Name: name}.Normal()
}

// Pod converts a pod.
func Pod(pod *corev1.Pod) hami.Pod {
	spec := &pod.Spec
	p := hami.Pod{Key: Key(pod), UID: string(pod.UID), Annotations: pod.Annotations, Phase: string(pod.Status.Phase),
		NodeName: spec.NodeName, SchedulerName: spec.SchedulerName, Priority: ptr.Deref(spec.Priority, 0),
		InitContainers: containers(spec.InitContainers), Containers: containers(spec.Containers), Overhead: amounts(spec.Overhead)}
	if spec.Resources != nil {
		p.Requests = amounts(spec.Resources.Requests)
	}
	p.InitEnded = podrules.InitEnded(p.InitContainers, exitCodes(pod.Status.InitContainerStatuses))
	return p
}

// Ties reads what a pod belongs to.
func Ties(pod *corev1.Pod) podrules.Ties {
	owners := make([]podrules.Owner, len(pod.OwnerReferences))
	for i, owner := range pod.OwnerReferences {
		owners[i] = podrules.Owner{Kind: owner.Kind, Name: owner.Name}
	}
	return podrules.TiesOf(owners, pod.Labels, pod.Annotations)
}

// Gang names the pod's PodGroup. The name is empty if it has none.
func Gang(pod *corev1.Pod) allocator.Key {
	return allocator.Key{Namespace: pod.Namespace, Name: pod.Labels[podrules.GroupLabel]}
}

func exitCodes(statuses []corev1.ContainerStatus) map[string]int32 {
	codes := map[string]int32{}
	for i := range statuses {
		if ended := statuses[i].State.Terminated; ended != nil {
			codes[statuses[i].Name] = ended.ExitCode
		}
	}
	return codes
}

func containers(list []corev1.Container) (converted []hami.Container) {
	for i := range list {
		c := &list[i]
		converted = append(converted, hami.Container{
			Name:       c.Name,
			Sidecar:    podrules.IsSidecar(string(ptr.Deref(c.RestartPolicy, ""))),
			Privileged: c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false),
			Limits:     amounts(c.Resources.Limits), Requests: amounts(c.Resources.Requests),
		})
	}
	return converted
}

func amounts(list corev1.ResourceList) map[string]string {
	if len(list) == 0 {
		return nil
	}
	texts := make(map[string]string, len(list))
	for name, amount := range list {
		texts[string(name)] = amount.String()
	}
	return texts
}

// Quota converts a ResourceQuota.
func Quota(quota *corev1.ResourceQuota) hami.Quota {
	return hami.Quota{Key: Key(quota), Hard: amounts(quota.Spec.Hard)}
}

// Node converts a node, without the locks and the handshakes, so that the result changes only when what it offers may have.
func Node(codec *hami.Codec, node *corev1.Node) hami.Node {
	annotations := maps.Clone(node.Annotations)
	for _, key := range LockKeys(codec) {
		delete(annotations, key)
	}
	for _, names := range codec.Names() {
		delete(annotations, names.Handshake)
	}
	return hami.Node{Key: NodeKey(node.Name), Labels: node.Labels, Annotations: annotations,
		Capacity: amounts(node.Status.Capacity), Allocatable: amounts(node.Status.Allocatable)}
}

// Trim drops most of a pod before an informer stores it. It keeps what [Pod] and [Ties] read, and why and how long an unbound one waits.
func Trim(pod *corev1.Pod) *corev1.Pod {
	trim := func(list []corev1.Container) (trimmed []corev1.Container) {
		for i := range list {
			c := &list[i]
			trimmed = append(trimmed, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy, SecurityContext: c.SecurityContext})
		}
		return trimmed
	}
	var conditions []corev1.PodCondition
	if pod.Spec.NodeName == "" {
		conditions = pod.Status.Conditions
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
			Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName, SchedulerName: pod.Spec.SchedulerName, Priority: pod.Spec.Priority,
			Resources: pod.Spec.Resources, Overhead: pod.Spec.Overhead, SchedulingGates: pod.Spec.SchedulingGates,
			InitContainers: trim(pod.Spec.InitContainers), Containers: trim(pod.Spec.Containers)},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, Conditions: conditions, InitContainerStatuses: pod.Status.InitContainerStatuses},
	}
}
