package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func powerShell(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestTheSampleInEveryForm(t *testing.T) {
	sample := contents(t, "testdata/cluster.yaml")
	asJSON, err := yaml.YAMLToJSON([]byte(sample))
	require.NoError(t, err)
	want := accelfit(sample, "explain -f -")
	require.Equal(t, 1, want.status)
	require.Contains(t, want.prose(), "node-a 8 × A100-SXM4-40GB 3/8 CardInsufficientMemory, 5/8 CardInsufficientCore")
	for name, input := range map[string]string{
		"JSON":            string(asJSON),
		"PowerShell":      powerShell("PS C:\\work> kubectl get nodes,pods -A -o yaml\n" + sample),
		"PowerShell JSON": powerShell(string(asJSON)),
		"BOM":             "\ufeff" + sample,
		"prompts":         "\x1b]0;title\a\x1b[32mops@bastion\x1b[0m:~$ kubectl get nodes,pods -A -o yaml\n" + sample + "ops@bastion:~$ ",
		"prompts, JSON":   "[root@a ~]# kubectl get nodes,pods -A -o json\n" + string(asJSON) + "\n[root@a ~]# ",
		"colours":         strings.ReplaceAll(sample, "kind:", "\x1b[36mkind\x1b[m:"),
		"fence":           "```yaml\n" + sample + "```\n",
		"indented":        "    " + strings.ReplaceAll(sample, "\n", "\n    "),
		"appended twice":  sample + sample,
	} {
		assert.Equal(t, want, accelfit(input, "explain -f -"), name)
	}
}

func TestFilesAndFolders(t *testing.T) {
	folder := t.TempDir()
	save(t, filepath.Join(folder, "nodes.YAML"), cluster(node("a")))
	save(t, filepath.Join(folder, "team", "pods.yml"), cluster(pending("p", 20000)))
	save(t, filepath.Join(folder, "values.yaml"), "replicas: 3\n")
	save(t, filepath.Join(folder, "notes.txt"), "{")
	save(t, filepath.Join(folder, ".git", "x.json"), "{")
	got := accelfitArgs("", "explain", "-f", folder)
	assert.Equal(t, 1, got.status, got.err)
	assert.Contains(t, got.prose(), "values.yaml")
	assert.Zero(t, accelfitArgs(cluster(pending("p", 1)), "explain", "-f", folder, "-f", "-").status, "the later version of an object wins")
	assert.Contains(t, accelfitArgs("", "explain", "-f", t.TempDir()).err, "the folder has no")
}

func TestDeviceConfigFile(t *testing.T) {
	config := save(t, filepath.Join(t.TempDir(), "config.yaml"), "nvidia: {memoryFactor: 1024}\n")
	got := accelfitArgs(cluster(node("a"), pending("p", 2)), "explain", "-f", "-", "--device-config-file", config)
	assert.Contains(t, got.prose(), "asks for 1 NVIDIA card: 2048 MiB")
}

// stubKubectl makes the script the only kubectl that can be found, and returns the file that gets its arguments.
func stubKubectl(t *testing.T, script string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stub is a shell script")
	}
	folder := t.TempDir()
	args := filepath.Join(folder, "args")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "kubectl"), []byte("#!/bin/sh\necho \"$@\" >>'"+args+"'\n"+script), 0o755))
	t.Setenv("PATH", folder)
	return args
}

func printing(text string) string { return "printf %s '" + text + "'\n" }

func TestKubectlIsTheDefaultSource(t *testing.T) {
	args := stubKubectl(t, printing(cluster(node("a"), pending("p", 1))))
	assert.Contains(t, accelfit("", "explain --context prod").out, "default/p fits on a")
	assert.Regexp(t, "^get nodes,pods,resourcequotas --all-namespaces --output=json --context=prod\n(get .* --context=prod\n)+$", contents(t, args))
	assert.Contains(t, accelfit(cluster(pending("q", 1)), "explain q --live -f -").out, "default/q fits on a")
	assert.Contains(t, accelfit("", "nodes").out, "a  1 × T4")
	assert.Contains(t, accelfit("", "explain testdata/cluster.yaml").err, "is a file: give it with -f")
}

func TestKubectlFails(t *testing.T) {
	stubKubectl(t, printing(cluster(node("a"), pending("p", 1)))+"echo 'pods is forbidden' >&2\nexit 1\n")
	got := accelfit("", "explain")
	assert.Equal(t, outcome{2, "", got.err}, got, "a part of the cluster gives no answer")
	assert.Contains(t, got.err, "pods is forbidden")

	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, accelfit("", "explain").err, "kubectl is not on PATH")
}

// answering is a kubectl that runs the script of the first pattern that its arguments match, and else finds nothing.
func answering(patternsAndScripts ...string) string {
	script := "case \"$*\" in\n"
	for pair := range slices.Chunk(patternsAndScripts, 2) {
		script += pair[0] + ") " + pair[1] + ";;\n"
	}
	return script + "*) " + printing(`{"items": [], "kind": "List"}`) + ";;\nesac\n"
}

func forbidding(resource string) string {
	return `echo 'Error from server (Forbidden): ` + resource + ` is forbidden: User "ann" cannot list resource at the cluster scope' >&2; exit 1` + "\n"
}

func configMap(name, config string) string {
	return "---\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: kube-system}\ndata: {device-config.yaml: \"" + config + "\"}\n"
}

func TestTheClustersOwnDeviceConfig(t *testing.T) {
	input, doubled := cluster(node("a"), pending("p", 2)), configMap("hami-scheduler-device", "nvidia: {memoryFactor: 2}")
	explained := func(more string, flags ...string) string {
		got := accelfitArgs(input+more, append([]string{"explain", "-f", "-"}, flags...)...)
		return got.prose() + got.err
	}
	assert.Regexp(t, "2 MiB.* default device configuration is assumed", explained(""))
	assert.Regexp(t, "4 MiB.* ConfigMap kube-system/hami-scheduler-device", explained(doubled))
	assert.Contains(t, explained(doubled, "--device-config-file", save(t, filepath.Join(t.TempDir(), "c"), "nvidia: {memoryFactor: 3}")), "6 MiB")
	assert.Contains(t, explained(doubled+configMap("volcano-vgpu-device-config", "nvidia: {}")), "4 MiB")
	assert.Contains(t, explained(configMap("old", "nvidia: {}")+doubled), "ConfigMap kube-system/old was passed over")
	assert.Contains(t, explained(configMap("bad", "nvidia: {defaultCores: 101}")), "standard input: ConfigMap kube-system/bad: ")

	for _, script := range []string{
		answering("*nodes*", printing(input), "*field-selector*", printing(doubled)),
		answering("*nodes*", printing(input), "*--selector*", printing(doubled)),
		answering("*nodes*", printing(input), "*configmaps*--all-namespaces*", forbidding("configmaps"), "*configmaps*kube-system*", printing(doubled)),
	} {
		stubKubectl(t, script)
		got := accelfit("", "explain").prose()
		assert.Contains(t, got, "4 MiB")
		assert.NotContains(t, got, "Warnings")
	}
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	input := cluster(node("a"), pending("team/p", 1))
	quota := cluster(doc{kind: "ResourceQuota", name: "team/q", spec: "hard: {limits.nvidia.com/gpumem: 0}"})
	for _, tt := range []struct {
		script string
		status int
		want   string
	}{
		{answering("*nodes*", forbidding("nodes")), 2, "You lack the permission to list nodes across the cluster"},
		{answering("*nodes*", printing(input)+forbidding("resourcequotas"), "*resourcequotas*--namespace=team*", printing(quota)),
			1, "list resourcequotas across the cluster, so they were read only in namespace team"},
		{answering("*nodes*", printing(input), "*deployments*", forbidding("deployments.apps")), 0, "list deployments across the cluster, so those that you may not"},
		{answering("*nodes*", printing(input), "*configmaps*", forbidding("configmaps")), 0, "the permission to get configmaps"},
		{answering("*nodes*", printing(input), "*deployments*", "echo timeout >&2; exit 1"), 0, "was not read, and so not checked: kubectl get deployments"},
	} {
		stubKubectl(t, tt.script)
		got := accelfit("", "explain -n team")
		assert.Equal(t, tt.status, got.status, tt.want)
		assert.Contains(t, got.prose()+got.err, tt.want)
	}
}

func TestANamedWorkloadIsReadFromTheCluster(t *testing.T) {
	workload := func(kind string) string {
		return printing(cluster(doc{kind: kind, name: "web", metadata: "uid: w, ", spec: "template: {spec: {" + containers("nvidia.com/gpumem: 1") + "}}"}))
	}
	stubKubectl(t, answering("*nodes*", printing(cluster(node("a"))), "*deployments*", workload("Deployment"), "*rollout*name=web*", workload("Rollout")))
	assert.Contains(t, accelfit("", "explain deployment/web").out, "deployment default/web fits on a")
	assert.Contains(t, accelfit("", "explain default/rollout/web").out, "rollout default/web fits on a")
}
