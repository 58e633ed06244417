package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
	"github.com/accelfit/accelfit/internal/render/jsonform"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
)

const exitNotMet = 1

type planner func(ctx context.Context, s *snapshot.Snapshot, args []string, options plan.Options) (plan.Result, error)

func newPlan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan",
		Short: "Plan to drain nodes, free some, make room for a pod, or add nodes",
		Long: "A plan is replayed under the scheduler's policy and Kubernetes' rules. It prints the kubectl commands, and runs none.\n" +
			"It exits with 0 if the goal is met, 1 if not, and 2 on bad input.",
		Example: `  accelfit plan drain node-a node-b
  accelfit plan free --nodes 2
  accelfit plan room team-a/train-0 -f cluster.yaml
  accelfit plan add --like node-a`,
		RunE: func(*cobra.Command, []string) error { return errors.New("say which plan: drain, free, room or add") },
	}
	command.FParseErrWhitelist.UnknownFlags = true // so that a missing or misspelt goal is the error, and not its flags
	drain, from := newGoal("drain NODE...", "Say where these nodes' pods with cards would go, and which are stuck", needs("name the nodes to drain", cobra.MinimumNArgs(1)), plan.Drain)
	drain.ValidArgsFunction = from.completeNodes

	var count int
	free, _ := newGoal("free --nodes N", "Find the fewest moves that leave N nodes without a pod that holds cards", cobra.NoArgs,
		func(ctx context.Context, s *snapshot.Snapshot, _ []string, options plan.Options) (plan.Result, error) {
			return plan.Free(ctx, s, count, options)
		})
	free.Flags().IntVar(&count, "nodes", 0, "how many nodes to free")

	room, _ := newGoal("room [NAMESPACE/][KIND/]NAME", "Find the fewest moves that let a waiting pod, or a whole job, in", needs("name one pod or workload to make room for", cobra.ExactArgs(1)),
		func(ctx context.Context, s *snapshot.Snapshot, args []string, options plan.Options) (plan.Result, error) {
			return plan.Room(ctx, s, args[0], options)
		})

	var like string
	add, from := newGoal("add --like NODE", "Find the fewest such nodes that would run all that waits", cobra.NoArgs,
		func(ctx context.Context, s *snapshot.Snapshot, _ []string, options plan.Options) (plan.Result, error) {
			return plan.Add(ctx, s, like, options)
		})
	add.Flags().StringVar(&like, "like", "", "the `NODE` that the new ones are like")
	// These fail only for a flag that does not exist.
	_, _, _ = free.MarkFlagRequired("nodes"), add.MarkFlagRequired("like"), add.RegisterFlagCompletionFunc("like", from.completeNodes)
	command.AddCommand(drain, free, room, add)
	return command
}

// needs puts its own words in place of cobra's count of arguments.
func needs(message string, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if check(command, args) != nil {
			return errors.New(message)
		}
		return nil
	}
}

func newGoal(use, short string, args cobra.PositionalArgs, find planner) (*cobra.Command, *source) {
	command, from := &cobra.Command{Use: use, Short: short, Args: args}, &source{workloads: true, disruption: true}
	var options plan.Options
	var policy allocator.Policy
	from.addFlags(command)
	addSchedulerFlags(command, &options.Scheduler, &policy)
	format, verbose := addFormat(command), command.Flags().BoolP("verbose", "v", false, "list every pod, note and warning")
	command.Flags().StringVarP(&from.namespace, "namespace", "n", "", "the `NAMESPACE` of the pods to be let in, which also goes to manifests that name none")
	command.RunE = func(command *cobra.Command, args []string) error {
		options.Namespace, options.KubectlFlags = from.namespace, from.kubectlFlags()
		if command.Name() == "room" {
			from.subject = strings.Join(args, "")
		}
		s, err := from.load(command, allocator.WithPolicy(policy))
		if err != nil {
			return err
		}
		result, err := find(command.Context(), s, args, options)
		if err != nil {
			return err
		}
		if err = write(command, *format, jsonform.Plan(result), func(p *term.Printer) { text.Plan(p, result, *verbose) }); err == nil && !result.Met {
			return exitStatus(exitNotMet)
		}
		return err
	}
	return command, from
}
