package manifest

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// split gives "kind@line" for each object, with a dash before an item.
func split(t *testing.T, r io.Reader) ([]string, error) {
	t.Helper()
	var got []string
	err := Split(r, func(o Object) error {
		var head struct{ Kind string }
		require.NoError(t, json.Unmarshal(o.JSON, &head))
		got = append(got, fmt.Sprintf("%s%s@%d", map[bool]string{true: "-"}[o.Item], head.Kind, o.Line))
		return nil
	})
	return got, err
}

func TestSplit(t *testing.T) {
	for input, want := range map[string]string{
		"kind: A\n--- # next\n# only a comment\n---\nkind: B\n...\n": "A@1 B@5",
		"kind: A\nx: 1\nkind: B":                                     "A@1 B@3",
		"kind: A\ntext: |\n  ---\n  $ ls\n  kind: C\n":               "A@1",
		"items:\n- kind: A\n  x:\n  - 1\n\n- kind: B\nkind: List\n":  "-A@2 -B@6 List@1",
		"kind: List\nitems:\n  - &a {kind: A}\n  - *a\n":             "-A@3 -A@4 List@1",
		"kind: List\nitems: [{kind: A}]":                             "-A@1 List@1",
		"- kind: A\n- kind: B\n":                                     "-A@1 -B@2",
		"{\"items\": [\n{\"kind\": \"A\", \"s\": \"}]\\\"\"},\n{\"kind\": \"B\", \"items\": [1]}], \"kind\": \"List\"}": "-A@2 -B@3 List@1",
		"{\"kind\": \"A\"}{\"kind\": \"B\"}\n[{\"kind\": \"C\"}]":                                                       "A@1 B@1 -C@2",
		"---\n{\n  kind: \"List\",\n  items: [{\n    kind: \"A\",\n  }],\n}":                                            "-A@4 List@2",
		"--- {kind: A}\n--- {kind: B}":                                     "A@1 B@2",
		"Warning: v1 is old\n$ one\nkind: A\n$ two\n{\"kind\": \"B\"}\n$ ": "A@3 B@5",
	} {
		got, err := split(t, strings.NewReader(input))
		require.NoError(t, err, input)
		assert.Equal(t, want, strings.Join(got, " "), input)
	}
}

const items = 400

// longList takes three runs.
func longList(indent string) string {
	return "apiVersion: v1\nitems:\n" + strings.Repeat(indent+"- kind: A\n"+indent+"  text: "+strings.Repeat("x", 800)+"\n", items)
}

func TestALongListIsReadInRuns(t *testing.T) {
	for _, indent := range []string{"", "  "} {
		got, err := split(t, strings.NewReader(longList(indent)+"kind: List\nmetadata:\n  a: b\n---\nkind: B\n"))
		require.NoError(t, err)
		require.Len(t, got, items+2)
		for i := range items {
			require.Equal(t, fmt.Sprintf("-A@%d", 3+2*i), got[i])
		}
		assert.Regexp(t, "^List@", got[items])
		assert.Equal(t, fmt.Sprintf("B@%d", 2*items+7), got[items+1])
	}
}

func TestAListMayBeLargerThanAnObject(t *testing.T) {
	got, err := split(t, strings.NewReader("items:\n"+strings.Repeat("- kind: A\n#"+strings.Repeat("x", 100_000)+"\n", 22)))
	require.NoError(t, err)
	assert.Len(t, got, 23)
}

func FuzzRunsChangeNoItem(f *testing.F) {
	f.Add("a: 1\nitems:\n- b: |\n    - x\n\n# c\n- [1,\n  2]\n-\n  d: e\nkind: List\n---\n- f: 1\n- g\n")
	f.Add("items:\n  - a: 1\n  - b: 2\n$ ls\n{\"items\": [{}]}")
	f.Fuzz(func(t *testing.T, input string) {
		read := func(run int) (items []string, err error) {
			err = decodeInRuns(strings.NewReader(input), run, checked, func(o Object) error {
				require.True(t, json.Valid(o.JSON))
				if o.Item {
					items = append(items, string(o.JSON))
				}
				return nil
			})
			return items, err
		}
		whole, wholeErr := read(runBytes)
		if cut, err := read(1); err == nil && wholeErr == nil {
			require.Equal(t, whole, cut)
		}
	})
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestRefusals(t *testing.T) {
	for _, tt := range []struct {
		input io.Reader
		want  string
	}{
		{strings.NewReader(longList("") + "- a: b: c\n"), fmt.Sprintf("line %d: not valid YAML", 2*items+3)},
		{strings.NewReader("{\"items\": [\n{},\n{\"a\":\n tru}]}"), "line 4: not valid JSON"},
		{strings.NewReader("\n{\"items\": [{\"a\": "), "line 2: the text ends before"},
		{strings.NewReader(`{"items": [1]}`), "is not an object"},
		{strings.NewReader("hello"), "not YAML or JSON of Kubernetes objects"},
		{endless(strings.Repeat(" ", 99) + "\n"), "no object in over 2 MiB"},
		{endless("a"), "one object is over 2 MiB"},
		{endless(`{"a":`), "nested over 100 levels deep"},
		{io.MultiReader(strings.NewReader(`{"a": "`), endless("a")), "one object is over 2 MiB"},
		{io.MultiReader(strings.NewReader(`[`), endless(" ")), "over 2 MiB"},
		{io.MultiReader(strings.NewReader("kind: A\n"), iotest.ErrReader(io.ErrClosedPipe)), "closed pipe"},
	} {
		_, err := split(t, tt.input)
		assert.ErrorContains(t, err, tt.want)
	}
}
