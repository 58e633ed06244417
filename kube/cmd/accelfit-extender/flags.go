package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/settings"
)

// options is the command line, checked, with the files that it names read.
type options struct {
	settings.Serving
	allowRemote bool

	kubeconfig     string
	qps            float32
	burst          int
	timeoutSeconds int

	core     scheduler.Config
	election scheduler.Election
	// self is this replica's own pod, if it is known.
	self allocator.Key
}

// flags is the rest of the command line, as typed.
type flags struct {
	settings.Settings
	elect, debug bool
	lease        scheduler.Lease
}

func define(o *options, f *flags) *pflag.FlagSet {
	set := pflag.NewFlagSet(name, pflag.ContinueOnError)
	set.SortFlags = false
	o.Address, o.MetricsAddress, f.Settings = "127.0.0.1:8080", ":9395", settings.Default()
	o.AddFlags(set)
	set.BoolVar(&o.allowRemote, "allow-remote-scheduler", false, "let other hosts reserve and bind; no caller is authenticated")
	f.AddFlags(set)
	set.Lookup("node-lock-timeout").Usage += "; $" + lockTimeoutVariable + " sets the default"
	set.BoolVar(&f.elect, "leader-elect", false, "decide only while the kube-scheduler on this host holds its lease")
	set.StringVar(&f.lease.Name, "leader-elect-resource-name", "", "name of kube-scheduler's lease")
	set.StringVar(&f.lease.Namespace, "leader-elect-resource-namespace", "", "namespace of kube-scheduler's lease")
	set.StringVar(&f.lease.Host, "leader-elect-host", "", "kube-scheduler's host name, if it is not this one's")
	set.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file; the default is $KUBECONFIG, then the pod's service account")
	set.Float32Var(&o.qps, "kube-qps", 500, "most calls to the API server each second, or -1 for no limit; a bind makes four")
	set.IntVar(&o.burst, "kube-burst", 1000, "most calls to the API server at once")
	set.IntVar(&o.timeoutSeconds, "kube-timeout", 0, "seconds that a call to the API server may take; 0 means 10")
	set.BoolVar(&f.debug, "debug", false, "the same as -v=4, unless -v is given")
	return set
}

const lockTimeoutVariable = "HAMI_NODELOCK_EXPIRE"

func parseOptions(args []string) (*options, error) {
	o, f := &options{election: scheduler.Sole{}}, &flags{}
	set := define(o, f)
	logging := flag.NewFlagSet(name, flag.ContinueOnError)
	klog.InitFlags(logging)
	logging.Lookup("v").Usage = "log level: 4 has a line for each node of a decision, and 5 for each refused card"
	set.AddGoFlag(logging.Lookup("v"))
	acceptHAMisFlags(set, logging)
	if text := os.Getenv(lockTimeoutVariable); text != "" {
		if err := set.Set("node-lock-timeout", text); err != nil {
			return nil, fmt.Errorf("$%s: %w", lockTimeoutVariable, err)
		}
	}
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	if f.debug && !set.Changed("v") {
		_ = logging.Set("v", "4") // a number always parses
	}
	reportIdleFlags(set)
	return o, cmp.Or(o.check(f), o.LoadCertificate(), o.elect(f))
}

func (o *options) check(f *flags) (err error) {
	if o.burst < 0 && o.qps >= 0 {
		return errors.New("--kube-burst must not be negative")
	}
	o.core, err = f.Config(o.Webhook.SchedulerName)
	o.Webhook.Codec = o.core.Codec
	return err
}

func (o *options) elect(f *flags) (err error) {
	if self := (allocator.Key{Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME")}); self.Namespace != "" {
		o.self = self
	}
	if !f.elect {
		return nil
	}
	if f.lease.Name == "" || f.lease.Namespace == "" {
		return errors.New("--leader-elect needs --leader-elect-resource-name and --leader-elect-resource-namespace")
	}
	if f.lease.Host == "" {
		f.lease.Host, err = os.Hostname()
	}
	o.election = f.lease
	return err
}
