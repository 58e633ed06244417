package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// NameMismatch rewords the error of a value of the wrong type in the file's own terms. Any other error is returned as it is.
func NameMismatch(object string, err error) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	path := strings.Split(mismatch.Field, ".")
	for i, name := range path {
		path[i] = strings.ToLower(name[:min(1, len(name))]) + name[min(1, len(name)):]
	}
	got := map[string]string{"string": "text", "array": "a list", "object": "a mapping", "bool": "true or false", "number": "a number"}
	want := map[reflect.Kind]string{reflect.String: "text in quotes", reflect.Slice: "a list", reflect.Map: "a mapping",
		reflect.Struct: "a mapping", reflect.Bool: "true or false"}
	return &allocator.FieldError{Object: object, Field: cmp.Or(strings.Join(path, "."), "it"),
		Got: cmp.Or(got[mismatch.Value], mismatch.Value), Want: cmp.Or(want[mismatch.Type.Kind()], "a whole number")}
}
