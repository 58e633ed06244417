// Package specs reads a card's [allocator.Device.Spec] for the backend that it belongs to.
package specs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// Read takes no spec for the zero one. It also takes what a T becomes when its node goes through JSON.
func Read[T any](class allocator.Class) (spec T, _ error) {
	switch given := class.Spec.(type) {
	case nil:
		return spec, nil
	case map[string]any, json.RawMessage:
		text, err := json.Marshal(given)
		if err == nil {
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.DisallowUnknownFields()
			err = decoder.Decode(&spec)
		}
		if err != nil {
			return spec, &allocator.FieldError{Field: "spec", Got: fmt.Sprintf("other JSON (%.200s)", err), Want: wanted(spec)}
		}
		return spec, nil
	case T:
		return given, nil
	default:
		return spec, &allocator.FieldError{Field: "spec", Got: fmt.Sprintf("a %T", given), Want: wanted(spec)}
	}
}

func wanted[T any](spec T) string {
	name := fmt.Sprintf("%T", spec)
	if strings.ContainsAny(name[:1], "aeiou") {
		return "an " + name
	}
	return "a " + name
}
