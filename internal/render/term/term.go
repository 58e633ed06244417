// Package term prints text for people: aligned, coloured on a terminal, and with no control character of the input's.
package term

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"
)

// lineWidth is where prose wraps, unless the terminal is narrower.
const lineWidth = 100

// Style is how a terminal shows a span.
type Style string

// The styles, as their SGR parameters.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Text is a run of styled spans.
type Text []span

type span struct {
	style Style
	text  string
}

// Of returns the text in this style, escaped.
func (s Style) Of(text string) Text { return Text{{s, Escape(text)}} }

// Fmt is [Style.Of] after formatting.
func (s Style) Fmt(format string, args ...any) Text { return s.Of(fmt.Sprintf(format, args...)) }

// Join puts texts one after another.
func Join(texts ...Text) (joined Text) {
	for _, t := range texts {
		joined = append(joined, t...)
	}
	return joined
}

func (t Text) width() (columns int) {
	for _, s := range t {
		columns += ansi.StringWidth(s.text)
	}
	return columns
}

func unsafe(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Escape spells out what a terminal would act on or hide, such as \x1b, \n and \u202e.
func Escape(text string) string {
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Printer writes lines. Call [Printer.Flush] at the end.
type Printer struct {
	out    *bufio.Writer
	colour bool
	width  int
	// started is set once a line has been printed.
	started bool
}

// IsTerminal reports whether a person is at the other end of the file.
func IsTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }

// NewPrinter uses colour if w is a terminal, NO_COLOR is not set, and TERM is not dumb.
func NewPrinter(w io.Writer) *Printer {
	file, ok := w.(*os.File)
	if !ok || !IsTerminal(file) {
		return &Printer{out: bufio.NewWriter(w), width: lineWidth}
	}
	columns, _, _ := xterm.GetSize(int(file.Fd())) // 0 on failure
	return terminalPrinter(w, columns)
}

func terminalPrinter(w io.Writer, columns int) *Printer {
	if columns < lineWidth/2 || columns > lineWidth {
		columns = lineWidth
	}
	return &Printer{out: bufio.NewWriter(w), colour: wantsColour(), width: columns}
}

func wantsColour() bool {
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION")+os.Getenv("TERM") == "" // it prints the codes
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !oldConsole
}

// Flush writes what is buffered, and returns the first error of any write.
func (p *Printer) Flush() error { return p.out.Flush() }

// Line prints the texts and ends the line.
func (p *Printer) Line(texts ...Text) {
	p.started = true
	var line strings.Builder
	for _, s := range Join(texts...) {
		if p.colour && s.style != Plain && s.text != "" {
			line.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[0m")
		} else {
			line.WriteString(s.text)
		}
	}
	_, _ = p.out.WriteString(strings.TrimRight(line.String(), " ") + "\n") // Flush reports it
}

// Gap prints a blank line, except at the top.
func (p *Printer) Gap() {
	if p.started {
		p.Line()
	}
}

// Heading prints a title after a gap.
func (p *Printer) Heading(title string) {
	p.Gap()
	p.Line(Bold.Of(title))
}

// Wrap prints prose after a lead, and indents its further lines as far.
// It does not use ansi.Wordwrap, which always breaks at a hyphen, and so within the names of pods and flags.
func (p *Printer) Wrap(lead Text, style Style, prose string) {
	indent, line := lead.width(), ""
	for word := range strings.FieldsSeq(Escape(prose)) {
		if line != "" && indent+ansi.StringWidth(line)+1+ansi.StringWidth(word) > p.width {
			p.Line(lead, style.Of(line))
			lead, line = Plain.Of(strings.Repeat(" ", indent)), ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	p.Line(lead, style.Of(line))
}

// List prints the first items as bullets under a heading, or nothing if there are none.
func (p *Printer) List(heading string, style Style, items []string, most int) {
	if len(items) == 0 {
		return
	}
	p.Heading(heading)
	for _, item := range items[:min(most, len(items))] {
		p.Wrap(style.Of("  - "), Plain, item)
	}
	p.More(len(items) - most)
}

// More says how many items were left out, if any were.
func (p *Printer) More(hidden int) {
	if hidden > 0 {
		p.Line(Dim.Fmt("  and %d more (-v lists all)", hidden))
	}
}

// WriteJSON writes indented JSON in which every character that [Escape] spells out is a \u escape.
func WriteJSON[T any](w io.Writer, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for rest := text.Bytes(); len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r >= 0x7f && unsafe(r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
		} else {
			_, _ = out.Write(rest[:size]) // Flush reports it
		}
		rest = rest[size:]
	}
	return out.Flush()
}
