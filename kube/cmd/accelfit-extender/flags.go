package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/deviceconfig"
	"github.com/accelfit/accelfit/kube/internal/admission"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
)

// options is the command line, checked, with the files that it names read.
type options struct {
	address, metricsAddress string
	certificate             *server.Certificate
	allowRemote             bool

	kubeconfig     string
	qps            float32
	burst          int
	timeoutSeconds int

	core     scheduler.Config
	election scheduler.Election
	// self is this replica's own pod, if it is known.
	self    allocator.Key
	webhook admission.Webhook
}

// flags is the rest of the command line, as typed.
type flags struct {
	certFile, keyFile, deviceConfig string
	cardPolicy                      string
	nodeLabels                      map[string]string
	elect, debug                    bool
	lease                           scheduler.Lease
}

func define(o *options, f *flags) *pflag.FlagSet {
	set := pflag.NewFlagSet(name, pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVar(&o.address, "http_bind", "127.0.0.1:8080", "address for filter, bind, admission and the probes")
	set.StringVar(&f.certFile, "cert_file", "", "TLS certificate, read again when it changes; without it the server speaks plain HTTP")
	set.StringVar(&f.keyFile, "key_file", "", "TLS key")
	set.StringVar(&o.metricsAddress, "metrics-bind-address", ":9395", "address for /metrics over plain HTTP; empty for none")
	set.BoolVar(&o.allowRemote, "allow-remote-scheduler", false, "let other hosts reserve and bind; no caller is authenticated")
	set.StringVar(&o.webhook.SchedulerName, "scheduler-name", "", "schedulerName that admission gives to pods that ask for cards")
	set.BoolVar(&o.webhook.OverwriteDefault, "force-overwrite-default-scheduler", true, "give it to pods that name the default scheduler too")
	set.StringVar((*string)(&o.core.Policy.Node), "node-scheduler-policy", string(allocator.BinpackNodes), "binpack, spread or least-fragmentation")
	set.StringVar(&f.cardPolicy, "gpu-scheduler-policy", string(allocator.SpreadCards), "binpack, spread, topology-aware or mutex, or a list as in a pod's annotation")
	set.StringVar(&f.deviceConfig, "device-config-file", "", "HAMi's device configuration, in place of its chart's defaults")
	set.StringToStringVar(&f.nodeLabels, "node-label-selector", nil, "use only the nodes with these key=value labels")
	set.DurationVar(&o.core.ReservationTimeout, "reservation-timeout", 30*time.Second, "how long a reservation waits for its bind")
	set.DurationVar(&o.core.LockWait, "node-lock-retry-timeout", 25*time.Second, "how long a bind waits for the node lock, or 0; keep it under kube-scheduler's httpTimeout")
	set.DurationVar(&o.core.LockTimeout, "node-lock-timeout", hami.LockTimeout, "age at which a node lock is broken; $"+lockTimeoutVariable+" sets the default")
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
	o.core.Name = o.webhook.SchedulerName
	if err := o.readFiles(f); err != nil {
		return nil, err
	}
	return o, cmp.Or(o.check(f), o.selectNodes(f), o.elect(f))
}

func (o *options) check(f *flags) (err error) {
	inFlag := func(flag string, err error) error {
		var fault *allocator.FieldError
		if errors.As(err, &fault) {
			return fmt.Errorf("--%s is %s, want %s", flag, fault.Got, fault.Want)
		}
		return err
	}
	if o.core.ReservationTimeout <= 0 {
		return errors.New("--reservation-timeout must be above 0")
	}
	if o.burst < 0 && o.qps >= 0 {
		return errors.New("--kube-burst must not be negative")
	}
	if o.core.Policy.Card, err = hami.ParseCardPolicy(f.cardPolicy); err != nil {
		return inFlag("gpu-scheduler-policy", err)
	}
	if applied := cmp.Or(o.core.Policy.Card, allocator.SpreadCards); string(applied) != f.cardPolicy {
		klog.InfoS("One card policy is applied", "given", f.cardPolicy, "applied", applied)
	}
	_, err = allocator.New(o.core.Codec.Backends(), allocator.WithPolicy(o.core.Policy))
	return inFlag("node-scheduler-policy", err)
}

func (o *options) readFiles(f *flags) (err error) {
	o.core.Codec, err = deviceconfig.Load(f.deviceConfig)
	o.webhook.Codec = o.core.Codec
	switch {
	case err != nil:
		return fmt.Errorf("--device-config-file: %w", err)
	case (f.certFile == "") != (f.keyFile == ""):
		return errors.New("--cert_file and --key_file go together")
	case f.certFile != "":
		o.certificate, err = server.LoadCertificate(f.certFile, f.keyFile)
	}
	return err
}

func (o *options) selectNodes(f *flags) (err error) {
	if o.core.NodeSelector, err = labels.ValidatedSelectorFromSet(f.nodeLabels); err != nil {
		return fmt.Errorf("--node-label-selector: %w", err)
	}
	return nil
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
