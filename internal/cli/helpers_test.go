package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/render/jsonform"
)

var update = flag.Bool("update", false, "rewrite the golden files, and the output in the docs")

type outcome struct {
	status   int
	out, err string
}

// accelfit runs a command line whose words hold no space.
func accelfit(stdin, line string) outcome {
	return accelfitArgs(stdin, strings.Fields(line)...)
}

func accelfitArgs(stdin string, args ...string) outcome {
	var out, err strings.Builder
	status := Program{In: strings.NewReader(stdin), Out: &out, Err: &err}.Run(append([]string{"accelfit"}, args...))
	return outcome{status, out.String(), err.String()}
}

// prose joins wrapped lines and table columns with single spaces.
func (o outcome) prose() string { return strings.Join(strings.Fields(o.out), " ") }

func explainJSON(t *testing.T, input, flags string) (jsonform.Explanation, int) {
	t.Helper()
	got := accelfit(input, "explain -f - -o json "+flags)
	var output jsonform.Explanation
	require.NoError(t, json.Unmarshal([]byte(got.out), &output), got.out)
	return output, got.status
}

func explainOne(t *testing.T, input, flags string) jsonform.Answer {
	t.Helper()
	output, _ := explainJSON(t, input, flags)
	require.Len(t, output.Pods, 1, output.Error)
	return output.Pods[0]
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func save(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// current compares a file with what it should hold, or rewrites it under -update.
func current(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		save(t, path, want)
	}
	assert.Equal(t, want, contents(t, path), "%s is out of date: run go test ./internal/cli -update", path)
}

// doc is a small YAML document of one object, whose sections hold members in flow style.
type doc struct{ kind, name, metadata, annotations, spec, status string }

func (d doc) String() string {
	namespace, name, ok := strings.Cut(d.name, "/")
	if !ok {
		namespace, name = "", d.name
	}
	return fmt.Sprintf("---\nkind: %s\nmetadata: {name: %q, namespace: %q, annotations: {%s}, %s}\nspec: {%s}\nstatus: {%s}\n",
		d.kind, name, namespace, d.annotations, d.metadata, d.spec, d.status)
}

// with adds members to the sections.
func (d doc) with(more doc) doc {
	return doc{d.kind, d.name, d.metadata + more.metadata, d.annotations + more.annotations, d.spec + more.spec, d.status + more.status}
}

// node has one card, GPU-<name>, of 10 slots, 10000 MiB and 100 cores.
func node(name string) doc {
	return doc{kind: "Node", name: name, annotations: fmt.Sprintf(`hami.io/node-nvidia-register: "GPU-%s,10,10000,100,T4,0,true:", `, filepath.Base(name))}
}

func containers(limits string) string {
	return "containers: [{name: main, resources: {limits: {" + limits + "}}}], "
}

func pending(name string, memory int) doc {
	return doc{kind: "Pod", name: name, metadata: "uid: pending, ", spec: containers(fmt.Sprint("nvidia.com/gpumem: ", memory))}
}

func running(name, node string, memory int) doc {
	return doc{kind: "Pod", name: name, metadata: "uid: running, ", spec: containers(fmt.Sprint("nvidia.com/gpumem: ", memory)) + "nodeName: " + node + ", ",
		annotations: fmt.Sprintf(`hami.io/vgpu-devices-allocated: "GPU-%s,NVIDIA,%d,0:;", `, node, memory)}
}

func cluster(docs ...doc) string {
	var text strings.Builder
	for _, d := range docs {
		text.WriteString(d.String())
	}
	return text.String()
}
