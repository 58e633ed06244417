// Package safeyaml turns YAML into JSON within limits, so that a small file cannot cost much time or memory.
package safeyaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one document, which docs/command.md states.
const (
	MaxBytes  = 2 << 20
	MaxDepth  = 100
	maxValues = 200_000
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
	values := 0
	for _, opener := range []string{",", "\n", "{", "[", "- "} {
		values += bytes.Count(text, []byte(opener))
	}
	if values > maxValues {
		return &Error{0, fmt.Sprintf("one object has over %d lines, commas and brackets", maxValues)}
	}
	return nil
}

// ToJSON converts one document. A number that JSON cannot spell as written becomes text. An error is an [*Error].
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
	c := converter{out: make([]byte, 0, len(text)), budget: min(maxExpansion*len(text), maxAliased)}
	if err := c.value(root, 0); err != nil {
		return nil, err
	}
	return c.out, nil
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
	return &Error{line, "not valid YAML: " + parts[2]}
}

type converter struct {
	out []byte
	// budget falls with every node visited, since a merge can visit many and write none.
	budget int
}

func (c *converter) visit(n *yaml.Node, depth int) error {
	if c.budget -= len(n.Value) + 1; c.budget < 0 {
		return &Error{n.Line, fmt.Sprintf("aliases expand the text over %d times, or past %d MiB", maxExpansion, maxAliased>>20)}
	}
	if depth > MaxDepth {
		return TooDeep(n.Line)
	}
	return nil
}

func (c *converter) value(n *yaml.Node, depth int) error {
	if err := c.visit(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.value(n.Alias, depth)
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err := c.members(n, map[string]bool{}, depth+1)
		c.out = append(c.out, '}')
		return err
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			if err := c.value(item, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
	default:
		c.scalar(n)
	}
	return nil
}

// members writes a mapping's own keys, then those that it merges in with <<.
func (c *converter) members(n *yaml.Node, written map[string]bool, depth int) error {
	var merged []*yaml.Node
	own := map[string]bool{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if err := c.visit(key, depth); err != nil {
			return err
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return &Error{key.Line, "a key is not plain text: is this a template that has not been rendered?"}
		case key.Tag == "!!merge":
			merged = append(merged, value)
			continue
		case own[key.Value]:
			return &Error{key.Line, fmt.Sprintf("the key %.60q is given twice", key.Value)}
		}
		if own[key.Value] = true; written[key.Value] {
			continue
		}
		if len(written) > 0 {
			c.out = append(c.out, ',')
		}
		written[key.Value] = true
		c.quote(key.Value)
		c.out = append(c.out, ':')
		if err := c.value(value, depth); err != nil {
			return err
		}
	}
	return c.merge(merged, written, depth+1)
}

func (c *converter) merge(sources []*yaml.Node, written map[string]bool, depth int) error {
	for _, n := range sources {
		err := c.visit(n, depth)
		switch {
		case err != nil:
		case n.Kind == yaml.AliasNode:
			err = c.merge([]*yaml.Node{n.Alias}, written, depth)
		case n.Kind == yaml.SequenceNode:
			err = c.merge(n.Content, written, depth+1)
		case n.Kind == yaml.MappingNode:
			err = c.members(n, written, depth)
		default:
			err = &Error{n.Line, "<< merges something that is not a mapping"}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) scalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		c.out = append(c.out, "null"...)
	case tag == "!!bool":
		c.out = strconv.AppendBool(c.out, strings.EqualFold(n.Value, "true"))
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(n.Value)):
		c.out = append(c.out, n.Value...)
	default:
		c.quote(n.Value)
	}
}

func (c *converter) quote(text string) {
	c.out = append(c.out, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			c.out = append(c.out, '\\', b)
		case b < ' ':
			c.out = fmt.Appendf(c.out, `\u%04x`, b)
		default:
			c.out = append(c.out, b)
		}
	}
	c.out = append(c.out, '"')
}

// Shift moves an error's line from a piece of a file to the file, where the piece starts on the given line.
func Shift(err error, first int) error {
	var fault *Error
	if errors.As(err, &fault) {
		return &Error{first + max(fault.Line, 1) - 1, fault.Cause}
	}
	return err
}
