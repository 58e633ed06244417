package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	quickjson "github.com/goccy/go-json"

	"github.com/accelfit/accelfit/internal/input/safeyaml"
)

// piece is text that can be parsed by itself: a document, an item of a List, or a run of items.
type piece struct {
	text []byte
	line int
	// itemLines are where its items start, if that is known.
	itemLines []int
	// single is set for a mapping in which no items are to be looked for, and item if that is itself one of a List's.
	single, item bool
}

// looksLikeJSON goes by whether the first key is in quotes.
func looksLikeJSON(text []byte) bool {
	const space = " \t\n\f\r"
	text = bytes.TrimLeft(text, space+"[")
	inside, isMapping := bytes.CutPrefix(text, []byte("{"))
	if !isMapping {
		return len(text) == 0 || text[0] == ']'
	}
	inside = bytes.TrimLeft(inside, space)
	return len(inside) > 0 && (inside[0] == '"' || inside[0] == '}')
}

// objects may give a single one whose JSON is not valid.
func (p *piece) objects() ([]Object, error) {
	converted, err := p.toJSON()
	if err != nil || p.single {
		return []Object{{converted, p.line, p.item}}, err
	}
	var list struct{ Items []quickjson.RawMessage }
	converted = bytes.TrimSpace(converted)
	switch converted[0] {
	case 'n': // only comments
		return nil, nil
	case '[':
		_ = quickjson.Unmarshal(converted, &list.Items) // it is a valid array
	case '{':
		_ = quickjson.Unmarshal(converted, &list) // items of another type are no List's
	default:
		return nil, &safeyaml.Error{Line: p.line, Cause: "this is not YAML or JSON of Kubernetes objects: save it with kubectl get -o yaml"}
	}
	var objects []Object
	for i, item := range list.Items {
		start := p.line
		if len(p.itemLines) == len(list.Items) {
			start = p.itemLines[i]
		}
		objects = append(objects, Object{item, start, true})
	}
	if converted[0] == '{' {
		objects = append(objects, Object{converted, p.line, false})
	}
	return objects, nil
}

func (p *piece) toJSON() ([]byte, error) {
	if !looksLikeJSON(p.text) {
		converted, err := safeyaml.ToJSON(p.text)
		return converted, safeyaml.Shift(err, p.line)
	}
	if !p.single {
		if _, err := checked(Object{JSON: p.text}); err != nil {
			return nil, p.notJSON(err)
		}
	}
	return p.text, safeyaml.Shift(safeyaml.CheckSize(p.text), p.line)
}

func (p *piece) notJSON(err error) error {
	line := p.line
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		line += bytes.Count(p.text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return &safeyaml.Error{Line: line, Cause: fmt.Sprint("not valid JSON: ", err)}
}
