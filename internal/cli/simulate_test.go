package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inTraceFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("nodes.csv", []byte("sn,cpu_milli,memory_mib,gpu,model\nn,8000,1024,2,T4\n"), 0o600))
	require.NoError(t, os.WriteFile("pods.csv", []byte("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,2,750\nb,1,1,1,500\nc,1,1,1,250\n"), 0o600))
}

func TestSimulateWritesPlacementsPlotAndJSON(t *testing.T) {
	inTraceFolder(t)
	got := accelfit("", "simulate --nodes nodes.csv --pods pods.csv --policy binpack --placements out.csv --plot out.svg -o json")
	require.Zero(t, got.status, got.err)
	assert.JSONEq(t, `{"nodes": 1, "cards": 2, "arrivals": 3, "departures": "none", "policies": [{"policy": "binpack", "placed": 2, "refused": 1,
		"asked": 112.5, "allocatedAt100": 75, "allocatedAtEnd": 87.5, "allocatedPeak": 87.5, "allocatedMean": 79.16666666666667}]}`, got.out)
	placements, err := os.ReadFile("out.csv")
	require.NoError(t, err)
	assert.Equal(t, "name,node,cards\na,n,0|1\nb,,\nc,n,0\n", string(placements))
	assert.FileExists(t, "out.svg")

	got = accelfit("", "simulate --nodes nodes.csv --pods pods.csv")
	assert.Regexp(t, `least-fragmentation +75.00% +87.50% +2 +1\n`, got.out)
}

func TestSimulateRefusesBadUse(t *testing.T) {
	inTraceFolder(t)
	for line, want := range map[string]string{
		"--nodes nodes.csv":                         "missing [pods]",
		"--policy spread --placements o --plot ./o": "name the same file",
		"--policy best":                             `--policy has "best"`,
		"--placements out.csv":                      "needs exactly one --policy",
		"--departures soon":                         `--departures is "soon"`,
		"--load 90":                                 "need --departures seeded",
		"--nodes pods.csv --pods pods.csv":          "pods.csv: no header with the columns sn,",
		"--nodes nodes.csv --pods pods.csv --departures file": "it lacks creation_time, deletion_time",
		"--nodes nodes.csv --pods pods.csv --plot ./pods.csv": "would be overwritten",
	} {
		got := accelfit("", "simulate "+line)
		assert.Equal(t, 2, got.status, line)
		assert.Contains(t, got.err, want)
	}
}
