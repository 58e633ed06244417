// Package safeyaml turns YAML into JSON within limits, so that a small file cannot cost much time or memory.
package safeyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	quickjson "github.com/goccy/go-json"
	"go.yaml.in/yaml/v3"
)

// The limits on one document, which docs/limits.md states.
const (
	MaxBytes  = 2 << 20
	MaxDepth  = 100
	maxValues = 200_000
	// The decoder compares each key of a mapping with every other, so a document may have the pairs of one mapping of maxKeys.
	maxKeys = 5000
	// maxExpansion is how many bytes of JSON the aliases may stand for, for each byte of YAML.
	maxExpansion = 64
	maxAliased   = 4 * MaxBytes
)

// Error is a fault in a document.
type Error struct {
	// Line counts from 1. It is 0 where the parser names none.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// TooDeep is the error for nesting past [MaxDepth].
func TooDeep(line int) *Error {
	return &Error{line, fmt.Sprintf("nested over %d levels deep", MaxDepth)}
}

// TooLarge is the error for a document past [MaxBytes].
func TooLarge(line int) *Error {
	return &Error{line, fmt.Sprintf("one object is over %d MiB", MaxBytes>>20)}
}

// CheckSize refuses a document of YAML or JSON that is too long, or has too many values to parse cheaply.
func CheckSize(text []byte) error {
	if len(text) > MaxBytes {
		return TooLarge(0)
	}
	if len(text) <= maxValues {
		return nil
	}
	values := 0
	for _, opener := range []string{",", "\n", "{", "[", "- "} {
		values += bytes.Count(text, []byte(opener))
	}
	if values > maxValues {
		return &Error{0, fmt.Sprintf("one object has over %d lines, commas and brackets", maxValues)}
	}
	return nil
}

// ToJSON converts one document. A number that JSON cannot spell as written becomes text.
//
// It does not use sigs.k8s.io/yaml, which drops a repeated key and whatever follows the first document,
// takes a node named n for false, and does not bound the bytes that aliases stand for.
func ToJSON(text []byte) ([]byte, error) {
	if err := CheckSize(text); err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return []byte("null"), nil
	}
	g := guard{bytes: min(maxExpansion*len(text), maxAliased), keyPairs: maxKeys * maxKeys}
	if err := g.admit(root, 0); err != nil {
		return nil, err
	}
	var value any
	if err := root.Decode(&value); err != nil {
		return nil, parserError(err)
	}
	return quickjson.Marshal(value)
}

// parse reads to the end, since the parser by itself drops whatever follows the first document, such as a line that is indented less.
func parse(text []byte) (root *yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, parserError(err)
		case len(document.Content) == 0 || document.Content[0].Kind == yaml.ScalarNode && document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, &Error{document.Line, "a second document starts here, want one"}
		default:
			root = document.Content[0]
		}
	}
}

var parserForm = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func parserError(err error) error {
	parts := parserForm.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.Contains(parts[2], "exceeded max depth") {
		return TooDeep(line)
	}
	if strings.Contains(parts[2], "cannot start any token") {
		parts[2] += ", such as a tab: indent with spaces"
	}
	return &Error{line, "not valid YAML: " + parts[2]}
}

// Shift moves an error's line from a piece of a file to the file, where the piece starts on the given line.
func Shift(err error, first int) error {
	var fault *Error
	if errors.As(err, &fault) {
		return &Error{first + max(fault.Line, 1) - 1, fault.Cause}
	}
	return err
}
