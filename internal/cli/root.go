// Package cli is the accelfit command: its subcommands, flags and exit codes.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/render/jsonform"
	"github.com/accelfit/accelfit/internal/render/term"
)

func subcommands() []func() *cobra.Command {
	return []func() *cobra.Command{
		newExplain,
		newWhy,
		newNodes,
		newPlan,
		newServe,
		newCodes,
		newSimulate,
		newDemo,
	}
}

const exitBadInput = 2

// exitStatus ends the program with that status, when the output has said why already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Program is the command and its surroundings.
type Program struct {
	// Version, if empty, comes from the build information.
	Version  string
	In       io.Reader
	Out, Err io.Writer
}

// Run runs a command line, whose first word is the program's name, and returns the exit status.
// An error of a subcommand is printed, and gives status 2.
func (p Program) Run(args []string) int {
	root := p.root(args[0])
	words := []string{}
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") { // how kubectl asks a plugin for completions
		words = append(words, cobra.ShellCompRequestCmd)
	}
	root.SetArgs(append(words, args[1:]...))
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	var status exitStatus
	if errors.As(err, &status) {
		return int(status)
	}
	if wantsJSON(args) {
		if command.Name() == "explain" {
			_ = term.WriteJSON(p.Out, jsonform.ExplainFailure(err))
		} else {
			_ = term.WriteJSON(p.Out, jsonform.Failure{Error: err.Error()})
		}
	}
	lines := []string{err.Error()}
	if command == root { // cobra's suggestions take several lines
		lines = strings.Split(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  "), "\n")
	}
	for i := range lines {
		lines[i] = term.Escape(lines[i])
	}
	fmt.Fprintln(p.Err, "accelfit:", strings.Join(lines, "\n"))
	return exitBadInput
}

func (p Program) root(program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "accelfit",
		Short: "Say where a pod that asks for GPUs or NPUs would go, why it goes nowhere, and what would make it fit",
		Long: "accelfit says where a pod that asks for GPUs or NPUs would go in a HAMi cluster, why it goes nowhere,\n" +
			"and what would make it fit. It only reads. Start with the demo, which needs no cluster.",
		Version:       cmp.Or(p.Version, builtVersion()),
		SilenceErrors: true, SilenceUsage: true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl accelfit"}
	}
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	root.Flags().Bool("version", false, "print the version") // without -v, which means verbose elsewhere
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w. See %s --help", err, command.CommandPath())
	})
	for _, build := range subcommands() {
		root.AddCommand(build())
	}
	return root
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
