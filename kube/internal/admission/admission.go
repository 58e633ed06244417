// Package admission serves HAMi's rules for new pods as a mutating webhook.
package admission

import (
	"cmp"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
	"github.com/accelfit/accelfit/kube/internal/wire"
)

// Webhook reviews pods, and turns the answers of package hami into patches.
type Webhook hami.Webhook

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
	pod, err := wire.Pod(request.Object.Raw)
	if err != nil {
		return nil, err
	}
	w.dropPlacement(pod, &changes)
	plain := objects.Pod(pod)
	plain.Key = allocator.Key{Namespace: request.Namespace, Name: cmp.Or(pod.Name, pod.GenerateName)}
	admission, err := hami.Webhook(*w).Admit(plain)
	if err != nil {
		return nil, err
	}
	apply(&changes, pod, admission)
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
