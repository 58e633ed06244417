// Package wire reads pods and nodes from the bodies of calls, which any host may make.
//
// Kubernetes' own types are not safe for that: the three bytes "{}," become a struct of hundreds, and one short quantity
// can take hours to parse. So only the fields that are used are decoded, and only from text that is within limits.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// ObjectValues is the most JSON values in a pod or a node. A large real one has a few thousand.
	ObjectValues = 50_000
	// objectBytes is the API server's limit on a request.
	objectBytes = 3 << 20

	quantityLength, exponentLength = 64, 3
)

// Decode refuses JSON of more than so many values before it spends any memory on them.
func Decode[T any](text []byte, mostValues int, into *T) error {
	if values := countValues(text); values > mostValues {
		return fmt.Errorf("it has %d JSON values, want at most %d", values, mostValues)
	}
	return json.Unmarshal(text, into)
}

// countValues counts one too many for each empty list or object.
func countValues(text []byte) int {
	values, quoted := 1, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			quoted = !quoted
		case ',', '[', '{':
			if !quoted {
				values++
			}
		}
	}
	return values
}

func decodeObject[T any](text []byte, into *T) error {
	if len(text) > objectBytes {
		return fmt.Errorf("it has %d bytes, want at most %d", len(text), objectBytes)
	}
	return Decode(text, ObjectValues, into)
}

// amounts looks at each quantity before Kubernetes' parser does.
type amounts corev1.ResourceList

func (a *amounts) UnmarshalJSON(text []byte) error {
	var stated map[corev1.ResourceName]json.RawMessage
	if err := json.Unmarshal(text, &stated); err != nil || stated == nil {
		return err
	}
	*a = make(amounts, len(stated))
	for name, raw := range stated {
		var amount resource.Quantity
		bare := bytes.Trim(raw, `" `)
		exponent := bytes.IndexAny(bare, "eE") + 1
		if len(bare) > quantityLength || exponent > 0 && len(bare)-exponent > exponentLength || amount.UnmarshalJSON(raw) != nil {
			return fmt.Errorf("the amount of %.80q is %.80q, want a quantity of at most %d characters, and %d in its exponent", name, bare, quantityLength, exponentLength)
		}
		(*a)[name] = amount
	}
	return nil
}
