package settings

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/kube/internal/admission"
	"github.com/accelfit/accelfit/kube/internal/server"
)

// Serving is a command's ports, and its admission webhook. An empty address opens none.
type Serving struct {
	Address, MetricsAddress string
	Webhook                 admission.Webhook

	certFile, keyFile string
	certificate       *server.Certificate
}

// AddFlags takes the defaults from the fields.
func (s *Serving) AddFlags(set *pflag.FlagSet) {
	set.StringVar(&s.Address, "http_bind", s.Address, "address for admission and the probes, and an extender's filter and bind")
	set.StringVar(&s.certFile, "cert_file", "", "TLS certificate, read again when it changes; without it the server speaks plain HTTP")
	set.StringVar(&s.keyFile, "key_file", "", "TLS key")
	set.StringVar(&s.MetricsAddress, "metrics-bind-address", s.MetricsAddress, "address for /metrics over plain HTTP; empty for none")
	set.StringVar(&s.Webhook.SchedulerName, "scheduler-name", s.Webhook.SchedulerName, "schedulerName of the pods that are served, which admission gives to those that ask for cards")
	set.BoolVar(&s.Webhook.OverwriteDefault, "force-overwrite-default-scheduler", true, "give it to pods that name the default scheduler too")
}

// LoadCertificate must be called before Serve.
func (s *Serving) LoadCertificate() (err error) {
	if (s.certFile == "") != (s.keyFile == "") {
		return errors.New("--cert_file and --key_file go together")
	}
	if s.certFile != "" {
		s.certificate, err = server.LoadCertificate(s.certFile, s.keyFile)
	}
	return err
}

// Serve answers on both ports until ctx ends, or one of them fails.
func (s *Serving) Serve(ctx context.Context, routes, scrape http.Handler, replyTimeout time.Duration) error {
	servers, ctx := errgroup.WithContext(ctx)
	serve := func(address string, handler http.Handler, certificate *server.Certificate) {
		servers.Go(func() error {
			if address == "" {
				<-ctx.Done()
				return nil
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			klog.InfoS("Listening", "address", listener.Addr(), "tls", certificate != nil)
			return server.Serve(ctx, listener, handler, certificate, replyTimeout)
		})
	}
	serve(s.Address, routes, s.certificate)
	serve(s.MetricsAddress, scrape, nil)
	return servers.Wait()
}
