package safeyaml

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestToJSON(t *testing.T) {
	for input, want := range map[string]string{
		"---\na: 1\n---\n": `{"a":1}`,
		"# nothing":        `null`,
		"{a: 1, b: '1', c: True, d: ~, e: on, f: 1.50, g: 0x10, h: .inf, 9: 2026-01-02}": `{"a":1,"b":"1","c":true,"d":null,"e":"on","f":1.50,"g":"0x10","h":".inf","9":"2026-01-02"}`,
		`a: "q\"\\\n\e"`:   `{"a":"q\"\\\u000a\u001b"}`,
		"a: &x [1]\nb: *x": `{"a":[1],"b":[1]}`,
		"- &x {a: 1, b: {c: 1}}\n- &y {a: 2, d: 2}\n- {<<: [*x, *y], b: {e: 3}}": `[{"a":1,"b":{"c":1}},{"a":2,"d":2},{"b":{"e":3},"a":1,"d":2}]`,
		nested(MaxDepth): nested(MaxDepth),
	} {
		got, err := ToJSON([]byte(input))
		require.NoError(t, err, input)
		assert.JSONEq(t, want, string(got))
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }

func mappingOf(keys int) string {
	var text strings.Builder
	for i := range keys {
		fmt.Fprintf(&text, "k%d,", i)
	}
	return "{" + text.String() + "}"
}

func TestAMappingAtTheLimitIsRead(t *testing.T) {
	got, err := ToJSON([]byte(mappingOf(maxKeys)))
	require.NoError(t, err)
	assert.Equal(t, maxKeys, strings.Count(string(got), "null"))
}

func laughs(first, next string) string {
	text := "a0: &a0 " + first + "\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d "+next+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text
}

func TestRefusals(t *testing.T) {
	for _, tt := range []struct{ input, want string }{
		{laughs("x", "[%s]"), "aliases expand the text over 64 times"},
		{laughs("{}", "{<<: [%s]}"), "aliases expand the text over 64 times"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]", "past 8 MiB"},
		{mappingOf(maxKeys + 1), "too many keys: at most 5000"},
		{"- &a " + mappingOf(maxKeys/2) + strings.Repeat("\n- *a", 4), "too many keys"},
		{"a: &a [*a]", "nested over 100 levels deep"},
		{"a: &a {<<: *a}", "nested over 100 levels deep"},
		{nested(MaxDepth + 1), "nested over 100 levels deep"},
		{nested(20_000), "nested over 100 levels deep"},
		{strings.Repeat("a", MaxBytes+1), "over 2 MiB"},
		{"[" + strings.Repeat("a,", maxValues) + "]", "over 200000 lines, commas and brackets"},
		{"a: 1\nb: 2\na: 3", `line 3: the key "a" is given twice`},
		{"a: 1\nb: {{ .Values.b }}", "line 2: a key is not plain text"},
		{"  a: 1\nb: 2", "not valid YAML"},
		{"a: 1\n---\nb: 2", "line 2: a second document"},
		{"<<: 1", "merge requires map"},
		{"a: 1\nb: c: d", "line 2: not valid YAML"},
	} {
		_, err := ToJSON([]byte(tt.input))
		assert.ErrorContains(t, err, tt.want)
	}
}

func FuzzToJSON(f *testing.F) {
	f.Add("a: &x {b: [1, 'c', ~]}\nd: {<<: *x, e: !!int 1e3}")
	f.Add(`a: !!int "{}"`)
	f.Fuzz(func(t *testing.T, input string) {
		if got, err := ToJSON([]byte(input)); err == nil {
			require.True(t, json.Valid(got), "%s", got)
		}
	})
}
