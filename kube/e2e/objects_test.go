//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The tests spell HAMi's names themselves, so that a slip in the product is not repeated here.
const (
	lockKey       = "hami.io/mutex.lock"
	phaseKey      = "hami.io/bind-phase"
	nodeKey       = "hami.io/vgpu-node"
	registerKey   = "hami.io/node-nvidia-register"
	allocatedKey  = "hami.io/vgpu-devices-allocated"
	toAllocateKey = "hami.io/vgpu-devices-to-allocate"

	cardMiB = 40960
)

type texts = map[string]string

func resources(amounts texts) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range amounts {
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func newNode(name string, annotations texts) *corev1.Node {
	host := resources(texts{"cpu": "128", "memory": "1Ti", "pods": "110"})
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations, Labels: texts{"kubernetes.io/hostname": name}},
		Status:     corev1.NodeStatus{Capacity: host, Allocatable: host.DeepCopy()},
	}
}

// gpuNode has cards named <node>-0 and up, each of cardMiB, 100 cores and 10 slots.
func gpuNode(name string, cards int) *corev1.Node {
	var entries []string
	for i := range cards {
		entries = append(entries, fmt.Sprintf(`{"id":"%s-%d","index":%d,"count":10,"devmem":%d,"devcore":100,"type":"NVIDIA A100","mode":"hami-core","health":true}`, name, i, i, cardMiB))
	}
	return newNode(name, texts{registerKey: "[" + strings.Join(entries, ",") + "]"})
}

func gpuNodes(count, cards int) (all []*corev1.Node) {
	for i := range count {
		all = append(all, gpuNode(fmt.Sprintf("node-%03d", i), cards))
	}
	return all
}

func newPod(name string, limits texts) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec: corev1.PodSpec{SchedulerName: "hami-scheduler",
			Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Limits: resources(limits)}}}},
	}
}

func gpuPod(name string, mib int) *corev1.Pod {
	return newPod(name, texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": fmt.Sprint(mib), "nvidia.com/gpucores": "10"})
}

func gpuPods(count, mib int) (all []*corev1.Pod) {
	for i := range count {
		all = append(all, gpuPod(fmt.Sprintf("pod-%04d", i), mib))
	}
	return all
}

// unreviewed keeps a pod from the webhook.
func unreviewed(pod *corev1.Pod) *corev1.Pod {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "hami.io/webhook", "ignore")
	return pod
}

// placedByHAMi is a pod that runs on the node's first card already.
func placedByHAMi(name, node string, mib int) *corev1.Pod {
	pod := unreviewed(gpuPod(name, mib))
	pod.Spec.NodeName = node
	pod.Annotations = texts{allocatedKey: fmt.Sprintf("%s-0,NVIDIA,%d,10:;", node, mib), toAllocateKey: ";", nodeKey: node, phaseKey: "success"}
	return pod
}
