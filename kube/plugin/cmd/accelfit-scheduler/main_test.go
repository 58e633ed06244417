package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
)

func TestDefaultsHoldWithAFileAndWithout(t *testing.T) {
	c := newCommand()
	c.setDefaults()
	check := func(name string, qps float32, got *config.KubeSchedulerConfiguration, err error) {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, name, got.Profiles[0].SchedulerName)
		assert.Equal(t, name, got.LeaderElection.ResourceName, "the cluster's own scheduler must keep its lease")
		assert.Equal(t, []config.Plugin{{Name: "Accelfit"}}, got.Profiles[0].Plugins.Bind.Enabled)
		assert.InDelta(t, qps, got.ClientConnection.QPS, 0)
	}
	got, err := latest.Default()
	check("hami-scheduler", 500, got, err)

	file := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {qps: 7}
profiles: [{schedulerName: in-file, plugins: {bind: {enabled: [{name: Accelfit}]}}}, {schedulerName: other}]`), 0o600))
	got, err = options.LoadConfigFromFile(klog.Background(), file)
	check("in-file", 7, got, err)
	assert.Empty(t, got.Profiles[1].Plugins.Bind.Enabled)

	require.NoError(t, c.cobra().ParseFlags([]string{"--scheduler-name=by-flag"}))
	got, err = options.LoadConfigFromFile(klog.Background(), file)
	check("by-flag", 7, got, err)
}

func TestManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/plugin.md")
	require.NoError(t, err)
	newCommand().kube.Flags.FlagSet("accelfit").VisitAll(func(f *pflag.Flag) {
		assert.Contains(t, string(manual), "`--"+f.Name+"`")
	})
}
