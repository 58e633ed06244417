package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/accelfit/accelfit/internal/input/safeyaml"
)

var itemsKey = regexp.MustCompile(`[{,\s]"?items"?\s*:\s*$`)

// flow reads one document in brackets: JSON, or YAML that looks like it.
func (s *splitter) flow() error {
	first := s.line
	text, err := s.bracketed(0)
	if err != nil {
		return err
	}
	return s.document(text, first, nil)
}

// bracketed returns the value that opens next. The items of a List at the top are emitted and left out.
func (s *splitter) bracketed(outer int) ([]byte, error) {
	text, first, depth := make([]byte, 0, 4096), s.line, outer
	var quoted, escaped bool
	for {
		b, err := s.next(first)
		if err != nil {
			return nil, err
		}
		switch {
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = b != '"', b == '\\'
		case b == '"':
			quoted = true
		case b == '[' && outer == 0 && (depth == 0 || depth == 1 && itemsKey.Match(text[max(len(text)-32, 0):])):
			if err := s.items(first); err != nil {
				return nil, err
			}
			text = append(text, '[')
			b = ']'
			if depth == 0 {
				return append(text, b), nil
			}
		case b == '{' || b == '[':
			depth++
			if depth > safeyaml.MaxDepth {
				return nil, safeyaml.TooDeep(s.line)
			}
		case b == '}' || b == ']':
			depth--
			if depth <= outer {
				return append(text, b), nil
			}
		}
		text = append(text, b)
		if len(text) > safeyaml.MaxBytes {
			return nil, safeyaml.TooLarge(first)
		}
	}
}

// items emits the objects of an array whose bracket has been read.
func (s *splitter) items(first int) error {
	for {
		b, err := s.next(first)
		s.skipped++
		switch {
		case err != nil:
			return err
		case b == ']':
			return nil
		case s.skipped > safeyaml.MaxBytes:
			return safeyaml.TooLarge(s.line)
		case bytes.IndexByte([]byte(" \t\n,"), b) >= 0:
		case b == '[':
			return &safeyaml.Error{Line: s.line, Cause: "a list is nested in the list, want an object"}
		case b != '{':
			return &safeyaml.Error{Line: s.line, Cause: "an item of the list is not an object"}
		default:
			if err := s.item(); err != nil {
				return err
			}
		}
	}
}

func (s *splitter) item() error {
	_ = s.in.UnreadByte() // the brace was read last
	line := s.line
	text, err := s.bracketed(2)
	if err == nil {
		text, err = toJSON(text, line)
	}
	if err != nil {
		return err
	}
	return s.emit(Object{text, line, true})
}

func (s *splitter) next(opened int) (byte, error) {
	b, err := s.in.ReadByte()
	if b == '\n' {
		s.line++
	}
	if err != nil && errors.Is(err, io.EOF) {
		err = &safeyaml.Error{Line: opened, Cause: "the text ends before what opens here is closed: is the file cut short?"}
	}
	return b, err
}
