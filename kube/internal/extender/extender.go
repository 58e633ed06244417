// Package extender is the HTTP front end of package scheduler. It speaks kube-scheduler's extender protocol, and decides nothing.
package extender

import (
	"context"
	"net/http"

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
	mux := server.Routes(e.Metrics.Timed("webhook", e.Webhook), e.Scrape, e.Core.Ready)
	mux.Handle("POST /filter", e.Metrics.Timed("filter", server.Exchange(filterValues, e.filter)))
	mux.Handle("POST /bind", e.Metrics.Timed("bind", server.Exchange(bindValues, e.bind)))
	return mux
}
