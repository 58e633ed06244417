package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/kube/internal/wire"
)

// maxBody leaves room for a dry run on some thousands of whole nodes.
const maxBody = 32 << 20

// Exchange takes JSON of at most so many values, and gives JSON. An error from answer is the caller's fault.
func Exchange[In, Out any](mostValues int, answer func(*http.Request, *In) (*Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var in In
		var out *Out
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
		if err == nil {
			err = wire.Decode(body, mostValues, &in)
		}
		if err != nil {
			err = fmt.Errorf("reading the body: %w", err)
		} else {
			out, err = answer(request, &in)
		}
		var tooLarge *http.MaxBytesError
		switch {
		case errors.As(err, &tooLarge):
			http.Error(w, fmt.Sprintf("the body is over %d bytes", maxBody), http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			if err := json.NewEncoder(w).Encode(out); err != nil {
				klog.ErrorS(err, "A reply was not delivered", "path", request.URL.Path)
			}
		}
	}
}

// Webhook answers in the version that it was asked in. HAMi's chart asks in v1beta1, which has the same form.
func Webhook(admit func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse) http.HandlerFunc {
	const mostValues = 3 * wire.ObjectValues // an object, its old version and the rest
	return Exchange(mostValues, func(_ *http.Request, review *admissionv1.AdmissionReview) (*admissionv1.AdmissionReview, error) {
		if review.Request == nil {
			return nil, errors.New("the body is not an AdmissionReview with a request")
		}
		return &admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: admit(review.Request)}, nil
	})
}
