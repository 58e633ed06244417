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
	p, err := s.bracketed(0)
	if err != nil {
		return err
	}
	return s.emit(p)
}

// bracketed returns the value that opens next. The items of a List at the top are emitted and left out.
func (s *splitter) bracketed(outer int) (piece, error) {
	p, n := piece{line: s.line, single: true, item: outer > 0}, nesting{depth: outer, outer: outer}
	for {
		if _, err := s.in.Peek(1); err != nil {
			return p, unclosed(err, p.line)
		}
		ahead, _ := s.in.Peek(s.in.Buffered()) // neither this nor Discard can fail
		length, stop := n.follow(ahead)
		p.text, s.line = append(p.text, ahead[:length]...), s.line+bytes.Count(ahead[:length], []byte("\n"))
		_, _ = s.in.Discard(length)
		switch {
		case len(p.text) > safeyaml.MaxBytes:
			return p, safeyaml.TooLarge(p.line)
		case n.depth > safeyaml.MaxDepth:
			return p, safeyaml.TooDeep(s.line)
		case stop == '[':
			p.single = false
			if n.depth > 1 && !itemsKey.Match(p.text[max(len(p.text)-33, 0):len(p.text)-1]) {
				continue
			}
			if err := s.items(p.line); err != nil {
				return p, err
			}
			p.text, n.depth = append(p.text, ']'), n.depth-1
		}
		if stop != 0 && n.depth <= outer {
			return p, nil
		}
	}
}

// nesting follows the brackets and strings of a value that lies within outer levels.
type nesting struct {
	depth, outer    int
	quoted, escaped bool
}

var significant = [256]bool{'"': true, '\\': true, '{': true, '}': true, '[': true, ']': true}

// follow goes through the text, or up to a bracket that ends the value, is too deep, or may open a List's items.
// Every byte of a dump passes through here.
func (n *nesting) follow(text []byte) (length int, stop byte) {
	at := 0
	if n.escaped {
		at, n.escaped = 1, false
	}
	for ; at < len(text); at++ {
		b := text[at]
		switch {
		case !significant[b]:
		case b == '"':
			n.quoted = !n.quoted
		case b == '\\':
			if n.quoted {
				at++
			}
		case n.quoted:
		case b == '{' || b == '[':
			if n.depth++; n.depth > safeyaml.MaxDepth || b == '[' && n.depth <= 2 {
				return at + 1, b
			}
		default:
			if n.depth--; n.depth <= n.outer {
				return at + 1, b
			}
		}
	}
	n.escaped = at > len(text)
	return len(text), 0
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
	p, err := s.bracketed(2)
	if err != nil {
		return err
	}
	return s.emit(p)
}

func (s *splitter) next(opened int) (byte, error) {
	b, err := s.in.ReadByte()
	if b == '\n' {
		s.line++
	}
	return b, unclosed(err, opened)
}

func unclosed(err error, opened int) error {
	if errors.Is(err, io.EOF) {
		return &safeyaml.Error{Line: opened, Cause: "the text ends before what opens here is closed: is the file cut short?"}
	}
	return err
}
