// Package server is HTTP for any front end: limits on a body, TLS and a graceful stop.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"k8s.io/klog/v2"
)

const (
	readTimeout = 30 * time.Second
	idleTimeout = 2 * time.Minute
	// stopTimeout is within the 30 s that a pod has to stop by default.
	stopTimeout = 20 * time.Second
)

// Serve answers on the listener until ctx ends, and then lets the calls in progress finish. Their contexts
// end with ctx, so that they stop waiting. With no certificate it speaks plain HTTP.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, certificate *Certificate, writeTimeout time.Duration) error {
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: klog.NewStandardLogger("WARNING"),
		ReadHeaderTimeout: readTimeout / 3, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() {
		if certificate == nil {
			failed <- server.Serve(listener)
			return
		}
		server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.get}
		failed <- server.ServeTLS(listener, "", "")
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	return errors.Join(server.Shutdown(grace), server.Close())
}
