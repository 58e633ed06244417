package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/demo"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
)

func newDemo() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Fill a made-up cluster until a pod fails, and explain that pod",
		Args:  cobra.NoArgs,
	}
	verbose := command.Flags().BoolP("verbose", "v", false, "list every check that each card fails")
	serve, at := command.Flags().Bool("serve", false, "show a larger one, of several makers, on the web page"), &address{}
	at.addFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *serve {
			return serveFleet(command, at)
		}
		if command.Flags().Changed("listen") || len(at.hosts) > 0 {
			return errors.New("--listen and --allow-host need --serve")
		}
		result, err := demo.Run(explain.Options{Now: time.Now(), Cards: *verbose})
		if err != nil {
			return err
		}
		return writeText(command, func(p *term.Printer) { text.Demo(p, result, *verbose) })
	}
	return command
}

func serveFleet(command *cobra.Command, at *address) error {
	d, err := demo.Fleet(1)
	if err != nil {
		return err
	}
	// With a context that nobody has, a plan's commands cannot cordon a real node of the same name.
	options := plan.Options{Scheduler: "hami-scheduler", KubectlFlags: []string{"--context=accelfit-demo"}}
	cluster, err := new(source).overview(d, overview.Options{Options: options})
	if err != nil {
		return err
	}
	return at.serve(command, func() overview.Reading { return overview.Reading{Cluster: cluster, Source: "A made-up cluster"} })
}
