package term

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEscape(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\n\t\x7f\u009b\u202e\ufffd é 卡`, Escape("a\x1b[2J\n\t\x7f\u009b\u202e\xff é 卡"))
}

func TestColour(t *testing.T) {
	printed := func(build func(*strings.Builder) *Printer) string {
		var out strings.Builder
		p := build(&out)
		p.Line(Red.Of("no"), Plain.Of("!"))
		require.NoError(t, p.Flush())
		return out.String()
	}
	terminal := func(out *strings.Builder) *Printer { return terminalPrinter(out, 80) }
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	assert.Equal(t, "\x1b[31mno\x1b[0m!\n", printed(terminal))
	assert.Equal(t, "no!\n", printed(func(out *strings.Builder) *Printer { return NewPrinter(out) }))
	t.Setenv("NO_COLOR", "1")
	assert.Equal(t, "no!\n", printed(terminal))
}

func TestLayout(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	var out strings.Builder
	p := terminalPrinter(&out, 50)
	p.Heading("Top")
	table := NewTable("NAME", "N")
	table.Row(Red.Of("卡卡卡"), Plain.Of("1"))
	table.Note(Plain.Of("a note that is wider than any column"))
	table.Row(Plain.Of("e\u0301"), nil)
	p.Table(table)
	p.List("Items", Plain, []string{strings.Repeat("abcdefgh ", 6), "hidden"}, 1)
	require.NoError(t, p.Flush())
	assert.Equal(t, "Top\n  NAME    N\n  卡卡卡  1\n  a note that is wider than any column\n  e\u0301\n\n"+
		"Items\n  - abcdefgh abcdefgh abcdefgh abcdefgh abcdefgh\n    abcdefgh\n  and 1 more (-v lists all)\n", out.String())
}

func TestWriteJSONKeepsTheValue(t *testing.T) {
	const value = "<é>\x1b\x7f\u009b\u202e"
	var out strings.Builder
	require.NoError(t, WriteJSON(&out, value))
	assert.Equal(t, `"<é>\u001b\u007f\u009b\u202e"`, strings.TrimSpace(out.String()))
	var back string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	assert.Equal(t, value, back)
}

func FuzzNothingUnsafeIsPrinted(f *testing.F) {
	f.Add("a\x1b[2J\n\u202e\xff \U000e0041 卡 \\u")
	f.Fuzz(func(t *testing.T, text string) {
		require.False(t, strings.ContainsFunc(Escape(text), unsafe))
		var out strings.Builder
		require.NoError(t, WriteJSON(&out, text))
		require.False(t, strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), unsafe))
		var back string
		require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
		require.Equal(t, string([]rune(text)), back)
	})
}
