package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/kube/internal/metrics"
)

// maxBody leaves room for a dry run on some thousands of whole nodes.
const maxBody = 32 << 20

// Scheduler is what kube-scheduler calls.
type Scheduler interface {
	Filter(context.Context, *extenderv1.ExtenderArgs) *extenderv1.ExtenderFilterResult
	Bind(context.Context, *extenderv1.ExtenderBindingArgs) *extenderv1.ExtenderBindingResult
	Ready() bool
}

// Routes is the extender's handler.
type Routes struct {
	Scheduler Scheduler
	Admit     func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse
	Metrics   *metrics.Metrics
	// AllowRemote lets other hosts reserve and bind. The port is open to the cluster for admission, and no caller is authenticated.
	AllowRemote bool
}

// Handler returns the routes.
func (r Routes) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /filter", r.timed("filter", exchange(r.filter)))
	mux.Handle("POST /bind", r.timed("bind", exchange(r.bind)))
	mux.Handle("POST /webhook", r.timed("webhook", exchange(r.webhook)))
	mux.Handle("GET /metrics", r.Metrics.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !r.Scheduler.Ready() {
			http.Error(w, "the informers have not synced", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

const remoteRefusal = "only this host may reserve or bind: run kube-scheduler in the extender's pod, or pass --allow-remote-scheduler"

func (r Routes) trusts(request *http.Request) bool {
	peer, err := netip.ParseAddrPort(request.RemoteAddr)
	return r.AllowRemote || err == nil && peer.Addr().IsLoopback()
}

func (r Routes) filter(request *http.Request, args *extenderv1.ExtenderArgs) (*extenderv1.ExtenderFilterResult, error) {
	if args.NodeNames != nil && !r.trusts(request) {
		return &extenderv1.ExtenderFilterResult{Error: remoteRefusal}, nil
	}
	return r.Scheduler.Filter(request.Context(), args), nil
}

func (r Routes) bind(request *http.Request, args *extenderv1.ExtenderBindingArgs) (*extenderv1.ExtenderBindingResult, error) {
	if !r.trusts(request) {
		return &extenderv1.ExtenderBindingResult{Error: remoteRefusal}, nil
	}
	return r.Scheduler.Bind(request.Context(), args), nil
}

// webhook answers in the version that it was asked in. HAMi's chart asks in v1beta1, which has the same form.
func (r Routes) webhook(_ *http.Request, review *admissionv1.AdmissionReview) (*admissionv1.AdmissionReview, error) {
	if review.Request == nil {
		return nil, errors.New("the body is not an AdmissionReview with a request")
	}
	return &admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: r.Admit(review.Request)}, nil
}

// exchange takes JSON and gives JSON. An error from answer is the caller's fault.
func exchange[In, Out any](answer func(*http.Request, *In) (*Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var in In
		var out *Out
		err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxBody)).Decode(&in)
		if err != nil {
			err = fmt.Errorf("reading the body: %w", err)
		} else {
			out, err = answer(request, &in)
		}
		var tooLarge *http.MaxBytesError
		if errors.As(err, &tooLarge) {
			http.Error(w, fmt.Sprintf("the body is over %d bytes", maxBody), http.StatusRequestEntityTooLarge)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			w.Header().Set("Content-Type", "application/json")
			if err := json.NewEncoder(w).Encode(out); err != nil {
				klog.ErrorS(err, "A reply was not delivered", "path", request.URL.Path)
			}
		}
	}
}

func (r Routes) timed(name string, next http.HandlerFunc) http.HandlerFunc {
	latency := r.Metrics.Latency.WithLabelValues(name)
	return func(w http.ResponseWriter, request *http.Request) {
		start := time.Now()
		next(w, request)
		latency.Observe(time.Since(start).Seconds())
	}
}
