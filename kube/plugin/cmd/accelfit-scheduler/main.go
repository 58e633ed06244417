// Command accelfit-scheduler is kube-scheduler with accelfit's plugin, and HAMi's admission webhook.
// It takes the place of HAMi's scheduler, and works with HAMi's device plugins. docs/kubernetes.md is its manual.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	apiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/compatibility"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
	"github.com/accelfit/accelfit/kube/internal/settings"
	"github.com/accelfit/accelfit/kube/plugin/internal/frontend"
)

const (
	name         = "accelfit-scheduler"
	replyTimeout = time.Minute
)

// command is the command line: ours, and kube-scheduler's.
type command struct {
	settings settings.Settings
	serving  settings.Serving
	kube     *options.Options
}

func main() { os.Exit(cli.Run(newCommand().cobra())) }

func newCommand() *command {
	c := &command{settings: settings.Default(), kube: options.NewOptions()}
	c.serving.Webhook.SchedulerName = "hami-scheduler"
	own := c.kube.Flags.FlagSet("accelfit")
	c.serving.AddFlags(own)
	c.settings.AddFlags(own)
	own.StringVar(&c.settings.Preemption, "preemption", c.settings.Preemption, "on, off, or dry-run to record whom it would evict")
	globalflag.AddGlobalFlags(c.kube.Flags.FlagSet("global"), name, logs.SkipLoggingConfigurationFlags())
	c.kube.SecureServing.BindPort = 0
	c.kube.Flags.FlagSet("secure serving").Lookup("secure-port").DefValue = "0"
	c.kube.Flags.FlagSet("leader election").Lookup("leader-elect-resource-name").DefValue = "the scheduler's name"
	return c
}

func (c *command) cobra() *cobra.Command {
	cmd := &cobra.Command{
		Use:               name,
		Long:              "kube-scheduler with accelfit's plugin: shared cards, gangs and preemption for HAMi's device plugins.",
		Args:              cobra.NoArgs,
		PersistentPreRunE: func(*cobra.Command, []string) error { return c.kube.ComponentGlobalsRegistry.Set() },
		RunE:              func(*cobra.Command, []string) error { return c.run(apiserver.SetupSignalContext()) },
	}
	for _, set := range c.kube.Flags.FlagSets {
		cmd.Flags().AddFlagSet(set)
	}
	cliflag.SetUsageAndHelpFunc(cmd, *c.kube.Flags, 0)
	return cmd
}

func (c *command) run(signalled context.Context) error {
	if err := logsapi.ValidateAndApply(c.kube.Logs, c.kube.ComponentGlobalsRegistry.FeatureGateFor(compatibility.DefaultKubeComponent)); err != nil {
		return err
	}
	if err := c.serving.LoadCertificate(); err != nil {
		return err
	}
	c.setDefaults()
	// The core first reads the election once the informers have synced, which is after it is filled in.
	election := &struct{ scheduler.Election }{scheduler.Sole{}}
	var plugin framework.Plugin
	config, kube, err := app.Setup(signalled, c.kube, app.WithPlugin(frontend.Name, func(ctx context.Context, args runtime.Object, handle framework.Handle) (_ framework.Plugin, err error) {
		plugin, err = frontend.New(ctx, args, handle, c.settings, election)
		return plugin, err
	}))
	if err != nil {
		return err
	} else if plugin == nil {
		return fmt.Errorf("--config: the first profile must not disable %s", frontend.Name)
	}
	if lease := config.ComponentConfig.LeaderElection; lease.LeaderElect {
		election.Election = scheduler.Lease{Namespace: lease.ResourceNamespace, Name: lease.ResourceName, Holder: config.LeaderElection.Lock.Identity()}
	}

	core, webhook := plugin.(*frontend.Plugin).Core, &c.serving.Webhook
	webhook.Codec, webhook.SchedulerName = core.Codec, core.Name
	scrape := metrics.Handler(legacyregistry.DefaultGatherer, nil)
	routes := server.Routes(core.Metrics.Timed("webhook", server.Webhook(webhook.Admit)), scrape, core.Ready)
	failed := make(chan error, 2)
	go func() {
		if err := c.serving.Serve(signalled, routes, scrape, replyTimeout); err != nil {
			failed <- err
		}
	}()
	go func() { failed <- app.Run(signalled, config, kube) }() // it never returns nil, and gives up its lease before it returns
	if err := <-failed; signalled.Err() == nil {
		return err
	}
	return nil
}
