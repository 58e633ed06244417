//go:build e2e && linux

package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// link is the network between a replica and the real API server, on which a test can lose or delay calls.
type link struct {
	address string
	forward http.Handler
	fault   atomic.Pointer[fault]
}

// fault handles the calls that it matches.
type fault struct {
	matches func(*http.Request) bool
	handle  http.HandlerFunc
}

// newLink can also give the replica a host name of its own: kube-scheduler writes the machine's into its lease, and has no flag for it.
func newLink(tb testing.TB, host string) *link {
	tb.Helper()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: plane.address})
	proxy.Transport, proxy.FlushInterval, proxy.ErrorLog = plane.http.Transport, -1, log.New(io.Discard, "", 0)
	machine, err := os.Hostname()
	require.NoError(tb, err)
	pair, err := tls.LoadX509KeyPair(plane.certFile, plane.keyFile)
	require.NoError(tb, err)

	l := &link{forward: proxy}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := l.fault.Load(); f != nil && f.matches(r) {
			f.handle(w, r)
		} else if strings.Contains(r.URL.Path, "/leases") && strings.HasPrefix(r.UserAgent(), "kube-scheduler") {
			l.rename(w, r, []byte(`"`+machine+"_"), []byte(`"`+host+"_"))
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, true, proxy.ErrorLog
	server.StartTLS()
	tb.Cleanup(server.Close)
	l.address = server.Listener.Addr().String()
	return l
}

func (l *link) rename(w http.ResponseWriter, r *http.Request, inside, outside []byte) {
	reply := l.send(r, bytes.ReplaceAll(bodyOf(r), inside, outside))
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), outside, inside)) // the caller may be gone
}

func bodyOf(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // a cut body fails at the API server
	return body
}

// send delivers a call, even if its caller has gone.
func (l *link) send(r *http.Request, body []byte) *httptest.ResponseRecorder {
	r = r.Clone(context.Background())
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	reply := httptest.NewRecorder()
	l.forward.ServeHTTP(reply, r)
	return reply
}

func (l *link) disturb(matches func(*http.Request) bool, handle http.HandlerFunc) {
	l.fault.Store(&fault{matches, handle})
}

func (l *link) mend() { l.fault.Store(nil) }

func isBinding(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/binding") }

func isPodPatch(r *http.Request) bool {
	return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/pods/")
}

func isPodFeed(r *http.Request) bool { return r.URL.Path == "/api/v1/pods" }
func isAny(*http.Request) bool       { return true }

func failWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "the link failed", status) }
}

// delayed is one call that the link holds back.
type delayed struct {
	link    *link
	request *http.Request
	body    []byte
	answer  chan int
}

// delay holds the first call that matches, and returns the function that waits for it.
func (l *link) delay(tb testing.TB, matches func(*http.Request) bool) func() *delayed {
	tb.Helper()
	var held atomic.Pointer[delayed]
	var first sync.Once
	l.disturb(func(r *http.Request) (chosen bool) {
		if matches(r) {
			first.Do(func() { chosen = true })
		}
		return chosen
	}, func(w http.ResponseWriter, r *http.Request) {
		d := &delayed{l, r.Clone(context.Background()), bodyOf(r), make(chan int, 1)}
		held.Store(d)
		select {
		case status := <-d.answer:
			if status == passOn {
				r.Body = io.NopCloser(bytes.NewReader(d.body))
				l.forward.ServeHTTP(w, r)
			} else {
				failWith(status)(w, r)
			}
		case <-r.Context().Done():
		}
	})
	return func() *delayed {
		await(tb, "the call is made", func() bool { return held.Load() != nil })
		return held.Load()
	}
}

const passOn = 0

// deliver returns the API server's status. The caller hears nothing.
func (d *delayed) deliver() int { return d.link.send(d.request, d.body).Code }

// timeOut tells the caller that the outcome is not known.
func (d *delayed) timeOut() { d.answer <- http.StatusGatewayTimeout }

func (d *delayed) resume() { d.answer <- passOn }
