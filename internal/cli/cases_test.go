package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recordedCase holds answers that HAMi's scheduler gave, or that follow from its rules.
type recordedCase struct {
	Name  string
	Items []json.RawMessage
	Pod   json.RawMessage
	Want  struct {
		Invalid           bool
		Fit, Best, Events []string
		Unfit             map[string]string
		Scores            map[string]float64
		Annotations       map[string]map[string]string
	}
}

type recordedObject struct {
	Kind     string
	Metadata struct {
		Name, Namespace string
		Annotations     map[string]string
	}
	Spec json.RawMessage
}

func parse(t *testing.T, raw json.RawMessage) (o recordedObject) {
	t.Helper()
	require.NoError(t, json.Unmarshal(raw, &o))
	return o
}

func (o recordedObject) name() string {
	return cmp.Or(o.Metadata.Namespace, "default") + "/" + o.Metadata.Name
}

func encode[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func recordedCases(t *testing.T) (cases []recordedCase) {
	t.Helper()
	for line := range strings.Lines(contents(t, "testdata/cases.jsonl")) {
		var c recordedCase
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		cases = append(cases, c)
	}
	require.NotEmpty(t, cases)
	return cases
}

func TestRecordedCases(t *testing.T) {
	for _, c := range recordedCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			input, name := encode(t, c.Items)+string(c.Pod), parse(t, c.Pod).name()
			got := explainOne(t, input, name)
			assert.Equal(t, c.Want.Invalid, got.Error != "")
			if c.Want.Fit != nil {
				assert.ElementsMatch(t, c.Want.Fit, got.Fit)
			}
			if c.Want.Events != nil {
				assert.ElementsMatch(t, c.Want.Events, got.Events)
			}
			if c.Want.Best != nil {
				assert.Contains(t, c.Want.Best, got.Node)
			}
			for node, want := range c.Want.Unfit {
				assert.Equal(t, want, got.Unfit[node])
			}
			for node, want := range c.Want.Scores {
				assert.InDelta(t, want, got.Scores[node], 0.01)
			}
			for node, annotations := range c.Want.Annotations {
				for key, want := range annotations {
					if got := explainOne(t, input, name+" --node "+node).Annotations[key]; strings.ContainsAny(want, "[{") {
						assert.JSONEq(t, want, got)
					} else {
						assert.Equal(t, want, got)
					}
				}
			}
		})
	}
}

// asWorkloads gives the pod as it is, and as the template of each shape of workload.
func asWorkloads(t *testing.T, raw json.RawMessage) []string {
	t.Helper()
	pod := parse(t, raw)
	template := `"spec":` + string(pod.Spec)
	if pod.Metadata.Annotations != nil {
		template += `,"metadata":{"annotations":` + encode(t, pod.Metadata.Annotations) + `}`
	}
	head := `{"metadata":{"name":"` + pod.Metadata.Name + `","namespace":"` + pod.Metadata.Namespace + `"},`
	spec := `"spec":{"template":{` + template + `}}`
	return []string{string(raw), head + `"kind":"StatefulSet",` + spec + `}`, head + `"kind":"CronJob","spec":{"jobTemplate":{` + spec + `}}}`}
}

func TestAdviceAppliedToTheInputMakesThePodFit(t *testing.T) {
	patches, evictions := 0, 0
	for _, c := range recordedCases(t) {
		name := parse(t, c.Pod).name()
		for _, object := range asWorkloads(t, c.Pod) {
			for _, a := range explainOne(t, encode(t, c.Items)+object, name).Advice {
				if len(a.Patch)+len(a.Evict) == 0 {
					continue
				}
				patches, evictions = patches+len(a.Patch), evictions+len(a.Evict)
				patch, err := jsonpatch.DecodePatch([]byte(encode(t, append(a.Patch[:0:0], a.Patch...))))
				require.NoError(t, err)
				patched, err := patch.Apply([]byte(object))
				require.NoError(t, err, "%s: %s", c.Name, a.Text)
				left := slices.DeleteFunc(slices.Clone(c.Items), func(item json.RawMessage) bool {
					o := parse(t, item)
					return o.Kind == "Pod" && slices.Contains(a.Evict, o.name())
				})
				assert.Contains(t, explainOne(t, encode(t, left)+string(patched), name).Fit, a.Node, "%s: %s", c.Name, a.Text)
			}
		}
	}
	assert.Positive(t, patches)
	assert.Positive(t, evictions)
}
