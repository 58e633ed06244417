package hami

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

type fault = allocator.FieldError

func badValue(field, got, want string) *fault {
	const shown = 80
	if len(got) > shown {
		got = got[:shown] + "..."
	}
	return &fault{Field: field, Got: fmt.Sprintf("%q", got), Want: want}
}

func annotationField(key string) string { return "metadata.annotations[" + key + "]" }

func badAnnotation(key, got, want string) *fault { return badValue(annotationField(key), got, want) }

// named says whose fault it is, and turns a nil fault into a nil error.
func named(object string, f *fault) error {
	if f == nil {
		return nil
	}
	f.Object = object
	return f
}

func podName(key allocator.Key) string  { return "pod " + key.String() }
func nodeName(key allocator.Key) string { return "node " + key.Short() }

func checkSizes(annotations map[string]string, keys []string) *fault {
	first := ""
	for key, value := range annotations {
		if len(value) > maxAnnotation && (first == "" || key < first) && slices.Contains(keys, key) {
			first = key
		}
	}
	if first == "" {
		return nil
	}
	return &fault{Field: annotationField(first), Got: fmt.Sprint(len(annotations[first]), " bytes"), Want: fmt.Sprint("at most ", maxAnnotation)}
}

// checkID refuses what would end a field, a card or a container in a pod's annotation, and so forge another.
func checkID(field, id string) *fault {
	if id == "" || strings.ContainsAny(id, ",:;") || strings.TrimSpace(id) != id {
		return badValue(field, id, "an ID with no comma, colon, semicolon or outer space")
	}
	return nil
}

// splitList reads one of HAMi's comma-separated lists.
func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func within(field string, got, least, most int64) *fault {
	if got < least || got > most {
		return &fault{Field: field, Got: fmt.Sprint(got), Want: fmt.Sprintf("%d to %d", least, most)}
	}
	return nil
}
