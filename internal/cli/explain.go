package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/render/jsonform"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
)

type explainCommand struct {
	source
	options explain.Options
	verbose bool
	policy  allocator.Policy
	format  *format
}

func newExplain() *cobra.Command {
	c := &explainCommand{source: source{workloads: true, disruption: true}}
	command := &cobra.Command{
		Use:   "explain [[NAMESPACE/][KIND/]NAME]",
		Short: "Say where a pod would go, or why it goes nowhere and what would make it fit",
		Long: "Explain one pod or workload, or else each pending pod that asks for cards.\n" +
			"It exits with 0 if all would start, 1 if one would not or cannot be judged, and 2 on bad input.",
		Example: `  accelfit explain                                  # every pending pod of the current cluster
  accelfit explain team-a/train-0 -f cluster.yaml   # one pod of a saved dump
  accelfit explain deployment/web -n team-a         # a workload with all its replicas
  accelfit explain podgroup/train -n team-a         # a gang as a whole
  accelfit explain --live -f job.yaml               # a manifest that is not submitted yet`,
		Args:              cobra.MaximumNArgs(1),
		RunE:              c.run,
		ValidArgsFunction: c.completePods,
	}
	c.addFlags(command)
	c.format = addFormat(command)
	flags := command.Flags()
	flags.StringVarP(&c.namespace, "namespace", "n", "", "only the pods of this `NAMESPACE`, which also goes to manifests that name none")
	flags.StringVar(&c.options.Node, "node", "", "hold the pod to this `NODE`")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "list every pod and node, and every check that each card fails")
	addSchedulerFlags(command, &c.options.Scheduler, &c.policy)
	_ = command.RegisterFlagCompletionFunc("node", c.completeNodes) // the flag is defined above
	return command
}

func addSchedulerFlags(command *cobra.Command, name *string, policy *allocator.Policy) {
	flags := command.Flags()
	flags.StringVar(name, "scheduler-name", "hami-scheduler", "the `NAME` under which the scheduler runs")
	flags.StringVar((*string)(&policy.Node), "node-scheduler-policy", "binpack", "the scheduler's default `POLICY` for nodes")
	flags.StringVar((*string)(&policy.Card), "gpu-scheduler-policy", "spread", "the scheduler's default `POLICY` for cards")
	complete(command, "node-scheduler-policy", nodePolicies()...)
	complete(command, "gpu-scheduler-policy", "spread", "binpack", "topology-aware", "mutex")
}

func (c *explainCommand) run(command *cobra.Command, args []string) error {
	if len(args) == 1 && len(c.files) == 0 && isFile(args[0]) {
		return fmt.Errorf("%s is a file: give it with -f", args[0])
	}
	c.subject = strings.Join(args, "")
	s, err := c.load(command, allocator.WithPolicy(c.policy))
	if err != nil {
		return err
	}
	pods, err := c.targets(s, args)
	if err != nil {
		return err
	}
	c.options.Now, c.options.Cards, c.options.Namespace = time.Now(), c.verbose, c.namespace
	c.options.Brief = *c.format == asText && !c.verbose
	result, err := explain.Explain(s, pods, c.options)
	if err != nil {
		return err
	}
	if *c.format == asJSON {
		err = term.WriteJSON(command.OutOrStdout(), jsonform.Explain(result))
	} else {
		err = writeText(command, func(p *term.Printer) { text.Explain(p, result, c.verbose) })
	}
	if err == nil && result.Status() != explain.StatusOK {
		return exitStatus(result.Status())
	}
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && dump.HasManifestSuffix(path)
}

func (c *explainCommand) targets(s *snapshot.Snapshot, args []string) ([]*dump.Pod, error) {
	if len(s.Nodes)+len(s.Pods) == 0 {
		return nil, errors.New("the input has no nodes and no pods: save them with kubectl get nodes,pods,resourcequotas -A -o yaml")
	}
	if len(args) == 0 {
		return explain.Waiting(s, c.namespace), nil
	}
	return explain.Named(s, args[0], c.namespace)
}

func (c *explainCommand) completePods(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	return c.completions(command, func(s *snapshot.Snapshot) (names []string) {
		for _, p := range explain.Waiting(s, c.namespace) {
			if len(args) == 0 {
				names = append(names, p.Key.String())
			}
		}
		return names
	})
}
