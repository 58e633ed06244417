package why

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// linePrefix is what a viewer or a quotation puts before each line.
	linePrefix = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`>(?: |$)`,                // Markdown and mail
		`\[pod/[^\]\s]+\](?: |$)`, // kubectl logs --prefix
		`(?:[a-z0-9-]+ )?[a-z0-9.]+-[a-z0-9.-]+ [a-z0-9-]*(?:scheduler|extender|plugin|apiserver)[a-z0-9-]*(?: |$)`, // stern
		`(?:\S+ [ \d]\d \d\d:\d\d:\d\d\S* \S+ \S+|\d{4}-\d\d-\d\dT\S+ \S+ \S+\[\d+\]):(?: |$)`,                      // journalctl and syslog
		`\d{4}-\d\d-\d\dT\d\d:\S+(?: std(?:out|err) [FP])?(?: |$)`,                                                  // --timestamps, and the runtime's files
	}, "|") + `)+`)
	klogHeader = regexp.MustCompile(`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+:\d+\] `)
	// recordStart is the front of a line that cannot be the rest of a wrapped one.
	recordStart = regexp.MustCompile(`^(?:  |- |[{}$]|[A-Z][\w -]*:(?:\s\s|$)|(?:apiVersion|kind|metadata|spec|status|items):)|(?:Normal|Warning) +[A-Z]|` + klogHeader.String())
)

// bars are the sides of a frame, as k9s and its like draw them.
const bars = "│┃║|"

// unframe takes off what a viewer has put around each line, and joins the lines that a frame has wrapped.
func unframe(text []byte) []byte {
	out := bytes.NewBuffer(make([]byte, 0, len(text)))
	var above framed
	for raw := range bytes.Lines(text) {
		line := inFrame(strings.TrimSuffix(string(raw), "\n"))
		if glue, wrapped := line.continues(above); wrapped {
			out.Truncate(out.Len() - 1)
			out.WriteString(glue + strings.TrimSpace(line.text))
		} else {
			out.WriteString(fromJSON(line.text[len(linePrefix.FindString(front(line.text))):]))
		}
		out.WriteByte('\n')
		above = line
	}
	return out.Bytes()
}

// front is as much of a line as it takes to tell what it is.
func front(line string) string { return line[:min(len(line), 512)] }

// framed is a line less its frame. Without a bar on both sides its width is 0.
type framed struct {
	text string
	// width is the room between the bars, and spare is what the text leaves of it.
	width, spare int
}

func inFrame(line string) framed {
	trimmed := strings.TrimSpace(line)
	first, size := utf8.DecodeRuneInString(trimmed)
	last, _ := utf8.DecodeLastRuneInString(trimmed)
	switch {
	case strings.ContainsRune(bars, first):
	case isBoxPart(first) && isBoxPart(last): // the top or the bottom, which ends what came before as a fence does
		return framed{text: "```"}
	default: // a selection may start inside the frame
		return framed{text: strings.TrimRight(line, " │┃║")}
	}
	inner, closed := strings.CutSuffix(strings.TrimPrefix(trimmed[size:], " "), string(first))
	inner = strings.TrimSuffix(inner, " ")
	f := framed{text: strings.TrimRight(inner, " ")}
	if closed {
		f.width, f.spare = utf8.RuneCountInString(inner), len(inner)-len(f.text)
	}
	return f
}

func isBoxPart(r rune) bool { return r >= '─' && r <= '╿' }

// continues reports whether the line is the rest of the one above, which then had no room for its first word.
func (f framed) continues(above framed) (glue string, wrapped bool) {
	word, _, _ := strings.Cut(strings.TrimPrefix(f.text, " "), " ")
	if f.width == 0 || f.width != above.width || word == "" || len(word) < above.spare || recordStart.MatchString(f.text) {
		return "", false
	}
	if above.spare > 0 || f.text[0] == ' ' {
		return " ", true
	}
	return "", true
}

// fromJSON takes a log line out of the record in which Docker, stern or journalctl has put it.
func fromJSON(line string) string {
	var record struct{ Log, Message string }
	if strings.HasPrefix(line, `{"`) && json.Unmarshal([]byte(line), &record) == nil {
		if inner := cmp.Or(record.Log, record.Message); klogHeader.MatchString(front(inner)) {
			return strings.TrimSpace(inner)
		}
	}
	return line
}
