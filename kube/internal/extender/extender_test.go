package extender

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
)

// core refuses the node "full", takes any other, and says in a bind's error that it was reached.
type core struct{}

var refusal = scheduler.Decision{Refused: map[string]string{"full": "no room"}}

func (core) Decide(_ context.Context, _ *corev1.Pod, offered []string) (scheduler.Decision, error) {
	if offered[0] == "full" {
		return refusal, nil
	}
	return scheduler.Decision{Nodes: offered}, nil
}

func (core) Try(context.Context, *corev1.Pod, []corev1.Node) (scheduler.Decision, error) {
	return refusal, nil
}
func (core) Bind(context.Context, allocator.WorkloadID, string) error { return errors.New("reached") }
func (core) Ready() bool                                              { return false }

func TestRoutes(t *testing.T) {
	const local, remote = "127.0.0.1:1", "192.0.2.1:1" // only named, never dialled
	const bind, maxBody = `{"PodNamespace":"a","PodName":"b","PodUID":"c","Node":"n"}`, 32 << 20
	for _, tt := range []struct {
		name, call, peer, body string
		allowRemote            bool
		status                 int
		want                   string
	}{
		{"a local bind", "POST /bind", "[::1]:1", bind, false, 200, "reached"},
		{"a remote bind", "POST /bind", remote, bind, false, 200, "--allow-remote-scheduler"},
		{"a remote bind that is allowed", "POST /bind", remote, bind, true, 200, "reached"},
		{"a remote reservation", "POST /filter", remote, `{"NodeNames":[]}`, false, 200, "--allow-remote-scheduler"},
		{"a remote dry run", "POST /filter", remote, `{"Pod":{},"Nodes":{"items":[{"metadata":{"name":"full"}},{"metadata":{"name":"n"}}]}}`, false, 200,
			`"items":[{"metadata":{"name":"n"`},
		{"a choice", "POST /filter", local, `{"Pod":{},"NodeNames":["n"]}`, false, 200, `"NodeNames":["n"]`},
		{"a refusal", "POST /filter", local, `{"Pod":{},"NodeNames":["full"]}`, false, 200,
			`"NodeNames":null,"FailedNodes":null,"FailedAndUnresolvableNodes":{"full":"no room"}`},
		{"a filter without a pod", "POST /filter", local, `{"NodeNames":[]}`, false, 200, "needs Pod,"},
		{"a bind without a pod", "POST /bind", local, `{"Node":"n"}`, false, 200, "needs PodNamespace"},
		{"broken JSON", "POST /filter", local, `{`, false, 400, "reading the body"},
		{"a body at the limit", "POST /bind", local, strings.Repeat(" ", maxBody-len(bind)) + bind, false, 200, "reached"},
		{"a body over it", "POST /bind", local, strings.Repeat(" ", maxBody-1) + `{}`, false, 413, "over 33554432 bytes"},
		{"the wrong method", "GET /bind", local, ``, false, 405, ""},
		{"an old review", "POST /webhook", remote, `{"apiVersion":"admission.k8s.io/v1beta1","request":{"uid":"7"}}`, false, 200,
			`{"apiVersion":"admission.k8s.io/v1beta1","response":{"uid":"7"`},
		{"an empty review", "POST /webhook", remote, `{}`, false, 400, "AdmissionReview"},
		{"not ready", "GET /readyz", remote, ``, false, 503, "not synced"},
		{"alive all the same", "GET /healthz", remote, ``, false, 200, "ok"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			registry, scrape := metrics.NewRegistry()
			routes := Extender{Core: core{}, Metrics: metrics.New(registry), Scrape: scrape, AllowRemote: tt.allowRemote,
				Webhook: server.Webhook(func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
					return &admissionv1.AdmissionResponse{UID: r.UID}
				})}
			method, path, _ := strings.Cut(tt.call, " ")
			request, reply := httptest.NewRequest(method, path, strings.NewReader(tt.body)), httptest.NewRecorder()
			request.RemoteAddr = tt.peer
			routes.Handler().ServeHTTP(reply, request)
			assert.Equal(t, tt.status, reply.Code)
			assert.Contains(t, reply.Body.String(), tt.want)
		})
	}
}
