package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersion(t *testing.T) {
	var out strings.Builder
	assert.Zero(t, Program{Version: "v1.2.3", Out: &out}.Run([]string{"accelfit", "--version"}))
	assert.Equal(t, "accelfit version v1.2.3\n", out.String())
	assert.Regexp(t, `^accelfit version \S+\n$`, accelfit("", "--version").out)
}

func TestAsAKubectlPlugin(t *testing.T) {
	var out strings.Builder
	assert.Zero(t, Program{Out: &out}.Run([]string{"/bin/kubectl-accelfit", "nodes", "--help"}))
	assert.Contains(t, out.String(), "kubectl accelfit nodes [NODE...]")

	out.Reset()
	assert.Zero(t, Program{Out: &out, Err: &strings.Builder{}}.Run([]string{"/bin/kubectl_complete-accelfit", "expl"}))
	assert.Regexp(t, "^explain\t", out.String())
}

func TestCompletion(t *testing.T) {
	for want, line := range map[string]string{
		"default/gpu-pod\n": "explain -f testdata/cluster.yaml ",
		"node-b\n":          "explain -f testdata/cluster.yaml --node ",
		"node-c\n":          "nodes -f testdata/cluster.yaml ",
		"topology-aware\n":  "explain --gpu-scheduler-policy ",
		"binpack\n":         "explain --node-scheduler-policy ",
		"json\n":            "why -o ",
		"NumaNotFit\n":      "codes Nu",
	} {
		assert.Contains(t, accelfitArgs("", strings.Split("__complete "+line, " ")...).out, want)
	}
	assert.Contains(t, accelfit("", "completion bash").out, "__start_accelfit")
}

func TestAMistypedCommand(t *testing.T) {
	got := accelfit("", "explian")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.err, "Did you mean this?\n  explain")
}

func TestCodes(t *testing.T) {
	assert.True(t, strings.HasPrefix(accelfit("", "codes numanotfit").out, "NumaNotFit\n  Enough cards passed"))
	assert.Equal(t, len(catalogue()), strings.Count(accelfit("", "codes").out, "Fix: "))
	assert.Equal(t, outcome{2, "", "accelfit: there is no code \"CardNotHealthy\". The nearest is CardNotHealth\n"}, accelfit("", "codes CardNotHealthy"))
}

func TestWhyRefusesAnEmptyOrMissingInput(t *testing.T) {
	assert.JSONEq(t, `{"error": "standard input: it is empty: give it the output of kubectl describe pod, kubectl get events, or the scheduler's log"}`,
		accelfit("\n", "why -o json").out)
	assert.Equal(t, 2, accelfit("", "why nosuch.txt").status)
}
