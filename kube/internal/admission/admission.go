// Package admission prepares new pods for the extender, as HAMi's webhook does.
package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Webhook reviews pods.
type Webhook struct {
	Codec   *hami.Codec
	Runtime Runtime
	// SchedulerName, if not empty, is given to pods that ask for cards.
	SchedulerName string
	// OverwriteDefault takes a pod that names the default scheduler for one that names none. The API server fills that name in before admission.
	OverwriteDefault bool
}

// Admit allows, changes or refuses the creation of a pod, and allows whatever else it is asked about.
func (w *Webhook) Admit(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	if request.Operation != admissionv1.Create || request.Kind.Kind != "Pod" {
		return response
	}
	changes, err := w.review(request)
	if err == nil && len(changes) > 0 {
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = json.Marshal(changes)
	}
	if err != nil {
		return &admissionv1.AdmissionResponse{UID: request.UID,
			Result: &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: err.Error()}}
	}
	return response
}

func (w *Webhook) review(request *admissionv1.AdmissionRequest) (changes patch, _ error) {
	pod := &corev1.Pod{}
	if err := json.Unmarshal(request.Object.Raw, pod); err != nil {
		return nil, fmt.Errorf("the pod cannot be read: %w", err)
	}
	w.dropPlacement(pod, &changes)
	if !w.serves(pod.Spec.SchedulerName) {
		return changes, nil
	}
	plain := objects.Pod(pod)
	plain.Key = allocator.Key{Namespace: request.Namespace, Name: cmp.Or(pod.Name, pod.GenerateName)}
	var asked allocator.Request
	if w.Codec.AsksForCards(plain) {
		var err error
		if asked, err = w.Codec.Request(plain); err != nil {
			return nil, err
		}
		if err := w.claim(pod, &changes); err != nil {
			return nil, err
		}
	}
	w.prepare(pod, asked, &changes)
	return changes, nil
}

// dropPlacement applies to every pod, since any bound pod with these annotations holds cards.
func (w *Webhook) dropPlacement(pod *corev1.Pod, changes *patch) {
	for _, key := range objects.PlacementKeys(w.Codec) {
		if _, present := pod.Annotations[key]; present {
			changes.remove("/metadata/annotations/" + escape(key))
		}
	}
	if _, present := pod.Labels[hami.NodeKey]; present {
		changes.remove("/metadata/labels/" + escape(hami.NodeKey))
	}
}

func (w *Webhook) serves(scheduler string) bool {
	return scheduler == "" || scheduler == w.SchedulerName || scheduler == corev1.DefaultSchedulerName && w.OverwriteDefault
}

// claim sends a pod that asks for cards to the scheduler, or says why it cannot have any.
func (w *Webhook) claim(pod *corev1.Pod, changes *patch) error {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged {
			return fmt.Errorf("container %s is privileged, so it would see every card of its node whatever the pod is granted", c.Name)
		}
	}
	if pod.Spec.NodeName != "" {
		return errors.New("spec.nodeName is set, so no scheduler would choose the pod's cards: use a nodeSelector on kubernetes.io/hostname")
	}
	if w.SchedulerName != "" && pod.Spec.SchedulerName != w.SchedulerName {
		add(changes, "/spec/schedulerName", w.SchedulerName)
	}
	return nil
}
