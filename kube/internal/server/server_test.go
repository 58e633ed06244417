//go:build go1.25

package server

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/util/cert"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/accelfit/accelfit/kube/internal/metrics"
)

// echo says in its reply that it was reached.
type echo struct{}

func (echo) Filter(context.Context, *extenderv1.ExtenderArgs) *extenderv1.ExtenderFilterResult {
	return &extenderv1.ExtenderFilterResult{Error: "reached"}
}

func (echo) Bind(context.Context, *extenderv1.ExtenderBindingArgs) *extenderv1.ExtenderBindingResult {
	return &extenderv1.ExtenderBindingResult{Error: "reached"}
}

func (echo) Ready() bool { return false }

func TestRoutes(t *testing.T) {
	const local, remote = "127.0.0.1:1", "192.0.2.1:1" // only named, never dialled
	for _, tt := range []struct {
		name, call, peer, body string
		allowRemote            bool
		status                 int
		want                   string
	}{
		{"a local bind", "POST /bind", "[::1]:1", `{}`, false, 200, "reached"},
		{"a remote bind", "POST /bind", remote, `{}`, false, 200, "--allow-remote-scheduler"},
		{"a remote bind that is allowed", "POST /bind", remote, `{}`, true, 200, "reached"},
		{"a remote reservation", "POST /filter", remote, `{"NodeNames":[]}`, false, 200, "--allow-remote-scheduler"},
		{"a remote dry run", "POST /filter", remote, `{"Nodes":{}}`, false, 200, "reached"},
		{"broken JSON", "POST /filter", local, `{`, false, 400, "reading the body"},
		{"a body at the limit", "POST /bind", local, strings.Repeat(" ", maxBody-2) + `{}`, false, 200, "reached"},
		{"a body over it", "POST /bind", local, strings.Repeat(" ", maxBody-1) + `{}`, false, 413, "over 33554432 bytes"},
		{"the wrong method", "GET /bind", local, ``, false, 405, ""},
		{"an old review", "POST /webhook", remote, `{"apiVersion":"admission.k8s.io/v1beta1","request":{"uid":"7"}}`, false, 200,
			`{"apiVersion":"admission.k8s.io/v1beta1","response":{"uid":"7"`},
		{"an empty review", "POST /webhook", remote, `{}`, false, 400, "AdmissionReview"},
		{"not ready", "GET /readyz", remote, ``, false, 503, "not synced"},
		{"alive all the same", "GET /healthz", remote, ``, false, 200, "ok"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			routes := Routes{Scheduler: echo{}, Metrics: metrics.New(), AllowRemote: tt.allowRemote,
				Admit: func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
					return &admissionv1.AdmissionResponse{UID: r.UID}
				}}
			method, path, _ := strings.Cut(tt.call, " ")
			request, reply := httptest.NewRequest(method, path, strings.NewReader(tt.body)), httptest.NewRecorder()
			request.RemoteAddr = tt.peer
			routes.Handler().ServeHTTP(reply, request)
			assert.Equal(t, tt.status, reply.Code)
			assert.Contains(t, reply.Body.String(), tt.want)
		})
	}
}

func TestCertificateFollowsItsFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
		_, err := LoadCertificate(certFile, keyFile)
		require.ErrorContains(t, err, certFile)

		issue := func(host string) (key []byte) {
			certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(certFile, certificate, 0o600))
			return key
		}
		require.NoError(t, os.WriteFile(keyFile, issue("first"), 0o600))
		c, err := LoadCertificate(certFile, keyFile)
		require.NoError(t, err)
		served := func() []string {
			time.Sleep(reloadAfter)
			pair, err := c.get(nil)
			require.NoError(t, err)
			return pair.Leaf.DNSNames
		}

		key := issue("second")
		assert.Equal(t, []string{"first"}, served(), "half of a renewal is not served")
		require.NoError(t, os.WriteFile(keyFile, key, 0o600))
		assert.Equal(t, []string{"second"}, served())
	})
}
