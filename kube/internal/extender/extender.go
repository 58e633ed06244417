// Package extender is the HTTP front end of package scheduler. It speaks kube-scheduler's extender protocol, and decides nothing.
package extender

import (
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
)

// Core is a [scheduler.Scheduler].
type Core interface {
	Decide(ctx context.Context, pod *corev1.Pod, offered []string) (scheduler.Decision, error)
	Try(ctx context.Context, pod *corev1.Pod, nodes []corev1.Node) (scheduler.Decision, error)
	Bind(ctx context.Context, pod allocator.WorkloadID, node string) error
	Ready() bool
}

// Extender is the routes of the main port.
type Extender struct {
	Core            Core
	Metrics         *metrics.Metrics
	Webhook, Scrape http.Handler
	// AllowRemote lets other hosts reserve and bind. The port is open to the cluster for admission, and no caller is authenticated.
	AllowRemote bool
}

// Handler returns the routes.
func (e *Extender) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /filter", e.timed("filter", server.Exchange(filterValues, e.filter)))
	mux.Handle("POST /bind", e.timed("bind", server.Exchange(bindValues, e.bind)))
	mux.Handle("POST /webhook", e.timed("webhook", e.Webhook))
	mux.Handle("GET /metrics", e.Scrape)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !e.Core.Ready() {
			http.Error(w, "the informers have not synced", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

func (e *Extender) timed(name string, next http.Handler) http.HandlerFunc {
	latency := e.Metrics.Latency.WithLabelValues(name)
	return func(w http.ResponseWriter, request *http.Request) {
		start := time.Now()
		next.ServeHTTP(w, request)
		latency.Observe(time.Since(start).Seconds())
	}
}
