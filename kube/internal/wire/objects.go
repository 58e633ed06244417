package wire

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A field here may have a type of Kubernetes' only if no quantity lies anywhere within it.

type pod struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		NodeName, SchedulerName    string
		Priority                   *int32
		RuntimeClassName           *string
		InitContainers, Containers []container
		Resources                  *resources
		Overhead                   amounts
		NodeSelector               map[string]string
		Affinity                   *corev1.Affinity
		Tolerations                []corev1.Toleration
	}
}

type container struct {
	Name            string
	Resources       resources
	RestartPolicy   *corev1.ContainerRestartPolicy
	SecurityContext *corev1.SecurityContext
	Env             []struct {
		Name, Value string
		ValueFrom   *struct{}
	}
}

type resources struct{ Limits, Requests amounts }

// Pod reads what admission and a decision need of a pod that has yet to be bound.
func Pod(text []byte) (*corev1.Pod, error) {
	var in pod
	if err := decodeObject(text, &in); err != nil {
		return nil, fmt.Errorf("the pod cannot be read: %w", err)
	}
	spec := &in.Spec
	out := &corev1.Pod{ObjectMeta: in.Metadata, Spec: corev1.PodSpec{
		NodeName: spec.NodeName, SchedulerName: spec.SchedulerName, Priority: spec.Priority, RuntimeClassName: spec.RuntimeClassName,
		InitContainers: containers(spec.InitContainers), Containers: containers(spec.Containers), Overhead: corev1.ResourceList(spec.Overhead),
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
	}}
	if spec.Resources != nil {
		whole := spec.Resources.convert()
		out.Spec.Resources = &whole
	}
	return out, nil
}

func (r resources) convert() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Limits: corev1.ResourceList(r.Limits), Requests: corev1.ResourceList(r.Requests)}
}

func containers(list []container) []corev1.Container {
	converted := make([]corev1.Container, len(list))
	for i, c := range list {
		converted[i] = corev1.Container{Name: c.Name, Resources: c.Resources.convert(), RestartPolicy: c.RestartPolicy, SecurityContext: c.SecurityContext}
		for _, stated := range c.Env {
			variable := corev1.EnvVar{Name: stated.Name, Value: stated.Value}
			if stated.ValueFrom != nil {
				variable.ValueFrom = &corev1.EnvVarSource{}
			}
			converted[i].Env = append(converted[i].Env, variable)
		}
	}
	return converted
}

// Node reads what a dry run needs of a node.
func Node(text []byte) (corev1.Node, error) {
	var in struct {
		Metadata struct {
			Name                string
			Labels, Annotations map[string]string
		}
		Status struct{ Capacity, Allocatable amounts }
	}
	err := decodeObject(text, &in)
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: in.Metadata.Name, Labels: in.Metadata.Labels, Annotations: in.Metadata.Annotations},
		Status:     corev1.NodeStatus{Capacity: corev1.ResourceList(in.Status.Capacity), Allocatable: corev1.ResourceList(in.Status.Allocatable)},
	}, cmp.Or(err, validation.ValidateAnnotationsSize(in.Metadata.Annotations))
}
