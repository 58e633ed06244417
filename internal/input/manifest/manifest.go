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
func Split(r io.Reader, visit func(Object) error) error { return Decode(r, checked, visit) }

func checked(o Object) (Object, error) { return o, json.Unmarshal(o.JSON, &json.RawMessage{}) }

// Decode is [Split] with a step between, which runs on several objects at once. So that JSON is parsed only once,
// decode may be given some that is not valid. It then returns encoding/json's error, and else none.
func Decode[T any](r io.Reader, decode func(Object) (T, error), visit func(T) error) error {
	return decodeInRuns(r, runBytes, decode, visit)
}

func decodeInRuns[T any](r io.Reader, run int, decode func(Object) (T, error), visit func(T) error) error {
	p := pipeline[T]{decode: decode, visit: visit}
	s := splitter{in: bufio.NewReaderSize(r, 64<<10), line: 1, run: run, take: p.add}
	return p.finish(s.split())
}

// split cuts the stream into pieces, and parses none.
func (s *splitter) split() error {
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
	in   *bufio.Reader
	line int
	run  int
	take func(piece) error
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
)

func endsDocument(text []byte) bool { return documentMarker.Match(text) || plaintext.IsPrompt(text) }

func (s *splitter) emit(p piece) error {
	s.skipped = 0
	return s.take(p)
}
