package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/internal/input/manifest"
)

// kubectlDump has 20 running pods for each node, with all the fields that a cluster fills in, and is indented as kubectl's JSON is.
func kubectlDump(tb testing.TB, nodes int) []byte {
	tb.Helper()
	sample, err := os.ReadFile("testdata/running.yaml")
	require.NoError(tb, err)
	var list struct{ Items []json.RawMessage }
	require.NoError(tb, yaml.Unmarshal(sample, &list))
	var items []json.RawMessage
	for i := range 21 * nodes {
		item := list.Items[min(i/nodes, 1)]
		items = append(items, []byte(strings.NewReplacer("gpu-0000", fmt.Sprint("gpu-", i%nodes), "-0-0", fmt.Sprint("-", i)).Replace(string(item))))
	}
	text, err := json.MarshalIndent(map[string]any{"apiVersion": "v1", "items": items, "kind": "List"}, "", "    ")
	require.NoError(tb, err)
	return text
}

func TestALongDumpIsReadInOrder(t *testing.T) {
	text := kubectlDump(t, 8)
	asYAML, err := yaml.JSONToYAML(text)
	require.NoError(t, err)
	d := read(t, string(text))
	require.Len(t, d.Pods, 160)
	for i, p := range d.Pods {
		require.True(t, strings.HasSuffix(p.Key.Name, fmt.Sprint("-", 8+i)), p.Key.Name)
	}
	assert.Equal(t, d, read(t, string(asYAML)))

	var told []int64
	watched := Dump{Progress: func(_ string, read, _ int64) { told = append(told, read) }}
	require.NoError(t, watched.Read("in", bytes.NewReader(text)))
	assert.True(t, slices.IsSorted(told))
	assert.Equal(t, []int64{0, int64(len(text))}, []int64{told[0], told[len(told)-1]})
}

func TestTheFirstFaultOfALongDumpIsTold(t *testing.T) {
	text := string(kubectlDump(t, 8))
	at := len(text)/2 + strings.Index(text[len(text)/2:], `"dnsPolicy"`) // a field that is passed over
	broken := text[:at] + strings.Replace(text[at:len(text)-100], `"ClusterFirst"`, "ClusterFirst", 20)
	err := new(Dump).Read("in", strings.NewReader(broken))
	assert.ErrorContains(t, err, fmt.Sprintf("in: line %d: not valid JSON", 1+strings.Count(text[:at], "\n")))
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"KIND": "Pod", "metadata": {"name": 7, "labels": {"a": "\u00e9\n", "b": null, "c": [1, {}], "a": true}}, "x": [1.5e3, "\"", {}]}`,
		`{"spec": {"replicas": 1.0, "containers": [{"name": "a"}], "containers": [{"image": "b"}]}, "status": null}`,
		`{"metadata": {"name": "` + "\xff" + `"}, "kind": "\ud800"}`, `{"x": [1,]}`, `{"x": "\q"}`, `{"x": 01}`, `{"x": {"a" 1}}`, "{\"x\": \"\t\"}", `{} x`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		got, err := parse(manifest.Object{JSON: input}, "in", "")
		require.Equal(t, json.Valid(input), err == nil)
		if err == nil {
			var want object
			require.Equal(t, json.Unmarshal(input, &want), got.err)
			require.Equal(t, &want, got.object)
		}
	})
}

// BenchmarkRead has as its yardstick what encoding/json takes to parse the same dump into maps. Under GOMAXPROCS=1 and 2 it shows what a second core gains.
func BenchmarkRead(b *testing.B) {
	text := kubectlDump(b, 100)
	asYAML, err := yaml.JSONToYAML(text)
	require.NoError(b, err)
	run := func(name string, input []byte, read func([]byte) error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				require.NoError(b, read(input))
			}
		})
	}
	whole := func(input []byte) error { return new(Dump).Read("in", bytes.NewReader(input)) }
	run("yardstick", text, func(input []byte) error { return json.Unmarshal(input, new(any)) })
	run("JSON", text, whole)
	run("YAML", asYAML, whole)
}
