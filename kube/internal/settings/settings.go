// Package settings is what an operator sets on the scheduler core, by flags or in kube-scheduler's configuration.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/deviceconfig"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
)

// Settings are as typed. Each key is its flag's name in lower camel case.
type Settings struct {
	NodePolicy         string            `json:"nodeSchedulerPolicy"`
	CardPolicy         string            `json:"gpuSchedulerPolicy"`
	DeviceConfigFile   string            `json:"deviceConfigFile"`
	NodeLabels         map[string]string `json:"nodeLabelSelector"`
	ReservationTimeout metav1.Duration   `json:"reservationTimeout"`
	LockWait           metav1.Duration   `json:"nodeLockRetryTimeout"`
	LockTimeout        metav1.Duration   `json:"nodeLockTimeout"`
	Preemption         string            `json:"preemption"`
}

// Default returns the defaults.
func Default() Settings {
	return Settings{NodePolicy: string(allocator.BinpackNodes), CardPolicy: string(allocator.SpreadCards), Preemption: string(scheduler.PreemptionOn),
		ReservationTimeout: metav1.Duration{Duration: 30 * time.Second}, LockWait: metav1.Duration{Duration: 25 * time.Second}, LockTimeout: metav1.Duration{Duration: hami.LockTimeout}}
}

// AddFlags adds those that every front end has.
func (s *Settings) AddFlags(set *pflag.FlagSet) {
	set.StringVar(&s.NodePolicy, "node-scheduler-policy", s.NodePolicy, "binpack, spread or least-fragmentation")
	set.StringVar(&s.CardPolicy, "gpu-scheduler-policy", s.CardPolicy, "binpack, spread, topology-aware or mutex, or a list as in a pod's annotation")
	set.StringVar(&s.DeviceConfigFile, "device-config-file", "", "HAMi's device configuration, in place of its chart's defaults")
	set.StringToStringVar(&s.NodeLabels, "node-label-selector", nil, "use only the nodes with these key=value labels")
	set.DurationVar(&s.ReservationTimeout.Duration, "reservation-timeout", s.ReservationTimeout.Duration, "how long a reservation waits for its bind")
	set.DurationVar(&s.LockWait.Duration, "node-lock-retry-timeout", s.LockWait.Duration, "how long a bind waits for the node lock, or 0; for an extender, keep it under kube-scheduler's httpTimeout")
	set.DurationVar(&s.LockTimeout.Duration, "node-lock-timeout", s.LockTimeout.Duration, "age at which a node lock is broken")
}

// Config checks the settings, and reads the file that they name. An error names the flag.
func (s *Settings) Config(schedulerName string) (config scheduler.Config, err error) {
	config = scheduler.Config{Name: schedulerName, Policy: allocator.Policy{Node: allocator.NodePolicy(s.NodePolicy)}, Preemption: scheduler.Preemption(s.Preemption),
		ReservationTimeout: s.ReservationTimeout.Duration, LockWait: s.LockWait.Duration, LockTimeout: s.LockTimeout.Duration}
	if p := config.Preemption; p != scheduler.PreemptionOn && p != scheduler.PreemptionOff && p != scheduler.PreemptionDryRun {
		return config, fmt.Errorf("--preemption is %q, want on, off or dry-run", p)
	}
	if config.ReservationTimeout <= 0 {
		return config, errors.New("--reservation-timeout must be above 0")
	}
	if config.Codec, err = deviceconfig.Load(s.DeviceConfigFile); err != nil {
		return config, fmt.Errorf("--device-config-file: %w", err)
	}
	if config.NodeSelector, err = labels.ValidatedSelectorFromSet(s.NodeLabels); err != nil {
		return config, fmt.Errorf("--node-label-selector: %w", err)
	}
	if config.Policy.Card, err = hami.ParseCardPolicy(s.CardPolicy); err != nil {
		return config, inFlag("gpu-scheduler-policy", err)
	}
	if applied := cmp.Or(config.Policy.Card, allocator.SpreadCards); string(applied) != s.CardPolicy {
		klog.InfoS("One card policy is applied", "given", s.CardPolicy, "applied", applied)
	}
	_, err = allocator.New(config.Codec.Backends(), allocator.WithPolicy(config.Policy))
	return config, inFlag("node-scheduler-policy", err)
}

func inFlag(flag string, err error) error {
	var fault *allocator.FieldError
	if errors.As(err, &fault) {
		return fmt.Errorf("--%s is %s, want %s", flag, fault.Got, fault.Want)
	}
	return err
}
