package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// readingTime is how long kubectl may take over one reading, so that a cluster that hangs is shown as failing.
const readingTime = 5 * time.Minute

type serveCommand struct {
	source
	address address
	options overview.Options
	refresh time.Duration
	latest  atomic.Pointer[overview.Reading]
}

func newServe() *cobra.Command {
	c := &serveCommand{source: source{workloads: true, disruption: true}}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Show the cluster, its waiting pods and the plans on a web page",
		Long:  "Serve a page with a map of every card, the waiting pods and their fixes, and the plans. It only reads, and has no login.",
		Example: `  accelfit serve                    # the current cluster, read again every minute
  accelfit serve -f cluster.yaml    # a saved dump`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.addFlags(command)
	c.address.addFlags(command)
	addSchedulerFlags(command, &c.options.Scheduler, &c.options.Policy)
	command.Flags().DurationVar(&c.refresh, "refresh", time.Minute, "how long to wait between readings of a live cluster")
	return command
}

func (c *serveCommand) run(command *cobra.Command, _ []string) error {
	live := c.isLive()
	switch {
	case c.refresh < time.Second:
		return fmt.Errorf("--refresh is %s, want 1s or more", c.refresh)
	case live && slices.Contains(c.files, "-"):
		return errors.New("standard input cannot be read again with each reading of the live cluster: give a file")
	case live: // a failure to read it does not end the command, but a bad flag must
		if _, err := c.build(&dump.Dump{}, allocator.WithPolicy(c.options.Policy)); err != nil {
			return err
		}
	}
	c.options.KubectlFlags = c.kubectlFlags()
	c.latest.Store(&overview.Reading{Source: c.describe(live), Live: live})
	if err := c.reread(command.Context(), command); err != nil && !live {
		return err
	}
	ctx, stop := context.WithCancel(command.Context())
	defer stop()
	if live {
		go c.keepReading(ctx, command)
	}
	return c.address.serve(command, func() overview.Reading { return *c.latest.Load() })
}

func (c *serveCommand) describe(live bool) string {
	names := slices.Clone(c.files)
	if at := slices.Index(names, "-"); at >= 0 {
		names[at] = standardInput
	}
	if live && c.context != "" {
		names = slices.Insert(names, 0, "Context "+c.context)
	} else if live {
		names = slices.Insert(names, 0, "The current cluster")
	}
	return wording.Some(names, 3)
}

func (c *serveCommand) keepReading(ctx context.Context, command *cobra.Command) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.refresh):
			_ = c.reread(ctx, command) // the page shows it
		}
	}
}

// reread keeps the last cluster if it fails.
func (c *serveCommand) reread(ctx context.Context, command *cobra.Command) error {
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	next, taken := *c.latest.Load(), time.Now()
	for _, path := range c.files { // a dump is as old as its oldest file
		if info, err := os.Stat(path); err == nil && !next.Live && info.ModTime().Before(taken) {
			taken = info.ModTime()
		}
	}
	var cluster *overview.Cluster
	d, err := c.read(ctx, command.InOrStdin())
	if err == nil {
		cluster, err = c.overview(d, c.options)
	}
	if ctx.Err() != nil && next.Live { // what was read by then may be only a part
		err = fmt.Errorf("kubectl took over %s", readingTime)
	}
	if next.Failure = err; err == nil {
		next.Cluster, next.Taken = cluster, taken
	}
	c.latest.Store(&next)
	return err
}

func (s *source) overview(d *dump.Dump, options overview.Options) (*overview.Cluster, error) {
	loaded, err := s.build(d, allocator.WithPolicy(options.Policy))
	if err != nil {
		return nil, err
	}
	return overview.New(d, loaded, options)
}
