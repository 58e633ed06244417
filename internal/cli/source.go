package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/deviceconfig"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/render/term"
)

const standardInput = "standard input"

// source is the flags that say where a cluster comes from.
type source struct {
	files                             []string
	live                              bool
	kubeconfig, context, deviceConfig string
	namespace                         string
	// workloads adds them to a live cluster, and subject the one that is asked about, whatever its kind.
	workloads bool
	subject   string
	// disruption adds what bears on evictions.
	disruption bool
	progress   func(source string, read, size int64)
}

func (s *source) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&s.files, "filename", "f", nil, "read a YAML or JSON `FILE`, a folder of them, or - for standard input; may be repeated")
	flags.BoolVar(&s.live, "live", false, "read the current cluster through kubectl as well, which is the default without -f")
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "the `FILE` to pass to kubectl")
	flags.StringVar(&s.context, "context", "", "the context `NAME` to pass to kubectl")
	flags.StringVar(&s.deviceConfig, "device-config-file", "", "HAMi's device configuration `FILE` or its ConfigMap, in place of the cluster's own or the defaults")
}

func (s *source) load(command *cobra.Command, opts ...allocator.Option) (*snapshot.Snapshot, error) {
	defer s.showProgress(command)()
	d, err := s.read(command.Context(), command.InOrStdin())
	if err != nil {
		return nil, err
	}
	return s.build(d, opts...)
}

func (s *source) isLive() bool { return s.live || len(s.files) == 0 }

// read takes the cluster first, so that a file's version of an object wins.
func (s *source) read(ctx context.Context, stdin io.Reader) (*dump.Dump, error) {
	d := &dump.Dump{Namespace: s.namespace, Progress: s.progress}
	if s.isLive() {
		live := dump.Live{Flags: s.kubectlFlags(), DeviceConfig: s.deviceConfig == "", Workloads: s.workloads, Disruption: s.disruption, Subject: s.subject}
		if err := d.ReadCluster(ctx, live); err != nil {
			return nil, err
		}
	}
	for i, path := range s.files {
		var err error
		switch {
		case path != "-":
			err = d.ReadPath(path)
		case !slices.Contains(s.files[:i], path):
			err = d.Read(standardInput, stdin)
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (s *source) build(d *dump.Dump, opts ...allocator.Option) (*snapshot.Snapshot, error) {
	codec, origin, err := s.configure(d)
	if err != nil {
		return nil, err
	}
	loaded, err := snapshot.Load(d, codec, opts...)
	if err == nil {
		loaded.DeviceConfig = origin
	}
	return loaded, err
}

// configure takes the device configuration from the flag, or else from the cluster's own ConfigMap, and says which. That is empty for the defaults.
func (s *source) configure(d *dump.Dump) (_ *hami.Codec, origin string, _ error) {
	if s.deviceConfig != "" || len(d.DeviceConfigs) == 0 {
		codec, err := deviceconfig.Load(s.deviceConfig)
		return codec, s.deviceConfig, err
	}
	chosen := d.DeviceConfigs[len(d.DeviceConfigs)-1]
	origin = "ConfigMap " + chosen.Key.String()
	for _, other := range d.DeviceConfigs {
		if other.Text != chosen.Text {
			d.Unread = append(d.Unread, fmt.Sprintf("ConfigMap %s was passed over for %s, which differs. Give the right one with --device-config-file", other.Key, origin))
		}
	}
	codec, err := deviceconfig.Read(strings.NewReader(chosen.Text))
	if err != nil {
		err = chosen.Blame(fmt.Errorf("%s: %w. Give another configuration with --device-config-file", origin, err))
	}
	return codec, origin, err
}

func (s *source) kubectlFlags() (flags []string) {
	if s.kubeconfig != "" {
		flags = append(flags, "--kubeconfig="+s.kubeconfig)
	}
	if s.context != "" {
		flags = append(flags, "--context="+s.context)
	}
	return flags
}

// completions lists names from the cluster that the flags so far describe. Standard input is the shell's, so it is left alone.
func (s *source) completions(command *cobra.Command, list func(*snapshot.Snapshot) []string) ([]string, cobra.ShellCompDirective) {
	if slices.Contains(s.files, "-") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	loaded, err := s.load(command)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	names := list(loaded)
	for i := range names {
		names[i] = term.Escape(names[i])
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (s *source) completeNodes(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return s.completions(command, func(loaded *snapshot.Snapshot) (names []string) {
		for _, n := range loaded.Nodes {
			names = append(names, n.Key.Short())
		}
		return names
	})
}
