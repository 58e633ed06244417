package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/render/jsonform"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
)

func newNodes() *cobra.Command {
	from := &source{}
	command := &cobra.Command{
		Use:   "nodes [NODE...]",
		Short: "Draw each card's use, who holds it, and what still fits",
		Long: "Draw each card's memory, cores and slots, who holds them, the largest request that still fits,\n" +
			"and the stranded capacity: what is free, but no request can have.",
		Example: `  accelfit nodes
  accelfit nodes node-a -f cluster.yaml`,
		ValidArgsFunction: from.completeNodes,
	}
	from.addFlags(command)
	format, verbose := addFormat(command), command.Flags().BoolP("verbose", "v", false, "draw every card, with its ID and what each pod holds")
	command.RunE = func(command *cobra.Command, names []string) error {
		s, err := from.load(command)
		if err != nil {
			return err
		}
		if len(s.Nodes) == 0 {
			return errors.New("the input has no nodes: save them with kubectl get nodes,pods -A -o yaml")
		}
		result, err := capacity.Measure(s, names)
		if err != nil {
			return err
		}
		return write(command, *format, jsonform.Nodes(result), func(p *term.Printer) { text.Nodes(p, result, *verbose) })
	}
	return command
}
