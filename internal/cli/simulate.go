package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
	"github.com/accelfit/accelfit/internal/simulate"
)

// The values of --departures.
const (
	noDepartures     = "none"
	fileDepartures   = "file"
	seededDepartures = "seeded"
)

type simulateCommand struct {
	nodes, pods, placements, plot string
	policies                      []string
	departures                    string
	passes                        int
	load                          int64
	seed                          uint64
	format                        *format
}

func nodePolicies() []string {
	return []string{string(allocator.LeastFragmentation), string(allocator.BinpackNodes), string(allocator.SpreadNodes)}
}

func newSimulate() *cobra.Command {
	c := &simulateCommand{}
	command := &cobra.Command{
		Use:   "simulate",
		Short: "Replay a trace of pods under one or more policies, and compare how well they pack",
		Long: "Replay a trace through the engine. With no files, the trace is made up from the seed.\n" +
			"Nodes have the columns sn, cpu_milli, memory_mib, gpu and model. Pods have name, cpu_milli, memory_mib,\n" +
			"num_gpu and gpu_milli, and perhaps gpu_spec, creation_time and deletion_time.",
		Example: `  accelfit simulate --plot packing.svg
  accelfit simulate --nodes nodes.csv --pods pods.csv --departures seeded
  accelfit simulate --nodes nodes.csv --pods pods.csv --policy binpack --placements out.csv`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.format = addFormat(command)
	flags := command.Flags()
	flags.StringVar(&c.nodes, "nodes", "", "the node list, a `CSV` file")
	flags.StringVar(&c.pods, "pods", "", "the pod list, a `CSV` file")
	flags.StringSliceVar(&c.policies, "policy", nodePolicies(), "the `NAMES` of the policies to replay")
	flags.StringVar(&c.placements, "placements", "", "write one policy's name,node,cards to this `FILE`")
	flags.StringVar(&c.plot, "plot", "", "write a plot of allocated against arrived demand to this SVG `FILE`")
	flags.StringVar(&c.departures, "departures", noDepartures, "`HOW` pods leave: none, file (by its times) or seeded (at random, to hold the demand at --load)")
	flags.Int64Var(&c.load, "load", 100, "the demand that seeded departures hold, as a `PERCENT` of the cards")
	flags.IntVar(&c.passes, "passes", 3, "how many `TIMES` the pod list arrives under seeded departures")
	flags.Uint64Var(&c.seed, "seed", 1, "the `SEED` of the departures and of the made-up trace")
	command.MarkFlagsRequiredTogether("nodes", "pods")
	complete(command, "policy", nodePolicies()...)
	complete(command, "departures", noDepartures, fileDepartures, seededDepartures)
	return command
}

func (c *simulateCommand) check(command *cobra.Command) error {
	for i, policy := range c.policies {
		if !slices.Contains(nodePolicies(), policy) || slices.Contains(c.policies[:i], policy) {
			return fmt.Errorf("--policy has %q, want each of %q at most once", policy, nodePolicies())
		}
	}
	for _, output := range []string{c.placements, c.plot} {
		if sameFile(output, c.nodes) || sameFile(output, c.pods) {
			return fmt.Errorf("%s is an input, and would be overwritten", output)
		}
	}
	switch {
	case len(c.policies) == 0:
		return errors.New("--policy is empty")
	case c.placements != "" && len(c.policies) > 1:
		return errors.New("--placements needs exactly one --policy")
	case sameFile(c.placements, c.plot):
		return errors.New("--placements and --plot name the same file")
	case !slices.Contains([]string{noDepartures, fileDepartures, seededDepartures}, c.departures):
		return fmt.Errorf("--departures is %q, want none, file or seeded", c.departures)
	case c.departures != seededDepartures && (command.Flags().Changed("load") || command.Flags().Changed("passes")):
		return errors.New("--load and --passes need --departures seeded")
	case c.load < 1 || c.load > 1000:
		return fmt.Errorf("--load is %d, want 1 to 1000", c.load)
	}
	return nil
}

// sameFile also knows two spellings of a file that does not exist yet.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return first.Mode().IsRegular() && os.SameFile(first, second)
	}
	pathA, errA := filepath.Abs(a)
	pathB, errB := filepath.Abs(b)
	return a != "" && errA == nil && errB == nil && pathA == pathB
}

func (c *simulateCommand) run(command *cobra.Command, _ []string) error {
	if err := c.check(command); err != nil {
		return err
	}
	trace, err := c.trace()
	if err != nil {
		return err
	}
	schedule, err := c.schedule(trace)
	if err != nil {
		return err
	}
	comparison := simulate.Comparison{Nodes: len(trace.Nodes), Cards: trace.Cards(), Arrivals: schedule.Arrivals(), Departures: c.departures}
	for _, policy := range c.policies {
		bar := term.NewProgress(command.ErrOrStderr(), policy, schedule.Arrivals())
		result, err := simulate.Replay(trace, schedule, allocator.NodePolicy(policy), bar.Show)
		bar.Clear()
		if err != nil {
			return err
		}
		comparison.Policies = append(comparison.Policies, result)
	}
	if err := errors.Join(writeFile(c.placements, comparison.Policies[0].WritePlacements), writeFile(c.plot, comparison.WritePlot)); err != nil {
		return err
	}
	return write(command, *c.format, comparison, func(p *term.Printer) {
		text.Simulation(p, comparison, c.departures != noDepartures, c.plot != "")
	})
}

func (c *simulateCommand) trace() (t simulate.Trace, err error) {
	if c.nodes == "" && c.pods == "" {
		return simulate.Synthetic(c.seed), nil
	}
	t.Nodes, err = readFile(c.nodes, simulate.ReadNodes)
	if err != nil {
		return t, err
	}
	t.Pods, err = readFile(c.pods, func(r io.Reader) ([]simulate.Pod, error) { return simulate.ReadPods(r, c.departures == fileDepartures) })
	return t, err
}

func (c *simulateCommand) schedule(t simulate.Trace) (simulate.Schedule, error) {
	switch c.departures {
	case fileDepartures:
		return simulate.ByTimes(t.Pods), nil
	case seededDepartures:
		return simulate.WithLifetimes(t, c.passes, c.load, c.seed)
	default:
		return simulate.InOrder(t.Pods), nil
	}
}

func readFile[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	value, err = read(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}

// writeFile does nothing for an empty path.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
