package safeyaml

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// guard walks a document as the decoder will, through its aliases, and refuses it at the first limit.
type guard struct {
	// bytes and keyPairs are how many more of each the walk may meet.
	bytes, keyPairs int
}

func (g *guard) admit(n *yaml.Node, depth int) error {
	g.bytes -= len(n.Value) + 1
	switch {
	case g.bytes < 0:
		return &Error{n.Line, fmt.Sprintf("aliases expand the text over %d times, or past %d MiB", maxExpansion, maxAliased>>20)}
	case depth > MaxDepth:
		return TooDeep(n.Line)
	case n.Kind == yaml.AliasNode:
		return g.admit(n.Alias, depth)
	case n.Kind == yaml.ScalarNode && !spelledInJSON(n):
		n.Tag = "!!str"
	case n.Kind == yaml.MappingNode:
		if err := g.admitKeys(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if err := g.admit(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// spelledInJSON is false for text, and for such as 2026-01-02, 0x10 and .inf, which stay as they were written.
func spelledInJSON(scalar *yaml.Node) bool {
	switch scalar.ShortTag() {
	case "!!null", "!!bool", "!!merge":
		return true
	case "!!int", "!!float":
		return json.Valid([]byte(scalar.Value))
	default:
		return false
	}
}

// admitKeys makes each key text, as JSON needs.
func (g *guard) admitKeys(mapping *yaml.Node) error {
	keys := min(len(mapping.Content)/2, maxKeys+1) // so that the square fits 32 bits
	g.keyPairs -= keys * keys
	if g.keyPairs < 0 {
		return &Error{mapping.Line, fmt.Sprintf("too many keys: at most %d in one mapping, and fewer in each of several", maxKeys)}
	}
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		switch {
		case key.Kind != yaml.ScalarNode:
			return &Error{key.Line, "a key is not plain text: is this a template that has not been rendered?"}
		case seen[key.Value]:
			return &Error{key.Line, fmt.Sprintf("the key %.60q is given twice", key.Value)}
		case key.Tag != "!!merge":
			key.Tag = "!!str"
		}
		seen[key.Value] = true
		spellBoolean(key.Value, mapping.Content[i+1])
	}
	return nil
}

var (
	booleanFields = []string{"hostNetwork", "privileged", "suspend", "paused", "unschedulable", "globalDefault"}
	booleanWords  = map[string]string{"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}
)

// spellBoolean reads YAML 1.1's words as kubectl does, in the booleans that a manifest may set. Elsewhere such a word is a name.
func spellBoolean(field string, value *yaml.Node) {
	if value.Kind != yaml.ScalarNode || value.Style != 0 || !slices.Contains(booleanFields, field) {
		return
	}
	if spelled, ok := booleanWords[strings.ToLower(value.Value)]; ok {
		value.Tag, value.Value = "!!bool", spelled
	}
}
