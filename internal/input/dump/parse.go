package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	quickjson "github.com/goccy/go-json"

	"github.com/accelfit/accelfit/internal/input/manifest"
)

// parsed is an object on its way into a dump.
type parsed struct {
	*object
	json []byte
	// err is that of the first field with the wrong type.
	err    error
	source string
	line   int
	item   bool
	asPod  *Pod
}

// parse does all that needs no other object, since it runs on every core. It fails only for JSON that is not valid.
func parse(raw manifest.Object, source, namespace string) (*parsed, error) {
	p := &parsed{object: &object{}, json: raw.JSON, source: source, line: raw.Line, item: raw.Item}
	if quickjson.Unmarshal(raw.JSON, p.object) != nil {
		// Our messages are made from the errors of encoding/json, which is several times slower.
		p.object = &object{}
		p.err = json.Unmarshal(raw.JSON, p.object)
	}
	if errors.As(p.err, new(*json.SyntaxError)) {
		return nil, p.err
	}
	if p.Kind == "Pod" {
		p.ownPod(namespace)
	}
	return p, nil
}

func (p *parsed) ownPod(namespace string) *Pod {
	if p.asPod == nil {
		pod := p.pod(p.object, p.origin("pod "+p.Metadata.key(namespace).String()), namespace)
		p.asPod = &pod
	}
	return p.asPod
}

// text is a string that may be written as a number or a boolean, as quantities and names often are.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data):
		*t = text(data[1 : len(data)-1])
	case data[0] == '"' || data[0] == 'n':
		return quickjson.Unmarshal(data, (*string)(t))
	default:
		*t = text(data)
	}
	return nil
}
