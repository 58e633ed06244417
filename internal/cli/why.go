package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/jsonform"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
)

func newWhy() *cobra.Command {
	command := &cobra.Command{
		Use:   "why [FILE]",
		Short: "Say what a pod's events or the scheduler's log mean",
		Long: "Read kubectl describe pod, kubectl get events (table, JSON or YAML) or the scheduler's or kubelet's log,\n" +
			"from a file or standard input, and give each pod's reasons with their meaning and remedy. It needs no cluster.",
		Example: `  kubectl describe pod train-0 | accelfit why
  kubectl get events -A | accelfit why
  accelfit why scheduler.log`,
		Args: cobra.MaximumNArgs(1),
	}
	format, verbose := addFormat(command), command.Flags().BoolP("verbose", "v", false, "list every pod and node")
	command.RunE = func(command *cobra.Command, args []string) error {
		result, err := readPaste(command, args)
		if err != nil {
			return err
		}
		return write(command, *format, jsonform.Why(result), func(p *term.Printer) { text.Why(p, result, *verbose) })
	}
	return command
}

func readPaste(command *cobra.Command, args []string) (why.Result, error) {
	name, in := standardInput, command.InOrStdin()
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return why.Result{}, err
		}
		defer file.Close()
		name, in = args[0], file
	} else if file, ok := in.(*os.File); ok && term.IsTerminal(file) {
		command.PrintErrln("Paste the text, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
	}
	result, err := why.Read(in)
	if err != nil {
		return why.Result{}, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}
