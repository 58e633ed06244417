package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
)

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--node-scheduler-policy=fullest":   `--node-scheduler-policy is "fullest", want binpack`,
		"--gpu-scheduler-policy=fullest":    `--gpu-scheduler-policy is "fullest", want `,
		"--cert_file=tls.crt":               "--cert_file and --key_file go together",
		"--cert_file=no.crt --key_file=key": "no.crt",
		"--device-config-file=no.yaml":      "--device-config-file: open no.yaml",
		"--node-label-selector=a/b/c=on":    "--node-label-selector: ",
		"--leader-elect":                    "needs --leader-elect-resource-name",
		"--reservation-timeout=0":           "--reservation-timeout must be above 0",
		"--kube-burst=-1":                   "--kube-burst must not be negative",
		"--enable-everything":               "unknown flag: --enable-everything",
		"serve":                             `unexpected argument "serve"`,
	} {
		_, err := parseOptions(strings.Fields(args))
		assert.ErrorContains(t, err, want, args)
	}
}

func TestHAMisFlagsAreTaken(t *testing.T) {
	for _, args := range []string{
		"--node-lock-retry-timeout=0 --node-lock-timeout=0 --kube-qps=-1 --kube-burst=0 --kube-timeout=30",
		"--enable-iluvatar=true --enable-ascend --legacy-metrics=true --profiling --sgpu-topology-aware",
		"--dcu-name hygon.com/dcunum --enflame-vgcu-resource-name=a/b --mthreads-cores=a/b",
		"--logtostderr=true --skip_headers=false --vmodule= --v=0 --node-scheduler-policy= --gpu-scheduler-policy=",
	} {
		_, err := parseOptions(strings.Fields(args))
		require.NoError(t, err, args)
	}
	for list, want := range map[string]allocator.CardPolicy{
		"binpack,numa": allocator.BinpackCards, "numa, spread": allocator.SpreadCards, "numa": "",
		"binpack,topology-aware": allocator.TopologyAware, "binpack,mutex": allocator.Mutex,
	} {
		o, err := parseOptions([]string{"--gpu-scheduler-policy=" + list})
		require.NoError(t, err, list)
		assert.Equal(t, want, o.core.Policy.Card, list)
	}
}

func TestFlagWinsOverHAMisVariable(t *testing.T) {
	t.Setenv(lockTimeoutVariable, "1m")
	for args, want := range map[string]time.Duration{"": time.Minute, "--node-lock-timeout=2m": 2 * time.Minute} {
		o, err := parseOptions(strings.Fields(args))
		require.NoError(t, err)
		assert.Equal(t, want, o.core.LockTimeout)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestManifestsAgreeWithTheCommand(t *testing.T) {
	var args []string
	for _, match := range regexp.MustCompile(`(?m)^ +- (-.*)$`).FindAllStringSubmatch(read(t, "../../deploy/scheduler.yaml"), -1) {
		args = append(args, match[1])
	}
	o, err := parseOptions(append(args, "--cert_file=", "--key_file="))
	require.NoError(t, err)
	assert.True(t, klog.V(4).Enabled(), "HAMi's guide sends people to the NodeUnfitPod lines")

	config, lease := strings.ReplaceAll(read(t, "../../deploy/scheduler-config.yaml"), `"`, ""), o.election.(scheduler.Lease)
	assert.Contains(t, config, "resourceName: "+lease.Name+", resourceNamespace: "+lease.Namespace)
	assert.Contains(t, config, "schedulerName: "+o.Webhook.SchedulerName+"\n")
	assert.Contains(t, config, "urlPrefix: https://127.0.0.1"+o.Address+"\n")
}

func TestManualHasEveryFlag(t *testing.T) {
	manual := read(t, "../../../docs/kubernetes.md")
	define(&options{}, &flags{}).VisitAll(func(f *pflag.Flag) {
		assert.Contains(t, manual, "`--"+f.Name+"`")
	})
}
