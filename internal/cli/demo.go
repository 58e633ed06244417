package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/demo"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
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
	command.RunE = func(command *cobra.Command, _ []string) error {
		result, err := demo.Run(explain.Options{Now: time.Now(), Cards: *verbose})
		if err != nil {
			return err
		}
		return writeText(command, func(p *term.Printer) { text.Demo(p, result, *verbose) })
	}
	return command
}
