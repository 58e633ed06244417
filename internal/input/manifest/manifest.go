// Package manifest cuts a stream of Kubernetes YAML or JSON into its objects, holding little more than one at a time.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/accelfit/accelfit/internal/input/plaintext"
	"github.com/accelfit/accelfit/internal/input/safeyaml"
)

// Object is one document, or one item of a List.
type Object struct {
	JSON []byte
	// Line is where it starts.
	Line int
	// Item marks an item of a List. The List itself follows its items, without them.
	Item bool
}

// Split calls visit for each object in order. It takes several documents, with or without --- between them,
// and passes over shell prompts and Markdown fences. Give it a [plaintext.NewReader].
func Split(r io.Reader, visit func(Object) error) error { return splitInRuns(r, runBytes, visit) }

func splitInRuns(r io.Reader, run int, visit func(Object) error) error {
	s := splitter{in: bufio.NewReaderSize(r, 64<<10), line: 1, run: run, visit: visit}
	for {
		line, err := s.peekLine()
		if len(line) == 0 {
			return ignoreEOF(err)
		}
		switch text := bytes.TrimSpace(line); {
		case bytes.HasPrefix(text, []byte("--- {")):
			_, err = s.in.Discard(bytes.IndexByte(line, '{'))
		case len(text) == 0 || text[0] == '#' || text[0] == '%' || endsDocument(text) || plaintext.IsChatter(text):
			_, err = s.readLine(nil)
		case describeStart.Match(text):
			err = &safeyaml.Error{Line: s.line, Cause: "this is the output of kubectl describe, which leaves out or cuts short what is needed: " +
				"save kubectl get nodes,pods,resourcequotas -A -o yaml instead. For a pod's events, run accelfit why"}
		case text[0] == '{' || text[0] == '[':
			err = s.flow()
		default:
			err = s.block(indentOf(line))
		}
		if err != nil {
			return err
		}
	}
}

type splitter struct {
	in    *bufio.Reader
	line  int
	run   int
	visit func(Object) error
	// skipped counts the bytes passed over since the last object, so that an endless stream of them ends.
	skipped int
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// peekLine returns the next line, or as much of it as it takes to tell what it is.
func (s *splitter) peekLine() ([]byte, error) {
	ahead, err := s.in.Peek(512)
	if end := bytes.IndexByte(ahead, '\n'); end >= 0 {
		return ahead[:end+1], nil
	}
	return ahead, err
}

// readLine appends the next line to the text. With no text, the line is passed over.
func (s *splitter) readLine(text []byte) ([]byte, error) {
	for {
		part, err := s.in.ReadSlice('\n')
		if text == nil {
			s.skipped += len(part)
		} else {
			text = append(text, part...)
		}
		switch {
		case s.skipped > safeyaml.MaxBytes:
			return nil, &safeyaml.Error{Line: s.line, Cause: fmt.Sprintf("no object in over %d MiB", safeyaml.MaxBytes>>20)}
		case len(text) > safeyaml.MaxBytes:
			return nil, safeyaml.TooLarge(s.line)
		case !errors.Is(err, bufio.ErrBufferFull):
			s.line++
			return text, ignoreEOF(err)
		}
	}
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

var (
	documentMarker = regexp.MustCompile(`^(?:---|\.\.\.)(?:\s*$|\s+[#{])`)
	describeStart  = regexp.MustCompile(`^Name:(?: {2,}|\t)\s*\S+$`)
	jsonStart      = regexp.MustCompile(`^[\s\[]*(?:\{\s*["}]|\]|$)`)
)

func endsDocument(text []byte) bool { return documentMarker.Match(text) || plaintext.IsPrompt(text) }

// toJSON converts a piece that starts on the given line.
func toJSON(text []byte, line int) ([]byte, error) {
	if !jsonStart.Match(text) {
		converted, err := safeyaml.ToJSON(text)
		return converted, safeyaml.Shift(err, line)
	}
	if json.Valid(text) {
		return text, safeyaml.Shift(safeyaml.CheckSize(text), line)
	}
	err := json.Unmarshal(text, &struct{}{})
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		line += bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return nil, &safeyaml.Error{Line: line, Cause: fmt.Sprint("not valid JSON: ", err)}
}

func (s *splitter) emit(o Object) error {
	s.skipped = 0
	return s.visit(o)
}

// document emits a piece that is a whole document, or a run of a List's items that start on the given lines.
func (s *splitter) document(text []byte, line int, itemLines []int) error {
	converted, err := toJSON(text, line)
	if err != nil {
		return err
	}
	var list struct{ Items []json.RawMessage }
	converted = bytes.TrimSpace(converted)
	switch converted[0] {
	case 'n': // only comments
		return nil
	case '[':
		_ = json.Unmarshal(converted, &list.Items) // it is a valid array
		converted = nil
	case '{':
		_ = json.Unmarshal(converted, &list) // items of another type are no List's
	default:
		return &safeyaml.Error{Line: line, Cause: "this is not YAML or JSON of Kubernetes objects: save it with kubectl get -o yaml"}
	}
	for i, item := range list.Items {
		start := line
		if len(itemLines) == len(list.Items) {
			start = itemLines[i]
		}
		if err := s.emit(Object{item, start, true}); err != nil {
			return err
		}
	}
	if converted == nil {
		return nil
	}
	return s.emit(Object{converted, line, false})
}
