// Command accelfit-extender is a kube-scheduler extender and admission webhook that takes the place of
// HAMi's scheduler, and works with HAMi's device plugins. docs/kubernetes.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/extender"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
)

const (
	name = "accelfit-extender"
	// replyTimeout is how long a call may take, beyond a bind's wait for the node lock.
	replyTimeout = time.Minute
	flushTimeout = 5 * time.Second
)

func main() {
	o, err := parseOptions(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	} else if err != nil {
		exit(2, err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx, o); err != nil {
		exit(1, err)
	}
}

func exit(code int, err error) {
	fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	os.Exit(code)
}

func run(ctx context.Context, o *options) error {
	client, err := connect(o)
	if err != nil {
		return err
	}
	// The work outlives the signal, so that the binds in progress can finish.
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	registry, scrape := metrics.NewRegistry()
	core, err := scheduler.Start(work, o.core, scheduler.FrontEnd{Component: name, Client: client, Informers: scheduler.StartInformers(work, client),
		Metrics: metrics.New(registry), Election: o.election, Wake: extender.Wake(client)})
	if err != nil {
		return err
	}
	if o.self.Name != "" {
		go extender.ShowRole(work, client, o.self, core.Leads)
	}
	routes := extender.Extender{Core: core, Metrics: core.Metrics, Webhook: server.Webhook(o.Webhook.Admit), Scrape: scrape, AllowRemote: o.allowRemote}

	err = o.Serve(ctx, routes.Handler(), scrape, max(o.core.LockWait, 0)+replyTimeout)

	flush, cancel := context.WithTimeout(work, flushTimeout)
	defer cancel()
	if core.Flush(flush) != nil {
		klog.InfoS("Stopping with events unwritten")
	}
	return err
}

// connect never falls back to ~/.kube/config, so that a trial run cannot start binding pods in whatever cluster that names.
func connect(o *options) (*api.Client, error) {
	var config *rest.Config
	var err error
	if o.kubeconfig != "" || os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = o.kubeconfig
		config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	} else {
		config, err = rest.InClusterConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("no credentials from --kubeconfig, $KUBECONFIG or a service account: %w", err)
	}
	config.QPS, config.Burst, config.UserAgent = o.qps, o.burst, name
	config.Timeout = time.Duration(o.timeoutSeconds) * time.Second
	return api.New(config)
}
